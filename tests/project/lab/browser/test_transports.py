"""The page in Chromium, on both transports."""

import numpy as np
import pytest

from hidden_variables.views import ALL_VIEWS, SITE_VIEWS, load_view
from hidden_variables.views.controls import Choice

from ..helpers import assert_close, parse_command
from .lab_page import LabPage

FRAGMENTS = {
    **{name: name for name in ALL_VIEWS},
    "rate --null": "rate?null=true",
    "coarsening --cutoff 1": "coarsening?cutoff=1",
    "misspecified": "misspecified?simulate=true",
    "decoder --pair": "decoder?pair=true",
    "digits": "digits?components=5&images=100&steps=2",
    "draw": "draw?image=1",
}
TYPED_VALUES = {"y": "-1 0.5 4", "start": "0.3 1 2", "sample": "0.5 3", "images": "50"}
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server_page(browser, server):
    return LabPage(browser, server.url)


@pytest.fixture(scope="module")
def site_page(browser, site_url):
    return LabPage(browser, site_url)


@pytest.fixture
def lab(request, transport):
    """A page that the tests share, since Pyodide takes seconds to start."""
    lab = request.getfixturevalue(f"{transport}_page")
    yield lab
    problems, lab.problems[:] = list(lab.problems), []
    assert problems == []  # No script error, and no request to another host.


@pytest.fixture(params=["server", "site"])
def transport(request):
    return request.param


@pytest.mark.parametrize(
    ("transport", "mode"),
    [("server", mode) for mode in FRAGMENTS]
    + [("site", mode) for mode in FRAGMENTS if mode.split()[0] in SITE_VIEWS],
)
def test_every_control_changes_the_view(lab, mode):
    page, view = lab.page, load_view(mode.split()[0])
    lab.open_view(FRAGMENTS[mode])
    keys = page.locator(".control:visible").evaluate_all("(rows) => rows.map((r) => r.id.slice(8))")
    states = [lab.read_state()]

    def assert_changes_view(action, *arguments):
        action(*arguments)
        lab.wait_until_idle()
        states.append(lab.read_state())
        assert not states[-1].startswith("stale"), arguments
        assert states[-1] != states[-2], arguments

    assert keys
    # A choice hides other controls, so the choices come last, from the bottom up.
    controls = [control for control in view.controls if control.key in keys]
    for control in [control for control in controls if not isinstance(control, Choice)]:
        row = f"#control-{control.key}"
        for label in control.buttons:
            if label == "−0.5, 0.5":  # The run is already at this start.
                assert_changes_view(lab.type_value, "steps", "2")
            assert_changes_view(page.click, f"{row} >> text='{label}'")
        if span := getattr(control, "span", None):
            for key, expected in ("Home", span[0]), ("End", span[1]):
                assert_changes_view(page.press, f"{row} [type=range]", key)
                assert float(page.input_value(f"{row} [type=text]")) == expected
                assert_changes_view(lab.type_value, control.key, str(control.default))
        elif not control.buttons:
            assert_changes_view(lab.type_value, control.key, TYPED_VALUES.get(control.key, "3"))
    for control in [c for c in reversed(controls) if isinstance(c, Choice) and c.key != "tool"]:
        for value in control.labels:
            radio = f"#control-{control.key} [value={value}]"
            if page.is_visible("#skip"):
                page.click("#skip")
            if not page.is_checked(radio):
                assert_changes_view(page.click, radio)


@pytest.mark.parametrize(
    ("fragment", "command"),
    [
        ("em?y=-2+0+1+3&start=0.4+-1+1&steps=3", "em --y -2 0 1 3 --start 0.4 -1 1 --steps 3"),
        ("staircase?y=1.3&m0=-2", "staircase --y 1.3 --m0 -2"),
        ("rate?theta=0.05", "rate --theta 0.05"),
        ("rate?null=true", "rate --null"),
        ("information?w=0.2&delta=3", "information --w 0.2 --delta 3"),
        ("coarsening?width=3", "coarsening --width 3"),
        ("coarsening?cutoff=-1&sigma=2", "coarsening --cutoff -1 --sigma 2"),
        ("misspecified?c=0.3&simulate=true&seed=4", "misspecified --c 0.3 --simulate --seed 4"),
        ("decoder?b=0.26&n=77", "decoder --b 0.26 --n 77"),
        ("decoder?pair=true&rho=0.9", "decoder --pair --rho 0.9"),
    ],
)
def test_a_link_shows_the_numbers_of_its_command(lab, fragment, command):
    lab.open_view(fragment)
    lab.assert_numbers_match(command)
    view, settings = parse_command(command)
    plots = view.evaluate_settings(settings).build_plots()
    assert lab.page.locator("figure .content > svg").count() == len(plots)
    assert lab.page.locator("#formulas math").count() > 0


def test_the_url_and_the_tabs_keep_the_state(lab):
    lab.open_view("rate")
    lab.type_value("theta", "1234.5")  # Past the end of the slider.
    assert lab.read_url_options() == {"theta": "1234.5"}
    for action, heading in [
        (lambda: lab.page.click("#tab-staircase"), "E-M as a staircase"),
        (lambda: lab.page.click("#tab-rate"), "How fast"),
        (lab.page.go_back, "E-M as a staircase"),
        (lab.page.go_back, "How fast"),
    ]:
        action()
        lab.page.wait_for_selector(f"h1:has-text('{heading}')")
    lab.wait_until_idle()
    lab.assert_numbers_match("rate --theta 1234.5")
    lab.page.click("#reset")
    lab.page.wait_for_selector("#headline:has-text('0.2661')")


def test_a_fast_slider_ends_on_its_last_value(lab):
    lab.open_view("information")
    script = """(slider) => {
        for (let value = 1; value <= 5; value += 0.25) {
            slider.value = value;
            slider.dispatchEvent(new Event("input"));
        }
    }"""
    lab.page.locator("#control-delta [type=range]").evaluate(script)
    lab.wait_until_idle()
    lab.assert_numbers_match("information --delta 5")


def test_the_cross_follows_the_pointer_and_the_keyboard(lab):
    lab.open_view("misspecified?model=mean")
    lab.drag_pointer((0.6, 0.5), (0.5, 0.4), (0.4, 0.3))
    surface = lab.page.locator(".surface").bounding_box()
    cross = lab.page.locator(".content .x").bounding_box()
    for start, size, fraction in ("x", "width", 0.4), ("y", "height", 0.3):
        expected = surface[start] + fraction * surface[size]
        assert_close(cross[start] + cross[size] / 2, expected, atol=1)
    mean = float(lab.read_url_options()["sample"].split()[0])
    assert lab.read_numbers()["example_estimate"] == mean
    lab.page.press(".surface", "Shift+ArrowRight")
    lab.wait_until_idle()
    assert lab.read_numbers()["example_estimate"] > mean


def test_points_are_drawn_where_the_ticks_say(lab):
    lab.open_view("rate?theta=1")
    figure = lab.page.locator("figure").first
    selectors = ".content .circle", "text:not(.y-tick):text-is('1')", ".y-tick:text-is('1')"
    boxes = [figure.locator(selector).bounding_box() for selector in selectors]
    point, x_tick, y_tick = ((b["x"] + b["width"] / 2, b["y"] + b["height"] / 2) for b in boxes)
    assert_close(point, [x_tick[0], y_tick[1]], atol=1.5)
    assert {"10⁻⁴", "10⁻¹⁰"} <= set(lab.page.locator(".y-tick").all_text_contents())
    lab.open_view("misspecified")  # Its unit circle needs equal scales.
    circle = lab.page.locator(".content .dot").evaluate(
        "(p) => [p.getBBox().width, p.getBBox().height]"
    )
    assert np.ptp(circle) < 1


def test_a_bad_value_gets_a_message_beside_its_control(lab):
    lab.open_view("coarsening?sigma=0")
    assert "sigma must be positive" in lab.page.inner_text("#control-sigma .error")
    lab.type_value("sigma", "2")
    lab.type_value("width", "wide")
    assert lab.page.locator(".error:visible").all_inner_texts() == ["width: 'wide' is not a number"]
    assert lab.page.is_visible(".stale #control-width [type=text][aria-invalid=true]")
    lab.type_value("width", "2")
    lab.assert_numbers_match("coarsening --sigma 2 --width 2")
    assert not lab.page.is_visible(".stale")


@pytest.mark.parametrize("template", ["rate?theta={}", "rate?{}=1", "rate?null={}", "{}"])
def test_text_from_the_url_stays_text(lab, template):
    lab.open_view(template.format(MARKUP.replace("=", "%3D")))
    assert MARKUP in lab.page.inner_text("main")
    assert lab.page.locator("img").count() == 0


@pytest.mark.parametrize(
    "fragment",
    [
        "em?y=-1e50+3&steps=2",
        "em?y=1e99+1e99&steps=2",
        "staircase?y=-1e50&m0=1e-300",
        "information?w=1e-80&delta=-1e6",
        "coarsening?sigma=1e-80&width=1e-70&mu=1e20",
        "misspecified?u=1e60&c=1e-9",
        "decoder?b=1e50&rho=-0.001&a=1e-5",
    ],
)
def test_extreme_values_are_drawn(lab, fragment):
    lab.open_view(fragment)
    assert lab.page.locator(".content > svg").count() >= 2
    assert not lab.page.is_visible(".stale")
    assert "NaN" not in lab.read_state()


def test_the_tabs_are_the_views_of_the_transport(lab, transport):
    expected = SITE_VIEWS if transport == "site" else ALL_VIEWS
    assert tuple(lab.page.locator("nav a").all_inner_texts()) == expected
