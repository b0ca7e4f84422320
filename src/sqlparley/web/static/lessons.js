// What teaching a term and correcting an answer share.

import { h, notice } from "./dom.js";

export const SCOPES = { user: "only me", database: "this database", general: "every database" };

export function scopeChoice({ user }) {
  const scopes = Object.entries(SCOPES).filter(([scope]) => user || scope !== "user");
  const select = h("select", {}, scopes.map(([value, name]) => h("option", { value }, name)));
  return { element: h("label.row", {}, "for", select), value: () => select.value };
}

export function learnedNotices({ message, conflicts }) {
  return [message && notice(message), conflicts.map((conflict) => notice(conflict, "warn"))];
}
