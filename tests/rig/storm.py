"""One to three workers on twelve partitions, struck by one fault after another while untidy traffic flows."""

import json
import random
import re
import signal
import time
from contextlib import ExitStack, closing

import psutil

from tests.rig.broker import Broker, kafka_tool, wait_until
from tests.rig.gateway import Gateway
from tests.rig.mess import Mess
from tests.rig.pipeline import Pipeline, probe
from tonewire.analytics.database import Database
from tonewire.analytics.settings import StoreSettings
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topics import ensure_topic

STEPS = "after_take after_catch_up after_labelling between_inserts after_insert before_acknowledge after_acknowledge"
KILLS = [f"kill_{step}" for step in STEPS.split()]
FAULTS = dict.fromkeys(KILLS, 5) | {
    "kill": 12,
    "terminate": 14,
    "join_or_leave": 14,
    "lose_answers": 12,
    "freeze": 6,
    "restart_broker": 2,
    "outage": 3,
    "reset_offsets": 2,
}
"""With their weights in a long run."""
_OUTAGE_SECONDS = 9
"""A hasty worker's rebalance timeout is 6 s, and starts about a second after the outage."""
_GROUP_TOOL = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"
_OF_THE_CLOCK = "written_at|noticed"


class Storm(ExitStack):
    """`share` is how many turns are sent for each fault. `surprises` holds the logs of workers that ended unasked."""

    def __init__(self, folder, clickhouse_url, scripts, share, seed):
        super().__init__()
        self._folder, self._url, self._share = folder, clickhouse_url, share
        self._chance, self._scripts, self._seed = random.Random(seed), scripts, seed
        self._quota, self._workers, self.surprises = 0, [], []

    def start(self):
        self._broker = self.enter_context(Broker(self._folder, "group.min.session.timeout.ms=3000"))
        self._gateway = self.enter_context(closing(Gateway(self._url)))
        self.pipeline = self.new_pipeline(clickhouse_url=self._gateway.url)
        topic, address = self.pipeline.name, self._broker.address
        ensure_topic(KafkaSettings(broker=address, topic=topic, partitions=12))
        self.mess = self.enter_context(closing(Mess(address, topic, self._scripts, random.Random(self._seed), 40)))
        self._staff(2)

    def new_pipeline(self, **settings):
        settings = {"clickhouse_url": self._url, "id_key": "k" * 32} | settings
        return self.enter_context(closing(Pipeline(self._broker.address, self._folder, **settings)))

    def strike(self, fault):
        self._quota += self._share
        self._at_step(fault) if fault in KILLS else getattr(self, f"_{fault}")()
        self._staff(1)
        while self.mess.turns < self._quota:
            self.mess.send(min(self._quota - self.mess.turns, 200))
        self._catch_up(3 * self._share)

    def finish(self):
        self._catch_up(0, sending=False)
        self._stop(*self._workers)

    def reread(self, *faults, **settings):
        """The topic through another group into another database. Each fault ends a worker, and the last is spared."""
        pipeline = self.new_pipeline(topic=self.pipeline.name, **settings)
        for fault in faults[:-1]:
            pipeline.start_worker(fault).wait(120)
        worker = pipeline.start_worker(*faults[-1:], cold=not faults)  # Forks share the seed of Python's hashes.
        pipeline.drain(seconds=90 + self.mess.turns / 100)
        worker.terminate()
        worker.wait(60)
        return pipeline

    def compare(self, ours, undisturbed):
        """For each view, its rows in the undisturbed run, and the rows that only one of the two has."""
        with closing(Database(StoreSettings(clickhouse_url=self._url, database=undisturbed.name))) as database:

            def ask(sql):
                return json.loads(database.ask(sql, "JSONCompact"))["data"]

            views = ask(
                "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View' "
                "AND empty(parameterized_view_parameters) AND name NOT IN ('marks', 'workers')"
            )
            side = "SELECT sipHash128(toJSONString(tuple(* EXCEPT '{}'))) AS row, {} AS ours FROM {}.{}"
            return {
                view: ask(
                    "SELECT sum(due), sum(abs(due - had)) FROM (SELECT sum(1 - ours) AS due, sum(ours) AS had "
                    f"FROM ({side.format(_OF_THE_CLOCK, 1, ours.name, view)} UNION ALL "
                    f"{side.format(_OF_THE_CLOCK, 0, undisturbed.name, view)}) GROUP BY row)"
                )[0]
                for (view,) in views
            }

    def _at_step(self, fault):
        victim = self._dismiss()
        victim.order(fault)
        self._staff(self._chance.randint(1, 2))
        self._until(lambda: victim.poll() is not None, fault)
        if victim.returncode != -signal.SIGKILL:
            self.surprises.append(victim.log())

    def _kill(self):
        self._pause(self._chance.uniform(0, 4))
        self._dismiss().kill()

    def _terminate(self):
        self._settle()
        self._pause(self._chance.uniform(0, 1))
        self._stop(self._chance.choice(self._workers))

    def _join_or_leave(self):
        if len(self._workers) == 3:
            return self._terminate()
        self._staff(len(self._workers) + 1)
        self._settle()

    def _lose_answers(self):
        self._gateway.answers_to_lose = 4
        self._until(lambda: self._gateway.answers_to_lose <= 0, "four inserts")

    def _freeze(self):
        victim = self._dismiss()
        victim.order(f"freeze_{self._chance.choice(STEPS.split())}")
        self._staff(1)
        self._until(lambda: psutil.Process(victim.pid).status() == psutil.STATUS_STOPPED, "the worker to freeze")
        self.mess.send(100)
        self._catch_up(0, sending=False)  # So it has been replaced.
        joins = victim.log().count("reading partitions")
        victim.send_signal(signal.SIGCONT)
        self._workers.append(victim)
        self._until(lambda: victim.log().count("reading partitions") > joins or victim.poll(), "it to join again")

    def _restart_broker(self):
        self._settle()
        self.mess.send(100)
        self._chance.choice([self._broker.kill, self._broker.stop])()
        self._broker.start()

    def _outage(self):
        self._staff(3)
        self._settle()
        self._gateway.down = True
        self._pause(1)
        self._dismiss().kill()
        self._pause(3 + _OUTAGE_SECONDS)
        for worker in self._workers:
            assert probe(worker, "healthz")[0] == 200
            assert probe(worker, "readyz") == (503, "waiting for ClickHouse\n")
        self._gateway.down = False

    def _reset_offsets(self):
        if not self.mess.turns:  # Kafka's tool shifts only offsets that have been committed.
            self.mess.send(self._share // 2)
            self._catch_up(0, sending=False)
        self._catch_up(self._share)
        self._settle()
        self._stop(*self._workers)
        name, back = self.pipeline.name, -self._chance.randint(1, self._share // 4)
        reset = "--group", name, "--topic", name, "--reset-offsets", "--shift-by", back, "--execute"
        tool = _GROUP_TOOL, "--bootstrap-server", self._broker.address
        wait_until(lambda: re.search(rf"{name} +11 +\d", kafka_tool(*tool, *reset)), "the group to be empty")

    def _staff(self, least):
        for worker in [worker for worker in self._workers if worker.poll() is not None]:
            self._workers.remove(worker)
            self.surprises.append(worker.log())
        while len(self._workers) < least:
            sizes = {
                "batch_size": self._chance.choice([20, 100, 500]),
                "open_conversations": self._chance.choice([30, 999, 999]),
            }
            self._workers.append(self.pipeline.start_worker("hasty", wait=False, **sizes))

    def _dismiss(self):
        self._staff(1)
        return self._workers.pop(self._chance.choice([0, 0, -1]))

    def _stop(self, *workers):
        self._settle(sending=False)
        for worker in workers:
            self._workers.remove(worker)
            worker.terminate()
        self.surprises += [worker.log() for worker in workers if worker.wait(60)]

    def _settle(self, sending=True):
        def started():
            self._staff(1)
            return all("reading partitions" in worker.log() for worker in self._workers)

        self._until(started, "the workers to start", sending)

    def _catch_up(self, leaving, sending=True):
        with self.pipeline.lag() as lag:
            self._until(lambda: self._staff(1) or lag() <= leaving, "the workers to catch up", sending)

    def _pause(self, seconds):
        end = time.monotonic() + seconds
        self._until(lambda: time.monotonic() > end, "a pause")

    def _until(self, condition, what, sending=True):
        """Traffic flows meanwhile, and slows to a trickle once this fault's share is sent."""

        def step():
            if not (done := condition()) and sending:
                self.mess.send(max(self._share // 30, 4) if self.mess.turns < self._quota else 3)
            return done

        wait_until(step, f"{what}; the logs are in {self._folder}", 180)
