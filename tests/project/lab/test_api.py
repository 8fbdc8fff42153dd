"""The function that the page calls, without a browser."""

import numpy as np
import pytest

from hidden_variables.views import SITE_VIEWS, load_view
from hidden_variables.views.controls import Choice, Number, Numbers

from .helpers import assert_close, compute_results, get_shown_values, send_request

EXTREMES = [0, 5e-324, 1e-100, 1e-9, 0.3, 1 - 1e-16, 1, 39, 1e9, 1e100]


def press_buttons(*labels):
    return get_shown_values(send_request("em", {}, *labels))


def test_half_steps_make_whole_steps_and_repeating_one_does_nothing():
    start, halfway = press_buttons("E-step"), press_buttons("M-step", "M-step")
    assert start == press_buttons() == press_buttons("both", "M-step", "reset")
    assert "e_part" not in halfway
    assert_close(start["free_energy"] - halfway["free_energy"], halfway["m_part"])
    actual = press_buttons("M-step", "E-step", "both", "20 steps")
    assert actual.items() <= compute_results("em --steps 22").items()


def test_each_start_leads_to_its_limit():
    labels = ["−0.5, 0.5", "0.5, −0.5", "ȳ, ȳ", "ȳ ± 1e-6", "3, 3.5"]
    gaps = [press_buttons(label, "20 steps", "20 steps")["gap"] for label in labels]
    assert_close(gaps, np.multiply(gaps[0], [1, -1, 0, -1, 1]), rtol=1e-3, atol=0)


def test_a_button_is_disabled_exactly_when_it_would_change_nothing():
    response = send_request("em")
    for label in np.random.default_rng(0).choice(list(load_view("em").actions), 25):
        previous, response = response, send_request("em", response["options"], label)
        is_disabled = label in previous["result"]["disabledButtons"]
        assert (response["result"] == previous["result"]) == is_disabled


@pytest.mark.parametrize(
    ("view", "options", "key", "message"),
    [
        ("rate", {"theta": "abc"}, "theta", "'abc' is not a number"),
        ("rate", {"theta": "0,5"}, "theta", "use a point for decimals"),
        ("rate", {"null": "maybe"}, "null", "one of false, true"),
        ("em", {"start": "1 0 0", "steps": "3"}, "start", "strictly between 0 and 1"),
        ("em", {"start": "0.5 nan 0", "steps": "3"}, "start", "mu1 must be finite"),
        ("em", {"start": "0.5 1"}, "start", "3 numbers"),
        ("em", {"steps": "1e9", "y": "1 2"}, "steps", "from 0 to 100,000"),
        ("em", {"y": ","}, "y", "not a number"),
        ("decoder", {"pair": "true", "rho": "1", "u": "1"}, "pair_rho", "between -1 and 1"),
        ("decoder", {"rho": "-0.03", "n": "400"}, "rho", "rho must be above"),
        ("coarsening", {"width": "1e99", "sigma": "1e-99"}, "sigma", "too large"),
        ("misspecified", {"sample": "2 1", "u": "2"}, "sample", "must exceed"),
        ("misspecified", {"simulate": "true", "seed": "-1"}, "seed", "from 0 to"),
        ("draw", {"image": "10000"}, "image", "from 0 to 9,999"),
    ],
)
def test_an_invalid_option_gets_an_error_at_its_control(view, options, key, message):
    response = send_request(view, options)
    assert list(response["errors"]) == [key]
    assert message in response["errors"][key]
    assert "result" not in response
    assert response["options"] == options


@pytest.mark.parametrize(
    ("view", "name"), [("rate", "thta"), ("em", "halfway"), ("em", "advance"), ("draw", "ink")]
)
def test_an_invalid_option_with_no_field_is_named_and_dropped(view, name):
    response = send_request(view, {name: "zz"})
    assert name in response["notices"][0]
    assert response["options"] == {}


@pytest.mark.parametrize("text", ["-1 2.5 3", " −1,  2.5, 3 ", "[-1, 2.5, 3]", "-1\t2.5\n3e0"])
def test_a_list_is_read_as_people_type_or_paste_it(text):
    assert get_shown_values(send_request("em", {"y": text}))["data_mean"] == 1.5


def test_an_empty_or_default_value_leaves_the_options():
    events = {"set": "y", "text": ""}, {"set": "m0", "text": "0.3"}
    assert send_request("staircase", {"y": "2", "m0": "1"}, *events)["options"] == {}


def test_a_cutoff_implies_censoring_until_grouping_is_chosen():
    response = send_request("coarsening", {"cutoff": "2"}, {"set": "cutoff", "text": "1"})
    assert "censored_fraction" in get_shown_values(response)
    response = send_request("coarsening", {"cutoff": "2"}, {"set": "censor", "text": "false"})
    assert "small_bin_law_mu" in get_shown_values(response)


def test_the_ring_and_the_pair_have_separate_defaults():
    values = send_request("decoder", {"rho": "0.9"}, {"set": "pair", "text": "true"})["values"]
    assert values == {"pair": "true", "pair_rho": "0.6", "pair_u": "0.7"}


@pytest.mark.parametrize("point", [(0.5, 2.25), (1.5, -3), (0.3337, 0), (-0.1, 0)])
def test_a_dragged_sample_stays_a_possible_sample(point):
    response = send_request("misspecified", {"model": "scale", "u": "0.8"}, {"drag": [point] * 2})
    expected = max(point[1], point[0] ** 2) ** 0.5
    assert_close(get_shown_values(response)["example_estimate"], expected, atol=0.005)


@pytest.mark.parametrize("name", SITE_VIEWS)
def test_extreme_options_give_plots_or_an_error_at_a_control(name):
    rng, result_count = np.random.default_rng(0), 0
    for _ in range(40):
        options = {}
        for control in load_view(name).controls:
            values = rng.choice(EXTREMES, 3) * rng.choice([1, 1, 1, -1], 3)
            if isinstance(control, Choice):
                options[control.name] = str(rng.choice(list(control.labels)))
            elif isinstance(control, Numbers) and rng.random() < 0.7:
                options[control.name] = control.format_text(list(values[: len(control.parts) or 3]))
            elif isinstance(control, Number):
                options[control.name] = str(rng.integers(9) if control.is_integer else values[0])
        response = send_request(name, options)
        assert ("result" in response) != bool(response["errors"]), options
        result_count += "result" in response
    assert result_count >= 4
