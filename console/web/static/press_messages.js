// One line of fixed height for alarms, prompts and the inks' notes, so that none of them moves a row.
// While there are none, it holds the legend.

import { button, el, openDialog, render } from "./dom.js";
import { legend, notesOf } from "./press_inks.js";

export function messageLine(node, view, inks) {
  if (!node.firstChild) {
    const prompt = el("p", { id: "prompt", role: "status" });
    node.append(document.getElementById("alarms"), prompt, el("p", { id: "notes", class: "note" }));
    node.append(el("div", { id: "legend" }), el("div"));
  }
  const [, prompt, note, signs, more] = node.children;
  const alarms = [...new Set(view.alarms)];
  const news = [view.ignored && `The last scan did not count. ${view.ignored}`, view.prompt].filter(Boolean);
  const notes = inks.flatMap((ink) => notesOf(ink).map((text) => `! ${ink.name}: ${text}`));
  const count = alarms.length + news.length + notes.length;
  const readAll = () =>
    openDialog(
      "Messages",
      alarms.map((text) => el("p", { class: "alarm" }, `▲ ${text}`)),
      news.map((text) => el("p", {}, text)),
      notes.map((text) => el("p", { class: "note" }, text)),
    );
  render(prompt, news, () => news.join(" ") || null);
  note.hidden = !notes.length || count > notes.length;
  render(note, notes, () => notes[0]);
  signs.hidden = count > 0;
  render(signs, [view.is_manual, view.mode], () => legend(view));
  render(more, [alarms, news, notes], () => count > 0 && button(count > 1 ? `Read all ${count}` : "Read", readAll));
}
