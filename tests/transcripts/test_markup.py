import pytest

from tonewire.transcripts.markup import plain


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ('<p class="great">Still <b>bro</b>ken&nbsp;&amp; late</p><p>Why?<br/></p>', "Still broken & late\nWhy?"),
        ("<html><head><style>p {color: red}</style></head><!-- happy --><body>Hi</body></html>", "Hi"),
        ("It is <span>4111</span>&#32;1111", "It is 4111 1111"),
        ("**Not** _at all_ `good`, see [this](https://example.com/thank-you)", "Not at all good, see this"),
        ("**환불**해 주세요", "환불해 주세요"),
        ("\x1b[32mfine\x1b[0m\0 \ud83d", "fine"),
        ("Thanks.\r\n\r\nOn 4 Mar 2026, at 09:30, Support <a@example.com>\r\nwrote:\r\n\r\n  We are sorry.", "Thanks."),
        ("On Wed, 4 Mar 2026 at 09:30, Support wrote:\n> Fixed?\nNo.\n> Sure?\nYes.", "No.\nYes."),
        ("아직요\n\n2026년 3월 4일 (수) 오전 9:30, 고객센터 <a@example.com>님이 작성:\n> 해결됐나요?", "아직요"),
        ("Again?\nFrom: Sam\nSent: Monday\nTo: Kim\nSubject: Refund\n\nWe are sorry.", "Again?"),
        ("Again?\nFrom: Sam\nSubject: Refund\nDate: Monday\n\nWe are sorry.", "Again?"),
        ("또요\n보낸 사람: 센터\n보낸 날짜: 3월 2일\n제목: 환불\n죄송합니다", "또요"),
        ("Hi<p>On 2 Mar 2026 at 09:30, Sam wrote:<blockquote>a<blockquote>b</blockquote>c</blockquote>No.", "Hi\nNo."),
        ("<S>old</S> <blockquote>Your terms</blockquote>", "old\nYour terms"),
        ("Again!\n-----Original Message-----\nFrom: Support", "Again!"),
    ],
)
def test_only_the_words_stay(marked, words):
    assert plain(marked) == words


@pytest.mark.parametrize(
    "text",
    [
        "a < b and c > d <3 <sigh> <a few days> <a@example.com>",
        "f**k this s**t, card ****1234 or **** **** 1234, 2*3*4",
        "my_user_name and _a_@example.com *^^* ㅠ_ㅠ >_<",
        "R&D at example.com/?a=1&copy=2 [urgent](really)",
        "My booking:\nFrom: Seoul\nDate: 3 March\nYou cancelled it and I am furious",
        "택배 문의요\n보낸 사람: 김철수\n보낸 날짜: 3월 2일\n아직도 안 왔어요",
        "I ordered <S> and got <L>",
        "On Monday your agent wrote:\nit is refunded\nand it never was",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert plain(text) == text
