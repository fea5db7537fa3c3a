"""Which utterances teach the reader, which the generator, and which are held out."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from tonewire.models.knowledge.passage import Passage
from tonewire.models.replies.stored import Replies
from tonewire.training.replies.builtin import frame_for, written_utterances
from tonewire.training.replies.examples import Utterance
from tonewire.training.replies.recipe import ReaderRecipe
from tonewire.transcripts.errors import TonewireError

_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 400
_MOST_FRAMED = 500
"""A language's few templates need no more questions than this."""


class Material(NamedTuple):
    reader: list[Utterance]
    generator: list[Utterance]
    """Each has its reply."""
    validation: list[Utterance]
    replies: dict[str, Replies]

    def passages(self) -> list[Passage]:
        return [each.passage for each in self.reader if each.passage]

    def for_chat(self) -> list[Utterance]:
        """Each once, and no more questions than twice the small talk."""
        distinct = list(dict.fromkeys(self.reader))
        chats, questions = [e for e in distinct if e.small_talk], [e for e in distinct if not e.small_talk]
        return chats + random.Random(0).sample(questions, min(len(questions), 2 * len(chats)))


def gather(
    given: Sequence[Utterance], validation: Sequence[Utterance], languages: Sequence[str], recipe: ReaderRecipe
) -> Material:
    """Utterances in other languages teach the reader too: it carries much over, if its encoder is multilingual."""
    if not languages:
        raise TonewireError(f"{recipe.encoder} spells neither English nor Korean; name `languages` in the recipe")
    chance = random.Random(recipe.seed)
    written = [each for language in languages for each in written_utterances(language) if recipe.written_repeats]
    held: list[Utterance] = []
    if not validation:
        held = _hold_out([each for each in (*given, *written) if each.language in languages], chance)
    apart = {(each.text, each.passage) for each in (*validation, *held)}
    own, written = ([each for each in part if (each.text, each.passage) not in apart] for part in (given, written))
    generator, replies = [], {}
    for language in languages:
        spoken = [each for each in (*own, *written) if each.language == language]
        chats, answered = [e for e in spoken if e.small_talk and e.reply], [e for e in spoken if e.answers]
        if not (chats and answered):
            lacking = "questions with answers" if chats else "small talk with replies"
            raise TonewireError(f"nothing to learn {language!r} from; give a file of {lacking} in that language")
        answered = sorted(chance.sample(answered, len(answered)), key=lambda each: not each.reply)
        most = _MOST_FRAMED + sum(bool(each.reply) for each in answered)
        framed = [each._replace(reply=frame_for(each)) for each in answered[:most]]
        replies[language] = Replies(*(sorted({each.reply or "" for each in part}) for part in (chats, framed)))
        generator += chats + framed
    return Material(own + written * recipe.written_repeats, generator, [*validation, *held], replies)


def _hold_out(utterances: Sequence[Utterance], chance: random.Random) -> list[Utterance]:
    """A paragraph's questions stay together."""
    groups: dict[object, list[Utterance]] = {}
    for each in utterances:
        groups.setdefault(each.passage or each.text, []).append(each)
    held: list[Utterance] = []
    for group in chance.sample(list(groups.values()), len(groups)):
        if len(held) + len(group) <= min(_MOST_HELD_OUT, _HELD_OUT_SHARE * len(utterances)):
            held += group
    return held
