"""TLS for the clients of Kafka and ClickHouse. The server's certificate and name are always checked."""

import os
import ssl

from tonewire.transcripts.errors import TonewireError


def tls_context(service: str, ca: str | None, cert: str | None, key: str | None) -> ssl.SSLContext:
    """From the PEM files in the settings `<service>_ca`, `_cert` and `_key`. It reads them at every call."""
    try:
        context = ssl.create_default_context(cafile=ca and os.path.expanduser(ca))
    except OSError as error:
        raise TonewireError(f"--{service}-ca: {_why(error, 'it is not a PEM file of certificates')}") from None
    if key and not cert:
        raise TonewireError(f"--{service}-key needs --{service}-cert")
    if cert:
        try:
            # With no password given, OpenSSL would wait for one at the terminal.
            context.load_cert_chain(os.path.expanduser(cert), key and os.path.expanduser(key), password="")
        except OSError as error:
            cause = _why(error, "they are not a PEM certificate and its own key, with no passphrase")
            raise TonewireError(f"--{service}-cert and --{service}-key: {cause}") from None
    return context


def tls_fault(service: str, error: ssl.SSLError) -> str:
    """What a failed handshake means, to follow the server's name."""
    if isinstance(error, ssl.SSLCertVerificationError):
        if "mismatch" in error.verify_message:
            return "has a certificate for another name; use the host name that the certificate holds"
        fix = "renew it" if "expired" in error.verify_message else f"name its authority with --{service}-ca"
        return f"has a certificate that is not trusted ({error.verify_message}); {fix}"
    if "ALERT" in (error.reason or ""):
        return f"turned the TLS handshake down ({error.reason}); check --{service}-cert and --{service}-key"
    return "did not answer in TLS; check that the port is its TLS port"


def _why(error: OSError, otherwise: str) -> str:
    """Never the path, which is a private key if someone gave the file's content for its name."""
    return otherwise if isinstance(error, ssl.SSLError) else f"cannot read the file ({error.strerror})"
