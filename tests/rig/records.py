"""Handing records to the delivery steps without a broker."""

import asyncio

import msgspec

from tests.rig.database import ask
from tonewire.analytics.store import Place
from tonewire.streams.records import Record

NOW = 1_780_000_000.0


def records(turns, partition=0, first=0, timestamp=NOW):
    return [
        Record(Place("turns/1", partition, offset), timestamp, b"key", msgspec.json.encode(turn))
        for offset, turn in enumerate(turns, first)
    ]


def deliver(delivery, batch):
    return asyncio.run(delivery.process(batch))


def outcomes(store):
    return [
        row["outcome"] for row in ask(store, "SELECT outcome FROM records WHERE source = 'turns/1' ORDER BY offset")
    ]
