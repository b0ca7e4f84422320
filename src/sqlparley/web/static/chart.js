// A chart that the server draws to fit. It is shown as an image, in which nothing can run.

import { request } from "./api.js";
import { counted, h, listen, load } from "./dom.js";
import { theme } from "./theme.js";

const NARROWEST = 240;
const WIDEST = 1600;
const SETTLE_MS = 150;

const resizes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    clearTimeout(target.timer);
    target.timer = setTimeout(target.draw, target.timer ? SETTLE_MS : 0);
  }
});

listen("theme-changed", () => document.querySelectorAll("figure").forEach((one) => one.draw()));

/** There is a chart for each measure; buttons choose among them. */
export function chartView(charts) {
  const picture = h("div");
  const buttons = charts.map((chart, place) =>
    h("button.quiet", { onclick: () => choose(place) }, chart.y_title),
  );
  const figure = h("figure", { draw }, charts.length > 1 && h("div.row", {}, buttons), picture);
  let chosen, drawn;

  function choose(place) {
    chosen = place;
    buttons.forEach((button, at) => (button.ariaPressed = at === place));
    draw();
  }

  function draw() {
    if (!figure.clientWidth) return;
    const width = Math.min(Math.max(figure.clientWidth, NARROWEST), WIDEST);
    const wanted = [chosen, theme(), width].join();
    if (wanted === drawn) return;
    drawn = wanted;
    load(picture, () => image(charts[chosen], width));
  }

  choose(0);
  resizes.observe(figure);
  return figure;
}

async function image(chart, width) {
  const response = await request("POST", "chart.svg", { chart, width, theme: theme() });
  const src = `data:image/svg+xml,${encodeURIComponent(await response.text())}`;
  const picture = h("img", { src, alt: `A ${chart.kind} chart of ${chart.y_title} by ${chart.x_title}` });
  await picture.decode();
  const left = chart.rows_left_out;
  return [picture, left && h("small", {}, `The chart leaves out ${counted(left, "row")}.`)];
}
