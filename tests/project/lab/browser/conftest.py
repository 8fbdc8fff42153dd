import importlib.util
import os
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hidden_variables import cli

from ..helpers import serve_in_thread


def require_tool(is_present, name):
    """Skip the test if a tool is missing, but in CI fail it."""
    if not is_present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")


class StaticHandler(SimpleHTTPRequestHandler):
    """A web host that knows no MIME type for WebAssembly or for .mjs."""

    def guess_type(self, path):
        types = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
        suffix = os.path.splitext(path)[1]
        return (types | {".svg": "image/svg+xml"}).get(suffix, "application/octet-stream")

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="package")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    require_tool(path, "Chromium")
    require_tool(importlib.util.find_spec("playwright"), "Playwright, from the dev extra,")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def site_directory(browser, tmp_path_factory):
    """Building it downloads 12 MB, so it is built only where a browser can test it."""
    require_tool(shutil.which("npm"), "Node.js")
    directory = tmp_path_factory.mktemp("host") / "~lecturer" / "the lab"
    assert cli.main(["site", str(directory)]) == 0
    return directory


@pytest.fixture(scope="package")
def site_url(site_directory):
    handler = partial(StaticHandler, directory=site_directory.parents[1])
    with serve_in_thread(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as host:
        yield f"http://127.0.0.1:{host.server_port}/~lecturer/the%20lab/"
