"""The two entry points: python -m hidden_variables VIEW [options], and show(VIEW, **options)."""

import argparse
import io
import json
import os
import re
import sys
import threading
import time
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlencode

import numpy as np

from .maths.domain import LabError
from .views import ALL_VIEWS, load_view
from .views.controls import Choice, Control, Numbers, Settings
from .views.readouts import Result
from .views.view import Options, View

COMMAND = "python -m hidden_variables"
FIGURES_DIRECTORY = Path("figures")
NEGATIVE_NUMBER = re.compile(r"-(\.?\d|inf$|nan$)", re.IGNORECASE)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LabError(message)


def main(argv: Sequence[str]) -> int:
    try:
        if not argv or argv[0] in ("-h", "--help"):
            print(format_usage())
        elif argv[0] == "site":
            build_site(argv[1:])
        else:
            run_view(argv[0], argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has exited.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # For the flush at exit.
        return 1
    except (LabError, OSError) as error:
        print_message(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def show(view: str, **options: Any) -> None:
    """Show a view: as a figure in a notebook, and elsewhere as a page, until Ctrl-C.

    The options are those of the command line:

    show("rate", theta=0.5)
    show("decoder", pair=True)
    show("em", y=[-1, 0, 2], steps=3, save="em.png")
    """
    arguments = []
    for name, value in options.items():
        if isinstance(value, bool | np.bool_):
            arguments += [f"--{name}"] if value else []
        elif value is not None:
            arguments += [f"--{name}", *map(str, np.ravel(value).tolist())]
    run_view(view, arguments)


def format_usage() -> str:
    rows = "\n".join(f"  {name:14}{load_view(name).summary}" for name in ALL_VIEWS)
    return (
        f"usage: {COMMAND} VIEW [options] [--save FILE.png] [--json]\n\n{rows}\n\n"
        f"For a view's options: {COMMAND} VIEW --help\n"
        f"For a static site of the first seven: {COMMAND} site DIR"
    )


def build_site(arguments: Sequence[str]) -> None:
    from .site import write_site

    parser = Parser(prog=f"{COMMAND} site", description="Write a static site, for any web host.")
    parser.add_argument("DIR", type=Path, help="a new or empty directory, or an earlier site")
    directory = parser.parse_args(arguments).DIR
    print_message(
        f"Wrote {write_site(directory) / 1e6:.1f} MB to {directory}. Copy it to a web host, "
        f'or preview it with: python -m http.server --bind 127.0.0.1 --directory "{directory}"'
    )


def run_view(name: str, arguments: Sequence[str]) -> None:
    view = load_view(name)
    options, output = parse_arguments(view, arguments)
    settings = parse_settings(view, options)
    is_notebook = hasattr(get_ipython(), "kernel")
    if not (output.save or output.json or is_notebook):
        if not view.train:  # Otherwise the page trains, and shows any error itself.
            view.evaluate_settings(settings)
        if serve_page(f"#{name}?{urlencode(options)}".removesuffix("?"), output.port):
            return
    result = evaluate_view(view, settings)
    if output.save:
        save_figure(view.title, result, output.save)
    if output.json:
        print(format_json(view, settings, result))
    if output.save or output.json:
        return
    if is_notebook:
        display_figure(view.title, result)
        command = " ".join([COMMAND, name, *arguments])
        print(f"Pass options to change this figure. For live controls, in a terminal: {command}")
    else:
        for key, value in result.values.items():
            if value is not None and key not in result.inapplicable:
                print(f"{key:32}{value}")
        print_message("There is no browser to open. To serve the page anyway, add --port 8358.")
        save_figure(view.title, result, FIGURES_DIRECTORY / f"{name}.png")


def parse_arguments(view: View, arguments: Sequence[str]) -> tuple[Options, argparse.Namespace]:
    """Return the view's own options, and the values of --save, --json and --port."""
    parser = Parser(prog=f"{COMMAND} {view.name}", description=view.summary, allow_abbrev=False)
    controls = {control.name: control for control in view.controls if control.help}
    for name, control in controls.items():
        parser.add_argument(f"--{name}", **describe_argument(control))
    parser.add_argument("--save", type=Path, metavar="FILE.png", help="write the figure to a file")
    parser.add_argument("--json", action="store_true", help="print the readouts at full precision")
    parser.add_argument("--port", type=int, help="serve the page on this port; 0 picks a free one")

    # argparse takes -1e-3 for an option, but anything that begins with a space for a value.
    padded = [f" {text}" if NEGATIVE_NUMBER.match(text) else text for text in arguments]
    parsed, extra = parser.parse_known_args(padded)
    if extra:
        known = ", ".join(f"--{name}" for name in [*controls, "save", "json", "port"])
        raise LabError(f"{view.name} does not take {extra[0].strip()!r}; its options are {known}")
    if parsed.save and parsed.save.suffix.lower() not in (".png", ".pdf", ".svg", ".jpg", ".jpeg"):
        expected = "a name ending in .png, .pdf, .svg or .jpg"
        raise LabError(f"--save needs {expected}, got '{parsed.save}'")
    given = {name: getattr(parsed, name) for name in controls}
    return {name: " ".join(map(str.strip, words)) for name, words in given.items() if words}, parsed


def describe_argument(control: Control) -> dict[str, Any]:
    """Return argparse's keywords for an option whose value is a list of words."""
    if isinstance(control.default, bool):
        return {"help": control.help, "action": "store_const", "const": ["true"]}
    keywords: dict[str, Any] = {"help": control.help, "nargs": 1}
    if control.default is not None and "(default" not in control.help:
        keywords["help"] += f" (default: {control.format_text(control.default)})"
    if isinstance(control, Choice):
        keywords["metavar"] = "|".join(control.labels)
    elif isinstance(control, Numbers):
        parts = tuple(map(str.upper, control.parts))
        keywords |= {"nargs": len(parts) or "+", "metavar": parts or None}
    return keywords


def parse_settings(view: View, options: Options) -> Settings:
    """Raise LabError if an option is invalid, or is ruled out by another."""
    settings, errors = view.parse_options(options)
    if errors:
        raise errors[0]
    controls = {control.key: control for control in view.controls}
    applicable = {control.name for control in view.controls if control.is_applicable(settings)}
    for name in sorted(options.keys() - applicable):
        key = next(key for key, value in controls[name].needs.items() if settings[key] != value)
        flag = f"--{getattr(controls[key], 'implied_by', '') or key}"
        reasons = {True: f"with {flag}", False: f"without {flag}"}
        reason = reasons.get(settings[key], f"with {flag} {settings[key]}")
        raise LabError(f"--{name} does not apply {reason}")
    return settings


def evaluate_view(view: View, settings: Settings) -> Result:
    """Train into `settings` if the view needs it. Nothing is cached, so a reload takes effect."""
    if view.train:
        settings["trained"] = view.train(*(settings[key] for key in view.training_keys))
    return view.evaluate_settings(settings)


def serve_page(fragment: str, port: int | None) -> bool:
    """Serve until Ctrl-C. With no browser to open and no `port`, return False at once."""
    from .server import create_server

    with create_server(port) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = server.url + fragment
        is_served = webbrowser.open(url) or port is not None
        with suppress(KeyboardInterrupt):
            if is_served:
                print(f"The lab is at {url}\nPress Ctrl-C to stop it.", flush=True)
            while is_served:
                time.sleep(60)
        server.shutdown()
    return is_served


def save_figure(title: str, result: Result, path: Path) -> None:
    from .figure import draw_figure

    figure = draw_figure(title, result)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=150)
    except OSError as error:
        raise LabError(f"cannot write {path}: {error}") from None
    print_message(f"Saved the figure as {path.resolve()}")


def display_figure(title: str, result: Result) -> None:
    """Show a PNG in the notebook's cell, whichever Matplotlib backend is active."""
    from IPython.display import Image, display

    from .figure import draw_figure

    png = io.BytesIO()
    draw_figure(title, result).savefig(png, dpi=180)
    display(Image(png.getvalue(), retina=True))


def format_json(view: View, settings: Settings, result: Result) -> str:
    controls = [c for c in view.controls if c.help and c.is_applicable(settings)]
    report = {
        "view": view.name,
        "options": {control.name: settings[control.key] for control in controls},
        "readouts": result.values,
        "do_not_apply": result.inapplicable,
    }
    return json.dumps(report, indent=2, allow_nan=False)


def get_ipython() -> Any:
    """Return the running IPython shell, or None."""
    module = sys.modules.get("IPython")
    return module.get_ipython() if module else None


def print_message(message: str) -> None:
    """Print on stderr, to keep stdout for results, and in ASCII, which any console can show."""
    print(message.encode("ascii", "backslashreplace").decode(), file=sys.stderr)
