"""Correcting intents and FAQ matches, by moving their classes' centres. The thresholds stay as they were calibrated."""

import logging
from collections import Counter
from collections.abc import Sequence

import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, linear, normalize

from tonewire.analytics.renames import Renames
from tonewire.models import bundle as layout
from tonewire.models.label import Intent
from tonewire.models.networks.encoder import with_words
from tonewire.models.networks.faq import Faq
from tonewire.models.networks.intents import Intents
from tonewire.models.networks.stored import intents_like, restore
from tonewire.training.drafts import Draft
from tonewire.training.encoding import Frozen
from tonewire.training.export import export_head
from tonewire.training.refresh.lessons import Rows, anchor_weights, each_piece, settle
from tonewire.training.refresh.originals import corrected, with_weights
from tonewire.training.refresh.wordings import agreed_wordings

log = logging.getLogger(__name__)

_FEWEST_FOR_A_NEW_INTENT = 5
_STIFFNESS = 20.0
_TRAFFIC_WEIGHT = 300


def correct_intents(draft: Draft, served: Frozen, taught: Rows, traffic: Rows, renames: Renames) -> Draft:
    """The tree takes the present names, and the new intents that have enough examples."""
    if not (task := draft.about.intent):
        return draft
    old = intents_like(graph := draft.content[layout.INTENT], task.paths, served.width, 0)
    restore(old.eval().requires_grad_(False), graph)
    renamed = [renames.get(path, path) for path in task.paths]
    paths = sorted({*renamed, *_additions(taught, renamed)})
    if not (known := [row for row, example in enumerate(taught.examples) if example.intent in paths]):
        return draft
    new = intents_like(graph, paths, served.width, 0).eval().requires_grad_(False)
    if len(new.levels) != len(old.levels):
        log.warning("a tree of experts cannot change its depth in a refresh, so intents stay; use `tonewire train`")
        return draft
    shared = {name: t for name, t in old.state_dict().items() if not name.endswith(("centres", "class_of"))}
    new.load_state_dict(shared, strict=False)

    pieces = taught.pieces()
    found = _features(old, served, [pieces[row] for row in known] + traffic.pieces())
    # Each class's own centre stands in for its turns, of which the traffic may have none.
    features = torch.cat([found, torch.stack([normalize(each.centres)[each.class_of] for each in old.levels], 1)])
    said = _logits(old, features[len(known) :], [level.centres for level in old.levels]).softmax(1)
    truths = _marked([taught.examples[row].intent for row in known], paths)
    targets = torch.cat([truths, said @ _marked(renamed, paths)])
    starts = []
    for depth, (before, level) in enumerate(zip(old.levels, new.levels, strict=True)):
        members = torch.eye(len(level.centres))[level.class_of]  # [paths, classes]
        inherited = (_marked(renamed, paths) @ members).T @ normalize(before.centres)[before.class_of]
        shown = (truths @ members).T @ found[: len(known), depth]
        starts.append(normalize(torch.where(inherited.any(1, keepdim=True), inherited, shown)))
    shifts, weights = [torch.zeros_like(start) for start in starts], _weights(taught, known, traffic, len(task.paths))

    def centres() -> list[Tensor]:
        return [start + shift for start, shift in zip(starts, shifts, strict=True)]

    settle(
        shifts,
        lambda: cross_entropy(_logits(new, features, centres()), targets, reduction="none") @ weights,
        _STIFFNESS,
    )
    for level, moved in zip(new.levels, centres(), strict=True):
        level.centres.copy_(moved)
    exported = export_head(new, served, ["intent", "intent_features"], new.reads_tokens)
    wordings = agreed_wordings("intent", taught, traffic, set(paths), draft.about.words)
    return corrected(draft, "intent", exported, replace(task, paths=paths, wordings=wordings))


def correct_faq(draft: Draft, served: Frozen, taught: Rows, traffic: Rows) -> Draft:
    if not (task := draft.about.faq):
        return draft
    if not (known := [row for row, each in enumerate(taught.examples) if each.faq == "" or each.faq in task.answers]):
        return draft
    network = Faq(len(task.answers), served.width + len(served.scale), 0).eval().requires_grad_(False)
    restore(network, graph := draft.content[layout.FAQ])
    pieces, start = taught.pieces(), normalize(network.centres)
    found = each_piece(
        served,
        [pieces[row] for row in known] + traffic.pieces(),
        lambda states, mask, tokens: network.summary(with_words(states, tokens), mask, torch.zeros_like(mask)),
    )
    summaries, shift = torch.cat([found, start]), torch.zeros_like(start)
    truths = _marked([taught.examples[row].faq for row in known], list(task.answers))
    targets = torch.cat([truths, network.entries(summaries[len(known) :]).sigmoid()])
    weights = _weights(taught, known, traffic, len(start))
    del network.centres

    def loss() -> Tensor:
        network.centres = start + shift  # type: ignore[assignment]
        return binary_cross_entropy_with_logits(network.entries(summaries), targets, reduction="none").sum(1) @ weights

    settle([shift], loss, _STIFFNESS)
    task = replace(task, wordings=agreed_wordings("faq", taught, traffic, {"", *task.answers}, draft.about.words))
    return corrected(draft, "faq", with_weights(graph, {"centres": start + shift}), task)


def _additions(taught: Rows, paths: Sequence[Intent]) -> list[Intent]:
    counts = Counter(e.intent for e in taught.turns() if e.intent and e.intent not in paths)
    for path, count in counts.items():
        if count < _FEWEST_FOR_A_NEW_INTENT:
            log.info(
                "%s has %d of the %d turns that a new intent needs", "/".join(path), count, _FEWEST_FOR_A_NEW_INTENT
            )
    return [path for path, count in counts.items() if count >= _FEWEST_FOR_A_NEW_INTENT]


def _features(network: Intents, served: Frozen, pieces: Sequence[Sequence[int]]) -> Tensor:
    """[pieces, levels, size]"""

    def read(states: Tensor, mask: Tensor, tokens: Tensor) -> Tensor:
        states = with_words(states, tokens) if network.reads_tokens else states
        readings = network.extraction(states, mask) if network.extraction else [states]
        return torch.stack([level(each, mask)[1] for level, each in zip(network.levels, readings, strict=True)], 1)

    return each_piece(served, pieces, read)


def _logits(network: Intents, features: Tensor, centres: Sequence[Tensor]) -> Tensor:
    cosines = [linear(features[:, depth], normalize(level)) for depth, level in enumerate(centres)]
    return network.logits(torch.cat(cosines, dim=1))


def _marked(names: Sequence[object], classes: Sequence[object]) -> Tensor:
    """[names, classes], with zeros for a name that is no class."""
    places = {name: place for place, name in enumerate(classes)}
    return torch.eye(len(classes) + 1)[[places.get(name, len(classes)) for name in names], :-1]


def _weights(taught: Rows, known: list[int], traffic: Rows, classes: int) -> Tensor:
    anchors = anchor_weights(traffic.languages, [taught.languages[row] for row in known], _TRAFFIC_WEIGHT)
    return torch.cat([taught.shares[known], anchors.clamp(max=1), torch.ones(classes)])
