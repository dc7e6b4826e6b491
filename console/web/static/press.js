// The press screen: the overview, a row for each ink, work to do by hand, and the operator's tools.

import { button, el, render } from "./dom.js";
import { Advice } from "./press_advice.js";
import { inkDialog } from "./press_detail.js";
import { jobTools, zoneDialog } from "./press_dialogs.js";
import { greyButton, greyDialog } from "./press_grey.js";
import { inkGroups } from "./press_inks.js";
import { messageLine } from "./press_messages.js";
import { actionTile, colourTile, controlTile } from "./press_overview.js";
import { taskPanel } from "./press_task.js";
import { hasPreset, inksOf } from "./press_zones.js";

document.head.append(el("link", { rel: "stylesheet", href: "/static/press.css" }));

export function mount(root, send) {
  const [colour, control, action] = ["colour", "control", "action"].map((id) => el("div", { id }));
  const [messages, rows, tools] = ["messages", "inks", "tools"].map((id) => el("div", { id }));
  const overview = el("div", { id: "overview" }, colour, control, action);
  const task = el("aside", { id: "task", class: "panel" });
  const back = button("To do ▸", () => work.classList.add("on-task"), { class: "swap primary" });
  const bars = el("div", { id: "bars" }, rows, el("footer", { class: "row" }, tools, back));
  const work = el("div", { id: "work" }, bars, task);
  const grey = el("div", { id: "grey" });
  root.classList.add("press");
  root.append(overview, el("div", { id: "news" }, messages, grey), work);

  let view, inks, advice, offered;
  // Dialogs stay open while scans arrive, so they redraw with the screen.
  let refreshDialog = () => {};
  const inkOn = (unit) => inks.find((ink) => ink.unit === unit);
  const open = {
    ink: (unit) => (refreshDialog = inkDialog(() => inkOn(unit), open.zone, send)),
    zone: (unit, zone) => (refreshDialog = zoneDialog(() => inkOn(unit), zone, send)),
    grey: () => (refreshDialog = greyDialog(() => view)),
  };

  function redraw() {
    inks = inksOf(view, advice.moves);
    colourTile(colour, view, inks);
    controlTile(control, view);
    actionTile(action, view, inks, advice, send);
    messageLine(messages, view, inks);
    greyButton(grey, view, open.grey);
    render(rows, [inks, view.zone_1_side, view.by_side], () => inkGroups(view, inks, open));
    taskPanel(task, view, advice, { redraw, showBars: () => work.classList.remove("on-task") });
    jobTools(tools, () => view, () => inks, send);
    refreshDialog();
  }

  return (state) => {
    view = state.view;
    const offer = JSON.stringify([view.job, view.scan_number, view.advice, view.preset]);
    if (offer !== offered) {
      [offered, advice] = [offer, new Advice(view)];
      // A preset comes to the front, and leaves with its list. Advice waits to be asked for.
      if (hasPreset(view) || work.classList.contains("preset")) work.classList.toggle("on-task", hasPreset(view));
      work.classList.toggle("preset", hasPreset(view));
      task.replaceChildren();
    }
    // Its place is kept for as long as the mode lasts, so that no row changes when advice comes.
    work.classList.toggle("advice", view.mode === "advise" && !hasPreset(view));
    back.disabled = !hasPreset(view) && !view.advice.length;
    redraw();
  };
}
