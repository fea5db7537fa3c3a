"""Telling small talk from support questions, each read with the passage that a search brings for it."""

from pathlib import Path
from statistics import fmean

from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.reply_helpdesk import cases
from benchmarks.reply_sets import CHATS, HELPDESK, sample, texts
from tonewire.models.knowledge.folder import Knowledge
from tonewire.models.replies.reader import Reader
from tonewire.training.replies.builtin import written_utterances
from tonewire.training.replies.examples import Utterance, read_utterances
from tonewire.training.replies.scores import Judged, judge

OURS = "model-written small talk"
_BANKING_QUESTIONS = 500


def own_chats(language: str) -> list[Utterance]:
    """Only those whose words the reader has not been taught."""
    taught = {_bare(each.text) for each in written_utterances(language)}
    chats = read_utterances([HELPDESK / "test" / f"chat-{language}.jsonl"])
    return [each._replace(language=language) for each in chats if _bare(each.text) not in taught]


def judged_chats(data: Path, reader: Reader, language: str) -> dict[str, list[Judged]]:
    """By set."""
    asked = [case for case in cases("test") if case.language == language and case.kind != "small_talk"]
    sets = {name: texts(data, name, "test", language, small_talk=True) for name in CHATS[language]}
    sets |= {OURS: own_chats(language), "model-written questions": [Utterance(c.text, language) for c in asked]}
    if language == "en":
        sets["banking77"] = sample(texts(data, "banking77", "test", "en", small_talk=False), _BANKING_QUESTIONS)
    knowledge = Knowledge(HELPDESK / "test" / "knowledge")

    def searched(utterance: Utterance) -> Utterance:
        return utterance._replace(passage=next(iter(knowledge.search(utterance.text, 1)), None))

    return {
        name: list(judge(reader.spans, reader.wording, map(searched, utterances), knowledge.passages))
        for name, utterances in sets.items()
    }


def nearest_reply_right(language: str) -> float:
    """The peer of the generator: the reply of the stored utterance that is nearest by TF-IDF over letter n-grams."""
    stored, unseen = [each for each in written_utterances(language) if each.small_talk], own_chats(language)
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(1 if language == "ko" else 2, 4), sublinear_tf=True)
    known = vectors.fit_transform(each.text for each in stored)
    nearest = (vectors.transform(each.text for each in unseen) @ known.T).toarray().argmax(axis=1)
    return fmean(stored[row].reply == each.reply for row, each in zip(nearest, unseen, strict=True))


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower())) or text
