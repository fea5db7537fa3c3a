"""Running the generator. It may only continue a reply that it was taught, so it can promise nothing new."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from tonewire.models.engines.engine import Floats
from tonewire.models.engines.graph import Graph
from tonewire.models.replies.framing import SPAN_TOKENS, UTTERANCE_TOKENS
from tonewire.models.replies.quoting import sentence_around, stands_alone
from tonewire.models.replies.reading import Finding
from tonewire.models.replies.stored import Replies

PLACEHOLDER = re.compile(r"\{(span|sentence)\}")
REPLY_WORDS = 48
END = 0
_Branches = dict[int, "_Branches"]


class Vocabulary:
    """The end, a first token for each language and kind of reply, and the replies' words."""

    def __init__(self, replies: Mapping[str, Replies]) -> None:
        self.choices: dict[tuple[str, bool], list[str]] = {}
        for language, own in replies.items():
            self.choices |= {(language, True): own.small_talk, (language, False): own.answer}
        words = sorted({word for choices in self.choices.values() for reply in choices for word in reply.split()})
        self.tokens: list[object] = [None, *self.choices, *words]
        self._ids = {token: number for number, token in enumerate(self.tokens)}

    def encode(self, language: str, small_talk: bool, reply: str) -> list[int]:
        return [self._ids[language, small_talk], *(self._ids[word] for word in reply.split()), END]


class Wording:
    def __init__(self, graph: bytes, replies: Mapping[str, Replies]) -> None:
        self._graph, self._vocabulary = Graph(graph), Vocabulary(replies)
        self._tree: _Branches = {}
        for (language, small_talk), choices in self._vocabulary.choices.items():
            for reply in choices:
                branches = self._tree
                for token in self._vocabulary.encode(language, small_talk, reply):
                    branches = branches.setdefault(token, {})

    def speaks(self, language: str) -> bool:
        return (language, True) in self._vocabulary.choices

    def small_talk(self, finding: Finding, language: str) -> str:
        return self._write(finding, language, small_talk=True)

    def answer(self, finding: Finding, language: str, text: str) -> str:
        """`text` is the passage's."""
        place = finding.start, finding.end
        quoted = {"span": text[slice(*place)], "sentence": sentence_around(text, *place)}
        frame = self._write(finding, language, small_talk=False)
        if "{sentence}" not in frame and not stands_alone(text, *place):
            return quoted["sentence"]
        return PLACEHOLDER.sub(lambda name: quoted[name[1]], frame)

    def _write(self, finding: Finding, language: str, small_talk: bool) -> str:
        values = _padded("utterance", finding.utterance, UTTERANCE_TOKENS)
        values |= _padded("span", finding.span[: 0 if small_talk else None], SPAN_TOKENS)
        written = self._vocabulary.encode(language, small_talk, "")[:1]
        branches = self._tree[written[0]]
        while branches:
            options, choice = list(branches), 0
            if len(options) > 1:
                so_far = np.pad(written, (0, REPLY_WORDS + 1 - len(written)))[None]
                logits = self._graph.run(values | {"written": so_far})["next"][0, len(written) - 1]
                choice = int(logits[options].argmax())
            written.append(options[choice])
            branches = branches[options[choice]]
        return " ".join(str(self._vocabulary.tokens[token]) for token in written[1:-1])


def _padded(name: str, features: Floats, length: int) -> dict[str, NDArray[np.generic]]:
    present = (np.arange(length) < len(features)).astype(np.int64)
    return {name: np.pad(features, [(0, length - len(features)), (0, 0)])[None], f"{name}_mask": present[None]}
