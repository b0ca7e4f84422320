// The HTTP API of docs/http.md. A token is kept for this tab only, and travels only in a header.

import { announce } from "./dom.js";

const LOST = "The connection to the server was lost. Is `sqlparley serve` still running?";

export async function request(method, path, body, signal) {
  const headers = { "content-type": "application/json" };
  const token = sessionStorage.getItem("token");
  if (token) headers.authorization = `Bearer ${token}`;
  const options = { method, headers, signal, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, options).catch(lost);
  if (response.ok) return response;
  if (response.status === 401) announce("token-needed");
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server answered with status ${response.status}.`);
}

export const get = async (path) => (await request("GET", path)).json();
export const post = async (path, body, signal) => (await request("POST", path, body, signal)).json();
export const remove = (path) => request("DELETE", path);

/** Calls `onNews` with each place in the queue and each phase, then gives the reply. */
export async function ask(question, onNews, signal) {
  const response = await request("POST", "ask/stream", question, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(lost);
    if (done) lost();
    const lines = value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const news of lines.map((line) => JSON.parse(line))) {
      if (news.error) throw new Error(news.error);
      if (news.reply) return news.reply;
      onNews(news);
    }
  }
}

function lost() {
  throw new Error(LOST);
}
