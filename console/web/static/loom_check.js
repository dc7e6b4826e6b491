// The step that measures a cloth: its grade, a withdrawal, or its unknown weft.

import { button, choice, el, openDialog } from "./dom.js";
import { chip, column, fact, field, figure, form, formulaName } from "./loom_parts.js";
import { hint, numberField, offShade, submit, verdict } from "./loom_parts.js";
import { handChanges } from "./loom_send.js";

export function check(live, send) {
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
