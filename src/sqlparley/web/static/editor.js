// A box in which to change a query and run it.

import { actionButton, h } from "./dom.js";

const SPARE_LINES = 3;

/** `buttons` makes more of them, given a function that reads the box. */
export function editor(sql, { run, cancel, buttons, errors }) {
  const rows = sql.split("\n").length + SPARE_LINES;
  const box = h("textarea.code", { value: sql, rows, ariaLabel: "SQL", spellcheck: false });
  box.autocapitalize = "off";
  const runButton = actionButton("button.primary", "Run", errors, () => run(box.value));
  runButton.title = "Ctrl+Enter";

  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) runButton.click();
    else if (event.key === "Escape") cancel();
    else return;
    event.preventDefault();
  }

  const cancelButton = h("button.quiet", { onclick: cancel, title: "Esc" }, "Cancel");
  const row = h("div.row", {}, runButton, buttons(() => box.value), cancelButton);
  return h("div.stack.editor", { onkeydown }, box, row);
}
