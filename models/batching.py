"""Grouping work so that it runs fast and no result depends on the group."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")


def by_size(items: Iterable[Item], size: Callable[[Item], int], max_items: int, max_size: int) -> Iterator[list[Item]]:
    """Consecutive runs, each ending with the item that reaches either limit."""
    run: list[Item] = []
    total = 0
    for item in items:
        run.append(item)
        if (total := total + size(item)) >= max_size or len(run) >= max_items:
            yield run
            run, total = [], 0
    if run:
        yield run


def by_length(pieces: Sequence[Sequence[int]], token_budget: int, step: int) -> Iterator[tuple[list[int], int]]:
    """Indices of pieces that run together, and the width to pad them to.

    A piece's width follows from its own length alone. Padded to its longest neighbour instead, its sums would be
    taken in another order, and int8 rounding would turn that last-bit difference into another label.
    """
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for index, piece in enumerate(pieces):
        groups[-(-len(piece) // step) * step].append(index)
    for width, indices in sorted(groups.items()):
        rows = max(1, token_budget // width)
        for start in range(0, len(indices), rows):
            yield indices[start : start + rows], width


def pad(pieces: Sequence[Sequence[int]], width: int, rows: int = 0) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Token ids and their mask, each [rows or pieces, width]. A row with no piece holds one token."""
    spare = max(0, rows - len(pieces))
    mask = np.arange(width) < np.array([*map(len, pieces), *[1] * spare])[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.fromiter(chain(*pieces, [0] * spare), np.int64)
    return ids, mask.astype(np.int64)


def waves(owners: Sequence[Hashable]) -> list[list[int]]:
    """Indices of each owner's first item, then of each one's second, and so on."""
    result: list[list[int]] = []
    depths: dict[Hashable, int] = {}
    for index, owner in enumerate(owners):
        depth = depths[owner] = depths.get(owner, -1) + 1
        if depth == len(result):
            result.append([])
        result[depth].append(index)
    return result
