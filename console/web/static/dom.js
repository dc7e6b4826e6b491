// Building blocks of every screen. Strings become text nodes, never markup.

const TOAST_MS = 4000;
const TROUBLE_TOAST_MS = 10000;
const DOUBLE_TAP_MS = 400;
const DOUBLE_TAP_PX = 40;
const CLICK_LAG_MS = 100; // a touch's click follows the lift
const LONGEST_PRESS_MS = 2000; // a resting hand must not freeze the figures
const shown = new WeakMap();
let toastTimer, lastTap, basisOnScreen, basisOfDialog;
let pressedUntilMs = 0;

const present = (children) => children.flat(Infinity).filter((c) => c != null && c !== false);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

/** `onclick` and its like take a function, and `style` an object. */
export const el = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, onclick, attributes) =>
  el("button", { type: "button", onclick, ...attributes }, label);

/** A button on which every tap counts, however quickly they come. */
export const stepper = (label, onclick, attributes) => button(label, onclick, { "data-steps": true, ...attributes });

/** Drops the second half of a double tap, whatever has come to lie under the finger. */
function dropDoubleTap(event) {
  const { target, timeStamp: atMs, clientX: x, clientY: y } = event;
  const isFromKeyboard = event.detail === 0;
  if (isFromKeyboard || target.closest("#hold, input, select, label")) return;
  const steps = !!target.closest("[data-steps]");
  const isSecond =
    lastTap && atMs - lastTap.atMs < DOUBLE_TAP_MS && Math.hypot(x - lastTap.x, y - lastTap.y) < DOUBLE_TAP_PX;
  if (isSecond && !(steps && lastTap.steps)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else lastTap = { atMs, x, y, steps };
}

/** Resolves once no finger is on the screen. A redraw before that would lose or misplace its tap. */
export async function untouched() {
  const untilMs = performance.now() + LONGEST_PRESS_MS;
  while (performance.now() < Math.min(pressedUntilMs, untilMs)) await new Promise((wake) => setTimeout(wake, 20));
}

const pressLasts = (ms) => () => (pressedUntilMs = performance.now() + ms);
addEventListener("pointerdown", pressLasts(LONGEST_PRESS_MS), true);
addEventListener("pointerup", pressLasts(CLICK_LAG_MS), true);
addEventListener("pointercancel", pressLasts(0), true);
addEventListener("click", pressLasts(0), true);
addEventListener("click", dropDoubleTap, true);

export const showBasis = (token) => (basisOnScreen = token);

/** The station's token for what the operator is answering: the screen as it was when the dialog opened. */
export const basis = () => basisOfDialog ?? basisOnScreen;

export const isDialogOutdated = () => basis() !== basisOnScreen;

/** Rebuilds only when `data` changes, so that focus and typing survive. */
export function render(node, data, build) {
  const key = JSON.stringify(data);
  if (shown.get(node) === key) return;
  node.replaceChildren(...present([build()]));
  shown.set(node, key);
}

export function toast(text, trouble = false) {
  const node = document.getElementById("toast");
  node.textContent = trouble ? `▲ ${text}` : text;
  node.classList.toggle("trouble", trouble);
  node.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.hidden = true), trouble ? TROUBLE_TOAST_MS : TOAST_MS);
}

/** Not a modal <dialog>, which would put Hold out of reach. */
export function openDialog(title, ...children) {
  const cover = document.getElementById("dialog");
  const card = el(
    "div",
    { class: "card", role: "dialog", "aria-label": title, tabindex: -1 },
    el("div", { class: "row" }, el("h2", { class: "grow" }, title), button("Close", closeDialog)),
    children,
  );
  basisOfDialog = basis();
  cover.replaceChildren(card);
  cover.hidden = false;
  document.querySelector("main").inert = true;
  card.focus();
}

export function closeDialog() {
  const cover = document.getElementById("dialog");
  cover.hidden = true;
  cover.replaceChildren();
  document.querySelector("main").inert = false;
  // Not yet, since the tap that closed it may go on to send a command or ask a further question.
  setTimeout(() => cover.hidden && (basisOfDialog = undefined));
}

/** A dialog's button: it closes the dialog, then acts. */
export const choice = (label, action, attributes) =>
  button(
    label,
    () => {
      closeDialog();
      action();
    },
    attributes,
  );

export function confirmThen(question, action, label = "Confirm") {
  openDialog("Please confirm", el("p", {}, question), choice(label, action, { class: "primary" }));
}
