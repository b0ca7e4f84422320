// Starts the page: who is asking, the side's tabs, and the parts.

import { get } from "./api.js";
import { startChat } from "./chat.js";
import { showConversations, startConversations } from "./conversations.js";
import { byId, fill, listen, notice } from "./dom.js";
import { showHints, startHints } from "./hints.js";
import { showExamples, showSchema } from "./schema.js";
import { startTheme } from "./theme.js";

const PANELS = { chats: showConversations, schema: showSchema, hints: showHints };
const tabs = [...document.querySelectorAll("[role=tab]")];

function select(tab) {
  for (const other of tabs) {
    other.ariaSelected = other === tab;
    other.tabIndex = other === tab ? 0 : -1;
    byId(other.getAttribute("aria-controls")).hidden = other !== tab;
  }
  tab.focus();
  PANELS[tab.getAttribute("aria-controls")]();
}

function startSide() {
  tabs.forEach((tab, place) => {
    tab.onclick = () => select(tab);
    tab.onkeydown = ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (step) select(tabs.at((place + step) % tabs.length));
    };
  });
  byId("menu").onclick = () => showSide(byId("menu").ariaExpanded !== "true");
  listen("chat-wanted", () => showSide(false));
}

function showSide(isShown) {
  fill(byId("menu"), isShown ? "Back" : "Menu").ariaExpanded = isShown;
}

function askForToken() {
  const dialog = byId("sign-in");
  dialog.querySelector("[role=alert]").hidden = !sessionStorage.getItem("token");
  dialog.onsubmit = (event) => {
    event.preventDefault();
    becomeUser(event.target.token.value.trim());
  };
  dialog.onclose = () => dialog.showModal();
  if (!dialog.open) dialog.showModal();
}

// Loading the page afresh leaves nothing of the last user's on it.
function becomeUser(token) {
  sessionStorage.clear();
  if (token) sessionStorage.setItem("token", token);
  location.reload();
}

async function start() {
  const info = await get("info");
  document.title = `${info.database} · sqlparley`;
  fill(byId("database"), [info.database, info.user].filter(Boolean).join(" · "));
  Object.assign(byId("sign-out"), { hidden: !sessionStorage.getItem("token"), onclick: () => becomeUser() });
  startSide();
  startHints(info);
  startConversations();
  startChat(info);
  showExamples();
}

listen("token-needed", askForToken);
startTheme();
start().catch((error) => fill(byId("examples"), notice(error.message, "bad")));
