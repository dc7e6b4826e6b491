// The step that sets the loom: what is sent, the ticket, and where the loom stands.

import { button, confirmThen, el } from "./dom.js";
import { draftPart } from "./loom_draft.js";
import { column, describe, fact, figure, form, hint, numberField } from "./loom_parts.js";
import { selectorField, submit, weaveName } from "./loom_parts.js";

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
export const handChanges = (live, send) =>
  live(
    "column",
    ({ view }) => view.by_hand || null,
    (changes) =>
      changes && [
        el("p", { class: "trouble" }, `▲ Change by hand: ${changes}.`),
        button("I have changed it", () => send({ action: "confirm" })),
      ],
  );

export function loom(live, send) {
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
