import json
import os
import shutil
import subprocess
import sys
import time
import webbrowser
from dataclasses import replace
from functools import partial
from urllib.request import urlopen

import numpy as np
import pytest

from hidden_variables import cli, server
from hidden_variables.maths.domain import LabError
from hidden_variables.views import ALL_VIEWS, SITE_VIEWS, load_view
from hidden_variables.views.controls import Number

from .helpers import ROOT, compute_results, train_cached

RELEASED_KEYS = {
    "em": "step next_half_step w mu1 mu2 gap total_log_likelihood "
    "mean_log_likelihood free_energy m_part e_part gain "
    "identity_residual num_points data_mean s_squared start",
    "staircase": "iterates m_star slope_at_zero slope_at_m_star "
    "free_energy_at_a_0.7_m0 log_likelihoods",
    "rate": "rate observed_information measured_error_ratio T_at_2 steps_to_error_1e-10",
    "rate --null": "rate observed_information measured_error_ratio T_at_2 "
    "steps_to_m_below_0.01 m_10 m_100 m_1000",
    "information": "G_X G_Y G_miss identity_residual eigenvalues measured_contraction",
    "coarsening": "g_X g_T loss identity_residual lost_fraction_mu "
    "lost_fraction_sigma small_bin_law_mu small_bin_law_sigma",
    "coarsening --cutoff 1": "g_X g_T loss identity_residual lost_fraction_mu "
    "lost_fraction_sigma censored_fraction",
    "misspecified --simulate": "v_star kappa example_point example_estimate efficiency "
    "efficiency_geometry efficiency_correlation efficiency_sandwich "
    "least_n_variance asymptotic_n_variance exact_n_variance "
    "exact_corrected_mean replicates simulated_mean "
    "simulated_corrected_mean simulated_corrected_mean_error "
    "simulated_n_variance simulated_n_variance_error",
    "decoder": "information efficiency loss sum_g",
    "digits": "components images steps seed total_gain total_m_part total_e_part "
    "identity_residual least_m_part entropy entropy_of_pi "
    "completion_error gain_by_step m_part_by_step e_part_by_step "
    "entropy_by_hidden_rows",
}


def test_with_no_view_it_lists_them(capsys):
    assert cli.main([]) == 0
    listing = capsys.readouterr().out
    assert listing.isascii()
    assert all(f"\n  {name} " in listing for name in ALL_VIEWS)


@pytest.mark.parametrize("name", ALL_VIEWS)
def test_help_text_and_json_are_ascii_and_complete(name, capsys, monkeypatch):
    view = load_view(name)
    cached = replace(view, train=view.train and partial(train_cached, name))
    monkeypatch.setattr(cli, "load_view", lambda name: cached)
    with pytest.raises(SystemExit):
        cli.main([name, "--help"])
    assert capsys.readouterr().out.isascii()
    assert cli.main([name, "--json"]) == 0
    report = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert report["readouts"] == compute_results(name)


@pytest.mark.parametrize(("command", "keys"), RELEASED_KEYS.items())
def test_json_keeps_the_keys_that_scripts_may_read(command, keys):
    assert set(keys.split()) <= set(compute_results(command))


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        ("information --w 0.05 --delta 0.5", ["measured_contraction"]),
        ("coarsening --width 3 --sigma 0.5", []),
        ("information --delta 80", ["slowest_direction"]),
        ("information", []),
        ("coarsening", []),
    ],
)
def test_json_lists_the_numbers_that_do_not_apply(command, keys, capsys):
    cli.main([*command.split(), "--json"])
    assert json.loads(capsys.readouterr().out)["do_not_apply"] == keys


def test_negative_numbers_and_exponents_are_values(capsys):
    assert cli.main(["em", "--y", "-2", "-1e-3", "-.5E1", "--steps", "1e1", "--json"]) == 0
    options = json.loads(capsys.readouterr().out)["options"]
    assert (options["y"], options["steps"]) == ([-2, -0.001, -5], 10)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("spiral", "'spiral' is not a view"),
        ("em --theta 1", "em does not take '--theta'"),
        ("em --y 1 nan", "y must be finite"),
        ("em --y 1,2", "'1,2' is not a number"),
        ("em --start 1 0 0", "strictly between 0 and 1"),
        ("em --start 0.5 -inf 0", "mu1 must be finite"),
        ("em --steps 1.5", "must be an integer"),
        ("em --steps 1e9", "from 0 to 100,000"),
        ("staircase --m0 -1e101", "limited to 1e+100"),
        ("rate --null --theta 1", "--theta does not apply with --null"),
        ("digits --hidden 29 --save figure", "ending in .png"),  # before any slow work
        ("information --w 1e-200", "limited to 1e-100"),
        ("coarsening --sigma 0", "sigma must be positive"),
        ("coarsening --width 1 --cutoff 1", "--width does not apply with --cutoff"),
        ("coarsening --width 1e99 --sigma 1e-99", "too large for floating point"),
        ("misspecified --u -1", "u must be positive"),
        ("misspecified --c 2 --model scale", "--c does not apply with --model scale"),
        ("decoder --pair --rho -1", "strictly between -1 and 1"),
        ("decoder --pair --a 0.1", "--a does not apply with --pair"),
        ("decoder --rho 1", "rho must be below 1"),
        ("decoder --n 11 --rho -0.2 --correlation uniform", "rho must be above -0.1 "),
        ("decoder --n 2", "nothing to decode"),
        ("misspecified --model median", "one of mean, scale, curved"),
        ("misspecified --seed 1", "--seed does not apply without --simulate"),
        ("rate --port 70000", "cannot listen on port 70000"),
        ("digits --hidden 29", "from 0 to 28"),
        ("draw --image 10000", "from 0 to 9,999"),
        ("draw --seed -1", "seed must be an integer"),
    ],
)
def test_errors_are_one_line_that_names_the_cause(command, message, capsys):
    assert cli.main(command.split()) == 2
    printed = capsys.readouterr()
    (line,) = printed.err.splitlines()
    assert message in line
    assert not printed.out


@pytest.mark.parametrize("name", SITE_VIEWS)
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_every_number_must_be_finite(name, value):
    view = load_view(name)
    for control in view.controls:
        if isinstance(control, Number):
            with pytest.raises(LabError, match=f"got {value}"):
                view.evaluate_settings(
                    {**view.parse_options({})[0], **control.needs, control.key: value}
                )


def test_save_writes_a_png_or_says_why_not(tmp_path, capsys):
    path = tmp_path / "new" / "rate.png"
    assert cli.main(["rate", "--save", str(path)]) == 0
    assert path.read_bytes().startswith(b"\x89PNG")
    assert cli.main(["rate", "--save", str(path / "inside.png")]) == 2
    assert "cannot write" in capsys.readouterr().err


def test_it_serves_the_page_with_its_options_until_interrupted(monkeypatch, capsys):
    pages = {}

    def open_url(url):
        with urlopen(url) as response:
            pages[url] = response.read()
        return True

    def interrupt_sleep(seconds):
        raise KeyboardInterrupt

    monkeypatch.setattr(server, "DEFAULT_PORT", 0)
    monkeypatch.setattr(webbrowser, "open", open_url)
    monkeypatch.setattr(time, "sleep", interrupt_sleep)
    assert cli.main(["em", "--y", "-1", "2", "--steps", "3"]) == 0
    ((url, content),) = pages.items()
    assert url.endswith("/#em?steps=3&y=-1+2")
    assert content.startswith(b"<!doctype html>")
    assert url in capsys.readouterr().out


def test_with_no_browser_it_prints_and_saves(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(server, "DEFAULT_PORT", 0)
    monkeypatch.setattr(webbrowser, "open", lambda url: False)
    monkeypatch.chdir(tmp_path)
    assert cli.main(["em"]) == 0
    printed = capsys.readouterr()
    assert "add --port" in printed.err
    assert "s_squared" in printed.out
    assert (tmp_path / "figures" / "em.png").exists()


@pytest.mark.skipif(os.name == "nt", reason="a closed pipe raises EINVAL on Windows")
def test_a_closed_pipe_gets_no_error_message():
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    command = [sys.executable, "-m", "hidden_variables", "rate", "--json"]
    with open(write_fd, "wb") as pipe:
        process = subprocess.run(command, cwd=ROOT, stdout=pipe, stderr=subprocess.PIPE)
    assert (process.returncode, process.stderr) == (1, b"")


def test_the_seven_views_need_only_numpy(tmp_path):
    shutil.copytree(ROOT / "hidden_variables", tmp_path / "hidden_variables")
    (tmp_path / "data").mkdir()
    shutil.copy(ROOT / "data" / "two-gaussians-200.txt", tmp_path / "data")
    for module in ("mixture", "checking", "util", "matplotlib", "scipy", "latex2mathml"):
        (tmp_path / f"{module}.py").write_text("raise RuntimeError('imported')")
    script = f"from hidden_variables.cli import main\nfor v in {SITE_VIEWS}: main([v, '--json'])"
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.stderr, done.stdout.count('"readouts"')) == ("", len(SITE_VIEWS))
