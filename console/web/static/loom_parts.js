// What the loom screen's steps share.

import { el, render } from "./dom.js";

export const figure = (value) => String(Number(value.toFixed(2)));
export const formulaName = (view) => (view.formula === "CMC" ? `CMC ${view.lc}` : "ΔE00");
export const weaveName = (weave) => (weave ?? "the draft").replaceAll("_", " ");

export const verdict = (grade) => (grade.passed ? "✓ PASS" : "▲ FAIL");

export const describe = ({ weft, weave, picks }) =>
  `${weft.id}, ${weaveName(weave)}, ${figure(picks)}\u00a0picks/cm`;

export function doubt({ calibrated, error_bound: bound, in_domain: inDomain }) {
  if (!calibrated || bound == null) return "uncalibrated";
  return `within ${bound.toFixed(1)} ΔE00${inDomain ? "" : ", ▲ outside its training"}`;
}

/** A colour that is not known is hatched, so that it cannot be taken for grey. */
export const chip = (colour) =>
  el("span", { class: colour ? "chip" : "chip unknown", style: { backgroundColor: colour?.hex } });

/** Which way a cloth is off, in a weaver's words. */
export function offShade(cloth, target) {
  const ways = [
    ["L*", "lighter", "darker"],
    ["a*", "redder", "greener"],
    ["b*", "yellower", "bluer"],
  ];
  return ways.map(([axis, more, less], i) => {
    const off = Number((cloth.lab[i] - target.lab[i]).toFixed(1));
    return off ? `${axis} ${Math.abs(off).toFixed(1)} ${off > 0 ? more : less}` : `${axis} even`;
  });
}

export const column = (...children) => el("div", { class: "column" }, children);
export const fact = (name, value) => el("div", {}, el("dt", {}, name), el("dd", {}, value));
export const hint = (text) => el("p", { class: "quiet" }, text);

export const field = (label, attributes) =>
  el("label", { class: "field" }, el("span", {}, label), el("input", attributes));

export const numberField = (label, name, attributes) =>
  field(label, { name, type: "number", step: "any", required: true, ...attributes });

export const labFields = () => [
  numberField("L*", "L", { min: 0, max: 100 }),
  ["a", "b"].map((name) => numberField(`${name}*`, name, { min: -128, max: 128 })),
];

export const selectorField = (value) =>
  numberField("Weft selector", "number", { min: 1, step: 1, value });

/**
 * `act` gets the fields by name, and the button's value. An empty field is never zero.
 * What was typed stays until `act` gives a decision that is no refusal.
 */
export function form(act, ...children) {
  const valueOf = (input) => (input.type === "number" ? input.valueAsNumber : input.value.trim());
  const onsubmit = async ({ currentTarget: node, submitter }) => {
    const filled = [...node.querySelectorAll("input")].filter((input) => input.value.trim());
    const fields = Object.fromEntries(filled.map((input) => [input.name, valueOf(input)]));
    const decision = await act(fields, submitter?.value);
    if (decision?.outcome && decision.outcome !== "refused") node.reset();
  };
  return el("form", { onsubmit, autocomplete: "off" }, children);
}

export const submit = (label, attributes) => el("button", attributes, label);

/** Makes parts that follow the state, each rebuilt alone, so that typing elsewhere survives. */
export function liveParts() {
  const parts = [];
  return {
    live(className, select, build) {
      const node = el("div", { class: className });
      parts.push((state) => {
        const data = select(state) ?? null;
        render(node, data, () => build(data));
      });
      return node;
    },
    update: (state) => parts.forEach((part) => part(state)),
  };
}
