// Keeps the parts with `data-live` up to date, without disturbing whoever is using them.
//
// The page is changed in place, and a row is known again by its `data-row`. So what is selected, focused or opened stays
// the very same node. It is never moved, changed or removed, and it keeps its place on the screen.
"use strict";

const LOOK_EVERY_MS = 1500;
// A page that is slow to make is asked for less often, so that it takes at most a fifth of the server's time.
const REST_FACTOR = 4;
// Rows must not move under a pointer that is on its way to one.
const AIM_MS = 1200;
const RECHECK_MS = 100;
// A shorter list may stand beside the one that is being read.
const LONG_LIST_ROWS = 40;

let isPressed = false;
let aimedAt = -Infinity;
// Whether the last update left something as it was, because it is in use.
let isHeldBack = false;
// The rows on the screen of a long list that the person has scrolled into.
let rowsBeingRead = new Set();

const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
const isAiming = () => isPressed || performance.now() - aimedAt < AIM_MS;

function selectedRange() {
  const selection = getSelection();
  return selection.isCollapsed ? null : selection.getRangeAt(0);
}

// A link keeps the focus after a click too, which is no reason to hold its row.
const keyboardFocus = () => document.querySelector("[data-live] :focus-visible");

function isInUse(node) {
  if (selectedRange()?.intersectsNode(node) || node.contains(keyboardFocus())) return true;
  return node instanceof Element && (node.matches("details[open]") || node.querySelector("details[open]") !== null);
}

function isOnScreen(part) {
  const { top, bottom } = part.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function findRowsBeingRead() {
  const lists = all("[data-live] .rows").filter((list) => list.children.length >= LONG_LIST_ROWS && list.getBoundingClientRect().top < 0);
  return new Set(lists.flatMap((list) => [...list.children]).filter(isOnScreen));
}

function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.dataset.row ?? (node.id || node.getAttribute("href") || node.getAttribute("class"))}`;
}

function updateAttributes(element, fresh) {
  for (const name of element.getAttributeNames()) {
    // The person has set these two, by opening the element or by moving to it with a key.
    if (!fresh.hasAttribute(name) && name !== "open" && name !== "tabindex") element.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

function update(node, fresh) {
  if (node.isEqualNode(fresh) || node.nodeName === "FORM") return;
  if (node instanceof Element) {
    updateAttributes(node, fresh);
    updateChildren(node, fresh);
  } else if (isInUse(node)) {
    isHeldBack = true;
  } else {
    node.data = fresh.data;
  }
}

function updateChildren(parent, fresh) {
  const unmatched = Map.groupBy(parent.childNodes, keyOf);
  const wanted = [];
  for (const freshChild of [...fresh.childNodes]) {
    const child = unmatched.get(keyOf(freshChild))?.shift();
    if (child) update(child, freshChild);
    wanted.push(child ?? freshChild);
  }
  for (const child of [...unmatched.values()].flat()) {
    if (isInUse(child) || rowsBeingRead.has(child)) isHeldBack = true;
    else child.remove();
  }
  // Moving a node would lose its selection and its focus, so the others are arranged around it.
  let next = parent.firstChild;
  for (const child of wanted) {
    if (child === next || (child.parentNode === parent && isInUse(child))) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}

function show(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html");
  showLocalTimes(fresh);
  rowsBeingRead = findRowsBeingRead();
  const inUse = [selectedRange(), keyboardFocus(), ...all("[data-live] details[open]"), ...rowsBeingRead];
  const anchor = inUse.find((part) => part && isOnScreen(part));
  const before = anchor?.getBoundingClientRect();
  isHeldBack = false;
  for (const part of all("[data-live]")) {
    const freshPart = fresh.getElementById(part.id);
    if (freshPart) update(part, freshPart);
  }
  if (anchor) {
    // A short page would have no room to scroll in.
    root.classList.add("anchored");
    scrollBy(0, anchor.getBoundingClientRect().top - before.top);
  }
  tell(isHeldBack ? "What you are reading, or have selected or opened, is kept as it was. The rest of the page is live." : "");
}

async function look() {
  const response = await fetch(location.href).catch(() => null);
  const html = response?.ok ? await response.text().catch(() => null) : null;
  root.classList.toggle("stale", !html);
  if (html) return html;
  if (response && response.status !== 403) tell("This page no longer loads. Reload it to see why.");
  else tell("ctxlog view has stopped. Start it again, and open the URL that it prints.");
  return null;
}

async function keepLive() {
  const sign = document.getElementById("live");
  sign.hidden = false;
  let rest = LOOK_EVERY_MS;
  for (;;) {
    await sleep(rest);
    if (document.hidden) continue;
    const start = performance.now();
    const html = await look();
    rest = Math.max(LOOK_EVERY_MS, REST_FACTOR * (performance.now() - start));
    if (!html) continue;
    while (isAiming()) {
      sign.textContent = "Paused";
      sign.classList.add("paused");
      await sleep(RECHECK_MS);
    }
    sign.textContent = "Live";
    sign.classList.remove("paused");
    show(html);
  }
}

addEventListener("DOMContentLoaded", () => {
  if (all("[data-live]").length === 0) return;
  addEventListener("pointermove", ({ target, buttons }) => {
    // The button may have been let go outside the window, or over a menu.
    isPressed &&= buttons !== 0;
    if (target.closest?.("[data-live]")) aimedAt = performance.now();
  });
  addEventListener("pointerdown", () => (isPressed = true));
  for (const end of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
    addEventListener(end, () => {
      isPressed = false;
      // The second half of a double click may follow.
      aimedAt = performance.now();
    });
  }
  keepLive();
});
