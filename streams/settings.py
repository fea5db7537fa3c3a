"""Settings for Kafka and the topic of notices."""

from typing import Annotated

from msgspec import Meta, Struct

_TOPIC = r"^[A-Za-z0-9._-]{1,249}$"


class KafkaSettings(Struct, frozen=True):
    broker: Annotated[str, Meta(description="Kafka's host:port, or several with commas between.")] = "127.0.0.1:9092"
    topic: Annotated[str, Meta(pattern=_TOPIC, description="The topic of turns.")] = "tonewire.turns"
    partitions: Annotated[int, Meta(ge=1, description="For creating the topic. It bounds the number of workers.")] = 12

    def servers(self) -> list[str]:
        servers = [server.strip().removeprefix("kafka://") for server in self.broker.split(",")]
        return [server if server.rpartition(":")[2].isdigit() else f"{server}:9092" for server in servers]

    def client_options(self) -> dict[str, object]:
        """For kafka-python's clients."""
        return {"bootstrap_servers": self.servers(), "bootstrap_timeout_ms": 5_000}

    def faust_credentials(self) -> None:
        return None


class NoticeSettings(Struct, frozen=True):
    alert_topic: Annotated[
        str, Meta(pattern=_TOPIC, description="Gets every notice. Its first partition also elects the evaluator.")
    ] = "tonewire.alerts"
