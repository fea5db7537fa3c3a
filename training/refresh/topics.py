"""A new vocabulary and topics, seldom: supervisors filter by topics' names."""

from collections.abc import Sequence
from datetime import date, timedelta

from msgspec.structs import replace

from tonewire.models import bundle as layout
from tonewire.training.corpus import Corpus
from tonewire.training.drafts import Draft, read_material
from tonewire.training.encoding import Frozen
from tonewire.training.examples import Dialogue
from tonewire.training.lexicon import choose_words
from tonewire.training.on_top import with_new_topics
from tonewire.training.recipe import Recipe
from tonewire.training.refresh.originals import read_note, with_note
from tonewire.transcripts.errors import TonewireError

_LEARNT = "tonewire.topics_learnt"
_FEWEST_CONVERSATIONS, _CONVERSATIONS_A_TOPIC = 500, 50
_LEADING_WORDS, _MOST_LACKING = 200, 0.2
_NAME_WORDS = 3


def topics_are_due(draft: Draft, traffic: Sequence[Dialogue], days: int, today: date) -> bool:
    """When they are old enough, and the vocabulary lacks many of the words that the traffic would put first."""
    learnt = date.fromisoformat(read_note(draft.content[layout.CONTEXT], _LEARNT) or date.min.isoformat())
    if not days or today - learnt < timedelta(days) or len(traffic) < _FEWEST_CONVERSATIONS:
        return False
    try:
        leading = choose_words(traffic, _LEADING_WORDS)
    except TonewireError:  # The traffic has no words to make topics of.
        return False
    return len(set(leading) - set(draft.about.words)) > _MOST_LACKING * _LEADING_WORDS


def renew_topics(old: Draft, served: Frozen, traffic: Sequence[Dialogue], today: date) -> Draft:
    recipe = Recipe(topics=min(Recipe().topics, max(2, len(traffic) // _CONVERSATIONS_A_TOPIC)))
    corpus = Corpus(list(traffic), [], old.about.languages, False, [], {})
    about, content, _ = with_new_topics(old, served, read_material(corpus, old), recipe)[0]
    topics = replace(about.topics, overall=under_old_names(about.topics.overall, old.about.topics.overall))
    context = with_note(content[layout.CONTEXT], _LEARNT, today.isoformat())
    return Draft(replace(about, topics=topics), {**content, layout.CONTEXT: context})


def under_old_names(topics: Sequence[list[str]], earlier: Sequence[list[str]]) -> list[list[str]]:
    """A topic keeps an earlier one's name if it leads with one of that name's words, and has the others."""
    names, named = [words[:_NAME_WORDS] for words in earlier], []
    for words in topics:
        if name := next((name for name in names if words[0] in name and set(name) <= set(words)), []):
            names.remove(name)
        named.append(name + [word for word in words if word not in name])
    return named
