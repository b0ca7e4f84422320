// The open conversation, and the box in which questions are typed.

import { answerCard, earlierCard } from "./answer.js";
import { ask, get, post } from "./api.js";
import { announce, byId, counted, fill, h, listen, notice } from "./dom.js";
import { doubtText } from "./doubt.js";

const OWN_SQL = /^\/sql\s+/i;
const TITLE_LENGTH = 80;
const input = byId("question");
const scroller = byId("scroller");

let info;
let conversation = null;
let underWay = null; // the AbortController of the turn being waited for
let asked = [];

export const currentConversation = () => conversation;
export const titleOf = (name) => name.replace(/ #[0-9a-f]{8}$/, "");

export function startChat(serverInfo) {
  info = serverInfo;
  byId("composer").onsubmit = (event) => {
    event.preventDefault();
    if (underWay) underWay.abort();
    else submit();
  };
  input.onkeydown = onQuestionKey;
  document.addEventListener("keydown", onPageKey);
  listen("word-chosen", insert);
  listen("question-chosen", (question) => underWay || takeTurn(question));
  const last = sessionStorage.getItem("conversation");
  if (last) openConversation(last);
}

/** With no name, starts a new one. */
export async function openConversation(name = null) {
  underWay?.abort();
  asked = [];
  setConversation(name);
  const turns = h("div", { id: "turns" });
  byId("turns").replaceWith(turns);
  announce("chat-wanted");
  input.focus();
  if (name === null) return;
  try {
    const earlier = await get(`conversation?${new URLSearchParams({ name })}`);
    if (!turns.isConnected) return;
    asked = earlier.map((past) => past.question);
    const cards = earlier.map((past, turn) =>
      earlierCard(past, { conversation: name, turn, info }, turn === earlier.length - 1),
    );
    turns.prepend(...cards.map((card, turn) => turnView(asked[turn], card)));
    reveal(turns.lastChild);
  } catch (error) {
    if (!turns.isConnected) return;
    setConversation(null);
    turns.append(h("div.turn", {}, notice(error.message, "bad")));
  }
}

function setConversation(name) {
  conversation = name;
  sessionStorage.removeItem("conversation");
  if (name !== null) sessionStorage.setItem("conversation", name);
  announce("conversations-changed");
}

function submit() {
  const text = input.value.trim();
  if (!text) return;
  input.value = "";
  takeTurn(text);
}

async function takeTurn(text) {
  const phases = h("ol.phases", {}, h("li", {}, OWN_SQL.test(text) ? "Running the query" : "Starting"));
  const waiting = h("div.card", {}, phases);
  const view = turnView(text, waiting);
  const { signal } = setUnderWay(new AbortController());
  asked.push(text);
  byId("turns").append(view);
  reveal(view);
  input.focus();
  try {
    const [reply, place] = await replyTo(text, (news) => showNews(phases, news), signal);
    const { outcome, rows, message } = reply.answer;
    waiting.replaceWith(answerCard(reply, { ...place, info }));
    const doubt = doubtText(reply.answer);
    fill(byId("spoken"), doubt && `${doubt} `, outcome === "answered" && `${counted(rows.length, "row")}. `, message);
  } catch (error) {
    fill(waiting, signal.aborted ? h("p.faint", {}, "Stopped.") : notice(error.message, "bad"));
    if (view.isConnected) input.value ||= text; // nothing typed is lost
  }
  setUnderWay(null);
  reveal(view);
}

async function replyTo(text, onNews, signal) {
  if (OWN_SQL.test(text)) {
    return [await post("run", { sql: text.replace(OWN_SQL, "") }, signal), {}];
  }
  const name = (conversation ??= newName(text));
  const reply = await ask({ question: text, conversation: name }, onNews, signal);
  if (reply.answer.turn !== null) setConversation(name);
  return [reply, { conversation: name, turn: reply.answer.turn }];
}

function showNews(phases, { phase, ahead }) {
  const text = phase ?? `Waiting in line, with ${ahead} ahead`;
  if (!phases.lastChild.isPhase) phases.lastChild.remove();
  phases.append(h("li", { isPhase: Boolean(phase) }, text));
  fill(byId("spoken"), text);
  reveal(phases.closest(".turn"));
}

// A conversation is named after its first question.
function newName(question) {
  const [random] = crypto.getRandomValues(new Uint32Array(1));
  const title = [...question.replace(/\s+/g, " ")].slice(0, TITLE_LENGTH).join("").trim();
  return `${title} #${random.toString(16).padStart(8, "0")}`;
}

function setUnderWay(controller) {
  fill(byId("send"), controller ? "Stop" : "Ask").classList.toggle("primary", !controller);
  return (underWay = controller);
}

function turnView(question, card) {
  return h("article.turn", {}, h("h2.question", {}, question), card);
}

// Keeps a turn in sight while its chart and rows arrive, until the user takes over.
const growth = new ResizeObserver(([{ target }]) => target.scrollIntoView());
for (const name of ["wheel", "pointerdown", "keydown"]) {
  scroller.addEventListener(name, () => growth.disconnect(), { passive: true });
}

function reveal(view) {
  growth.disconnect();
  growth.observe(view);
}

function onQuestionKey(event) {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    if (!underWay) submit();
  }
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const recalled = [...new Set(asked.toReversed())].reverse().concat("");
  const place = recalled.indexOf(input.value);
  if (step && place >= 0 && recalled[place + step] !== undefined) {
    event.preventDefault();
    input.value = recalled[place + step];
  }
}

function onPageKey(event) {
  if (event.key === "Escape" && !event.defaultPrevented) underWay?.abort();
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    announce("chat-wanted");
    input.focus();
  }
}

function insert(word) {
  const before = input.value.slice(0, input.selectionStart);
  announce("chat-wanted");
  input.setRangeText(`${/\S$/.test(before) ? " " : ""}${word} `, input.selectionStart, input.selectionEnd, "end");
  input.focus();
}
