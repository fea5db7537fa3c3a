"""How much the readers take. docs/formats.md lists these for users."""

from tonewire.transcripts.errors import TonewireError

MAX_RECORD_BYTES = 1_000_000
"""Of a Kafka record, just under Kafka's own default limit."""
MAX_RECORD_TURNS = 10_000
MAX_ROW_CHARACTERS = 32_000_000
"""Of a file's line, row or JSON value, which may be a whole conversation."""
MAX_DEPTH = 100
MAX_NAME_CHARACTERS = 1024
MAX_CONVERSATION_TURNS = 1_000_000

_MAX_EXPANSION = 500
_ALWAYS_UNPACKED_BYTES = 8_000_000


def check_expansion(packed: int, unpacked: int) -> None:
    """Real transcripts shrink about tenfold."""
    if unpacked > max(_ALWAYS_UNPACKED_BYTES, _MAX_EXPANSION * packed):
        raise TonewireError(f"it unpacks to over {_MAX_EXPANSION} times its size; if it is sound, save it uncompressed")
