"""The local server. It listens on the loopback address, and answers only its own page."""

import importlib.util
import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .api import handle_request
from .maths.domain import LabError
from .page import build_page
from .views import SITE_VIEWS
from .views.controls import Settings
from .views.view import View

DEFAULT_PORT = 8358  # Fixed, since the browser stores predictions by origin.
MAX_REQUEST_BYTES = 4_000_000
# Not the mimetypes module, which on Windows may take text/plain for .js from the registry.
CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}


class LabServer(ThreadingHTTPServer):
    allow_reuse_address = os.name != "nt"  # There it would allow two servers on one port.

    def __init__(self, port: int) -> None:
        self.files = build_page(is_static=False)
        # The views' caches are not thread-safe. Slow training does not hold up the other views.
        self.site_lock, self.student_lock = threading.Lock(), threading.Lock()
        self.mixture_source = read_mixture_source()
        super().__init__(("127.0.0.1", port), RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def train_view(self, view: View, settings: Settings) -> Any:
        """Return the view's trained model, which is cached until mixture.py changes."""
        if view.train is None:
            return None
        if (source := read_mixture_source()) != self.mixture_source:
            self.mixture_source = source
            sys.modules.pop("mixture", None)
        return call_cached(view.train, source, *(settings[key] for key in view.training_keys))


@lru_cache(maxsize=4)
def call_cached(train: Callable[..., Any], source: bytes, *arguments: Any) -> Any:
    """`source` serves only as part of the cache key."""
    return train(*arguments)


def read_mixture_source() -> bytes:
    spec = importlib.util.find_spec("mixture")
    with suppress(OSError):  # The checks report a missing file.
        return Path(spec.origin).read_bytes() if spec and spec.origin else b""
    return b""


class RequestHandler(BaseHTTPRequestHandler):
    server: LabServer
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        name = urlsplit(self.path).path.removeprefix("/") or "index.html"
        if not self.is_same_origin():
            self.send_error(HTTPStatus.FORBIDDEN)
        elif name not in self.server.files:
            self.send_error(HTTPStatus.NOT_FOUND)
        else:
            self.send_content(self.server.files[name], Path(name).suffix)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not self.is_same_origin() or "Origin" not in self.headers:
            self.send_error(HTTPStatus.FORBIDDEN)
        elif self.path != "/api":
            self.send_error(HTTPStatus.NOT_FOUND)
        elif not length.isdecimal() or int(length) > MAX_REQUEST_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        else:
            request = self.rfile.read(int(length))
            try:
                is_site_view = json.loads(request)["view"] in SITE_VIEWS
                with self.server.site_lock if is_site_view else self.server.student_lock:
                    response = handle_request(request.decode(), self.server.train_view)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                self.send_error(HTTPStatus.BAD_REQUEST, explain=repr(error))
            else:
                self.send_content(response.encode(), ".json")

    def is_same_origin(self) -> bool:
        """The Host check stops DNS rebinding. Any port passes, for an SSH tunnel may change it."""
        host = self.headers.get("Host", "")
        is_loopback = host.partition(":")[0] in ("127.0.0.1", "localhost")
        return is_loopback and self.headers.get("Origin") in (None, f"http://{host}")

    def send_content(self, content: bytes, suffix: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", CONTENT_TYPES[suffix])
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-cache")
        self.send_header("X-Frame-Options", "DENY")
        with suppress(ConnectionError):  # The page was closed or reloaded.
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep requests out of the terminal."""


def create_server(port: int | None) -> LabServer:
    """Listen on `port`. With None, use DEFAULT_PORT, or any free port if that is in use."""
    try:
        return LabServer(DEFAULT_PORT if port is None else port)
    except (OSError, OverflowError) as error:
        if port is None:
            return LabServer(0)
        raise LabError(f"cannot listen on port {port}: {error}") from None
