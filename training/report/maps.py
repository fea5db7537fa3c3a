"""t-SNE plots of the vectors that the classifiers read."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.manifold import TSNE

from tonewire.models.engines.engine import Floats
from tonewire.models.labeller import Labeller
from tonewire.models.reader import CUSTOMER
from tonewire.models.runtime import Encoded
from tonewire.training.examples import Example

_MIN_POINTS, _MAX_POINTS = 10, 800
_PERPLEXITY = 30
COLOURS = 12


class Point(NamedTuple):
    x: float
    y: float
    """Both from 0 to 1."""
    example: Example


class Map(NamedTuple):
    title: str
    legend: list[str]
    """The commonest classes, which get a colour each."""
    points: list[tuple[Point, str]]


def project(labeller: Labeller, examples: Sequence[Example], column: Callable[[Encoded], Floats]) -> list[Point]:
    sample = random.Random(0).sample(examples, min(_MAX_POINTS, len(examples)))
    pieces = [(example, reading.pieces[0]) for example in sample if (reading := labeller.reader.read(example.turn))]
    vectors = column(labeller.runtime.encode([piece for _, piece in pieces], np.full(len(pieces), CUSTOMER)))
    if len(np.unique(vectors, axis=0)) < _MIN_POINTS or vectors.shape[1] < 2:
        return []
    places = TSNE(perplexity=min(_PERPLEXITY, len(vectors) / 3), max_iter=500, random_state=0).fit_transform(vectors)
    places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
    return [Point(x, y, example) for (x, y), (example, _) in zip(places.tolist(), pieces, strict=True)]


def coloured(title: str, points: Sequence[Point], name: Callable[[Example], str]) -> Map:
    named = [(point, name(point.example)) for point in points]
    return Map(title, sorted(name for name, _ in Counter(name for _, name in named).most_common(COLOURS)), named)
