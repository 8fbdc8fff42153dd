"""Time the lab's page in Chromium, on both transports: python -m benchmarks.lab

Each view is put through the ends and middle of every slider, every choice and every button. A move
is timed in the page, from its event until the frame that shows the answer. The table gives the
slowest move's median. The peer is Matplotlib, drawing the view's default figure off screen.
"""

import io
import shutil
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from hidden_variables.cli import evaluate_view
from hidden_variables.figure import draw_figure
from hidden_variables.server import create_server
from hidden_variables.site import write_site
from hidden_variables.views import ALL_VIEWS, SITE_VIEWS, load_view
from hidden_variables.views.controls import Choice, Control, Number

REPEAT_COUNT = 3
LIMITS_MS = {"first figure": 1000, "site live": 6000, "local": 100, "site": 200, "stroke": 50}
MAX_SITE_MB = 30
IDLE = "main[aria-busy=false]"
# Resolves after the next frame that follows the answer has been rendered.
MEASURE_SCRIPT = """async ([selector, value]) => {
    const [element, main] = [document.querySelector(selector), document.querySelector("main")];
    const start = performance.now();
    if (Array.isArray(value)) {
        const { x, y, width, height } = element.getBoundingClientRect();
        const position = { clientX: x + value[0] * width, clientY: y + value[1] * height };
        const pointer = { ...position, pointerId: 1, isPrimary: true };
        element.dispatchEvent(new PointerEvent("pointermove", pointer));
    } else if (element.type === "range") {
        element.value = value;
        element.dispatchEvent(new Event("input"));
    } else element.click();
    if (main.ariaBusy !== "true") return null;
    await new Promise((resolve) => new MutationObserver((_, observer) => {
        if (main.ariaBusy === "false") resolve(observer.disconnect());
    }).observe(main, { attributes: true }));
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - start;
}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def start_server(server: HTTPServer) -> str:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/"


def measure_startup(browser: Browser, url: str) -> tuple[float, float]:
    """Return the median ms from navigation to the first figure, and to the first answer."""
    timings = []
    for _ in range(REPEAT_COUNT):
        page = browser.new_page()  # With an empty cache.
        page.goto(url, wait_until="commit")
        scripts = [
            f"() => document.querySelector('{selector}') && performance.now()"
            for selector in (".content > svg", IDLE)
        ]
        timings.append([page.wait_for_function(script).json_value() for script in scripts])
        page.context.close()
    first_figure, live = np.median(timings, axis=0)
    return first_figure, live


def open_view(page: Page, fragment: str) -> None:
    page.evaluate("(fragment) => { location.hash = fragment; }", fragment)
    page.wait_for_timeout(50)
    page.wait_for_selector(IDLE)
    if page.is_visible("#skip"):
        page.click("#skip")


def list_moves(control: Control) -> Iterator[tuple[str, float | None]]:
    """Yield a selector and a value for each use of `control`."""
    row = f"#control-{control.key}"
    for index in range(len(control.buttons)):
        yield f"{row} button:nth-child({index + 1})", None
    if isinstance(control, Choice) and control.label:
        yield from ((f"{row} [value={value}]", None) for value in control.labels)
    if isinstance(control, Number) and control.span:
        low, high, _ = control.span
        yield from ((f"{row} [type=range]", value) for value in (low, high, (low + high) / 2))


def measure_slowest_move(page: Page, name: str) -> float:
    medians = []
    for control in load_view(name).controls:
        if not (moves := list(list_moves(control))):
            continue
        needs = "&".join(f"{key}={value}".lower() for key, value in control.needs.items())
        open_view(page, f"{name}?{needs}")
        rounds = [[page.evaluate(MEASURE_SCRIPT, m) for m in moves] for _ in range(REPEAT_COUNT)]
        # A choice that is already selected sends no request, and so has no time.
        medians += [statistics.median(filter(None, ms)) for ms in zip(*rounds, strict=True)]
    return max(medians)


def measure_stroke(page: Page) -> float:
    """Return the 95th percentile of the ms for each step of a circle drawn on the pad."""
    open_view(page, "draw")
    page.hover(".surface")
    page.mouse.down()
    page.wait_for_selector(IDLE)
    angles = np.linspace(0, 2 * np.pi, 60)
    points = (0.5 + np.column_stack([0.2 * np.cos(angles), 0.3 * np.sin(angles)])).tolist()
    timings = [page.evaluate(MEASURE_SCRIPT, [".surface", point]) for point in points]
    page.mouse.up()
    return float(np.percentile(timings, 95))


def measure_matplotlib(name: str) -> float:
    view, timings = load_view(name), []
    settings, _ = view.parse_options({})
    result = evaluate_view(view, settings)
    for _ in range(2):
        start = time.perf_counter()
        draw_figure(view.title, result).savefig(io.BytesIO(), format="raw")
        timings.append(1000 * (time.perf_counter() - start))
    return min(timings)


def main() -> int:
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        site_mb = write_site(Path(directory)) / 1e6
        handler = partial(QuietHandler, directory=directory)
        site_url = start_server(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        local_url = start_server(create_server(0))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        local_figure, _ = measure_startup(browser, local_url)
        site_figure, site_live = measure_startup(browser, site_url)
        print(f"First figure: {local_figure:.0f} ms locally, {site_figure:.0f} ms in the site")
        print(f"The site is {site_mb:.1f} MB, and live in {site_live:.0f} ms\n")

        local_page, site_page = browser.new_page(), browser.new_page()
        for page, url in (local_page, local_url), (site_page, site_url):
            page.goto(url)
            page.wait_for_selector(IDLE)
        print(f"{'slowest move, ms':18}{'local':>8}{'site':>8}{'Matplotlib':>12}{'over local':>12}")
        local_ms, site_ms = {}, {}
        for name in ALL_VIEWS:
            local_ms[name], peer_ms = (
                measure_slowest_move(local_page, name),
                measure_matplotlib(name),
            )
            if name in SITE_VIEWS:
                site_ms[name] = measure_slowest_move(site_page, name)
            site_text = f"{site_ms[name]:.0f}" if name in site_ms else ""
            ratio = peer_ms / local_ms[name]
            print(f"{name:18}{local_ms[name]:8.0f}{site_text:>8}{peer_ms:12.0f}{ratio:11.1f}x")
        stroke_ms = measure_stroke(local_page)
        print(f"\ndraw follows a stroke within {stroke_ms:.0f} ms, 95% of the time")

    actual_ms = {
        "first figure": max(local_figure, site_figure),
        "site live": site_live,
        "local": max(local_ms.values()),
        "site": max(site_ms.values()),
        "stroke": stroke_ms,
    }
    missed = [name for name, limit in LIMITS_MS.items() if actual_ms[name] > limit]
    missed += ["site size"] if site_mb > MAX_SITE_MB else []
    print(f"Limits missed: {', '.join(missed)}" if missed else "Every limit is met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
