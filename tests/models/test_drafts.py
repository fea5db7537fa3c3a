import shutil
import unicodedata
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.rig.reader import ANSWERS, DOCUMENTS, SMALL_TALK, write_knowledge
from tonewire.models.bundle import FaqTask
from tonewire.models.languages import likely_language
from tonewire.models.replies.draft import Draft, Source
from tonewire.models.replies.drafter import Drafter
from tonewire.models.replies.framing import SPAN_TOKENS, Tokens, stretches
from tonewire.models.replies.quoting import sentence_around, stands_alone, whole_words
from tonewire.models.replies.settings import ReplySettings
from tonewire.transcripts import Turn
from tonewire.transcripts.errors import TonewireError


def asked(text, **more):
    return Turn("c", "customer", text, **more)


@pytest.fixture(scope="module")
def drafter(reader, tmp_path_factory):
    folder = write_knowledge(tmp_path_factory.mktemp("knowledge"))
    return Drafter(ReplySettings(str(folder), [str(reader)], 1), folder)


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*" ".join([*ANSWERS, *SMALL_TALK]).split(), "[SEP]", "{span}"]) | st.text()))
def test_whatever_is_asked_a_draft_holds_only_taught_words_and_its_sources(drafter, labeller, words):
    draft = drafter.draft(asked(" ".join(words)), labeller)

    if draft.kind == "answer":
        assert draft.source.passage == DOCUMENTS[draft.source.file][1] and draft.span in draft.reply
        frames = [
            f.replace("{sentence}", "{span}")
            for own in drafter.readers["en"].about.replies.values()
            for f in own.answer
        ]
        fitting = [frame.split("{span}") for frame in frames if draft.reply.startswith(frame.split("{span}")[0])]
        fitting.append(["", ""])  # The sentence alone.
        assert any(draft.reply.removeprefix(a).removesuffix(z) in draft.source.passage for a, z in fitting)
    else:
        assert draft.reply in (None, *SMALL_TALK.values()) and draft.source is None


def test_hangul_spelt_letter_by_letter_gets_the_same_draft(drafter, labeller):
    assert drafter.draft(asked(unicodedata.normalize("NFD", "배송비는 얼마인가요?")), labeller).span == "3,000원"


def test_the_question_at_the_end_of_a_long_turn_is_what_is_read(drafter):
    utterance = drafter.readers["en"].spans.framer.utterance("shoes and a label. " * 5000 + "When does it close? Bye.")
    assert utterance.covered().endswith("When does it close?") and len(utterance.ids) == 64


def test_the_bundles_faq_comes_before_the_documents(drafter, labeller):
    matched = SimpleNamespace(label=SimpleNamespace(faq="returns"))
    about = replace(labeller.description, faq=FaqTask({"returns": "Within a month."}, 0.5))
    with_faq = SimpleNamespace(description=about, advance=lambda entries, states: ([matched], {}))

    draft = drafter.draft(asked(next(iter(ANSWERS))), with_faq)

    assert draft == Draft("faq", "Within a month.", source=Source(faq="returns"))


def test_a_language_that_no_reader_reads_is_unanswered_and_named_once(drafter, labeller, caplog):
    turn = asked("Wie lange habe ich Zeit, um die Schuhe zurückzuschicken?")
    assert [drafter.draft(turn, labeller) for _ in range(2)] == [Draft("unanswered")] * 2
    assert caplog.text.count("no reader reads the language 'de'") == 1


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        ("넵", "en", "ko"),
        ("ok", None, "en"),
        ("This is 민수, how long does a refund take?", None, "en"),
        ("Pro Max USB C fast charger 있나요", None, "ko"),
        ("ok", "ko-KR", "ko"),
        ("ok [EMAIL]", "de", "en"),
        ("ㅋㅋ ok", None, "ko"),
    ],
)
def test_a_few_words_go_to_a_reader_that_can_read_them(text, declared, language):
    assert likely_language(asked(text, language=declared), ["ko", "en"]) == language


def test_a_missing_or_damaged_reader_and_missing_documents_are_clear_errors(reader, knowledge, tmp_path):
    def start(*readers, documents=knowledge):
        Drafter(ReplySettings(documents and str(documents), list(map(str, readers))), tmp_path)

    with pytest.raises(TonewireError, match=r"no reader in .*readers; `tonewire train --replies`"):
        start()
    with pytest.raises(TonewireError, match="knowledge is not a reader"):
        start(knowledge)
    (shutil.copytree(reader, tmp_path / "copy") / "generator.onnx").write_bytes(b"")
    with pytest.raises(TonewireError, match=r"generator\.onnx is damaged.*copy the reader again"):
        start(tmp_path / "copy")
    with pytest.raises(TonewireError, match="--knowledge"):
        start(reader, documents=None)


@pytest.mark.parametrize(
    ("text", "found", "span"),
    [
        ("It costs $19.99 a month.", "9.99 a mon", "$19.99 a month"),
        ("You can't return it.", "can", "can't"),
        ("Write to help@example.com.", " help", "help@example.com"),
        ("Take 15% off, or more.", "15% off, ", "15% off"),
        ("Delivery takes 3-5 days.", "5 days", "3-5 days"),
        ("The fee is non-refundable.", "refundable", "non-refundable"),
        ("Keep it at -18°C.", "18°C", "-18°C"),
        ("It is for non-EU orders.", "EU orders", "non-EU orders"),
        ("배송비는 3,000원입니다.", "000원입니다.", "3,000원"),
        ("서울에서 보냅니다.", "서울", "서울"),
    ],
)
def test_a_span_never_cuts_a_number_or_word(text, found, span):
    start = text.index(found)
    assert text[slice(*whole_words(text, start, start + len(found)))] == span


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("Hello. We close at 5 p.m. Monday to HERE. Bye.", "We close at 5 p.m. Monday to HERE."),
        ("First line.\nHERE costs $4.99, e.g. by post.\nLast line.", "HERE costs $4.99, e.g. by post."),
        ("Hi. HERE is $12 excl. VAT from Jan. 5 on. Bye.", "HERE is $12 excl. VAT from Jan. 5 on."),
        ("끝. 2026. 3. 15. 부터 HERE입니다. 끝.", "2026. 3. 15. 부터 HERE입니다."),
        ("Hi. Never returned:\nSocks\nHERE\nRefunds take a week.", "Never returned:\nSocks\nHERE"),
        ("Never returned:\nSocks\nHats\nHERE takes a week. Bye.", "HERE takes a week."),
        ("Never:\nsocks;\nhats; or\nHERE.\nBye.", "Never:\nsocks;\nhats; or\nHERE."),
        ("Never:\nSocks\nHERE, unless torn.\nHats\nBye.", "Never:\nSocks\nHERE, unless torn.\nHats"),
        ("Hi. Do not:\nWash it.\nIron HERE.", "Do not:\nWash it.\nIron HERE."),
        ("Hi. We never ship these.\nKnives\nHERE\nBye.", "We never ship these.\nKnives\nHERE"),
        ("다음은 반품이 안 됩니다\n속옷\nHERE\n환불은 됩니다", "다음은 반품이 안 됩니다\n속옷\nHERE"),
        ("Plan: A; Fee: $9\nPlan: B; Note: Slow. HERE\nPlan: C; Fee: $1", "Plan: B; Note: Slow. HERE"),
        ("Hi.\nIs HERE free?\nOnly by post. Bye.", "Is HERE free?\nOnly by post."),
        ("Hi. HERE is free. However, not abroad. Bye.", "HERE is free. However, not abroad."),
        ("Intro. Bring HERE:\nA passport\nA bill", "Bring HERE:\nA passport\nA bill"),
        ("무료입니다. 단, HERE는 제외됩니다. 끝.", "무료입니다. 단, HERE는 제외됩니다."),
    ],
)
def test_a_quoted_sentence_is_whole(text, sentence):
    assert sentence_around(text, text.index("HERE"), text.index("HERE") + 4) == sentence


@pytest.mark.parametrize(
    ("text", "span", "alone"),
    [
        ("We do not ship abroad. A label costs $4.99. It takes 2 days.", "$4.99", True),
        ("Refunds take up to 10 days.", "up to 10 days", True),
        ("배송비는 3,000원입니다.", "3,000원", True),
        ("Refunds take up to 10 days.", "10 days", False),
        ("We don't deliver on Sundays.", "Sundays", False),
        ("Fitting takes 2 to 5 days.", "5 days", False),
        ("Express costs $12 excl. VAT.", "$12", False),
        ("Plan: Basic; Price: $9", "$9", False),
        ("Closed on:\nSundays\nMondays", "Sundays", False),
        ("배송비는 1만 5천 원입니다.", "5천 원", False),
        ("일요일에는 배송하지 않습니다.", "일요일", False),
    ],
)
def test_a_span_is_given_alone_only_if_its_sentence_does_not_qualify_it(text, span, alone):
    assert stands_alone(text, text.index(span), text.index(span) + len(span)) == alone


@given(st.integers(0, 900), st.integers(2 * SPAN_TOKENS, 400))
def test_every_span_of_a_long_passage_lies_whole_in_one_window(length, size):
    windows = [each.ids for each in stretches(Tokens("", list(range(length)), []), size)]
    assert max(map(len, windows)) <= size
    assert all(any(w[0] <= n and min(n + SPAN_TOKENS, length) - 1 <= w[-1] for w in windows) for n in range(length))
