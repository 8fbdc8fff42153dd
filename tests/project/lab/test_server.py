"""The local server, over HTTP."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from hidden_variables import server as server_module
from hidden_variables.maths.domain import LabError

REQUEST = json.dumps({"view": "rate", "options": {}, "events": []})


def fetch_status(server, path, body=None, **headers):
    with closing(HTTPConnection("127.0.0.1", server.server_port, timeout=10)) as connection:
        connection.request("POST" if body else "GET", path, body, headers)
        return connection.getresponse().status


def test_it_listens_on_the_loopback_address_only(server):
    assert server.server_address[0] == "127.0.0.1"


@pytest.mark.parametrize(
    ("path", "expected"),
    [("/", 200), ("/main.js?v=1", 200), ("/mixture.py", 404), ("/../api.py", 404), ("/web/", 404)],
)
def test_it_serves_nothing_but_the_page(server, path, expected):
    assert fetch_status(server, path) == expected


def test_it_answers_its_own_origin_only(server):
    origin = server.url.rstrip("/")
    assert fetch_status(server, "/api", REQUEST, Origin=origin) == 200
    assert (
        fetch_status(server, "/api", REQUEST, Host="localhost:9", Origin="http://localhost:9")
        == 200
    )
    assert fetch_status(server, "/api", REQUEST) == 403
    assert fetch_status(server, "/api", REQUEST, Origin="http://other.invalid") == 403
    assert fetch_status(server, "/", Host="localhost.other.invalid") == 403


@pytest.mark.parametrize("body", ["{", "[]", '{"view": "plots"}', '{"view": "em", "options": 1}'])
def test_a_malformed_request_is_refused(server, body):
    assert fetch_status(server, "/api", body, Origin=server.url.rstrip("/")) == 400


def test_an_oversized_request_is_refused(server, monkeypatch):
    monkeypatch.setattr(server_module, "MAX_REQUEST_BYTES", 10)
    assert fetch_status(server, "/api", REQUEST, Origin=server.url.rstrip("/")) == 413


def test_a_busy_default_port_is_avoided_and_a_busy_explicit_port_is_an_error(server, monkeypatch):
    monkeypatch.setattr(server_module, "DEFAULT_PORT", server.server_port)
    with server_module.create_server(None) as second:
        assert second.server_port != server.server_port
    with pytest.raises(LabError, match=f"cannot listen on port {server.server_port}"):
        server_module.create_server(server.server_port)
