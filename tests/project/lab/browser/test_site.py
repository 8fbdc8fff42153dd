"""Building the static site. test_transports.py runs it."""

import json
import shutil
import sys
import zipfile

import pytest

from hidden_variables import cli, site
from hidden_variables.maths.domain import LabError
from hidden_variables.views import SITE_VIEWS

from ..helpers import ROOT, send_request


def test_the_site_is_small_and_holds_nothing_of_the_assignment(site_directory):
    assert sum(path.stat().st_size for path in site_directory.rglob("*")) < 30e6
    catalog = json.loads((site_directory / "catalog.json").read_bytes())
    assert tuple(view["name"] for view in catalog["views"]) == SITE_VIEWS
    with zipfile.ZipFile(site_directory / "pyodide" / "lab.zip") as archive:
        names = " ".join(name for name in archive.namelist() if not name.startswith("numpy"))
    assert "views/em.py" in names
    assert not any(word in names for word in ("mixture", "digits", "draw", "student", "answers"))


def test_a_directory_with_other_files_is_left_alone(tmp_path, capsys):
    (tmp_path / "index.html").write_text("my home page")
    assert cli.main(["site", str(tmp_path)]) == 2
    assert "holds other files" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "my home page"


def test_missing_node_is_named_and_nothing_is_written(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert cli.main(["site", str(tmp_path / "site")]) == 2
    assert "needs Node.js 26" in capsys.readouterr().err
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("open('a.tgz', 'w').close()", "a.tgz has SHA-256 e3b0"),
        ("exit('offline')", "failed:\noffline"),
    ],
)
def test_a_failed_or_altered_download_is_an_error(script, message):
    with pytest.raises(LabError, match=message):
        site.download_file([sys.executable, "-c", script], site.PYODIDE_SHA256)


def test_the_page_is_type_checked_against_the_pyodide_that_it_runs():
    version = json.loads((ROOT / "package.json").read_bytes())["devDependencies"]["pyodide"]
    assert f"pyodide@{version}" == site.PYODIDE


def test_the_site_shows_its_default_result_without_python(browser, site_url):
    page = browser.new_page()
    page.context.route("**/pyodide/*", lambda route: route.abort())
    page.goto(f"{site_url}#rate")
    page.wait_for_selector("#notices:has-text('Python')")
    expected = send_request("rate")["result"]["statements"][0][1]["value"]
    assert json.loads(page.get_attribute("[data-key=rate]", "value")) == expected
    assert page.locator(".content > svg").count() == 3
    page.context.close()


def test_while_python_loads_a_phone_shows_the_heading_and_the_state_of_the_link(browser, site_url):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.context.route("**/worker.js", lambda route: route.fulfill(content_type="text/javascript"))
    page.goto(f"{site_url}#decoder?pair=true&rho=0.9")
    status = page.wait_for_selector("#status:has-text('Starting Python')").bounding_box()
    headline = page.locator("#headline").bounding_box()
    assert status["y"] > headline["y"] + headline["height"]
    assert "As ρ rises to 0.95" in page.inner_text("#question")
    assert page.input_value("#control-rho [type=text]") == "0.9"
    page.context.close()
