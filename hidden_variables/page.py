"""The files of the page, which the local server and the static site share."""

import html
import json
from pathlib import Path
from typing import Any

from .api import handle_request
from .maths.domain import LabError
from .views import ALL_VIEWS, SITE_VIEWS, load_view
from .views.plots import PALETTE

PACKAGE_DIRECTORY = Path(__file__).resolve().parent


def build_page(is_static: bool) -> dict[str, bytes]:
    """Return the content of each file, by name. A static page holds each view's default result."""
    paths = (PACKAGE_DIRECTORY / "web").iterdir()
    files = {p.name: p.read_bytes() for p in paths if p.suffix in (".html", ".css", ".js", ".svg")}
    views = [describe_view(name, is_static) for name in (SITE_VIEWS if is_static else ALL_VIEWS)]
    catalog = {"isStatic": is_static, "palette": PALETTE, "views": views}
    return files | {"catalog.json": json.dumps(catalog).encode()}


def describe_view(name: str, is_static: bool) -> dict[str, Any]:
    view = load_view(name)
    request = json.dumps({"view": name, "options": {}, "events": []})
    return {
        "name": name,
        "title": view.title,
        "isDraggable": view.drag is not None,
        "controls": [vars(c) for c in view.controls if c.label or c.buttons],
        "lessons": [render_lesson(lesson) for lesson in view.lessons],
        "defaultResponse": json.loads(handle_request(request)) if is_static else None,
    }


def render_lesson(lesson: dict[str, Any]) -> dict[str, Any]:
    """Return `lesson` with its model, explanation and formulas as HTML."""
    formulas = [(render_math(latex, "block"), source) for latex, source in lesson["formulas"]]
    paragraphs = [f"<p>{render_text(text)}</p>" for text in lesson["explanation"].split("\n\n")]
    return lesson | {
        "model": render_text(lesson["model"]),
        "explanation": "".join(paragraphs),
        "formulas": "".join(f"<li>{math}<cite>{source}</cite></li>" for math, source in formulas),
    }


def render_text(text: str) -> str:
    """Return HTML, with MathML for the LaTeX between dollar signs."""
    parts = enumerate(text.split("$"))
    return "".join(render_math(p, "inline") if index % 2 else html.escape(p) for index, p in parts)


def render_math(latex: str, display: str) -> str:
    try:
        from latex2mathml.converter import convert
    except ModuleNotFoundError:
        raise LabError(
            "the page needs a package. Run: python -m pip install latex2mathml"
        ) from None
    return convert(latex, display=display)
