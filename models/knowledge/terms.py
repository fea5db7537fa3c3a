"""The words of English and Korean text, and the terms by which BM25 matches them."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import Stemmer
from rapidfuzz import process
from rapidfuzz.distance import OSA

from tonewire.models.words import is_hangul

_WORD = re.compile(r"[가-힣]+|\d+|[^\W\d_가-힣]+")
_COURTESY = re.compile(
    r"\b(?:(?:hi|hello|hey|dear)(?: there| team| support)?|good (?:morning|afternoon|evening)|excuse me|please|pls|plz"
    r"|(?:i )?hope you(?: are|.?re)(?: doing)? well|sorry to bother you|(?:i have )?(?:a )?quick question"
    r"|i have a question|(?:many )?(?:thanks|thank you|thx)(?: (?:so|very) much| a lot| in advance)?"
    r"|(?:kind|best) regards|안녕하(?:세요|십니까)|저기요|혹시"
    r"|(?:감사합|고맙습|실례합|수고하십)니다|수고 ?(?:많으십니다|많으세요|하세요)"
    r"|(?:문의|질문) ?(?:좀 ?)?(?:드립니다|드려요|드릴게요)|답변 ?부탁 ?드(?:립니다|려요))\b[.,!:~]*|[ㅠㅜㅎㅋ]+",
    re.I,
)
_ASKING_WORDS = """a an the i im ive me my mine we our us you your u ur he she it its they them their this that these
    those there here s t m d ll re ve am is are was were be been being do does did don doesn didn dont have has had
    having can could cant will would shall should might must what whats which who whom whose when where why how much
    many to of in on at for from with by about as into and or but if so than then just any some get got ok okay want
    wanted need like know tell
    저 제 제가 저는 좀 수 거 게 것 건가요 왜 몇 근데 그럼 그냥 할 돼 돼요 되나요 되는 되죠
    하나요 해요 해야 하면 하는"""
_ASKING = frozenset(_ASKING_WORDS.split())
_ASKING_STARTS = re.compile("얼마|언제|어디|어떻|어떡|어떤|무슨|뭐|뭔|뭘|누구|있|없|싶|했|궁금|알려|주세|가능")
_START_LETTERS = 5


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def without_courtesy(question: str) -> str:
    return _COURTESY.sub(" ", question)


def subject_of(question: str) -> list[str]:
    """Without the words of asking. Documents seldom use them, so they would pass for rare and telling."""
    words = words_of(question)
    return [word for word in words if word not in _ASKING and not _ASKING_STARTS.match(word)] or words


def terms_of(word: str) -> list[str]:
    """Pairs of syllables outlast a particle or a missing space. Stems leave "delivery" apart from "deliver"."""
    if is_hangul(word):
        return [word[0], *(word[start : start + 2] for start in range(len(word) - 1))]
    return [f"{Stemmer.Stemmer('english', 0).stemWord(word)}.", word[:_START_LETTERS]]


def respelled(question: str, doubted: Collection[str], known: Sequence[str]) -> str:
    """Each doubted word gives way to a known one that is one slip of the fingers away and starts alike."""

    def mended(written: re.Match[str]) -> str:
        if (word := written[0].casefold()) not in doubted or len(word) < _START_LETTERS or not word.isalpha():
            return written[0]
        near = process.extract(word, known, scorer=OSA.distance, score_cutoff=1, limit=None)
        return next((found for found, _, _ in near if found[0] == word[0]), written[0])

    return _WORD.sub(mended, question)
