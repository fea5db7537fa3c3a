"""Settings for Kafka, and for the topics of notices and drafts."""

from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct

from tonewire.transcripts.errors import TonewireError

if TYPE_CHECKING:
    from ssl import SSLContext

    from faust.auth import SASLCredentials

_TOPIC = r"^[A-Za-z0-9._-]{1,249}$"


class KafkaSettings(Struct, frozen=True):
    broker: Annotated[str, Meta(description="Kafka's host:port, or several with commas between.")] = "127.0.0.1:9092"
    topic: Annotated[str, Meta(pattern=_TOPIC, description="The topic of turns.")] = "tonewire.turns"
    partitions: Annotated[int, Meta(ge=1, description="For creating the topic. It bounds the number of workers.")] = 12
    kafka_tls: Annotated[
        bool | None, Meta(description="Unset, TLS is on if there is a user, an authority or a certificate.")
    ] = None
    kafka_ca: Annotated[str | None, Meta(description="PEM file of the authorities to trust. Unset, the system's.")] = (
        None
    )
    kafka_cert: Annotated[str | None, Meta(description="PEM file of a client certificate.")] = None
    kafka_key: Annotated[str | None, Meta(description="PEM file of its key, if that is apart.")] = None
    kafka_user: Annotated[str | None, Meta(description="Log in with SASL as this user.")] = None
    kafka_password: Annotated[str | None, Meta(description="That user's password.")] = None
    kafka_mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], Meta(description="How to log in.")
    ] = "SCRAM-SHA-512"

    def __post_init__(self) -> None:
        if any("@" in server or "/" in server for server in self.servers()):
            raise TonewireError("--broker takes host:port alone; --kafka-tls and --kafka-user say how to connect")
        if bool(self.kafka_user) != bool(self.kafka_password):
            raise TonewireError("--kafka-user and --kafka-password go together; give both or neither")
        if self.kafka_tls is False and (self.kafka_ca or self.kafka_cert or self.kafka_key):
            raise TonewireError("a certificate for Kafka needs TLS, which --no-kafka-tls turns off")
        self.tls()  # A bad file is better found now than by a thread that connects later.

    def __repr__(self) -> str:
        return f"KafkaSettings(broker={self.broker!r}, topic={self.topic!r})"

    def servers(self) -> list[str]:
        servers = [server.strip().removeprefix("kafka://") for server in self.broker.split(",")]
        return [server if server.rpartition(":")[2].isdigit() else f"{server}:9092" for server in servers]

    def tls(self) -> "SSLContext | None":
        implied = self.kafka_user or self.kafka_ca or self.kafka_cert or self.kafka_key
        if not (implied if self.kafka_tls is None else self.kafka_tls):
            return None
        from tonewire.analytics.tls import tls_context

        return tls_context("kafka", self.kafka_ca, self.kafka_cert, self.kafka_key)

    def client_options(self) -> dict[str, object]:
        """For kafka-python's clients."""
        from tonewire.streams.tidy_client import tidy_client

        own = {"bootstrap_servers": self.servers(), "bootstrap_timeout_ms": 5_000, "kafka_client": tidy_client}
        return own | self.security_options()

    def security_options(self) -> dict[str, object]:
        """kafka-python and aiokafka name them alike."""
        tls = self.tls()
        return {
            "security_protocol": ("SASL_" if self.kafka_user else "") + ("SSL" if tls else "PLAINTEXT"),
            "ssl_context": tls,
            "sasl_mechanism": self.kafka_mechanism,
            "sasl_plain_username": self.kafka_user,
            "sasl_plain_password": self.kafka_password,
        }

    def faust_credentials(self) -> "SASLCredentials | SSLContext | None":
        from faust.auth import SASLCredentials

        if not self.kafka_user:
            return self.tls()
        return SASLCredentials(
            username=self.kafka_user,
            password=self.kafka_password,
            mechanism=self.kafka_mechanism,
            ssl_context=self.tls(),
        )


class NoticeSettings(Struct, frozen=True):
    alert_topic: Annotated[
        str, Meta(pattern=_TOPIC, description="Gets every notice. Its first partition also elects the evaluator.")
    ] = "tonewire.alerts"


class AssistSettings(Struct, frozen=True):
    draft_topic: Annotated[str, Meta(pattern=_TOPIC, description="Gets every draft, for agents' desktops.")] = (
        "tonewire.drafts"
    )
    draft_max_age_s: Annotated[int, Meta(ge=0, description="An older turn gets no draft. 0 is no limit.")] = 30
