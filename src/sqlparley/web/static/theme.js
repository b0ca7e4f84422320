// Light or dark: the system's choice, until the user makes another.

import { announce, byId } from "./dom.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export const theme = () => localStorage.getItem("theme") ?? systemTheme();

function apply() {
  document.documentElement.dataset.theme = theme();
  byId("theme").textContent = theme() === "dark" ? "Light mode" : "Dark mode";
  announce("theme-changed");
}

export function startTheme() {
  byId("theme").onclick = () => {
    const wanted = theme() === "dark" ? "light" : "dark";
    if (wanted === systemTheme()) localStorage.removeItem("theme");
    else localStorage.setItem("theme", wanted);
    apply();
  };
  systemIsDark.onchange = apply;
  apply();
}
