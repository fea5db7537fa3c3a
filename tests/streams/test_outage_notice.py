import time
from contextlib import closing

import pytest
from msgspec.structs import replace

from tests.rig.stories import WORDS
from tonewire.analytics.alerts.evaluator import Evaluator
from tonewire.analytics.alerts.receivers import Receiver
from tonewire.analytics.database import Database
from tonewire.analytics.settings import RuleSettings
from tonewire.streams.notices import NoticeTopic
from tonewire.streams.settings import KafkaSettings, NoticeSettings
from tonewire.streams.topics import ensure_topic
from tonewire.transcripts import TonewireError


def test_an_outage_is_told_once_and_resolved_once_however_often_the_evaluator_restarts(broker, store, store_settings):
    ensure_topic(KafkaSettings(broker=broker, topic=store_settings.database, partitions=1))
    topic = NoticeTopic(KafkaSettings(broker=broker), NoticeSettings(store_settings.database))
    heard = []
    receivers = [Receiver("pager", lambda notice: not heard.append(notice)), topic.receiver]

    def restarted():
        return Evaluator(
            RuleSettings(), 60, lambda: True, receivers, lambda: WORDS, "", topic.last_outage, _last_read=blind
        )

    with closing(Database(replace(store_settings, database="gone"))) as gone:
        for seconds in (1300, 601):
            blind = time.time() - seconds
            with pytest.raises(TonewireError):
                restarted().take_turn(gone)
    for _ in range(2):
        restarted().take_turn(store.database)
    assert [(notice.id, notice.event) for notice in heard] == [(heard[0].id, "opened"), (heard[0].id, "resolved")]
