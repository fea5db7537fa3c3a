"""A bundle: one folder that holds everything a labeller needs, and no code."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, TypeVar, get_args

import msgspec

from tonewire.models.label import Intent, Sentiment
from tonewire.transcripts.errors import TonewireError

FORMAT = 1
STARTER = Path(__file__).parent / "starter"

MANIFEST = "manifest.json"
CARD = "README.md"
DESCRIPTION = "model.json"
TOKENIZER = "tokenizer.json"
EMBEDDINGS = "embeddings.npy"
ENCODER = "encoder.onnx"
CONTEXT = "context.onnx"
CUSTOMER_VECTOR = "customer.onnx"
AGENT_VECTOR = "agent.onnx"
INTENT = "intent.onnx"
FAQ = "faq.onnx"
_ALWAYS = (DESCRIPTION, TOKENIZER, EMBEDDINGS, ENCODER, CONTEXT)
_BY_TASK = (CUSTOMER_VECTOR, AGENT_VECTOR, INTENT, FAQ)

About = TypeVar("About")
Bag = Literal["overall", "customer", "agent"]
BAGS: tuple[Bag, ...] = get_args(Bag)


class InvalidBundle(TonewireError):
    """Use another bundle."""


class Topics(msgspec.Struct, frozen=True):
    """The likeliest words of each topic, in each of the three topic models."""

    overall: list[list[str]]
    customer: list[list[str]]
    agent: list[list[str]]


class EncoderShape(msgspec.Struct, frozen=True):
    layers: int
    width: int
    heads: int
    head_width: int
    inner_width: int
    embedding_width: int
    positions: int
    epsilon: float


class SentimentShape(msgspec.Struct, frozen=True):
    """Enough to build the networks again around the graphs' weights, and train them on."""

    vector_size: int
    context_size: int
    """0 for no context."""
    window: int
    topics: int
    fused: tuple[Bag, ...]
    """The topic models that feed the gate."""


class Habit(msgspec.Struct, frozen=True):
    """How a centre's sentiment in one language differs from the graphs'. Each row has a weight for each level."""

    negative_threshold: float
    positive_threshold: float
    weights: list[list[float]]
    tokens: dict[int, list[float]]


class SentimentTask(msgspec.Struct, frozen=True):
    shape: SentimentShape
    negative_threshold: float
    positive_threshold: float
    habits: dict[str, Habit] = {}
    """By language. A refresh learns these, and each task's `wordings`."""
    wordings: dict[str, Sentiment] = {}


class IntentTask(msgspec.Struct, frozen=True):
    paths: list[Intent]
    """One for each output. The first is empty, and stands for no intent."""
    threshold: float
    """The probability that a top-level intent must pass."""
    veto: float = 1.0
    """Above this probability of no intent, a turn has none."""
    wordings: dict[str, Intent] = {}


class FaqTask(msgspec.Struct, frozen=True):
    answers: dict[str, str]
    """By entry, in the order of the outputs."""
    threshold: float
    wordings: dict[str, str] = {}


class Description(msgspec.Struct, frozen=True):
    """What the graphs' inputs and outputs mean. A task that the bundle has not learnt is None."""

    languages: list[str]
    piece_tokens: int
    """The most tokens of a turn that the encoder reads at once."""
    words: list[str]
    topics: Topics
    credit: str
    """Where the training data came from. Bundles made from this one carry it on."""
    sentiment: SentimentTask | None = None
    intent: IntentTask | None = None
    faq: FaqTask | None = None


class _Version(msgspec.Struct, frozen=True):
    format: int


class Manifest(_Version, frozen=True):
    id: str
    sha256: dict[str, str]


class Bundle(msgspec.Struct, frozen=True):
    id: str
    description: Description
    content: dict[str, bytes]
    """The bytes that were checked, so that a folder changing later cannot affect what runs."""
    card: str = ""

    def __repr__(self) -> str:
        return f"Bundle({self.id})"


def manifest_of(content: Mapping[str, bytes]) -> Manifest:
    sha256 = {name: hashlib.sha256(content[name]).hexdigest() for name in sorted(content)}
    return Manifest(FORMAT, hashlib.sha256("".join(sha256.values()).encode()).hexdigest()[:12], sha256)


def load_bundle(path: str | PathLike[str] | Bundle | None = None) -> Bundle:
    """Raises `InvalidBundle` unless the folder's content is exactly what its manifest names."""
    if isinstance(path, Bundle):
        return path
    folder = STARTER if path is None else Path(path)
    if not (folder / MANIFEST).is_file():
        raise InvalidBundle(f"{folder}: no {MANIFEST}; name a folder that `tonewire train` wrote")
    card = (folder / CARD).read_text(encoding="utf-8", errors="replace") if (folder / CARD).is_file() else ""
    return checked_bundle(str(folder), lambda name: (folder / name).read_bytes(), card, "copy the bundle again")


def checked_bundle(place: str, read: Callable[[str], bytes], card: str, mend: str) -> Bundle:
    """`read` gives a file by its name. Errors start with `place`, and damage ends with `mend`."""
    return Bundle(*checked_files(place, read, mend, Description, _ALWAYS, _BY_TASK), card)


def checked_files(
    place: str,
    read: Callable[[str], bytes],
    mend: str,
    described_as: type[About],
    always: Sequence[str],
    optional: Sequence[str] = (),
) -> tuple[str, About, dict[str, bytes]]:
    """The id, description and content of a bundle or a reader, if they are what its manifest names."""
    try:
        text = read(MANIFEST)
        if (version := msgspec.json.decode(text, type=_Version).format) != FORMAT:
            raise InvalidBundle(f"{place}: bundle format {version}, but this Tonewire reads {FORMAT}; upgrade Tonewire")
        stated = msgspec.json.decode(text, type=Manifest)
        content = {name: read(name) for name in [*always, *(name for name in optional if name in stated.sha256)]}
        if (found := manifest_of(content)) != stated:
            changed = [name for name in content if found.sha256[name] != stated.sha256.get(name)] or [MANIFEST]
            raise InvalidBundle(f"{place}: {', '.join(changed)} is damaged or was edited; {mend}")
        return found.id, msgspec.json.decode(content[DESCRIPTION], type=described_as), content
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InvalidBundle(f"{place}: the bundle is damaged ({error}); {mend}") from None
