// The sides of the sheet, for a job that prints both.

const NAMES = { front: "Front", back: "Back" };

export const sidesOf = (view) => Object.keys(NAMES).filter((side) => Object.values(view.units).some((unit) => unit.side === side));

export const sideHeading = (view, side) => NAMES[side];
