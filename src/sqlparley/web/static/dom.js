// Building blocks. Text only ever enters the page as a text node, never as markup.

// Control characters but tab and line breaks, and the marks that reorder a line.
const ACTIVE = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

export const byId = (id) => document.getElementById(id);

export function visible(text) {
  return text.replace(ACTIVE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** `h("p.notice.bad", {role: "alert"}, "text")`. Children that are null or false are left out. */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  return fill(element, ...children);
}

export function fill(element, ...children) {
  const shown = children.flat(2).filter(Boolean);
  element.replaceChildren(...shown.map((one) => (typeof one === "string" ? visible(one) : one)));
  return element;
}

export function notice(text, tone = "") {
  return h(`p.notice.${tone}`, { role: tone === "bad" ? "alert" : null }, text);
}

/** Runs `action` unless it is running already, and shows in `errors` why it failed. */
export async function attempt(control, errors, action) {
  if (control.ariaDisabled) return;
  control.ariaDisabled = "true"; // `disabled` would take the focus away
  try {
    await action();
  } catch (error) {
    fill(errors, notice(error.message, "bad"));
  } finally {
    control.ariaDisabled = null;
  }
}

export function actionButton(selector, label, errors, action) {
  const button = h(selector, { type: "button" }, label);
  button.onclick = () => attempt(button, errors, action);
  return button;
}

/** Fills an element with what `build` gives, unless a later call has overtaken this one. */
export async function load(element, build) {
  const call = (element.latestLoad = Symbol());
  const content = await build().catch((error) => notice(error.message, "bad"));
  if (element.latestLoad === call) fill(element, content);
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function when(timestamp) {
  const format = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
  return new Date(timestamp).toLocaleString(undefined, format);
}

export function announce(name, detail) {
  document.dispatchEvent(new CustomEvent(name, { detail }));
}

export function listen(name, action) {
  document.addEventListener(name, (event) => action(event.detail));
}
