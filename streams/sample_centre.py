"""The demo's contact centre: which sample conversation starts when, in the past days and from now on."""

import heapq
import itertools
import math
import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tonewire.analytics.sample_history import Play
from tonewire.models.label import Labelled
from tonewire.transcripts.turn import Turn

PAUSE_SECONDS = 7.0
"""Between a conversation's turns."""
HISTORY_DAYS = 4
_A_MINUTE, _NEGATIVE_SHARE = 10, 0.12
_INCIDENT_SECONDS, _INCIDENT_A_MINUTE = (20, 20 + 8 * 60), 30
_TEAM = 3


class SampleCentre:
    """The labels only decide how often each conversation is played. Live turns go raw to the worker."""

    def __init__(self, turns: Sequence[Turn], labelled: Sequence[Labelled]) -> None:
        self._scripts: defaultdict[str, list[Turn]] = defaultdict(list)
        for turn in turns:
            self._scripts[turn.conversation_id or ""].append(turn)
        self._incident = [name for name in self._scripts if name.startswith("incident")]
        self._ordinary = [name for name in self._scripts if name not in self._incident]
        self._upset = {row.turn.conversation_id for row in labelled if "negative" in (row.label.sentiment or "")}
        self._sizes = Counter(name in self._upset for name in self._ordinary)
        self._random = random.Random(0)
        self._numbers = itertools.count(10_001)

    def past(self, now: float) -> Iterator[Play]:
        """Busy by day and quiet by night, with the present in the afternoon."""
        ago = HISTORY_DAYS * 86400.0
        while ago > 0:
            busy = math.cos(2 * math.pi * (ago / 86400 - 0.1))
            yield self._ordinary_play(now - ago, _NEGATIVE_SHARE * (1 + 0.2 * busy))
            ago -= self._random.expovariate(_A_MINUTE / 60 * (0.65 + 0.45 * busy))

    def live(self, speed: float) -> Iterator[tuple[float, Turn]]:
        """Each turn with the second at which it is due, without end. Soon a billing fault sets customers off."""
        start, end = _INCIDENT_SECONDS
        ordinary = (self._ordinary_play(n * 60 / _A_MINUTE, _NEGATIVE_SHARE) for n in itertools.count())
        angry = (
            self._play(script, second)
            for second, script in zip(range(start, end, 60 // _INCIDENT_A_MINUTE), itertools.cycle(self._incident))
        )
        waiting: list[tuple[float, str, Turn]] = []
        for play in heapq.merge(ordinary, angry, key=lambda play: play.start):
            while waiting and waiting[0][0] < play.start:
                second, _, turn = heapq.heappop(waiting)
                yield second / speed, turn
            for place, turn in enumerate(self._scripts[play.script]):
                agent = turn.agent_id or (play.agent if turn.role == "agent" else None)
                copy = replace(turn, conversation_id=play.name, agent_id=agent)
                heapq.heappush(waiting, (play.start + place * PAUSE_SECONDS, play.name, copy))

    def _ordinary_play(self, start: float, negative_share: float) -> Play:
        weights = [
            negative_share / self._sizes[True] if name in self._upset else (1 - negative_share) / self._sizes[False]
            for name in self._ordinary
        ]
        return self._play(self._random.choices(self._ordinary, weights)[0], start)

    def _play(self, script: str, start: float) -> Play:
        # Each script leans to one agent of its queue's team, so that the agents differ.
        seat = zlib.crc32(script.encode()) if self._random.random() < 0.5 else self._random.randrange(_TEAM)
        agent = f"{self._scripts[script][0].queue}-agent-{seat % _TEAM + 1}"
        return Play(f"chat-{next(self._numbers)}", script, agent, start)
