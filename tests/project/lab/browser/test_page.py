"""What needs the student's code, or is the same on both transports, in Chromium."""

import pytest

import checking
from hidden_variables.views import SITE_VIEWS

from ...submissions import SOLUTION
from ..test_student import NO_MASK
from .lab_page import LabPage

READ_PIXELS = """(canvas) => [...canvas.getContext("2d").getImageData(0, 0, 28, 28).data]
    .filter((_, index) => index % 4 === 0)"""
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def open_page(browser, server):
    pages = []

    def open_page(**context_options):
        pages.append(LabPage(browser, server.url, **context_options))
        return pages[-1]

    yield open_page
    for lab in pages:
        lab.page.context.close()
        assert lab.problems == []


def test_a_drawn_digit_is_completed_and_survives_a_reload(open_page):
    lab = open_page()
    lab.open_view("draw")
    lab.drag_pointer((0.52, 0.2), (0.52, 0.48))  # The top half of a 1.
    pad, completion = (lab.page.locator("canvas").nth(index) for index in (0, 1))
    pixels = pad.evaluate(READ_PIXELS)
    assert [pixels[8 * 28 + column] for column in (10, 14, 18)] == [0, 255, 0]
    row = completion.evaluate(READ_PIXELS)[19 * 28 : 20 * 28]
    assert row[14] > 150 > 50 > max(row[8], row[20])
    assert "ink" in lab.read_url_options()
    lab.page.reload()
    lab.wait_until_idle()
    assert pad.evaluate(READ_PIXELS) == pixels
    for tool, change in ("hide", -1), ("reveal", 1), ("eraser", 0), ("pen", 0):
        before = lab.read_numbers()["pixels_seen"]
        lab.click_element(f"#control-tool [value={tool}]")
        lab.drag_pointer((0.52, 0.3))
        assert lab.read_numbers()["pixels_seen"] - before in range(15 * change - 7, 15 * change + 8)
        assert (pad.evaluate(READ_PIXELS)[8 * 28 + 14] == 255) == (tool in ("reveal", "pen"))


def test_the_numbers_of_digits_are_those_of_its_command(open_page):
    lab = open_page()
    lab.open_view("digits?components=4&images=150&steps=5&hidden=20")
    lab.assert_numbers_match("digits --components 4 --images 150 --steps 5 --hidden 20")
    # Four columns and five rows of images, one pixel apart.
    assert lab.page.locator("canvas").evaluate("(c) => [c.width, c.height]") == [115, 144]


def test_broken_code_gets_the_verdict_and_an_edit_needs_no_restart(
    open_page, write_mixture, capsys
):
    write_mixture(NO_MASK)
    assert not checking.check_e_step()
    verdict = capsys.readouterr().out.strip()
    lab = open_page()
    for source, expected in [(NO_MASK, verdict), ("def f(:", "SyntaxError"), (SOLUTION, "")]:
        write_mixture(source)
        lab.open_view("digits?components=3&images=50&steps=2")
        assert expected in lab.page.text_content("#verdict")
        assert lab.page.is_visible("#verdict") == bool(expected) == (not lab.read_numbers())


def test_a_prediction_unlocks_its_control_and_is_kept(open_page):
    lab = open_page(permissions=["clipboard-read"])
    page, slider = lab.page, "#control-theta [type=range]"
    lab.open_view("rate", skip_question=False)
    page.click("text=Save prediction")  # An empty prediction is not accepted.
    assert not page.is_visible(slider)
    page.fill("#prediction", "<b>twice</b>")
    page.click("text=Save prediction")
    assert page.is_visible(slider)
    page.reload()
    lab.wait_until_idle()
    assert page.inner_text("#saved-prediction") == "You predicted: <b>twice</b>"
    page.click("#show-predictions")
    page.click("#copy")
    assert page.evaluate("navigator.clipboard.readText()").splitlines() == [
        "rate: Halve θ from 0.4 to 0.2. By what factor does the number of steps grow?",
        "Prediction: <b>twice</b>",
    ]
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#erase")
    assert not page.is_visible(slider)


def test_a_plot_fills_the_screen_with_its_controls_and_zooms(open_page):
    lab = open_page()
    page = lab.page
    lab.open_view("staircase")
    page.locator(".expand").first.click()
    page.wait_for_function("() => document.querySelector('.content > svg').clientWidth > 1200")
    ticks = page.locator(".expanded .y-tick")
    before = ticks.all_text_contents()
    page.hover(".expanded .frame")
    page.mouse.wheel(0, -600)
    page.wait_for_selector(".expanded .y-tick:text-is('0.45')")
    lab.type_value("m0", "1")
    assert "0.45" in ticks.all_text_contents()
    page.dblclick(".expanded .frame")
    assert ticks.all_text_contents() == before
    page.keyboard.press("Escape")
    assert page.locator("figure:visible").count() == 2


def test_on_a_dark_phone_every_view_fits_and_takes_a_touch(open_page):
    lab = open_page(**PHONE, color_scheme="dark")
    style = lab.page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    assert style == "rgb(20, 23, 28)"
    for name in SITE_VIEWS:
        lab.open_view(name)
        assert lab.page.evaluate("document.documentElement.scrollWidth") == 390
    lab.open_view("misspecified")
    lab.page.tap(".surface", position={"x": 150, "y": 30})
    lab.wait_until_idle()
    assert "sample" in lab.read_url_options()


def test_a_frame_too_small_for_its_labels_raises_no_error_and_recovers(open_page):
    lab = open_page()
    for width in 60, 1280:
        lab.page.set_viewport_size({"width": width, "height": 720})
        lab.open_view("rate", skip_question=False)
        assert lab.page.inner_text("#notices") == ""
    assert lab.page.locator(".content > svg").count() == 3


def test_a_stopped_server_is_reported(open_page):
    lab = open_page()
    lab.page.route("**/api", lambda route: route.abort())
    lab.click_element("text='both'")
    assert "The lab has stopped" in lab.page.inner_text("#notices")
    lab.problems.clear()
