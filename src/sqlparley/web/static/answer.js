// One answer: its result, its SQL, and what can be done with them.

import { post, request } from "./api.js";
import { chartView } from "./chart.js";
import { actionButton, announce, fill, h, notice } from "./dom.js";
import { accountLine, doubtNotice } from "./doubt.js";
import { editor } from "./editor.js";
import { learnedNotices, scopeChoice } from "./lessons.js";
import { sqlBlock } from "./sql.js";
import { rowsView } from "./table.js";

/** `place` is {conversation, turn, info}. With no turn, there is nothing to accept or correct. */
export function answerCard(reply, place) {
  const card = new Card(place);
  card.show(reply);
  return card.element;
}

/** A stored turn has its SQL but no rows, until that is run again. */
export function earlierCard(past, place, runsAtOnce) {
  const card = new Card(place);
  card.showEarlier(past, runsAtOnce);
  return card.element;
}

class Card {
  constructor(place) {
    this.place = place;
    this.isTurn = Number.isInteger(place.turn);
    this.result = h("div.stack");
    this.query = h("div.stack");
    this.news = h("div.stack", { role: "status" });
    this.trace = h("div.stack");
    this.element = h("div.card", { tabIndex: -1 }, this.result, this.query, this.news, this.trace);
  }

  show(reply) {
    const { answer, layout } = reply;
    Object.assign(this, { reply, sql: answer.sql, layout, ran: answer.outcome === "answered" });
    this.showResult();
    fill(this.trace, answer.trace.length && traceView(answer));
    this.showQuery();
  }

  showEarlier({ sql, layout, accepted }, runsAtOnce) {
    Object.assign(this, { sql, layout, accepted, ran: sql !== null });
    const rerun = actionButton("button", "Show the rows", this.news, async () => {
      this.reply = await post("run", { sql });
      if (document.activeElement === rerun) this.element.focus();
      this.showResult();
    });
    const aside = sql ? "Rows are never stored: this runs the query again." : "This was not answered.";
    this.stored = h("div.row", {}, sql && rerun, h("small", {}, aside));
    fill(this.result, this.stored);
    this.showQuery();
    if (sql && runsAtOnce) rerun.click();
  }

  showResult() {
    const { answer } = this.reply;
    const take = this.isTurn && actionButton("button", "Use this reading", this.news, () => this.takeRival());
    fill(this.result, !this.accepted && doubtNotice(answer, take), ...resultView(this.reply));
  }

  showQuery() {
    const { sql, ran, isTurn } = this;
    const edit = (label, selector) => h(selector, { onclick: () => this.edit() }, label);
    const tools = [
      sql && edit("Edit and rerun", "button.quiet"),
      sql && navigator.clipboard && actionButton("button.quiet", "Copy", this.news, () => this.copy()),
      ran && this.downloadButton(() => sql),
    ];
    const buttons = h(
      "div.row",
      {},
      isTurn && ran && this.acceptance(),
      isTurn && edit(sql ? "Correct" : "Write the SQL", "button"),
      h("div.row.push", {}, tools),
    );
    fill(this.query, sql && sqlBlock(this.layout), (sql || isTurn) && buttons);
  }

  acceptance() {
    if (this.accepted) return h("span.tag.on", {}, "✓ Accepted");
    return actionButton("button", "Accept", this.news, async () => {
      const { conversation, turn } = this.place;
      fill(this.news, learnedNotices(await post("accept", { conversation, turn })));
      this.settle();
    });
  }

  edit() {
    const scope = scopeChoice(this.place.info);
    const box = editor(this.layout ?? "SELECT ", {
      errors: this.news,
      run: (sql) => this.tryOut(sql),
      cancel: () => this.cancelEdit(),
      buttons: (text) => [
        this.isTurn && actionButton("button", "Save as correction", this.news, () => this.correct(text(), scope)),
        this.isTurn && scope.element,
        h("span.push"),
        this.downloadButton(text),
      ],
    });
    fill(this.query, box).querySelector("textarea").focus();
  }

  async tryOut(sql) {
    const reply = await post("run", { sql });
    fill(this.news);
    fill(this.result, resultView(reply));
    this.query.scrollIntoView({ block: "nearest" });
  }

  // The rows that are shown must be those of the SQL that is shown.
  cancelEdit() {
    if (this.reply) this.showResult();
    else fill(this.result, this.stored);
    fill(this.news);
    this.showQuery();
    this.element.focus();
  }

  async correct(sql, scope) {
    const { conversation, turn } = this.place;
    const reply = await post("correct", { conversation, turn, sql, scope: scope.value() });
    const { outcome, message, warnings } = reply.answer;
    if (outcome !== "answered") throw new Error(message);
    this.show({ ...reply, answer: { ...reply.answer, message: "", warnings: [] } });
    fill(this.news, learnedNotices({ message, conflicts: warnings }));
    this.settle();
  }

  async takeRival() {
    const { conversation, turn } = this.place;
    const reply = await post("correct", { conversation, turn, sql: this.reply.answer.rival.sql, learn: false });
    if (reply.answer.outcome !== "answered") throw new Error(reply.answer.message);
    this.show(reply);
    fill(this.news, h("small", {}, "Follow-ups now build on this reading."));
    this.element.focus();
  }

  settle() {
    this.accepted = true;
    this.result.querySelector(".doubt")?.remove();
    this.showQuery();
    this.element.focus();
    announce("hints-changed");
  }

  async copy() {
    await navigator.clipboard.writeText(this.layout);
    fill(this.news, h("small", {}, "Copied."));
  }

  downloadButton(sql) {
    return actionButton("button.quiet", "Download CSV", this.news, async () => {
      const response = await request("POST", "csv", { sql: sql() });
      const href = URL.createObjectURL(await response.blob());
      h("a", { href, download: "rows.csv" }).click();
      URL.revokeObjectURL(href);
      const isCut = response.headers.get("x-truncated") === "true";
      fill(this.news, isCut && notice("The file stops at the server's row cap (--max-rows).", "warn"));
    });
  }
}

function resultView({ answer, kinds, charts }) {
  const isAnswered = answer.outcome === "answered";
  const isCalm = answer.outcome === "clarify" || (answer.confirmed && !answer.truncated);
  const tone = answer.outcome === "failed" ? "bad" : isCalm ? "" : "warn";
  return [
    answer.warnings.map((warning) => notice(warning, "warn")),
    answer.message && notice(answer.message, tone),
    isAnswered && h("div.result", {}, charts.length && chartView(charts), rowsView(answer, kinds)),
    answer.hints.map((hint) => h("p.used", {}, h("span.tag.on", {}, "Hint"), " ", hint)),
    accountLine(answer),
  ];
}

function traceView({ trace, usage }) {
  const steps = trace.map(({ phase, text, sql }) =>
    h("li", {}, h("b", {}, phase), h("span", {}, text), sql && sqlBlock(sql)),
  );
  const summary = h("summary", {}, `How this was found · ${usage.seconds.toFixed(1)} s`);
  return h("details.trace", {}, summary, h("ol", {}, steps));
}
