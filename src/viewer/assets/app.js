// Every page works without this. It adds the theme, copying, keys and live updates.
"use strict";

const LOOK_EVERY_MS = 1500;
const root = document.documentElement;
const all = (selector) => [...document.querySelectorAll(selector)];

// A browser may refuse all storage.
function remembered(key, value) {
  try {
    return value === undefined ? localStorage.getItem(key) : localStorage.setItem(key, value);
  } catch {
    return null;
  }
}

// This runs before the first paint, so the other theme never flashes.
root.dataset.theme = remembered("theme") ?? "";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = other === system ? "" : other;
  remembered("theme", root.dataset.theme);
}

function tell(text) {
  document.getElementById("status").textContent = text;
}

async function copy(button) {
  const copied = navigator.clipboard.writeText(button.dataset.copy);
  button.textContent = await copied.then(() => "Copied", () => "Not allowed");
  setTimeout(() => (button.textContent = "Copy"), 1200);
}

function moveRow(step) {
  const rows = all(".rows > li");
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  const row = rows[at < 0 ? 0 : at + step];
  row?.setAttribute("tabindex", "-1");
  row?.focus();
}

function onKey(event) {
  const { key, target } = event;
  if (event.metaKey || (event.ctrlKey && !event.getModifierState("AltGraph"))) return;
  if (target.matches("input:not([type=checkbox]), select")) {
    if (key === "Escape") target.blur();
    // By itself, Enter would press the form's first button, and not the one beside this box.
    if (key === "Enter" && target.dataset.enter) {
      event.preventDefault();
      document.getElementById(target.dataset.enter).click();
    }
    return;
  }
  const bound = all("[data-key]").find((element) => element.dataset.key === key);
  if (key === "j" || key === "k") moveRow(key === "j" ? 1 : -1);
  else if (key === "Enter" && target.matches(".rows > li")) target.querySelector("a")?.click();
  else if (bound?.type === "search") bound.select();
  else if (bound) bound.click();
  else return;
  event.preventDefault();
}

// What the server last sent for each live part, as the page itself changes under the keys and the buttons.
const sent = new Map();

function update(part, fresh) {
  const selection = getSelection();
  if (sent.get(part) === fresh.innerHTML || (!selection.isCollapsed && selection.containsNode(part, true))) return;
  sent.set(part, fresh.innerHTML);
  // Rows move, so the one that has the focus is known again by its first link, or else by its first words.
  const nameOf = (stop) => `${stop.tagName} ${stop.href ?? stop.dataset.copy ?? stop.querySelector("a")?.href} ${stop.querySelector("strong, .text")?.textContent}`;
  const focused = part.contains(document.activeElement) && nameOf(document.activeElement);
  part.replaceChildren(...fresh.childNodes);
  const stop = [...part.querySelectorAll("a, button, .rows > li")].find((stop) => nameOf(stop) === focused);
  if (stop?.matches("li")) stop.setAttribute("tabindex", "-1");
  stop?.focus({ preventScroll: true });
}

async function keepLive() {
  if (!document.hidden) {
    const response = await fetch(location.href).catch(() => null);
    const html = response?.ok ? await response.text().catch(() => null) : null;
    root.classList.toggle("stale", !html);
    if (html) {
      const fresh = new DOMParser().parseFromString(html, "text/html");
      for (const part of sent.keys()) update(part, fresh.getElementById(part.id));
      tell("");
    } else if (response && response.status !== 403) {
      tell("This page no longer loads. Reload it to see why.");
    } else {
      tell("ctxlog view has stopped. Start it again, and open the URL that it prints.");
    }
  }
  setTimeout(keepLive, LOOK_EVERY_MS);
}

addEventListener("DOMContentLoaded", () => {
  addEventListener("keydown", onKey);
  addEventListener("click", ({ target }) => {
    if (target.id === "theme") switchTheme();
    if (target.matches("[data-copy]")) copy(target);
  });
  addEventListener("input", ({ target }) => {
    if (target.form?.method === "post") target.form.dataset.unsaved = "";
  });
  addEventListener("submit", ({ target }) => delete target.dataset.unsaved);
  addEventListener("beforeunload", (event) => {
    // This has the browser ask whether to leave what was typed.
    if (document.querySelector("form[data-unsaved]")) event.preventDefault();
    else root.classList.add("leaving");
  });
  addEventListener("pageshow", () => root.classList.remove("leaving"));
  for (const box of all("[data-remembered]")) {
    box.checked = (remembered(box.id) ?? String(box.checked)) === "true";
    box.addEventListener("change", () => remembered(box.id, String(box.checked)));
  }
  for (const part of all("[data-live]")) sent.set(part, part.innerHTML);
  if (sent.size) setTimeout(keepLive, LOOK_EVERY_MS);
});
