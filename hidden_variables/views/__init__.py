"""The views: each maps its settings to readouts and to plots as data, and draws nothing itself."""

from importlib import import_module

from ..maths.domain import LabError
from .view import View

SITE_VIEWS = ("em", "staircase", "rate", "information", "coarsening", "misspecified", "decoder")
ALL_VIEWS = (*SITE_VIEWS, "digits", "draw")  # The last two run the student's mixture.py.


def load_view(name: str) -> View:
    if name not in ALL_VIEWS:
        raise LabError(f"{name!r} is not a view; begin with one of {', '.join(ALL_VIEWS)}")
    return import_module(f".{name}", __name__).VIEW
