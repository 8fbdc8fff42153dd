"""What each view says and shows."""

import io
import re

import numpy as np
import pytest

from hidden_variables import page
from hidden_variables.figure import draw_figure
from hidden_variables.maths import coarsening, staircase
from hidden_variables.views import ALL_VIEWS, load_view
from hidden_variables.views.readouts import Result, format_statements, format_value

from .helpers import MODES, ROOT, assert_close, compute_results, create_rngs, parse_command


def get_statements(command):
    view, settings = parse_command(command)
    statements = format_statements(view.evaluate_settings(settings))
    return ["".join(str(part.get("text", part.get("rows"))) for part in s) for s in statements]


def build_plots(command):
    view, settings = parse_command(command)
    return view.evaluate_settings(settings).build_plots()


def get_traces(command):
    return {trace.label: trace for plot in build_plots(command) for trace in plot.traces}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            "em --y -2 -1 -0.5 0.5 1 2 3 --steps 1",
            "gain 0.2467 = M part 0.1744 + E part 0.07228, each a KL divergence",
        ),
        ("staircase", "0 is repelling (slope 3.24 > 1); ±1.794 are attracting (slope 0.02022 < 1)"),
        ("staircase --y 0.8", "0 is attracting (slope 0.64 < 1)"),
        ("staircase --y -1", "0 is attracting (slope 1, so convergence is sublinear)"),
        ("rate", "rate 0.2661 = 1 − I_observed 0.7339 / I_complete 1"),
        ("rate --theta 4", "rate 1.186×10⁻⁵ = 1 − I_observed 0.999988 / I_complete 1"),
        ("decoder", "efficiency 0.7525 = 1 − fraction lost 0.2475"),
    ],
)
def test_the_headline_states_the_identity(command, expected):
    assert get_statements(command)[0] == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [(-0.0, "0"), (5002, "5,002"), (-1.5e-7, "−1.5×10⁻⁷"), (1e-13, "≈ 0"), (10**20, "1×10²⁰")],
)
def test_number_format(value, expected):
    assert format_value(value) == expected


def test_a_matrix_has_labels_and_hides_only_negligible_entries():
    expected = [["", "μ", "σ"], ["μ", "0.923", "≈ 0"], ["σ", "≈ 0", "1.71"]]
    assert str(expected) in get_statements("coarsening")[0]
    assert str(["μ₁", "0", "0.001", "0"]) in get_statements("information --w 0.001")[0]


def test_a_count_of_one_step_is_grammatical():
    assert get_statements("rate --theta 9")[-1] == "1 step takes the error from 10⁻³ to 10⁻¹⁰"


def test_an_inapplicable_number_is_not_stated():
    assert "measured" in " ".join(get_statements("information"))
    assert "measured" not in " ".join(get_statements("information --w 0.05 --delta 0.5"))


@pytest.mark.parametrize("options", ["", "--start 0.5 3 3.5", "--start 0.2 -6 5", "--y -0.5 0 0.5"])
def test_the_em_path_joins_D_to_M_which_never_meet(options):
    traces = get_traces(f"em --steps 8 {options}")
    D, M, path = traces["D"], traces["M"], traces["e-projection"]
    assert M.y.min() > D.y.max()
    assert np.all(path.y[0::3] > np.interp(path.x[0::3], M.x, M.y, np.inf, np.inf) - 0.01)
    assert np.all((path.y[1::3] == D.y[0]) & (np.abs(path.x[1::3]) <= D.x[1]))
    assert_close(traces["minimum"].y, compute_results(f"em {options}")["min_free_energy"])


@pytest.mark.parametrize("y", [0.3, 1.8, -3])
def test_F_is_constant_along_each_contour(y):
    levels, a = np.array([2.0, 3.0, 5.0]), np.linspace(0, 1, 201)
    for level, m in zip(np.tile(levels, 2), staircase.contours(levels, a, y), strict=True):
        is_interior = np.abs(m - staircase.m_step(a, y)) > 0  # Neither NaN nor a tip.
        assert is_interior.any()
        assert_close(staircase.free_energy(a, m, y)[is_interior], level)


def test_the_two_moves_share_both_axes():
    _, slow, fast = build_plots("information --w 0.1 --delta 4")
    assert slow.y.limits
    assert (slow.x, slow.y) == (fast.x, fast.y)


@pytest.mark.parametrize("rng", create_rngs(20))
def test_coarse_bins_lose_less_than_the_laws_which_are_still_stated(rng):
    mu, width = rng.uniform(-3, 3), rng.uniform(1, 4)
    assert np.all(
        coarsening.group(mu, 1, width).lost_fractions < coarsening.small_bin_laws(1, width)
    )
    assert "small-bin law" in get_statements(f"coarsening --mu {mu} --width {width}")[1]


def test_the_boundary_of_the_samples_is_drawn():
    region = get_traces("misspecified")["no sample has m₂ < x̄²"]
    assert_close(region.y[region.y > 0], region.x[region.y > 0] ** 2)


def test_a_new_seed_simulates_new_data():
    first, second = (f"misspecified --simulate --seed {seed}" for seed in (0, 1))
    assert compute_results(first)["simulated_mean"] != compute_results(second)["simulated_mean"]
    assert get_traces(first)["samples"].x[0] != get_traces(second)["samples"].x[0]


def test_the_decoder_marks_the_axes_of_V_and_b_equal_to_a():
    axes = get_traces("decoder --pair")["eigenvectors of V"]
    directions = np.array([axes.x[1::3], axes.y[1::3]])
    assert_close([[1, 0.6], [0.6, 1]] @ directions, directions * [1.6, 0.4])
    assert_close(get_traces("decoder --a 0.2")["b = a"].x, 0.2)


def test_the_error_plot_has_the_same_axes_at_every_theta():
    first, second = (build_plots(f"rate --theta {theta}")[2] for theta in (0.1, 4))
    assert (first.x, first.y) == (second.x, second.y)


@pytest.mark.parametrize("name", ALL_VIEWS)
def test_each_lesson_is_consistent_with_its_view_and_the_manual(name):
    view = load_view(name)
    manual = " ".join((ROOT / "docs" / "hidden-variables.md").read_text("utf-8").split())
    assert [label for c in view.controls for label in c.buttons] == list(view.actions)
    for lesson in map(page.render_lesson, view.lessons):
        assert lesson["question"][1:] in manual
        assert {*lesson["locks"], *lesson["needs"]} <= {control.key for control in view.controls}
        html = lesson["model"] + lesson["explanation"] + lesson["formulas"]
        assert not re.search(r"[\\$]", html), "some LaTeX was not converted"


@pytest.mark.parametrize(
    "command",
    [*MODES, "em --y -1e50 3 --steps 2", "misspecified --u 1e60 --c 1e-9 --simulate"],
)
@pytest.mark.filterwarnings("error")
def test_matplotlib_draws_each_view_with_its_text_inside_the_figure(command):
    view, settings = parse_command(command)
    figure = draw_figure(view.title, view.evaluate_settings(settings))
    figure.savefig(io.BytesIO(), format="raw")
    (text,) = figure.subfigs[-1].texts
    assert all(figure.bbox.contains(*corner) for corner in text.get_window_extent().corners())


@pytest.mark.parametrize(("value", "expected"), [(1e-15, "gain ≈ 0"), (0.5, "gain = 0.5")])
def test_statement_has_one_relation_sign(value, expected):
    (parts,) = format_statements(Result({"gain": value}, ["gain = {gain}"], list))
    assert "".join(part["text"] for part in parts) == expected
