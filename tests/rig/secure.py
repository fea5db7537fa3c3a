"""Certificates, a broker that asks for them or for a login, and TLS in front of the ClickHouse engine."""

import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import urllib3
from aiohttp import encode_basic_auth

from tests.rig.broker import Broker, free_port

PASSWORD = "s3cret p@ss/워드#1"
_CODE = "X-ClickHouse-Exception-Code"

PROPERTIES = """
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,TLS:SSL,MUTUAL:SSL,LOGIN:SASL_SSL,\
OPEN_LOGIN:SASL_PLAINTEXT,ASTRAY:PLAINTEXT
advertised.listeners=PLAINTEXT://{{address}},{advertised}
ssl.keystore.type=PEM
ssl.keystore.location={folder}/server.both
ssl.truststore.type=PEM
ssl.truststore.location={folder}/ca.pem
listener.name.mutual.ssl.client.auth=required
listener.name.login.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.login.plain.sasl.jaas.config={module}.plain.PlainLoginModule required user_tonewire="{password}" \
user_guest="{password}";
listener.name.login.scram-sha-256.sasl.jaas.config={module}.scram.ScramLoginModule required;
listener.name.login.scram-sha-512.sasl.jaas.config={module}.scram.ScramLoginModule required;
listener.name.open_login.sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.open_login.scram-sha-512.sasl.jaas.config={module}.scram.ScramLoginModule required;
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:CN=client
"""


def make_certificates(folder):
    """An authority, `server` for 127.0.0.1 and `client` signed by it, and a `stranger` signed by itself."""

    def make(name, *more):
        key = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"
        command = "openssl", "req", "-x509", "-days", "2", "-subj", f"/CN={name}", "-out", f"{name}.pem", *key, *more
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        (folder / f"{name}.both").write_text("".join((folder / f"{name}.{end}").read_text() for end in ("key", "pem")))

    signed = "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"
    make("ca", "-addext", "keyUsage=keyCertSign")
    make("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    make("client", *signed)
    make("stranger")
    return folder


@contextmanager
def secure_kafka(folder, password):
    """Yields an address for each listener. `astray` advertises a port where nothing listens."""
    names = "tls", "mutual", "login", "open_login", "astray"
    addresses = {name: f"127.0.0.1:{free_port()}" for name in names}

    def listeners(addresses):
        return [f"{name.upper()}://{address}" for name, address in addresses.items()]

    advertised = ",".join(listeners(addresses | {"astray": f"127.0.0.1:{free_port()}"}))
    module = "org.apache.kafka.common.security"
    properties = PROPERTIES.format(folder=folder, advertised=advertised, module=module, password=password)
    users = [f"--add-scram=SCRAM-SHA-{bits}=[name=tonewire,password={password}]" for bits in (256, 512)]
    with Broker(folder, properties, listeners(addresses), users) as broker:
        yield SimpleNamespace(plain=broker.address, **addresses)


class _Front(BaseHTTPRequestHandler):
    def do_POST(self):
        body, behind = self.rfile.read(int(self.headers["Content-Length"] or 0)), self.server.behind
        self.server.seen.append(self.headers)
        by_certificate = self.connection.getpeercert() and self.headers["X-ClickHouse-SSL-Certificate-Auth"] == "on"
        if by_certificate or self.headers["Authorization"] == encode_basic_auth("tonewire", PASSWORD):
            headers = {"Authorization": encode_basic_auth(behind.username or "default", behind.password or "")}
            headers["Content-Type"] = self.headers["Content-Type"] or "text/plain"
            url = f"{behind.scheme}://{behind.hostname}:{behind.port}{self.path}"
            reply = urllib3.request("POST", url, body=body, headers=headers, timeout=120)
            self._answer(reply.status, reply.data, reply.headers.get(_CODE))
        else:
            self._answer(403, b"Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)", "516")

    def _answer(self, status, body, code):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if code:
            self.send_header(_CODE, code)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def tls_front(url, folder, *, mutual=False):
    """Admits `tonewire` to the engine at `url`, as a server would. Yields its `address` and the headers `seen`."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.pem")
    context.load_cert_chain(folder / "server.both")
    context.verify_mode = ssl.CERT_REQUIRED if mutual else ssl.CERT_NONE
    with ThreadingHTTPServer(("127.0.0.1", 0), _Front) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.address, server.behind, server.seen = f"127.0.0.1:{server.server_port}", urlsplit(url), []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
