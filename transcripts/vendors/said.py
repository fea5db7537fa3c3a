"""What a vendor's record says, in our fields."""

from collections.abc import Sequence
from typing import NamedTuple

from tonewire.transcripts.errors import InvalidTurn
from tonewire.transcripts.values import Fields


class Reading(NamedTuple):
    shared: Fields
    """What holds for every turn."""
    turns: Sequence[Fields | InvalidTurn]
    """Empty for an event. Besides a turn's fields, each may have a `speaker_id`, which is kept for agents only."""
    whole: bool = True
    """It is the whole conversation, which can therefore be named after its content if it has no id."""
