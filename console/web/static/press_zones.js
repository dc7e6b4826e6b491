// The station's view, regrouped by ink and zone, and the words for its figures.

/** Missing is never zero. */
export const figure = (value, decimals) => (value == null ? "–" : value.toFixed(decimals));

export const signed = (value, decimals = 2) =>
  value == null ? "–" : (value < 0 ? "−" : "+") + Math.abs(value).toFixed(decimals);

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function zoneOf(view, unit, report, index) {
  const density = report?.density[index] ?? null;
  const target = report?.zone_targets?.[index] ?? report?.target_density ?? null;
  const error = density === null || target === null ? null : density - target;
  const inked = report?.counted[index] ?? true;
  return {
    index,
    density,
    target,
    error,
    inked,
    out: inked && error !== null && Math.abs(error) > report.tolerance,
    keyPct: view.press ? view.keys_pct[unit][index] : null,
    proposedPct: view.proposed_pct[unit]?.[index] ?? null,
    lock: view.locks[unit]?.[index] ?? null,
    notes: report?.zone_notes[index] ? [report.zone_notes[index]] : [],
  };
}

export function inksOf(view) {
  return Object.entries(view.inks).map(([unit, name]) => {
    const report = view.last_scan?.inks.find((each) => String(each.unit) === unit) ?? null;
    return {
      unit,
      name,
      report,
      sweep: {
        nowPct: view.sweeps_pct[unit] ?? null,
        proposedPct: view.proposed_sweeps_pct[unit] ?? null,
        locked: view.locked_sweeps.includes(Number(unit)),
      },
      zones: view.keys_pct[unit].map((_, index) => zoneOf(view, unit, report, index)),
      trend: view.trend.map(({ impression, corrected, error }) => ({
        impression,
        corrected,
        error: error[unit] ?? null,
      })),
    };
  });
}
