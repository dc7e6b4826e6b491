// The press screen: the overview, a row for each ink, and the operator's tools.

import { el, render } from "./dom.js";
import { inkDialog, jobTools, zoneDialog } from "./press_dialogs.js";
import { inkRow, legend, ruler } from "./press_inks.js";
import { actionTile, colourTile, controlTile } from "./press_overview.js";
import { inksOf } from "./press_zones.js";

document.head.append(el("link", { rel: "stylesheet", href: "/static/press.css" }));

export function mount(root, send) {
  const [colour, control, action] = ["colour", "control", "action"].map((id) => el("div", { id }));
  const [top, rows, tools] = ["ruler", "inks", "tools"].map((id) => el("div", { id }));
  const overview = el("div", { id: "overview" }, colour, control, action);
  const prompt = el("p", { id: "prompt", class: "panel", role: "status" });
  root.classList.add("press");
  root.append(overview, prompt, top, rows, el("footer", { class: "row" }, tools, legend()));

  let view, inks;
  // Dialogs stay open while scans arrive, so they redraw with the screen.
  let refreshDialog = () => {};
  const inkOn = (unit) => inks.find((ink) => ink.unit === unit);
  const open = {
    ink: (unit) => (refreshDialog = inkDialog(() => inkOn(unit), send)),
    zone: (unit, zone) => (refreshDialog = zoneDialog(() => inkOn(unit), zone, send)),
  };

  return (state) => {
    view = state.view;
    inks = inksOf(view);
    colourTile(colour, view, inks);
    controlTile(control, view);
    actionTile(action, view, inks, send);
    const news = [view.ignored && `The last scan did not count. ${view.ignored}`, view.prompt];
    render(prompt, news, () => news.filter(Boolean).join(" ") || null);
    const zones = inks[0].zones.length;
    render(top, [zones, view.zone_1_side], () => ruler(zones, view.zone_1_side));
    render(rows, inks, () => inks.map((ink) => inkRow(ink, open)));
    jobTools(tools, () => view, send);
    refreshDialog();
  };
}
