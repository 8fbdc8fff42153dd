import sys

import pytest

from hidden_variables.server import create_server

from .helpers import serve_in_thread


@pytest.fixture(scope="package")
def server():
    with serve_in_thread(create_server(0)) as server:
        yield server


@pytest.fixture
def write_mixture(monkeypatch, tmp_path):
    """Return a function that saves its source as the mixture.py on the import path."""
    import mixture

    monkeypatch.setitem(sys.modules, "mixture", mixture)  # So that the original is restored.
    monkeypatch.delitem(sys.modules, "mixture")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "mixture.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    return lambda source: (tmp_path / "mixture.py").write_text(source, encoding="utf-8")
