"""What the labeller remembers of a conversation."""

import msgspec

from tonewire.transcripts.entry import ID_BYTES


class Conversation(msgspec.Struct, frozen=True, gc=False):
    """A pure function of the bundle and the conversation's entries so far. Only `seen` grows with their number."""

    bundle: str = ""
    seen: bytes = b""
    """The turns' ids, end to end, in order of arrival."""
    awaiting: str = ""
    bags: bytes = b""
    """uint8 [2, words]: the customer's and the agents' word counts. Their sum is the third bag."""
    memory: bytes = b""
    """float32: the LSTM's cell and the window of its outputs that attention reads."""
    topic: str | None = None
    language: str | None = None
    """The customer's, kept only under a bundle that has habits."""

    @property
    def turns(self) -> int:
        return len(self.seen) // ID_BYTES

    def __repr__(self) -> str:
        return f"Conversation(<{self.turns} turns>)"
