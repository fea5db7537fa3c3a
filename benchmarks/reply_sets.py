"""The readers that the replies benchmark scores, and the utterances that it scores them on."""

import gzip
import random
from pathlib import Path

import msgspec

from tonewire.app.terminal import progress
from tonewire.training.replies.examples import Utterance, read_utterances
from tonewire.training.replies.recipe import ReaderRecipe

READERS = Path("build/readers")
HELPDESK = Path(__file__).parent / "helpdesk"
CHATS = {"en": ["smalltalk_ms_en"], "ko": ["smalltalk_ms_ko", "smalltalk_songys_ko"]}
KOREAN = ReaderRecipe(
    encoder="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    languages=("ko",),
    crop_tokens=64,
    credit="SQuAD 1.1 (Rajpurkar et al., CC BY-SA 4.0), Microsoft's Personality Chat and Youngsook Song's chats (MIT).",
)
_SQUAD_FOR_KOREAN = 9000
_CHATS_FOR_KOREAN = 3000


def sample(utterances: list[Utterance], count: int) -> list[Utterance]:
    return random.Random(0).sample(utterances, min(count, len(utterances)))


def squad(data: Path, name: str, split: str, language: str = "en") -> list[Utterance]:
    return [each._replace(language=language) for each in read_utterances([data / name / f"{split}.json.gz"])]


def texts(data: Path, name: str, split: str, language: str, small_talk: bool) -> list[Utterance]:
    """Without their replies, which do not suit a contact centre."""
    rows = msgspec.json.Decoder().decode_lines(gzip.decompress((data / name / f"{split}.jsonl.gz").read_bytes()))
    return [Utterance(row["text"], language, small_talk) for row in rows]


def trained_reader(data: Path, language: str) -> Path:
    """English is `tonewire train --replies` as it stands. Remove a folder to train it again."""
    if not (out := READERS / language).exists():
        from tonewire.training.replies.train import train_reader

        given, recipe = list[Utterance](), ReaderRecipe()
        if language == "ko":
            given, recipe = sample(squad(data, "squad1", "train"), _SQUAD_FOR_KOREAN), KOREAN
            for name in CHATS["ko"]:
                given += sample(texts(data, name, "train", "ko", small_talk=True), _CHATS_FOR_KOREAN)
        train_reader(given, out, recipe, lambda stage: progress(f"{language}, {stage}"), data_folder=READERS)
    return out
