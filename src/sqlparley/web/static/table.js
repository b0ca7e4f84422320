// A result's rows. Decimals and very large integers arrive as strings, and keep every digit.

import { counted, fill, h } from "./dom.js";

const ROWS_AT_ONCE = 100;
const WRAPS_FROM = 60;
const LONGEST_CELL = 300;
const COUNTED_FROM = 8;
const MOST_PADDED_DECIMALS = 4;
const collator = new Intl.Collator(undefined, { numeric: true });

export function rowsView({ columns, rows }, kinds) {
  if (rows.length === 1 && columns.length === 1 && kinds[0] === "number") {
    return h("p.single", {}, h("small", {}, columns[0]), h("b", {}, cellText(rows[0][0])));
  }
  const body = h("tbody");
  const headers = columns.map((name, place) =>
    h(`th.${kinds[place]}`, { scope: "col" }, h("button", { onclick: () => sort(place) }, name)),
  );
  const table = h("table", {}, h("thead", {}, h("tr", {}, headers)), body);
  const view = h("div.rows", { tabIndex: 0, role: "region", ariaLabel: "Rows" }, table);
  const decimals = columns.map((_, place) => decimalsOf(rows.map((row) => row[place])));
  let ordered = rows;

  function showMore() {
    const next = ordered.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE);
    const cells = (row) => row.map((value, at) => cell(value, kinds[at], decimals[at]));
    body.append(...next.map((row) => h("tr", {}, cells(row))));
  }

  // Ascending, then descending, then as the query gave them.
  function sort(place) {
    const now = headers[place].ariaSort;
    const wanted = now === "ascending" ? "descending" : now ? null : "ascending";
    headers.forEach((header, at) => (header.ariaSort = at === place ? wanted : null));
    const sign = wanted === "ascending" ? 1 : -1;
    ordered = wanted ? rows.toSorted((a, b) => sign * compare(a[place], b[place], kinds[place])) : rows;
    fill(body);
    showMore();
  }

  view.onscroll = () => {
    if (view.scrollTop + 2 * view.clientHeight > view.scrollHeight) showMore();
  };
  showMore();
  return h("div.table", {}, view, rows.length >= COUNTED_FROM && h("small", {}, counted(rows.length, "row")));
}

// Money lines up at the point when 9479 is shown as 9479.0 beside 6123.5.
function decimalsOf(values) {
  const texts = values.filter((value) => typeof value === "number").map(cellText);
  const most = texts.reduce((soFar, text) => Math.max(soFar, text.split(".")[1]?.length ?? 0), 0);
  return most > MOST_PADDED_DECIMALS || texts.some((text) => text.includes("e")) ? 0 : most;
}

function cell(value, kind, decimals) {
  if (value === null) return h(`td.null.${kind}`, {}, "NULL");
  const text = decimals && typeof value === "number" ? value.toFixed(decimals) : cellText(value);
  if (text.length <= WRAPS_FROM) return h(`td.${kind}`, {}, text);
  if (text.length <= LONGEST_CELL) return h("td.long", {}, text);
  const all = h("button.quiet", { onclick: () => fill(long, text) }, "Show all");
  const long = h("td.long", {}, `${text.slice(0, LONGEST_CELL)}… `, all);
  return long;
}

function cellText(value) {
  if (typeof value === "object") return JSON.stringify(value);
  // Past 14 digits, those of a sum of floats are noise.
  const isFraction = typeof value === "number" && !Number.isInteger(value);
  return String(isFraction ? Number(value.toPrecision(14)) : value);
}

function compare(a, b, kind) {
  if (a === null || b === null) return (b === null) - (a === null);
  return (kind === "number" && Number(a) - Number(b)) || collator.compare(cellText(a), cellText(b));
}
