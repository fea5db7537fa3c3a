"""When an incident opens and when it resolves.

A check is a pure function of the counts, the time and the incidents so far. So a restart loses nothing, and a backtest
or a simulation runs the same code as `tonewire alerts`.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from tonewire.analytics.alerts.counts import Counts
from tonewire.analytics.alerts.evidence import Evidence, weigh
from tonewire.analytics.alerts.incident import EVERYTHING, Incident
from tonewire.analytics.alerts.silence import check_silence
from tonewire.analytics.baseline import Numbers
from tonewire.analytics.settings import RuleSettings

_YOUNG_MINUTES = 5
"""Conversations this young may not have turned negative yet, so their calm proves nothing."""
_GOING_ON_MINUTES = 20
_SAME_CONVERSATIONS, _MOST_OF_THE_RISE = 0.3, 0.7
_RECOVERY_MINUTES, _RECOVERY_EVIDENCE, _QUIET_MINUTES = 15, 5.0, 60
_LONGEST_SECONDS = 24 * 3600


def check(counts: Counts, now: int, incidents: Sequence[Incident], rules: RuleSettings) -> list[Incident]:
    """The incidents that open, spread or resolve at this second, each as its next revision."""
    evidence = weigh(counts, now // 60, incidents, rules.alert_rise)
    known = {incident.number: incident for incident in incidents}

    def note(incident: Incident) -> None:
        before = next((old for old in incidents if old.number == incident.number), None)
        known[incident.number] = replace(incident, revision=before.revision + 1 if before else 0)

    if silence := check_silence(counts, evidence.window, now, incidents, rules.silence_minutes):
        note(silence)
    for incident in _open_rises(list(known.values())):
        if _recovered(counts, evidence, incident):
            note(replace(incident, resolved=now))
        elif now - incident.opened >= _LONGEST_SECONDS and _ran_for_a_day(counts, evidence, now):
            note(replace(incident, resolved=now, lasting=True))

    # What a resolved incident has already told must not open another.
    told = max((i.resolved for i in known.values() if i.kind == "negative" and i.resolved), default=0)
    for row, onset in _rises(evidence.weights, max(told // 60 + 1 - evidence.window.first, 0), rules.alert_evidence):
        name, began = counts.slices[row], (evidence.window.first + onset) * 60
        for incident in _open_rises(list(known.values())):
            if name in incident.slices:
                break
            if counts.overlap(name, incident.slices, began, now + 1) >= _SAME_CONVERSATIONS:
                if name != EVERYTHING:  # With it, the incident would take in every later rise.
                    note(replace(incident, slices=(*incident.slices, name)))
                break
        else:
            row = row or _narrowed(evidence, onset)
            scored, usual = evidence.window.scored[row, onset:], evidence.usual[row, onset:]
            found = Incident(
                number=max(known, default=0) + 1,
                kind="negative",
                slices=(counts.slices[row],),
                began=began,
                opened=now,
                conversations=int(scored.sum()),
                negative=int(evidence.window.negative[row, onset:].sum()),
                usual=float(usual[np.argmax(usual > 0)]),  # A later hour has already learnt from the rise.
            )
            note(found)
    return [incident for incident in known.values() if incident not in incidents]


def play(counts: Counts, start: int, end: int, incidents: list[Incident], rules: RuleSettings) -> Iterator[Incident]:
    """Checks at the last second of each minute in [start, end). Updates `incidents`, and yields each change."""
    for now in range(start - start % 60 + 59, end, 60):
        for changed in check(counts, now, incidents, rules):
            incidents[:] = [*(old for old in incidents if old.number != changed.number), changed]
            yield changed


def _open_rises(incidents: Sequence[Incident]) -> list[Incident]:
    return [incident for incident in incidents if incident.kind == "negative" and incident.resolved is None]


def _rises(weights: Numbers, earliest: int, threshold: float) -> Iterator[tuple[int, int]]:
    """The row and first minute of each rise that is still going on, the strongest first."""
    running = np.zeros((len(weights), weights.shape[1] - earliest + 1))
    np.cumsum(weights[:, earliest:], axis=1, out=running[:, 1:])
    sums = (running - np.minimum.accumulate(running, axis=1))[:, -_YOUNG_MINUTES:]
    peaks = sums.max(axis=1)
    for row in sorted(np.flatnonzero(peaks >= threshold).tolist(), key=lambda row: -peaks[row]):
        path = running[row, : running.shape[1] - sums.shape[1] + sums[row].argmax() + 1]
        onset = len(path) - 1 - int(path[::-1].argmin())
        # A backlog can bring the whole of a rise that is over. Only what came after its end may count.
        settled = running[row, onset:-_YOUNG_MINUTES] - running[row, onset]
        top = int(settled.argmax()) if len(settled) else 0
        if top and settled[top] >= threshold and settled[top] - settled[top:].min() >= _RECOVERY_EVIDENCE:
            yield from ((row, later) for _, later in _rises(weights[row : row + 1], earliest + onset + top, threshold))
        elif path[-1] > running[row, max(onset, running.shape[1] - 1 - _GOING_ON_MINUTES)]:
            yield row, earliest + onset


def _narrowed(evidence: Evidence, onset: int) -> int:
    """The whole can cross the threshold just before the queue or intent that holds the rise. That one is named."""
    sums, scored = evidence.weights[:, onset:].sum(axis=1), evidence.window.scored[:, onset:].sum(axis=1)
    row = int(np.argmax(sums * (scored < scored[0])))
    # Counted in conversations, since a slice with a thin baseline gives less evidence than the whole for the same ones.
    excess = (evidence.window.negative - evidence.usual * evidence.window.scored)[:, onset:].sum(axis=1)
    return row if sums[row] > 0 and excess[row] >= _MOST_OF_THE_RISE * excess[0] > 0 else 0


def _recovered(counts: Counts, evidence: Evidence, incident: Incident) -> bool:
    """Every slice is clearly back, or has shown no rise for an hour. While nothing arrives, nobody can tell."""
    rows = [counts.slices.index(name) for name in incident.slices if name in counts.slices]
    since = max(incident.opened // 60 + 1 - evidence.window.first, 0)
    backwards = evidence.weights[rows, since:-_YOUNG_MINUTES][:, ::-1].cumsum(axis=1)
    if backwards.shape[1] < _RECOVERY_MINUTES or not _arriving(evidence, _RECOVERY_MINUTES):
        return False
    back = backwards[:, _RECOVERY_MINUTES - 1 :].min(axis=1) <= -_RECOVERY_EVIDENCE
    if backwards.shape[1] >= _QUIET_MINUTES and _arriving(evidence, _QUIET_MINUTES):
        back |= backwards[:, _QUIET_MINUTES - 1] <= 0
    return bool((back & (backwards[:, _RECOVERY_MINUTES - 1] <= 0)).all())


def _ran_for_a_day(counts: Counts, evidence: Evidence, now: int) -> bool:
    """A weekend does not show that a level lasts, and leaves the baseline nothing to learn it from."""
    hour = (now - _LONGEST_SECONDS) // 3600
    yesterday = bool(counts.hours.between(hour, hour).conversations[0].any())
    return yesterday and _arriving(evidence, _QUIET_MINUTES) and _arriving(evidence, _RECOVERY_MINUTES)


def _arriving(evidence: Evidence, minutes: int) -> bool:
    """Whether the feed ran at the start of the last `minutes` that are old enough to judge."""
    return bool(evidence.window.conversations[0, -_YOUNG_MINUTES - minutes :][:_RECOVERY_MINUTES].any())
