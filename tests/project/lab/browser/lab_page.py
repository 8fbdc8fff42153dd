"""Drives the page in Chromium."""

import json
from urllib.parse import parse_qsl

from ..helpers import assert_close, compute_results

# One call for all that a control can change, since each call to the browser is slow.
READ_STATE = """() => [
    document.querySelector("main").className,
    ...["#stage", "#readouts"].map((selector) => document.querySelector(selector).innerHTML),
    ...[...document.querySelectorAll("canvas")].map((canvas) => canvas.toDataURL()),
].join()"""
IS_IDLE = "() => document.querySelector('main')?.ariaBusy === 'false'"


class LabPage:
    def __init__(self, browser, url, **context_options):
        self.url, self.problems = url, []
        self.page = page = browser.new_context(**context_options).new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", self.problems.append)
        page.on("console", lambda log: log.type == "error" and self.problems.append(log.text))
        page.context.on("request", self.record_foreign_request)
        page.goto(url)
        self.wait_until_idle()

    def record_foreign_request(self, request):
        if not request.url.startswith(self.url):
            self.problems.append(request.url)

    def wait_until_idle(self):
        self.page.wait_for_function(IS_IDLE, polling=10, timeout=60_000)

    def open_view(self, fragment, skip_question=True):
        """Follow a link within the page, which keeps Pyodide running."""
        script = """(fragment) => new Promise((resolve) => {
            history.replaceState(null, "", "#previous");
            addEventListener("hashchange", resolve, { once: true });
            location.hash = fragment;
        })"""
        self.page.evaluate(script, fragment)
        self.wait_until_idle()
        if skip_question and self.page.is_visible("#skip"):
            self.page.click("#skip")

    def click_element(self, selector):
        self.page.click(selector)
        self.wait_until_idle()

    def type_value(self, key, text):
        field = self.page.locator(f"#control-{key} [type=text]")
        field.fill(text)
        field.press("Enter")
        self.wait_until_idle()

    def drag_pointer(self, *points):
        """Drag through points given as fractions of the first plot's drag surface."""
        box, mouse = self.page.locator(".surface").bounding_box(), self.page.mouse
        for index, (x, y) in enumerate(points):
            mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
            if index == 0:
                mouse.down()
        mouse.up()
        self.wait_until_idle()

    def read_numbers(self):
        script = "(all) => all.map((data) => [data.dataset.key, data.value])"
        return {
            key: json.loads(value) for key, value in self.page.locator("data").evaluate_all(script)
        }

    def read_state(self):
        return self.page.evaluate(READ_STATE)

    def read_url_options(self):
        """Return the options in the URL, once it has caught up with the view's tab."""
        link = "document.querySelector('nav [aria-current]')"
        self.page.wait_for_function(f"() => location.hash === {link}.hash")
        return dict(parse_qsl(self.page.evaluate("location.hash").partition("?")[2]))

    def assert_numbers_match(self, command):
        actual, expected = self.read_numbers(), compute_results(command)
        assert actual
        for key, value in actual.items():
            if isinstance(value, str):
                assert value == expected[key]
            else:
                assert_close(value, expected[key])
