"""One refresh, from the database to its registry of bundles."""

import hashlib
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
import torch
from msgspec.structs import replace

from tonewire.analytics.bundles import Gate, add_bundle, read_bundles
from tonewire.analytics.database import Database
from tonewire.analytics.promotions import Overtaken, promote_bundle, read_promotions
from tonewire.analytics.pruning import REFRESHED, prune_refreshed
from tonewire.analytics.renames import read_renames
from tonewire.models import bundle as layout
from tonewire.models.bundle import Bundle
from tonewire.models.settings import ModelSettings
from tonewire.training.drafts import Draft
from tonewire.training.encoding import Frozen
from tonewire.training.refresh.candidate import with_corrections
from tonewire.training.refresh.gate import Decision, decide, judgeable
from tonewire.training.refresh.originals import uncorrected
from tonewire.training.refresh.stored import Judgement, judged_dialogues, random_sample, read_judgements, recent_traffic
from tonewire.training.refresh.topics import renew_topics, topics_are_due

log = logging.getLogger(__name__)

_REASON = "refresh"


class Refreshed(NamedTuple):
    candidate: str
    decision: Decision


def refresh(database: Database, live: Bundle, topic_days: int, threads: int = 1) -> Refreshed | None:
    """Stores a candidate that passes the gate. None if there is nothing new to learn."""
    base, today = uncorrected(live), datetime.now(UTC).date()
    judgements, traffic = read_judgements(database, held_out=False), recent_traffic(database)
    languages = sorted(judgeable(held_out := random_sample(database)))
    mark = f"{REFRESHED}{_fingerprint(base, judgements, languages)}: "
    stored = read_bundles(database)
    done = {name: each for name, each in stored.items() if each.note.startswith(mark)}
    for name, each in done.items():
        if each.gate == "passed" and each.compared_with == live.id:
            return Refreshed(name, Decision("passed", each.note.removeprefix(mark), []))
    # Should new topics not pass, the corrections are tried under the old ones.
    plans = [True] * topics_are_due(base, traffic, topic_days, today)
    plans += [False] * (live.id not in done and bool(judgements or base != Draft(live.description, live.content)))
    if not plans:
        return None
    taught, renames = judged_dialogues(database, judgements), read_renames(database)
    database.close()  # An embedded database is not held through the long part.
    labelled = sum(example.labelled() for dialogue in taught for example in dialogue)
    sources = f"{labelled:,} judged turns and {len(traffic):,} recent conversations"
    log.info("learning from %s, on top of bundle %s", sources, live.id)

    torch.set_num_threads(threads)
    served, result = Frozen(base.content), None
    for renew in plans:
        if result:
            log.warning("new topics were refused, so the old ones are tried: %s", result.decision.reason)
        start = renew_topics(base, served, traffic, today) if renew else base
        candidate = with_corrections(start, served, taught, traffic, renames, languages)
        if candidate.description == live.description and _graphs(candidate) == _graphs(live):
            break
        decision = decide(live, candidate, held_out, renames)
        result = Refreshed(candidate.id, decision := decision._replace(reason=decision.reason + "; new topics" * renew))
        if decision.outcome == "passed":
            if candidate.id in stored and not stored[candidate.id].note.startswith(REFRESHED):
                store_judged(database, candidate, live, decision)  # Somebody's own, which pruning must leave alone.
            else:
                card = _card(candidate, live, sources, decision)
                store_judged(database, replace(candidate, card=card), live, decision, mark)
            prune_refreshed(database, sparing=candidate.id)
            break
    return result


def store_judged(database: Database, candidate: Bundle, live: Bundle, decision: Decision, mark: str = "") -> None:
    verdict: Gate = "passed" if decision.outcome == "passed" else "refused"
    add_bundle(database, candidate, gate=verdict, compared_with=live.id, note=mark + decision.reason)


def promote_unless_overruled(database: Database, name: str, live: Bundle, models: ModelSettings) -> str:
    """Says what came of it. After a rollback the same corrections would bring back much the same bundle."""
    history = read_promotions(database)
    taken_off = any(step.previous == name and step.reason != _REASON for step in history)
    if taken_off or (history and history[-1].action == "rollback"):
        return f"{name} is not promoted over a person's rollback; `tonewire bundles promote {name}` does that"
    try:
        promote_bundle(database, name, models, replacing=live.id, reason=_REASON)
    except Overtaken:
        return f"nothing is promoted, since {read_promotions(database)[-1].bundle} became live meanwhile"
    return f"{name} is live"


def _graphs(bundle: Bundle) -> dict[str, bytes]:
    return {name: content for name, content in bundle.content.items() if name != layout.DESCRIPTION}


def _fingerprint(base: Draft, judgements: Sequence[Judgement], languages: list[str]) -> str:
    """Of all that a refresh goes by, but the topics and the traffic."""
    heads = [base.content.get(name) for name in (layout.ENCODER, layout.CUSTOMER_VECTOR, layout.INTENT, layout.FAQ)]
    return hashlib.sha256(msgspec.msgpack.encode([heads, judgements, languages])).hexdigest()[:8]


def _card(candidate: Bundle, live: Bundle, sources: str, decision: Decision) -> str:
    about = candidate.description
    lines = [
        f"# Tonewire bundle {candidate.id}",
        f"Written by `tonewire refresh` from {sources}, to follow bundle {live.id}.",
        "## Gain in F1 on held-out conversations",
        "\n".join(f"- {each}" for each in decision.comparisons),
        "## Topics",
        "\n".join(f"- {', '.join(words)}" for words in about.topics.overall),
        "## Credit",
        about.credit,
    ]
    return "\n\n".join(lines) + "\n"
