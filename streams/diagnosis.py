"""Why Kafka cannot be used. Its clients only say that they timed out."""

import asyncio
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from aiokafka import errors as refusals
from aiokafka.conn import create_conn
from kafka import errors

from tonewire.analytics.tls import tls_fault
from tonewire.streams.settings import KafkaSettings

_PROBE_SECONDS, _REFUSAL_SECONDS = 5, 2


def explain(settings: KafkaSettings, error: Exception) -> str:
    """May block for a few seconds, to try the connection again."""
    kafka = f"Kafka at {settings.broker}"
    if isinstance(error, errors.AuthorizationError):
        return f"{kafka} denied access ({error.message}); docs/security.md lists the rights that Tonewire needs"
    if isinstance(error, errors.BrokerResponseError) and not isinstance(error, errors.SaslAuthenticationFailedError):
        return f"Kafka refused topic {settings.topic}: {error.message}"
    for server in settings.servers():
        with suppress(OSError, OverflowError, ValueError):
            return f"Kafka at {server} {probe(settings, server) or _try_login(settings, server) or _silence(settings)}"
    return f"cannot reach {kafka}; check that it runs, and --broker"


def probe(settings: KafkaSettings, server: str) -> str | None:
    """What is wrong with TLS at this host:port, if anything. It sends no password. Raises if nothing listens."""
    (host, port), tls = _host_and_port(server), settings.tls()
    with socket.create_connection((host, port), _PROBE_SECONDS) as connection:
        try:
            secured = (tls or ssl.create_default_context()).wrap_socket(connection, server_hostname=host)
        except OSError as error:
            if not tls:
                speaks_tls = isinstance(error, ssl.SSLCertVerificationError)
                return "expects TLS; set --kafka-tls, or --kafka-ca for your own authority" if speaks_tls else None
            if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
                return tls_fault("kafka", error)
            return "did not answer in TLS; use its TLS port, or on a network that you trust set --no-kafka-tls"
        with secured:
            return _refusal(secured) if tls else "expects TLS; set --kafka-tls"


def _refusal(secured: ssl.SSLSocket) -> str | None:
    """In TLS 1.3 a server judges the client's certificate after the handshake has ended."""
    secured.settimeout(_REFUSAL_SECONDS)
    try:
        secured.recv(1)
    except TimeoutError:
        return None
    except OSError:
        pass
    return "turned this client's certificate down, or wants one; check --kafka-cert and --kafka-key"


def _try_login(settings: KafkaSettings, server: str) -> str | None:
    """With aiokafka, since kafka-python drops a refusal when the broker hangs up right after it."""
    if not settings.kafka_user:
        return None

    async def log_in() -> None:
        host, port = _host_and_port(server)
        (await create_conn(host, port, request_timeout_ms=10_000, **settings.security_options())).close()

    mechanism = settings.kafka_mechanism
    try:
        with ThreadPoolExecutor(1) as thread:  # The caller's may have an event loop.
            thread.submit(asyncio.run, log_in()).result()
    except refusals.SaslAuthenticationFailed:
        return f"refused the login by {mechanism}; check --kafka-user, --kafka-password and --kafka-mechanism"
    except (refusals.UnsupportedSaslMechanismError, refusals.IllegalSaslStateError):
        return f"takes no login by {mechanism} on this listener; check --kafka-mechanism, and the port"
    except (refusals.KafkaError, OSError):
        pass
    return None


def _silence(settings: KafkaSettings) -> str:
    login = "takes SASL logins" if settings.kafka_user else "needs no --kafka-user"
    return (
        f"takes connections but did not answer; check that this listener {login}, "
        "and that its advertised.listeners can be reached from here"
    )


def _host_and_port(server: str) -> tuple[str, int]:
    host, _, port = server.rpartition(":")
    return host.strip("[]"), int(port)
