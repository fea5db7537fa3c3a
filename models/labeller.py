"""The one labeller behind every entrance: turns and state in, labels and new state out, no I/O."""

import logging
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from os import PathLike
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tonewire.models.batching import by_size, waves
from tonewire.models.bundle import TOKENIZER, Bundle, load_bundle
from tonewire.models.conversation import Conversation
from tonewire.models.decisions import IntentTree, Request, clearest, matches, strongest
from tonewire.models.engines.choice import open_runtime
from tonewire.models.engines.engine import Floats
from tonewire.models.habits import Habits, language_after, recalled
from tonewire.models.label import SENTIMENTS, Label, Labelled
from tonewire.models.reader import CUSTOMER, Reader, Reading
from tonewire.models.runtime import Encoded
from tonewire.models.settings import Device
from tonewire.models.shelf import Shelf
from tonewire.models.words import add_words
from tonewire.transcripts.entry import Entry, Redactor, redacted, turn_id
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.turn import Turn

log = logging.getLogger(__name__)

BATCH_TURNS = 2048
BATCH_CHARACTERS = 1_000_000
SERVED = "vector", "intent", "faq"
"""The outputs that labels need."""
_TOPIC_NAME_WORDS = 3
_STEPS_AT_ONCE = 64
"""The bags of more conversations would not fit in the processor's cache."""
_NEW = Conversation()
_NO_REQUEST = Request((), None)


class _Moved(NamedTuple):
    states: dict[str, Conversation]
    readings: list[Reading | None]
    places: list[tuple[int, str | None]]
    """Each turn's position, and the topic after it."""
    languages: list[str | None]
    """After each turn. The fields below have a row for each piece."""
    sides: NDArray[np.int64]
    encoded: Encoded
    sentiments: Floats


class Labeller:
    """Raises `InvalidBundle` or `DeviceUnavailable`. `key` keys the turns' ids, and matters where they are stored."""

    def __init__(
        self,
        bundle: str | PathLike[str] | Bundle | None = None,
        *,
        device: Device = "auto",
        threads: int = 1,
        key: bytes = b"",
        redactor: Redactor = redacted,
    ) -> None:
        loaded = load_bundle(bundle)
        self.description = about = loaded.description
        self.bundle = loaded.id
        self._key, self._redactor = key, redactor
        self._topics = [", ".join(words[:_TOPIC_NAME_WORDS]) for words in about.topics.overall]
        self._tree = about.intent and IntentTree(about.intent)
        self._habits = about.sentiment and Habits(about.sentiment)
        self._by_language = bool(about.sentiment and about.sentiment.habits)
        self._recalls = any(task and task.wordings for task in (about.sentiment, about.intent, about.faq))
        self.reader = Reader(loaded.content[TOKENIZER].decode(), about.words, about.languages, about.piece_tokens)
        self.runtime = open_runtime(loaded, device, threads)
        self.device = self.runtime.device
        log.info("bundle %s on %s", self.bundle, self.device)

    def label(
        self, turns: Iterable[Turn], conversations: Mapping[str, Conversation] | None = None
    ) -> tuple[list[Labelled | None], dict[str, Conversation]]:
        """A result for each turn, None for a resend, and the new state of each conversation that moved.

        `conversations` is left as it was. How the turns are cut into calls makes no difference to their labels.
        """
        conversations = {} if conversations is None else conversations
        admitted = self._admit(turns, conversations)
        labelled, updated = self.advance([entry for entry in admitted if entry], conversations)
        results = iter(labelled)
        return [next(results) if entry else None for entry in admitted], updated

    def stream(self, turns: Iterable[Turn]) -> Iterator[Labelled]:
        """Labels any number of turns in order, keeping their conversations' state and leaving out resends."""
        for results in self.stream_batches(in_batches(turns)):
            yield from filter(None, results)

    def stream_batches(self, batches: Iterable[Sequence[Turn]]) -> Iterator[list[Labelled | None]]:
        """What `label` gives for each batch, with the state carried from one to the next."""
        with closing(Shelf()) as shelf:
            for turns in batches:
                results, updated = self.label(turns, shelf.fetch({turn.conversation_id for turn in turns}))
                shelf.keep(updated)
                yield results

    def advance(
        self, entries: Sequence[Entry], conversations: Mapping[str, Conversation]
    ) -> tuple[list[Labelled], dict[str, Conversation]]:
        """The models' part of `label`."""
        moved = self._move(entries, conversations, SERVED)
        about, customers = self.description, moved.sides == CUSTOMER
        piece_moods = self._habits and self._habits.moods(
            moved.sentiments[customers], moved.encoded.vector[customers], moved.readings, moved.languages
        )
        piece_requests = self._tree and self._tree.requests(moved.encoded.intent[customers])
        piece_matches = about.faq and matches(moved.encoded.faq[customers], about.faq)

        labelled, end = [], 0
        for entry, reading, (position, topic) in zip(entries, moved.readings, moved.places, strict=True):
            mood, request, faq = None, _NO_REQUEST, None
            if reading and reading.side == CUSTOMER:
                start, end = end, end + len(reading.pieces)
                if piece_moods:
                    mood = strongest(piece_moods[start:end])
                if piece_requests:
                    request = clearest(piece_requests[start:end])
                if about.faq and piece_matches:
                    match = max(piece_matches[start:end])
                    faq = match.entry if match.probability >= about.faq.threshold else None
            label = Label(
                sentiment=mood and mood.sentiment,
                p_negative=mood and mood.p_negative,
                score=mood and mood.score,
                intent=request.intent,
                intent_confidence=request.confidence,
                faq=faq,
                topic=topic,
                bundle=self.bundle,
            )
            if self._recalls and reading and reading.side == CUSTOMER:
                label = recalled(label, entry.turn.text, about)
            labelled.append(Labelled(entry, position, label))
        return labelled, moved.states

    def rebuild(self, entries: Sequence[Entry], conversations: Mapping[str, Conversation]) -> dict[str, Conversation]:
        """The states that `advance` gives, without the work for labels. For stored entries, which have theirs."""
        return self._move(entries, conversations, ("vector",)).states

    def _admit(self, turns: Iterable[Turn], conversations: Mapping[str, Conversation]) -> list[Entry | None]:
        admitted: list[Entry | None] = []
        ids: set[bytes] = set()
        awaited: dict[str | None, str] = {}
        for turn in turns:
            name, identity = turn.conversation_id, turn_id(turn, self._key)
            state = _NEW if name is None else conversations.get(name, _NEW)
            if name is not None and (identity in ids or identity in state.seen):
                admitted.append(None)
                continue
            ids.add(identity)
            turn, awaited[name] = self._redactor(turn, "" if name is None else awaited.get(name, state.awaiting))
            admitted.append(Entry(turn, identity, awaited[name]))
        return admitted

    def _move(
        self, entries: Sequence[Entry], conversations: Mapping[str, Conversation], wanted: Collection[str]
    ) -> _Moved:
        owners = [_owner(entry.turn, index) for index, entry in enumerate(entries)]
        slots = {owner: slot for slot, owner in enumerate(dict.fromkeys(owners))}
        states = [conversations.get(owner, _NEW) if isinstance(owner, str) else _NEW for owner in slots]
        if any(state.bundle not in ("", self.bundle) for state in states):
            raise TonewireError("this state was made by another bundle; label the conversation again from its start")
        readings = [self.reader.read(entry.turn) for entry in entries]
        steps = [(slots[owner], reading) for owner, reading in zip(owners, readings, strict=True) if reading]
        sides = np.array([reading.side for _, reading in steps for _ in reading.pieces], np.int64)
        encoded = self.runtime.encode([piece for _, reading in steps for piece in reading.pieces], sides, wanted)
        sentiments, topics = self._follow(steps, sides, encoded.vector, states)

        places, languages, end = [], [], 0
        for entry, owner, reading in zip(entries, owners, readings, strict=True):
            state = states[slots[owner]]
            end += len(reading.pieces) if reading else 0
            topic = topics[end - 1] if reading else state.topic
            language = language_after(entry.turn, state.language) if self._by_language and reading else state.language
            places.append((state.turns, topic))
            languages.append(language)
            states[slots[owner]] = replace(
                state,
                bundle=self.bundle,
                seen=state.seen + entry.id,
                awaiting=entry.awaiting,
                topic=topic,
                language=language,
            )
        named = {owner: states[slot] for owner, slot in slots.items() if isinstance(owner, str)}
        return _Moved(named, readings, places, languages, sides, encoded, sentiments)

    def _follow(
        self,
        steps: Sequence[tuple[int, Reading]],
        sides: NDArray[np.int64],
        vectors: Floats,
        states: list[Conversation],
    ) -> tuple[Floats, list[str | None]]:
        """Each piece's sentiment logits and topic. Puts the new bags and memory into `states`.

        The pieces of a long turn are successive steps, as if they had been sent one after the other.
        """
        bags = np.zeros((len(states), 2, self.runtime.bag_size), np.uint8)
        memory = np.zeros((len(states), self.runtime.memory_size), np.float32)
        for slot, state in enumerate(states):
            if state.memory:
                bags[slot] = np.frombuffer(state.bags, np.uint8).reshape(2, -1)
                memory[slot] = np.frombuffer(state.memory, np.float32)
        slots = np.array([slot for slot, reading in steps for _ in reading.pieces], np.int64)
        words = [[] if piece else reading.words for _, reading in steps for piece in range(len(reading.pieces))]

        sentiments = np.empty((len(slots), len(SENTIMENTS)), np.float32)
        leading = np.empty(len(slots), np.int64)
        lots = (lot for wave in waves(slots.tolist()) for lot in by_size(wave, lambda _: 0, _STEPS_AT_ONCE, 1))
        for wave in lots:
            for piece in wave:
                add_words(bags[slots[piece], sides[piece]], words[piece])
            moving = slots[wave]
            held = bags[moving]
            step = self.runtime.step(vectors[wave], sides[wave], held, memory[moving])
            sentiments[wave], memory[moving] = step.sentiment, step.memory
            leading[wave] = np.where(held.any(axis=(1, 2)), step.topic.argmax(axis=1), -1)

        for slot in set(slots.tolist()):
            states[slot] = replace(states[slot], bags=bags[slot].tobytes(), memory=memory[slot].tobytes())
        return sentiments, [None if topic < 0 else self._topics[topic] for topic in leading.tolist()]


def in_batches(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    """Large enough to run at full speed, and small enough to bound memory when every turn is long."""
    return by_size(turns, lambda turn: len(turn.text), BATCH_TURNS, BATCH_CHARACTERS)


def _owner(turn: Turn, index: int) -> Hashable:
    return index if turn.conversation_id is None else turn.conversation_id
