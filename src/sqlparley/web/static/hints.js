// The Hint Bank: teach, look, forget and roll back.

import { get, post, remove } from "./api.js";
import { actionButton, attempt, byId, counted, fill, h, listen, load, notice, when } from "./dom.js";
import { SCOPES, learnedNotices, scopeChoice } from "./lessons.js";
import { sqlBlock } from "./sql.js";

const MOST_SHOWN = 100;
const FILTER_FROM = 6;
const NONE_YET = "No hints yet. Teach a term of your own, or correct an answer, and it stays learned.";
const news = byId("hint-news");

export function startHints(info) {
  const form = byId("teach");
  const submit = form.querySelector("button");
  const scope = scopeChoice(info);
  submit.before(scope.element);
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(submit, news, () => teach(form, scope.value()));
  };
  listen("hints-changed", () => byId("hints").hidden || showHints());
}

export function showHints() {
  load(byId("hint-list"), async () => listView(await get("hints")));
  load(byId("history"), async () => historyView(await get("hints/history")));
}

async function teach(form, scope) {
  const given = [...new FormData(form)].filter(([, text]) => text.trim());
  fill(news, h("small", {}, "Learning…"));
  fill(news, learnedNotices(await post("teach", { ...Object.fromEntries(given), scope })));
  for (const input of form.querySelectorAll("input")) input.value = "";
  showHints();
}

function listView(hints) {
  const list = h("div.stack");
  const filter = byId("hint-filter");
  filter.hidden = hints.length < FILTER_FROM;
  filter.oninput = () => {
    const wanted = filter.hidden ? "" : filter.value.trim().toLowerCase();
    const found = hints.filter((hint) => hint.trigger.toLowerCase().includes(wanted));
    const rest = Math.max(found.length - MOST_SHOWN, 0);
    const more = rest && h("p.faint", {}, `${counted(rest, "more hint")}. Type a word to find one.`);
    fill(list, found.slice(0, MOST_SHOWN).map(hintView), more);
  };
  filter.oninput();
  return hints.length ? list : h("p.faint", {}, NONE_YET);
}

function hintView({ id, kind, trigger, scope, strategies }) {
  const title = h(
    "div.row",
    {},
    h("h3", {}, trigger),
    h("span.tag", {}, kind === "syntax" ? "syntax" : SCOPES[scope]),
    changeButton("Forget", () => forget(id)),
  );
  const inUse = strategies.find((strategy) => !strategy.retired && !strategy.withheld);
  const rivals = strategies.length > 1;
  return h("article.hint", {}, title, strategies.map((one) => strategyView(one, one === inUse, rivals)));
}

function strategyView({ id, sql, means, statistics, retired, withheld }, isInUse, hasRivals) {
  const { success, harm, inert } = statistics;
  const drop = changeButton("×", () => forget(id));
  drop.ariaLabel = drop.title = "Forget this strategy";
  return h(
    "div.strategy",
    {},
    retired && h("span.tag", {}, "retired"),
    hasRivals && isInUse && h("span.tag.on", {}, "in use"),
    means && h("p", {}, means),
    sql && sqlBlock(sql),
    withheld && notice(`Withheld: ${withheld}`, "warn"),
    h(
      "div.row",
      {},
      h("small", {}, `helped ${success} · harmed ${harm} · no effect ${inert}`),
      hasRivals && drop,
    ),
  );
}

function historyView(versions) {
  if (!versions.length) return h("li.faint", {}, "Nothing has changed yet.");
  const shown = versions.slice(0, MOST_SHOWN).map(({ number, at, user, summary }, place) => {
    const about = h("small", {}, [`v${number}`, user, when(at)].filter(Boolean).join(" · "));
    const back = place > 0 && changeButton("Roll back to this", () => rollBack(number));
    return h("li", {}, h("p", {}, summary), h("div.row", {}, about, back));
  });
  const start = h("li.row", {}, h("small", {}, "No hints"), changeButton("Roll back to this", () => rollBack(0)));
  return [shown, start];
}

// Neither asks "are you sure?", since each is a version that can itself be rolled back.
const forget = async (id) => (await remove(`hints/${id}`)).json();
const rollBack = (version) => post("hints/rollback", { version });

function changeButton(label, change) {
  return actionButton("button.quiet.push", label, news, async () => {
    const version = await change();
    fill(news, notice(version ? version.summary : "The hints are already as they were then."));
    news.focus();
    showHints();
  });
}
