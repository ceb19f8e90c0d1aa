// Every page works without this. It adds the theme, copying, keys and local times.
"use strict";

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
  const status = document.getElementById("status");
  if (status.textContent !== text) status.textContent = text;
}

async function copy(button) {
  button.dataset.label ??= button.textContent;
  const label = button.dataset.label;
  const copied = navigator.clipboard.writeText(button.dataset.copy);
  button.textContent = await copied.then(() => "Copied", () => "Not allowed");
  setTimeout(() => (button.textContent = label), 1200);
}

function moveRow(step) {
  const rows = all(".rows > li");
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  // The first move goes to a row that is on the screen, so that the page does not jump.
  const headerEnd = Math.max(0, document.querySelector("header").getBoundingClientRect().bottom);
  const row = at < 0 ? rows.find((row) => row.getBoundingClientRect().bottom > headerEnd) : rows[at + step];
  row?.setAttribute("tabindex", "-1");
  row?.focus({ preventScroll: at < 0 && scrollY > 0 });
}

function onKey(event) {
  const { key, target } = event;
  if (event.metaKey || (event.ctrlKey && !event.getModifierState("AltGraph"))) return;
  if (key === "Escape") target.blur();
  if (target.matches("input:not([type=checkbox]), select")) {
    // By itself, Enter would press the form's first button, and not the one beside this box.
    if (key === "Enter" && target.dataset.enter) {
      event.preventDefault();
      document.getElementById(target.dataset.enter).click();
    }
    return;
  }
  const bound = all("[data-key]").findLast((element) => element.dataset.key.split(" ").includes(key));
  if (key === "j" || key === "k") moveRow(key === "j" ? 1 : -1);
  else if (key === "Enter" && target.matches(".rows > li")) (target.querySelector("[data-open]") ?? target.querySelector("a"))?.click();
  else if (bound?.type === "search") bound.select();
  else if (bound) bound.click();
  else return;
  event.preventDefault();
}

// The browser may be in another time zone than the server, as at the far end of a tunnel.
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const DAY = { month: "short", day: "numeric" };
const TIME_FORMATS = {
  second: { ...CLOCK, second: "2-digit" },
  minute: CLOCK,
  hour: { ...DAY, ...CLOCK },
  day: DAY,
  month: { month: "short", year: "numeric" },
};
const wholeTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

function showLocalTimes(page) {
  for (const element of page.querySelectorAll("time")) {
    const time = new Date(element.dateTime);
    if (Number.isNaN(time.getTime())) continue;
    element.title = wholeTime.format(time);
    const format = TIME_FORMATS[element.dataset.format];
    if (format) element.textContent = time.toLocaleString("en", format);
  }
  for (const zone of page.querySelectorAll(".zone")) zone.textContent = `Times are in ${wholeTime.resolvedOptions().timeZone}.`;
}

// A result may lie deep in a long turn or pin, so its first marked word is brought into view.
function showFound() {
  if (location.hash !== "#found" || performance.getEntriesByType("navigation")[0]?.type !== "navigate") return;
  const found = document.getElementById("found")?.closest(".found");
  const mark = [...(found?.querySelectorAll("mark") ?? [])].find((mark) => mark.checkVisibility());
  if (mark && mark.getBoundingClientRect().bottom > innerHeight) mark.scrollIntoView({ block: "center" });
}

addEventListener("load", () => requestAnimationFrame(showFound));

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
  showLocalTimes(document);
});
