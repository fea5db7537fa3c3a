"""The part of a topic that a command is asked about."""

import msgspec

from tonewire.transcripts.errors import TonewireError

EVERY_PARTITION = -1
NO_END = 2**52
"""Past any offset, and as microseconds in the year 2112."""


class Offsets(msgspec.Struct, frozen=True):
    partition: int
    first: int
    end: int
    """The offset after the last."""


class Range(msgspec.Struct, frozen=True):
    """The microseconds [since, until), and within them these offsets."""

    since: int = 0
    until: int = NO_END
    offsets: tuple[Offsets, ...] = ()
    """Empty for all."""

    def parameters(self) -> dict[str, object]:
        """For `queries/in_offsets.sql`."""
        offsets = self.offsets or [Offsets(EVERY_PARTITION, 0, NO_END)]
        return {"since": self.since, "until": self.until, "offsets": [[o.partition, o.first, o.end] for o in offsets]}

    def within(self, partitions: list[int]) -> list[Offsets]:
        """One span for each of the topic's partitions that it takes in."""
        if unknown := {each.partition for each in self.offsets} - {EVERY_PARTITION, *partitions}:
            raise TonewireError(f"the topic has no partition {min(unknown)}; its last is {max(partitions)}")
        spans = [
            Offsets(partition, each.first, each.end)
            for partition in partitions
            for each in self.offsets or [Offsets(EVERY_PARTITION, 0, NO_END)]
            if each.partition in (partition, EVERY_PARTITION)
        ]
        if len({span.partition for span in spans}) < len(spans):
            raise TonewireError("--offsets names a partition twice; give one span for each")
        return spans
