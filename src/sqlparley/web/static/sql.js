// SQL in colour. This only paints: the text is shown exactly as it is given.

import { h } from "./dom.js";

const KEYWORDS = `select distinct from where group order by having limit offset join left right full
  inner outer cross on using as and or not in is null like ilike between exists case when then else
  end with recursive union all except intersect asc desc nulls over partition cast true false`;
const TOKEN = new RegExp(
  [
    /(?<string>'[^']*')/.source,
    /(?<name>"[^"]*"|`[^`]*`)/.source,
    /(?<comment>--.*)/.source,
    /(?<number>\b\d+(?:\.\d+)?\b)/.source,
    `(?<keyword>\\b(?:${KEYWORDS.split(/\s+/).join("|")})\\b)`,
  ].join("|"),
  "gi",
);

export function sqlBlock(sql) {
  const parts = [];
  let end = 0;
  for (const found of sql.matchAll(TOKEN)) {
    const kind = Object.keys(found.groups).find((name) => found.groups[name]);
    parts.push(sql.slice(end, found.index), h(`span.${kind}`, {}, found[0]));
    end = found.index + found[0].length;
  }
  return h("pre.sql", {}, parts, sql.slice(end));
}
