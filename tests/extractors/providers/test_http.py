"""How a request reaches a provider: its headers, TLS and proxies."""

import ssl
from base64 import b64encode

import anthropic
import pytest
import trustme

import spanwise
from support import NAMES, Endpoint, run, save


@pytest.fixture
def secure():
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path("authority.pem")
    server = Endpoint()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = server.url.replace("http:", "https:")
    with server:
        yield server


def test_a_certificate_is_checked(secure, monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(spanwise.ProviderError, match=r"not trusted.*SSL_CERT_FILE"):
        secure.extract(NAMES, "Oslo")
    assert not secure.requests
    monkeypatch.setenv("SSL_CERT_FILE", "authority.pem")
    assert secure.extract(NAMES, "Oslo").status == "ok"


def test_the_environment_names_a_proxy_and_who_goes_without(endpoint, monkeypatch):
    with Endpoint() as proxy:
        monkeypatch.setenv("http_proxy", f"127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "elsewhere")
        endpoint.extract(NAMES, "Oslo")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        endpoint.extract(NAMES, "Lima")
        assert (len(proxy.requests), len(endpoint.requests)) == (1, 1)


def test_a_password_in_the_address_is_sent_as_such(endpoint):
    endpoint.url = endpoint.url.replace("//", "//me:p%40ss@")
    endpoint.extract(NAMES, "Oslo")
    assert endpoint.keys == [f"Basic {b64encode(b'me:p@ss').decode()}"]


def test_anthropic_is_sent_the_version_that_its_sdk_sends(endpoint):
    run("extract", save("task.yaml", NAMES), *endpoint.flags("anthropic"), stdin="Oslo")
    official = anthropic.Anthropic(api_key="none").default_headers
    assert endpoint.last_headers["anthropic-version"] == official["anthropic-version"]


def test_a_socks_proxy_is_refused(endpoint, monkeypatch):
    monkeypatch.setenv("http_proxy", f"socks5://127.0.0.1:{endpoint.server_port}")
    monkeypatch.setenv("no_proxy", "elsewhere")
    with pytest.raises(spanwise.UsageError, match="SOCKS"):
        endpoint.extract(NAMES, "Oslo")
