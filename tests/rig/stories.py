"""Conversations with labels of the test's own choosing, stored as a worker stores them."""

from datetime import UTC, datetime
from hashlib import md5
from itertools import count, islice

from tonewire.analytics.drafts import Asked, draft_row
from tonewire.analytics.review.turns import is_held_out
from tonewire.analytics.store import Delivered, Place
from tonewire.analytics.summaries import refresh
from tonewire.analytics.words import Words
from tonewire.models import Label, Labelled
from tonewire.transcripts import Turn
from tonewire.transcripts.entry import Entry

MONDAY = int(datetime(2026, 3, 2, tzinfo=UTC).timestamp())
HOUR, DAY = 3600, 86400
WORDS = Words(["invoice", "refund", "parcel", "receipt", "환불", "배송"])
REQUESTS = {
    "parking": [
        "Is there parking at the shop?",
        "How much does parking cost for two hours?",
        "Do you validate parking?",
        "Where is the parking entrance?",
        "Is parking free?",
    ],
    "recycle": [
        "Can I recycle old batteries with you?",
        "Where do I recycle my old laptop batteries?",
        "I'd like to recycle a printer and some batteries",
        "Do you recycle old televisions?",
        "How can I recycle old cables?",
    ],
    "포인트": [
        "포인트가 적립이 안 됐어요",
        "어제 산 거 포인트 적립 되나요?",
        "포인트를 가족한테 선물할 수 있나요",
        "포인트는 언제 소멸되나요?",
        "적립된 포인트 어디서 봐요?",
    ],
    "반려견": [
        "반려견 동반 가능한가요?",
        "반려견을 데리고 매장에 들어가도 되나요",
        "매장에 반려견 동반 입장 되나요?",
        "반려견이 대형견인데 입장할 수 있어요?",
        "반려견 유모차 빌려주시나요",
    ],
}
"""Kinds of request that no bundle knows, by their commonest word."""
_offsets = count()


def customer(text, score, intent=""):
    return {"role": "customer", "text": text, "score": score, "intent": intent}


def agent(name, text="Let me see.", role="agent"):
    return {"role": role, "text": text, "agent_id": name}


def bot(name, text="Sorry, I did not get that."):
    return agent(name, text, role="bot")


def turn_id(name, position=0):
    return md5(f"{name}/{position}".encode()).hexdigest()


def names(many, held_out=False):
    """Of conversations that are, or are not, kept apart to measure accuracy."""
    return list(islice((f"c{n}" for n in count() if is_held_out(f"c{n}") == held_out), many))


def story(name, start, *lines, topic=None, bundle="test", **fields):
    """Its turns come five seconds apart, unless a line has its own `second`."""
    rows = []
    for position, line in enumerate(lines):
        time = datetime.fromtimestamp(start + line.get("second", 5 * position), UTC)
        turn = Turn(name, line["role"], line["text"], time=time, agent_id=line.get("agent_id"), **fields)
        score, intent = line.get("score"), tuple(filter(None, line.get("intent", "").split("/")))
        sentiment = None if score is None else "negative" if score < -0.2 else "positive" if score > 0.2 else "neutral"
        sure = {"p_negative": None if score is None else (1 - score) / 2, "intent_confidence": 0.9 if intent else None}
        label = Label(sentiment=sentiment, score=score, intent=intent, topic=topic, bundle=bundle, **sure)
        entry = Entry(turn, bytes.fromhex(turn_id(name, position)), "")
        rows.append(Delivered(Place("turns/1", 0, next(_offsets)), time, Labelled(entry, position, label)))
    return rows


def crowd(start, minutes, each, negative, queue, intent=None, complaint="My parcel is late again.", **fields):
    """`each` conversations a minute, with the share `negative` spread evenly among them."""
    rows = []
    for number in range(minutes * each):
        upset = int((number + 1) * negative + 1e-9) > int(number * negative + 1e-9)
        line = customer(complaint if upset else "Please send my invoice.", -0.6 if upset else 0.0, intent or queue)
        rows += story(f"{queue}-{start}-{number}", start + number * 60 / each, line, queue=queue, **fields)
    return rows


def asking(start):
    """A conversation for each of `REQUESTS`, between courtesies."""
    texts = [text for texts in REQUESTS.values() for text in texts]
    return [
        story(
            name, start, customer("Hello!", 0), agent("a7"), customer(text, 0), agent("a7"), customer("감사합니다", 0.6)
        )
        for name, text in zip(names(len(texts)), texts, strict=True)
    ]


def keep(store, *stories):
    store.write([row for rows in stories for row in rows], [])
    refresh(store.database)


def suggest(store, draft, *stories):
    """Stores it for each of their customers' turns."""
    said = [(row.labelled.turn, row.labelled.entry.id.hex()) for rows in stories for row in rows]
    asked = [Asked(t.conversation_id, name, None, t.time, None, 0, 0) for t, name in said if t.role == "customer"]
    store.database.insert("draft_rows", (draft_row(each, draft, store.key) for each in asked))
