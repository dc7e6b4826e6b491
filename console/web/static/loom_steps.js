// The weaver's five steps. Each builds its panel once, from parts that follow the state.

import { button, choice, confirmThen, el, openDialog } from "./dom.js";
import { draftPart } from "./loom_draft.js";
import { chip, describe, doubt, field, figure, form, formulaName, hint } from "./loom_parts.js";
import { labFields, numberField, offShade, selectorField, submit } from "./loom_parts.js";
import { verdict, weaveName } from "./loom_parts.js";

const column = (...children) => el("div", { class: "column" }, children);
const pressed = (is) => ({ "aria-pressed": String(is) });
const fact = (name, value) => el("div", {}, el("dt", {}, name), el("dd", {}, value));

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

function yarns(live, send) {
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

function weave(live, send) {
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

function match(live, send) {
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

function sending({ view: { areas, plan, is_manual: isManual, is_dobby: isDobby } }) {
  const construction = areas[0]?.construction;
  const cloth = construction ? describe(construction) : weaveName(plan.weave);
  const selector = plan.selectors[construction?.weft.id];
  const named = plan.draft_file ? `${cloth} (${plan.draft_file})` : cloth;
  return { cloth: named, isManual, isPlc: !isManual && !isDobby, selector };
}

function ticket([station, lines]) {
  const row = ([label, text]) => el("tr", {}, el("th", { scope: "row" }, label), el("td", {}, text));
  return (
    lines.length > 0 &&
    el("table", {}, el("caption", {}, `Weaving ticket: ${station}`), el("tbody", {}, lines.map(row)))
  );
}

/** What the loom cannot be sent. No cloth is taken until the weaver has confirmed it. */
const handChanges = (live, send) =>
  live(
    "column",
    ({ view }) => view.by_hand || null,
    (changes) =>
      changes && [
        el("p", { class: "trouble" }, `▲ Change by hand: ${changes}.`),
        button("I have changed it", () => send({ action: "confirm" })),
      ],
  );

function loom(live, send) {
  async function printTicket() {
    if ((await send({ action: "send" }))?.outcome === "noted") print();
  }
  const byHand = () => [
    hint("This loom has no link. Set it by hand to the ticket."),
    button("Print the ticket", printTicket, { class: "primary" }),
  ];
  const sender = ({ cloth, isManual, isPlc, selector }) => [
    el("p", {}, el("b", {}, "Planned: "), cloth),
    isManual ? byHand() : sendForm(cloth, isPlc, selector),
  ];
  const sendForm = (cloth, isPlc, selector) =>
    form(
      ({ number }) =>
        confirmThen(
          `Send ${cloth}${isPlc ? `, on selector ${number}?` : "? A new draft starts at pick 1."}`,
          () => send({ action: "send", number }),
          "Send",
        ),
      isPlc && selectorField(selector),
      submit("Send to the loom…", { class: "primary" }),
    );
  const place = (picks) =>
    picks &&
    form(
      ({ number }) => send({ action: "pick", number }),
      button("Confirm pick", () => send({ action: "pick" })),
      numberField("Last woven", "number", { min: 0, max: picks, step: 1 }),
      submit("Jump"),
    );
  const standing = ([plc, lastPick, picks]) => [
    plc && [
      fact("Loom", plc.status.state),
      fact("Its selector", plc.settings.weft_selector),
      fact("Its picks per cm", figure(plc.settings.picks_per_cm)),
    ],
    lastPick != null && fact("Last pick", `${lastPick} of ${picks}`),
  ];
  return [
    column(
      live("column", sending, sender),
      handChanges(live, send),
      live("", ({ view, picks }) => (view.last_pick == null ? null : picks), place),
    ),
    column(
      live("ticket", ({ station, view }) => [station, view.ticket], ticket),
      live(
        "",
        ({ view, picks }) => [view.loom, view.last_pick, picks],
        (data) => el("dl", {}, standing(data)),
      ),
      draftPart(live),
    ),
  ];
}

function check(live, send) {
  const graded = ([decision, formula, limit, cloth, target]) => {
    if (!decision) return hint("No cloth has been graded since the plan or the target was set.");
    const { grade, reason, trial_picks_per_cm: trial } = decision;
    return [
      el(
        "dl",
        {},
        el("div", { class: grade.passed ? "verdict" : "verdict failed" }, verdict(grade)),
        fact(formula, grade.difference.toFixed(2)),
        fact("Limit", figure(limit)),
        fact("Shade code", grade.shade_code),
        fact("Metamerism", grade.metamerism?.toFixed(2) ?? "not measured"),
      ),
      el(
        "div",
        { class: "pair" },
        [target, cloth].map(chip),
        ["Target", "Cloth"].map(hint),
      ),
      el("p", {}, `Against the target: ${offShade(cloth, target).join(", ")}.`),
      el("p", {}, reason),
      trial &&
        button(`Plan a trial at ${figure(trial)} picks per cm`, () =>
          send({ action: "density", picks_per_cm: trial }),
        ),
    ];
  };
  const withdrawal = (cloths) =>
    openDialog(
      "Withdraw a measurement",
      el(
        "div",
        { class: "column" },
        [...cloths].reverse().map(([number, line]) => choice(line, () => send({ action: "withdraw", number }))),
      ),
    );
  const identified = ([decision, stock]) =>
    decision && [
      el("h3", {}, "Nearest stocked wefts, in ΔE00"),
      decision.certainty === "sure"
        ? el("p", {}, decision.reason)
        : el("p", { class: "trouble" }, `▲ ${decision.reason}`),
      Object.entries(decision.nearest)
        .sort(([, first], [, second]) => first - second)
        .map(([id, difference]) =>
          el(
            "p",
            { class: "row nearest" },
            chip(stock.find((yarn) => yarn.id === id)),
            el("span", { class: "grow" }, id),
            difference.toFixed(2),
          ),
        ),
    ];
  return [
    column(
      handChanges(live, send),
      form(
        (fields, how) => send({ action: "cloth", measure: true, ...fields }, how === "type"),
        field("Roll (optional)", { name: "name" }),
        numberField("Picks per cm, if not as set", "picks_per_cm", { required: false }),
        el(
          "div",
          { class: "row whole" },
          submit("Measure the cloth", { class: "primary" }),
          submit("Type its Lab…", { value: "type" }),
        ),
      ),
      el(
        "div",
        { class: "choices" },
        button("Identify an unknown cloth", () => send({ action: "identify", measure: true })),
        live(
          "calibrate",
          ({ view }) => view.cloths,
          (cloths) => cloths.length > 0 && button("Withdraw a measurement…", () => withdrawal(cloths)),
        ),
        live(
          "calibrate",
          ({ instrument }) => instrument.kind === "spot",
          (can) => can && button("Calibrate the instrument", () => send({ action: "calibrate" })),
        ),
      ),
      live("column", ({ last, stock }) => [last.nearest, stock], identified),
    ),
    live(
      "column",
      ({ view, last, measured }) => [
        last.grade,
        formulaName(view),
        view.limit,
        measured,
        view.plan.target,
      ],
      graded,
    ),
  ];
}

export const STEPS = [
  ["Yarns", yarns],
  ["Weave", weave],
  ["Match", match],
  ["Loom", loom],
  ["Check", check],
];
