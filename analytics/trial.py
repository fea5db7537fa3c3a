"""Trying a bundle before anything relies on it."""

import math

from tonewire.models.bundle import Bundle, InvalidBundle
from tonewire.models.engines.engine import DeviceUnavailable
from tonewire.models.labeller import Labeller
from tonewire.models.settings import ModelSettings
from tonewire.transcripts.entry import Entry, Redactor, redacted, turn_id
from tonewire.transcripts.turn import Turn

_TURNS = (
    Turn("en", "customer", "I was charged twice for my order, and I want a refund."),
    Turn("ko", "customer", "주문한 상품이 아직 도착하지 않았어요."),
    Turn("en", "agent", "I am sorry about that. Let me look at your account."),
    Turn("ko", "agent", "불편을 드려 죄송합니다. 바로 확인해 드리겠습니다."),
    Turn("en", "customer", "Thank you, that solves it."),
)


def tried_labeller(
    bundle: Bundle, settings: ModelSettings, key: bytes = b"", redactor: Redactor = redacted
) -> Labeller:
    """Raises `InvalidBundle` unless it loads and labels. A manifest only proves that the files are the author's."""
    try:
        labeller = Labeller(bundle, device=settings.device, threads=settings.threads, key=key, redactor=redactor)
        labelled, _ = labeller.advance([Entry(turn, turn_id(turn, key), "") for turn in _TURNS], {})
    except DeviceUnavailable:
        raise
    except Exception as error:  # The runtime and the tokenizer raise kinds of their own.
        raise InvalidBundle(f"bundle {bundle.id} cannot label ({error}); train or export it again") from None
    labels = (each.label for each in labelled)
    numbers = (number for label in labels for number in (label.p_negative, label.score, label.intent_confidence))
    if not all(math.isfinite(number or 0) for number in numbers):
        raise InvalidBundle(f"bundle {bundle.id} gives scores that are not numbers; train it again")
    return labeller
