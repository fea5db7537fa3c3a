"""The words of a turn that say what it is about, including those that no bundle knows yet."""

import re
from functools import lru_cache

from tonewire.models.words import is_hangul, split_words

_ENGLISH = """
    about above actually after afternoon again ago ahead all almost alone already alright also always and another any
    anymore anyone anything anyway appreciate appreciated are aren around ask asked asking assist assistance away
    awesome back bad because been before being believe best better between bit both brilliant but bye came can cannot
    certainly check cheers come comes coming cool correct could couldn course day days dear did didn does doesn doing
    don done down during each either else enough even evening ever every everything exactly excellent far few find fine
    first for found from gave get gets getting give glad goes going gone gonna good goodbye got great guess had hadn
    happy has hasn have haven having hear hello help helped helpful helping her here hey him his hiya hmm hope hoping
    hour hours how idea into isn issue its just keep keeps kind kindly know last later least let like little long look
    looking looks lot lovely made make makes many may maybe mean might mind mine minute minutes moment month months more
    morning most much must myself name need needed needs never new next nice night none nope not nothing now off okay
    once one only other our out over own perfect please pls possible problem put question quick quite rather really
    regards right said same say saying says sec second see seem seems seen sense she should shouldn since sir some
    somebody someone something soon sorry sounds still such sure take tell than thank thanks that the their them then
    there these they thing things think this those though thought three through thx till time times today told tomorrow
    too took tried try trying two under understand understood until use used using very wait wanna want wanted was wasn
    way week weeks welcome well went were what when where whether which while who why will wish with without won
    wonderful wondering would wouldn wow yeah year years yep yes yesterday yet you your yours yup
    monday tuesday wednesday thursday friday saturday sunday
"""
# Korean writes endings onto a word, so these stand for every word that starts with them.
_KOREAN = """
    가능 감사 같 계세 계속 계신 계십 고객 고마 고맙 괜찮 궁금 그거 그건 그게 그냥 그대로 그때 그래 그러 그런
    그럼 그렇 그리고 근데 글쎄 기다 나중 내가 내일 너무 네네 넵 누가 다른 다시 다음 다행 대체 대해 덕분 도와
    도움 됐 되나 되는 되어 되었 되죠 되지 될 됩 돼 드려 드리 드릴 드립 들어 때문 많이 말고 말씀 말해 맞네
    맞는 맞습 맞아 맞죠 먼저 모르 몰라 무슨 무엇 문의 뭐 뭔 뭘 바로 받고 받을 방금 방법 벌써 보내 보니 보세
    볼게 부탁 빨리 수고 싶 아까 아뇨 아니 아닌 아닙 아무 아직 안녕 안돼 안되 알겠 알고 알려 알았 어디 어때
    어떡 어떤 어떨 어떻 어제 언제 얼마 없 여기 여보세 여쭤 예요 오늘 오케이 오전 오후 왔 이거 이건 이게 이런
    이렇 이미 이번 이에요 이요 이제 이해 일단 입니 있 자꾸 잠깐 잠시 저기 저는 저도 저희 정말 제가 제발 조금
    좋겠 좋네 좋습 좋아 좋은 죄송 주세 주셔 주시 주실 지금 지난 진짜 하고 하나 하는 하려 하루 하면 하세 한번
    할 합니 해도 해봤 해볼 해서 해야 해요 해주 해줘 했 혹시 확인
"""
_COMMON, _COMMON_STARTS = frozenset(_ENGLISH.split()), tuple(_KOREAN.split())
_PARTICLE = re.compile(
    r"(?<=..)(?:에서|으로|까지|부터|한테|[은는이가을를에로도만])[은는도]?$"
    r"|(?<=..)(?:[하해했할합되돼됐된됩]|이에요|인데|입니).*"
)
_KOREAN_STEM, _LATIN_STEM = 2, 5


def terms(text: str) -> dict[str, str]:
    """By stem, a readable form of each. Greetings, answers such as yes, and thanks have none."""
    return dict(filter(None, map(_term, split_words(text))))


@lru_cache(50_000)
def _term(word: str) -> tuple[str, str] | None:
    if is_hangul(word):
        if len(word) < _KOREAN_STEM or word.startswith(_COMMON_STARTS):
            return None
        return word[:_KOREAN_STEM], _PARTICLE.sub("", word)
    word = re.split("['’]", word)[0]
    return None if len(word) < 3 or word in _COMMON else (word.removesuffix("s")[:_LATIN_STEM], word)
