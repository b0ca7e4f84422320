// The tables and their columns. Choosing a column puts its name in the question.

import { get } from "./api.js";
import { announce, byId, counted, fill, h, load, notice } from "./dom.js";

const MOST_TABLES = 200;
const OPEN_UP_TO = 6;
const EXAMPLES = 3;

export function showSchema() {
  return load(byId("table-list"), async () => {
    const catalog = await get("schema");
    const list = h("div");
    const filter = byId("schema-filter");
    filter.oninput = () => fill(list, matching(catalog, filter.value.trim().toLowerCase()));
    filter.oninput();
    return [catalog.warnings.map((warning) => notice(warning, "warn")), list];
  });
}

/** First questions that any database can answer, about its most connected tables. */
export function showExamples() {
  return load(byId("examples"), async () => {
    const { tables, foreign_keys } = await get("schema");
    const keys = Map.groupBy(foreign_keys.flatMap((key) => [key.parent, key.child]), String);
    const weight = (table) => (keys.get(table.name)?.length ?? 0) + table.columns.length;
    return tables
      .toSorted((a, b) => weight(b) - weight(a))
      .slice(0, EXAMPLES)
      .map(({ name }, place) => (place ? `show everything in ${name}` : `count the rows in ${name}`))
      .map((text) => h("button", { onclick: () => announce("question-chosen", text) }, text));
  });
}

function matching({ tables, foreign_keys }, wanted) {
  const matches = ({ name, comment }) => `${name} ${comment}`.toLowerCase().includes(wanted);
  const found = tables
    .map((table) => (matches(table) ? table : { ...table, columns: table.columns.filter(matches) }))
    .filter((table) => table.columns.length);
  const rest = Math.max(found.length - MOST_TABLES, 0);
  return [
    found.slice(0, MOST_TABLES).map((table) => tableView(table, foreign_keys, found.length <= OPEN_UP_TO)),
    !found.length && h("p.faint", {}, "No table or column was found."),
    rest && h("p.faint", {}, `${counted(rest, "more table")}. Type a name to find one.`),
  ];
}

function tableView({ name, columns, comment }, allKeys, open) {
  const list = h("ul");
  const keys = allKeys.filter((key) => key.child === name);
  const ontoggle = () => fill(list, columns.map((column) => columnView(column, keys)));
  const summary = h("summary", {}, name, h("small", {}, counted(columns.length, "column")));
  return h("details", { open, ontoggle }, summary, comment && h("p.faint", {}, comment), list);
}

function columnView({ name, type, primary_key, comment }, keys) {
  const parents = keys.filter((key) => key.child_columns.includes(name));
  return h(
    "li",
    {},
    h("button.quiet", { onclick: () => announce("word-chosen", name) }, name),
    primary_key && h("span.tag.on", {}, "key"),
    parents.map((key) => h("span.tag", {}, `→ ${key.parent}`)),
    h("small.push", {}, type.toLowerCase()),
    comment && h("small.about", {}, comment),
  );
}
