"""False alerts and time to detection of the shipped detector, beside two simple rules, in a simulated centre."""

import argparse
import dataclasses
import sys
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rich
from rich.table import Table

from benchmarks.centre import EMPTY, MEMBERS, QUEUES, SLICES, WEEK, Centre, as_counts, simulate
from tonewire.analytics.alerts.counts import Counts, Series
from tonewire.analytics.alerts.detector import play
from tonewire.analytics.settings import RuleSettings

MAX_FALSE_A_WEEK, MAX_MEDIAN_MINUTES = 1, 5
FIRST_SEED = 1000
"""The defaults were chosen on seeds below this."""
WEEKS, TRIALS, RISE_MINUTES = 5, 40, 60
SWAPS, SWAP_MINUTES, DAY = 2, 30, WEEK // 7
WINDOWS, LEAST_CONVERSATIONS, QUIET_MINUTES = (3, 5, 10, 15, 30), (20, 50, 100, 200, 400), 60


class Trial(NamedTuple):
    row: int
    minute: int
    scored: np.ndarray
    negative: np.ndarray
    """Of the rising queue, from an hour before the rise."""
    minutes: float
    """What the detector took."""


def trials(centre: Centre, seed: int, rules: RuleSettings, *, after_swap: bool = False) -> Iterator[Trial]:
    """Moments when a queue has 20 conversations a minute, 10% of them negative, from which on 30% are."""
    random = np.random.default_rng([seed, 1])
    queues = MEMBERS[1 : 1 + QUEUES].T
    rate = centre.rate @ queues
    fitting = (abs(rate - 20) < 1) & (abs((centre.rate * centre.share) @ queues / rate - 0.1) < 0.005)
    fitting[: 120 if after_swap else 60] = fitting[-RISE_MINUTES:] = False
    moments = np.argwhere(fitting)
    for start, queue in random.permutation(moments)[: TRIALS // 4 if after_swap else TRIALS]:
        end, cells, row = start + RISE_MINUTES, queues[:, queue], 1 + queue
        negative = centre.negative[:end].copy()
        negative[start:, cells] = random.binomial(centre.conversations[start:end, cells], 0.3)
        counts, minute = as_counts(centre.conversations[:end], negative), EMPTY + start
        counts = swapped_at(counts, minute - SWAP_MINUTES) if after_swap else counts
        found = next(play(counts, minute * 60, (EMPTY + end) * 60, [], rules), None)
        window = counts.minutes.between(minute - 60, minute + RISE_MINUTES - 1)
        taken = found.opened // 60 - minute + 1 if found else np.inf
        yield Trial(row, minute, window.scored[row].copy(), window.negative[row].copy(), taken)


def swapped_at(counts: Counts, minute: int) -> Counts:
    """As a bundle that came in at this minute leaves them: none before it counts as scored."""
    minutes = [part * (np.arange(part.shape[1]) >= minute) for part in counts.minutes[2:]]
    hours = [part.reshape(len(SLICES), -1, 60).sum(axis=2) for part in minutes]
    return dataclasses.replace(
        counts,
        minutes=Series(0, counts.minutes.conversations, *minutes),
        hours=Series(0, counts.hours.conversations, *hours),
    )


def false_after_swaps(centre: Centre, seed: int, rules: RuleSettings) -> int:
    """Incidents in the three days after each change to a bundle that doubles the odds of turning negative."""
    false, random = 0, np.random.default_rng([seed, 2])
    for start in random.integers(DAY, 4 * DAY, size=SWAPS).tolist():
        end = start + 3 * DAY
        conversations, share = centre.conversations[:end], centre.share[:end]
        negative = random.binomial(conversations, 2 * share / (1 + share))
        negative[:start] = centre.negative[:start]
        counts = as_counts(conversations, negative)
        changes = play(swapped_at(counts, EMPTY + start), (EMPTY + start) * 60, (EMPTY + end) * 60, [], rules)
        false += sum(not change.revision for change in changes)
    return false


Rule = Callable[[np.ndarray, np.ndarray, int, int], np.ndarray]


def trailing(counts: np.ndarray, minutes: int) -> np.ndarray:
    running = counts.cumsum(axis=-1)
    running[..., minutes:] -= running[..., :-minutes].copy()
    return running


def fixed_threshold(scored: np.ndarray, negative: np.ndarray, minutes: int, least: int) -> np.ndarray:
    seen = trailing(scored, minutes)
    return trailing(negative, minutes) / np.maximum(seen, 1) * (seen >= least)


def window_to_last(scored: np.ndarray, negative: np.ndarray, minutes: int, least: int) -> np.ndarray:
    seen = trailing(scored, minutes)
    share = (trailing(negative, minutes) + 0.5) / (seen + 1)
    enough = np.minimum(seen, np.roll(seen, minutes, axis=-1)) >= least
    return share / np.roll(share, minutes, axis=-1) * enough


def best_of(rule: Rule, calm: list[Counts], rises: list[Trial], allowed: int) -> tuple[str, int, list[float]]:
    """With hindsight: its best window and least volume, at the lowest threshold that keeps to the false alerts allowed.

    Crossings in any slices within an hour of each other count as one alert.
    """
    results = []
    for minutes, least in product(WINDOWS, LEAST_CONVERSATIONS):
        peaks = np.concatenate([rule(c.minutes.scored, c.minutes.negative, minutes, least).max(axis=0) for c in calm])
        threshold, false = peaks.max(), 0
        for candidate in np.unique(peaks)[::-1]:
            crossings = np.flatnonzero(peaks > candidate)
            if (alerts := int((np.diff(crossings, prepend=-WEEK) > QUIET_MINUTES).sum())) > allowed:
                break
            threshold, false = candidate, alerts
        over = [rule(trial.scored, trial.negative, minutes, least)[60:] > threshold for trial in rises]
        delays = [crossed.argmax() + 1 if crossed.any() else np.inf for crossed in over]
        results.append((f"{minutes} min, over {threshold:.2f}, {least}+ conversations", false, delays))
    return min(results, key=lambda result: (np.median(result[2]), np.isinf(result[2]).sum()))


def main(seeds: range, rules: RuleSettings) -> int:
    calm, rises, false, swapped, soon = [], [], 0, 0, []
    for seed in seeds:
        centre = simulate(seed, WEEKS)
        calm.append(counts := as_counts(centre.conversations, centre.negative))
        false += sum(not change.revision for change in play(counts, EMPTY * 60, (EMPTY + WEEKS * WEEK) * 60, [], rules))
        rises += trials(centre, seed, rules)
        swapped += false_after_swaps(centre, seed, rules)
        soon += [trial.minutes for trial in trials(centre, seed, rules, after_swap=True)]

    weeks, delays = WEEKS * len(seeds), [trial.minutes for trial in rises]
    rows = {"Tonewire": (f"evidence {rules.alert_evidence:g}, rise {rules.alert_rise:g}", false, delays)}
    rows["fixed threshold"] = best_of(fixed_threshold, calm, rises, false)
    rows["this window to the last"] = best_of(window_to_last, calm, rises, false)
    title = (
        f"{len(SLICES)} slices for {weeks} weeks, and {len(rises)} rises from 10% to 30% at 20 conversations a minute"
    )
    table = Table("rule", "settings", "false a week", "median min", "90% by", "missed in 1 h", title=title, box=None)
    for name, (settings, alerts, taken) in rows.items():
        median, late = (f"{m:g}" if m < np.inf else "never" for m in np.quantile(taken, [0.5, 0.9], method="higher"))
        table.add_row(name, settings, f"{alerts / weeks:.2f}", median, late, f"{np.isinf(taken).mean():.0%}")
    rich.print(table)
    print(
        f"{SWAPS * len(seeds)} changes of bundle raise {swapped} false alerts in their first three days. "
        f"Of {len(soon)} rises {SWAP_MINUTES} minutes after one, {np.isfinite(soon).mean():.0%} are caught, "
        f"in a median of {np.median(soon):g} minutes"
    )
    met = false / weeks < MAX_FALSE_A_WEEK and np.median(delays) <= MAX_MEDIAN_MINUTES
    print(
        f"{'met' if met else 'MISSED'}: {false / weeks:.2f} false alerts a week (limit {MAX_FALSE_A_WEEK}), "
        f"caught in a median of {np.median(delays):g} minutes (limit {MAX_MEDIAN_MINUTES})"
    )
    return int(not met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="not used")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--centres", type=int, default=8)
    parser.add_argument("--evidence", type=float, default=RuleSettings().alert_evidence)
    parser.add_argument("--rise", type=float, default=RuleSettings().alert_rise)
    given = parser.parse_args()
    chosen = RuleSettings(alert_evidence=given.evidence, alert_rise=given.rise)
    sys.exit(main(range(given.first_seed, given.first_seed + given.centres), chosen))
