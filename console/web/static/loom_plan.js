// The steps that plan a cloth: its yarns, its weave and the match to a target.

import { button, choice, el, openDialog } from "./dom.js";
import { chip, column, describe, doubt, field, figure, form } from "./loom_parts.js";
import { formulaName, hint, labFields, numberField, submit, weaveName } from "./loom_parts.js";

const pressed = (is) => ({ "aria-pressed": String(is) });

/** The warp, the weft, and then each further colour of a striped or checked draft. */
function yarnRoles({ view: { plan, areas }, palette }) {
  const roles = new Map();
  for (const action of ["warp", "weft"]) {
    const number = areas[0]?.area[`${action}_colour`];
    roles.set(action, { action, title: `the ${action}`, yarn: plan[action], drawn: palette[number] });
    for (const { area, construction } of areas) {
      const other = area[`${action}_colour`];
      const yarn = plan.yarns[other] ?? construction?.[action] ?? roles.get(other)?.yarn;
      if (other !== number)
        roles.set(other, { action, number: other, title: `colour ${other}`, yarn, drawn: palette[other] });
    }
  }
  return [...roles.values()];
}

export function yarns(live, send) {
  const fromStock = ({ action, number, title }, stock) =>
    openDialog(
      `Stock for ${title}`,
      el(
        "div",
        { class: "stock" },
        stock.map((yarn) =>
          choice([chip(yarn), yarn.id], () => send({ action, number, name: yarn.id })),
        ),
      ),
    );
  const card = (role, stock) =>
    column(
      el(
        "h3",
        { class: "row" },
        chip(role.yarn?.colour),
        `Yarn for ${role.title}: ${role.yarn?.id ?? "not set"}`,
      ),
      role.drawn && el("p", { class: "row quiet drawn" }, chip(role.drawn), "As the draft draws it"),
      button(`Pick ${role.title} from stock…`, () => fromStock(role, stock), {
        disabled: !stock.length,
      }),
      form(
        ({ name }) => send({ action: role.action, number: role.number, name, measure: true }),
        field("Cone's name (optional)", { name: "name" }),
        submit(`Measure ${role.title}`),
      ),
    );
  return live(
    "columns wide",
    (state) => [yarnRoles(state), state.stock],
    ([roles, stock]) => roles.map((role) => card(role, stock)),
  );
}

function areaRow({ area, prediction }) {
  const colours = `colours ${area.warp_colour} × ${area.weft_colour}`;
  const about = prediction ? doubt(prediction) : "no prediction";
  const share = `${Math.round(100 * area.cloth_share)} %`;
  return el("p", { class: "row" }, chip(prediction), `${share}, ${colours}: ${about}`);
}

export function weave(live, send) {
  const choices = ([current, loaded, weaves, drafts]) => [
    weaves.map((name) =>
      button(weaveName(name), () => send({ action: "draft", name }), pressed(name === current)),
    ),
    drafts.map((file) =>
      button(file, () => send({ action: "draft", draft_file: file }), pressed(file === loaded)),
    ),
    loaded && !drafts.includes(loaded) && hint(`The draft is ${loaded}.`),
  ];
  const density = (value) =>
    form(
      (fields) => send({ action: "density", ...fields }),
      numberField("Picks per cm", "picks_per_cm", { value: figure(value) }),
      submit("Set density"),
    );
  const picture = (version) =>
    version == null
      ? hint("The cloth is shown once it has a weave and its yarns.")
      : el("img", { src: `/api/cloth.png?version=${version}`, alt: "The predicted cloth" });
  return [
    column(
      live(
        "choices",
        ({ view: { plan }, weaves, drafts }) => [plan.weave, plan.draft_file, weaves, drafts],
        choices,
      ),
      live("", ({ view }) => view.plan.picks_per_cm, density),
      live(
        "column",
        ({ view }) => view.areas,
        (areas) => areas.length > 1 && areas.map(areaRow),
      ),
    ),
    live(
      "picture",
      (state) => (state.view.areas.some((area) => area.construction) ? state.draft_version : null),
      picture,
    ),
  ];
}

export function match(live, send) {
  const option = ({ construction, prediction, difference, outside_training: isOutside }, i, limit, planned) =>
    button(
      [
        chip(prediction),
        el(
          "span",
          { class: "grow" },
          `${i + 1}. ${describe(construction)}`,
          prediction.calibrated && el("small", {}, doubt(prediction)),
        ),
        el("b", {}, `${difference <= limit && !isOutside ? "✓ " : ""}${difference.toFixed(2)}`),
      ],
      () => send({ action: "choose", number: i + 1 }),
      { class: "ranked", ...pressed(isPlanned(construction, planned)) },
    );
  const note = ({ reachable, reason }) =>
    reachable ? hint(reason) : el("p", { class: "trouble" }, `▲ ${reason}`);
  const ranking = ([decision, formula, limit, planned]) =>
    decision
      ? [
          hint(`Predicted ${formula} from the target; ✓ is within ${figure(limit)}`),
          decision.options.map((each, i) => option(each, i, limit, planned)),
        ]
      : hint("Give a target, and the nearest wefts, weaves and densities are ranked here.");
  return [
    column(
      el(
        "div",
        { class: "choices" },
        button("Measure the standard", () => send({ action: "target", measure: true })),
        button("Rank again", () => send({ action: "target" })),
      ),
      form(
        ({ L, a, b }) => send({ action: "target", colour: { lab: [L, a, b] } }),
        labFields(),
        submit("Set target"),
      ),
      live(
        "",
        ({ last }) => last.options,
        (decision) => decision && note(decision),
      ),
    ),
    live(
      "column list",
      ({ view, last }) => [last.options, formulaName(view), view.limit, view.areas[0]?.construction],
      ranking,
    ),
  ];
}

/** The plan's density is the option's, rounded to what the loom can do. */
const isPlanned = (option, planned) =>
  option.weft.id === planned?.weft.id &&
  option.weave === planned.weave &&
  Math.abs(option.picks - planned.picks) <= 0.5;
