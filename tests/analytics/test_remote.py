"""Reaching ClickHouse as a server, through TLS in front of the engine."""

from contextlib import closing

import pytest
from msgspec.structs import replace

from tests.rig.broker import free_port
from tests.rig.secure import PASSWORD, tls_front
from tonewire.analytics.database import Database, StoreUnavailable
from tonewire.analytics.settings import StoreSettings
from tonewire.transcripts.errors import TonewireError


@pytest.fixture
def front(clickhouse_url, certificates):
    with tls_front(clickhouse_url, certificates) as front:
        yield front


@pytest.fixture
def secured(front, certificates):
    url, ca = f"https://tonewire@{front.address}", str(certificates / "ca.pem")
    return StoreSettings(clickhouse_url=url, clickhouse_password=PASSWORD, clickhouse_ca=ca, database="system")


def answers(settings, **changes):
    with closing(Database(replace(settings, **changes))) as database:
        return database.finds("SELECT 1")


def test_the_password_is_a_setting_or_part_of_the_url(front, secured):
    assert answers(secured)
    url = f"https://tonewire:s3cret%20p%40ss%2F%EC%9B%8C%EB%93%9C%231@{front.address}/"
    assert answers(secured, clickhouse_url=url, clickhouse_password=None)


def test_a_wrong_password_is_named_and_not_retried(secured):
    with pytest.raises(TonewireError, match=r"AUTHENTICATION_FAILED.*--clickhouse-password") as raised:
        answers(secured, clickhouse_password="wrong-s3cret")
    assert not isinstance(raised.value, StoreUnavailable)
    assert "s3cret" not in str(raised.value)


def test_a_server_that_cannot_prove_its_name_never_gets_the_password(front, secured):
    with pytest.raises(StoreUnavailable, match=r"not trusted.*--clickhouse-ca"):
        answers(secured, clickhouse_ca=None)
    with pytest.raises(StoreUnavailable, match="certificate for another name"):
        answers(secured, clickhouse_url=secured.clickhouse_url.replace("127.0.0.1", "localhost"))
    assert front.seen == []


def test_https_means_tls_on_any_port(store_settings):
    if not store_settings.clickhouse_url.startswith("http://"):
        pytest.skip("needs a plain server")
    with pytest.raises(StoreUnavailable, match="did not answer in TLS"):
        answers(store_settings, clickhouse_url=store_settings.clickhouse_url.replace("http", "https"))


def test_a_client_certificate_is_the_login_or_goes_with_a_password(clickhouse_url, certificates, secured):
    with tls_front(clickhouse_url, certificates, mutual=True) as front:
        mutual = replace(secured, clickhouse_url=f"https://tonewire@{front.address}")
        with pytest.raises(StoreUnavailable):
            answers(mutual)
        assert answers(mutual, clickhouse_cert=str(certificates / "client.both"))
        assert "Authorization" in front.seen[-1]
        assert answers(mutual, clickhouse_cert=str(certificates / "client.both"), clickhouse_password=None)
        assert front.seen[-1]["X-ClickHouse-User"] == "tonewire"


def test_plain_http_goes_through_no_proxy(store_settings, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    assert answers(store_settings, database="system")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"clickhouse_url": "http://me:s3cret@db.example:8123"}, "unencrypted"),
        ({"clickhouse_url": "http://me@db.example", "clickhouse_password": "s3cret"}, "unencrypted"),
        ({"clickhouse_url": "http://db.example:8123?password=s3cret"}, "nothing after the port"),
        ({"clickhouse_url": "https://me:s3cret@db.example/?verify=false"}, "nothing after the port"),
        ({"clickhouse_url": "https://me:s3cret#1@db.example"}, "takes any password as it is"),
        ({"clickhouse_url": "http://localhost", "clickhouse_ca": "ca.pem"}, "starts with https"),
    ],
)
def test_an_unsafe_address_is_refused_before_any_connection(settings, expected):
    with pytest.raises(TonewireError, match=expected) as raised:
        Database(StoreSettings(**settings))
    assert "s3cret" not in str(raised.value)


def test_plain_http_to_another_machine_can_be_asked_for():
    settings = StoreSettings(clickhouse_url="http://me:s3cret@db.example:8123", clickhouse_plain_http=True)
    assert Database(settings).name == "ClickHouse at db.example:8123"  # It connects on first use.
