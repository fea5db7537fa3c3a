"""Conversations with labels of the test's own choosing, stored as a worker stores them."""

from datetime import UTC, datetime
from hashlib import md5
from itertools import count

from tonewire.analytics.store import Delivered, Place
from tonewire.analytics.summaries import refresh
from tonewire.analytics.words import Words
from tonewire.models import Label, Labelled
from tonewire.transcripts import Turn
from tonewire.transcripts.entry import Entry

MONDAY = int(datetime(2026, 3, 2, tzinfo=UTC).timestamp())
HOUR, DAY = 3600, 86400
WORDS = Words(["invoice", "refund", "parcel", "receipt", "환불", "배송"])
_offsets = count()


def customer(text, score, intent=""):
    return {"role": "customer", "text": text, "score": score, "intent": intent}


def agent(name, text="Let me see.", role="agent"):
    return {"role": role, "text": text, "agent_id": name}


def bot(name, text="Sorry, I did not get that."):
    return agent(name, text, role="bot")


def story(name, start, *lines, topic=None, **fields):
    """Its turns come five seconds apart, unless a line has its own `second`."""
    rows = []
    for position, line in enumerate(lines):
        time = datetime.fromtimestamp(start + line.get("second", 5 * position), UTC)
        turn = Turn(name, line["role"], line["text"], time=time, agent_id=line.get("agent_id"), **fields)
        score, intent = line.get("score"), tuple(filter(None, line.get("intent", "").split("/")))
        sentiment = None if score is None else "negative" if score < -0.2 else "positive" if score > 0.2 else "neutral"
        label = Label(sentiment=sentiment, score=score, intent=intent, topic=topic, bundle="test")
        entry = Entry(turn, md5(f"{name}/{position}".encode()).digest(), "")
        rows.append(Delivered(Place("turns/1", 0, next(_offsets)), time, Labelled(entry, position, label)))
    return rows


def crowd(start, minutes, each, negative, queue, intent=None, complaint="My parcel is late again."):
    """`each` conversations a minute, with the share `negative` spread evenly among them."""
    rows = []
    for number in range(minutes * each):
        upset = int((number + 1) * negative + 1e-9) > int(number * negative + 1e-9)
        line = customer(complaint if upset else "Please send my invoice.", -0.6 if upset else 0.0, intent or queue)
        rows += story(f"{queue}-{start}-{number}", start + number * 60 / each, line, queue=queue)
    return rows


def keep(store, *stories):
    store.write([row for rows in stories for row in rows], [])
    refresh(store.database)
