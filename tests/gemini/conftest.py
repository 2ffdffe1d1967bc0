import ssl
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from aioverlay.backends.gemini import GeminiBackend
from aioverlay.backends.gemini.service import Timing
from tests.support import fakes
from tests.support.gemini_server import GeminiServer
from tests.support.stage import Stage


@pytest.fixture
def server():
    with GeminiServer() as server:
        yield server


@pytest.fixture
async def start(server):
    """Starts a Stage on the Gemini backend. Afterwards no task or socket may be left."""

    async def start(*replies, live=False, timing=None, gemini=None, **options):
        server.replies += replies
        timing = replace(Timing(backoff=(0, 0.01, 0.01, 0.01)), **timing or {})
        backend = GeminiBackend(**{"api_key": "k", "endpoint": server.url, "timing": timing} | (gemini or {}))
        backend.voice_detector = lambda: fakes.detect
        ports = {"player": fakes.Player(instant=True)} | ({} if live else {"capturer": None})
        stage = Stage(backend=backend, **ports | options)
        await stack.enter_async_context(stage.talk)
        return stage

    async with fakes.no_leaked_tasks(), AsyncExitStack() as stack:
        yield start
    await fakes.until(lambda: not server.open_connections)


@pytest.fixture
def tls(tmp_path):
    """A self-signed certificate for 127.0.0.1, and a server's context that has it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=loopback")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    (path := tmp_path / "loopback.pem").write_bytes(
        certificate.public_bytes(Encoding.PEM) + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return SimpleNamespace(certificate=path, context=context)
