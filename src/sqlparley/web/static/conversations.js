// The list of past conversations.

import { get, remove } from "./api.js";
import { currentConversation, openConversation, titleOf } from "./chat.js";
import { actionButton, byId, counted, h, listen, load, when } from "./dom.js";

export function startConversations() {
  byId("new-chat").onclick = () => openConversation();
  listen("conversations-changed", showConversations);
  showConversations();
}

export function showConversations() {
  return load(byId("chat-list"), async () => {
    const all = await get("conversations");
    return all.length ? all.map(item) : h("li.faint", {}, "Your conversations are kept here.");
  });
}

function item({ name, turns, last_used }) {
  const title = titleOf(name);
  const open = h(
    "button.open",
    { title, onclick: () => openConversation(name), ariaCurrent: name === currentConversation() },
    h("span", {}, title),
    h("small", {}, `${counted(turns, "question")} · ${when(last_used)}`),
  );
  const discard = actionButton("button.quiet", "×", byId("chat-list"), async () => {
    if (!confirm(`Delete “${title}”? This cannot be undone.`)) return;
    await remove(`conversation?${new URLSearchParams({ name })}`);
    byId("new-chat").focus();
    await (name === currentConversation() ? openConversation() : showConversations());
  });
  discard.ariaLabel = discard.title = `Delete ${title}`;
  return h("li", {}, open, discard);
}
