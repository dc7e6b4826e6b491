"""The figures of one job."""

from benchmarks.waste.harness import IN_RUN_FROM, Outcome


def make_ready(outcome: Outcome) -> dict[str, float]:
    return {
        "sheets": outcome.make_ready,
        "spoilt": outcome.spoilt,
        "never_ready": outcome.ready_at is None,
        "key_travel_pct": outcome.key_travel_pct(),
        "sweep_travel_pct": outcome.sweep_travel_pct(),
    }


def in_run(outcome: Outcome) -> dict[str, float]:
    """Travel is for each 1,000 sheets."""
    good = outcome.is_good(outcome.film_um[IN_RUN_FROM:])
    return {
        "good_pct": 100 * float(good.mean()),
        "key_travel_pct": outcome.key_travel_pct(IN_RUN_FROM) * 1000 / len(good),
        "sweep_travel_pct": outcome.sweep_travel_pct(IN_RUN_FROM) * 1000 / len(good),
    }
