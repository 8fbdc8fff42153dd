"""What a view is made of. The command line and the page both work from this description."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..maths.domain import LabError
from .controls import CONTROL_KINDS, Action, Choice, Control, Settings
from .readouts import Result

Options = dict[str, str]  # The text of each option that was given, by name.
Point = tuple[float, float]


@dataclass(frozen=True)
class View:
    name: str
    compute_result: Callable[[Settings], Result]
    summary: str
    controls: Sequence[Control]  # A choice comes before the controls that need it.
    # One for each mode: `needs`, `model`, `formulas`, `explanation`, `question`, and `locks`, the
    # controls that wait for a prediction. Nothing that students are given answers the question.
    lessons: Sequence[dict[str, Any]]
    actions: Mapping[str, Action] = field(default_factory=dict)  # By their buttons' labels.
    # The changes made by dragging from one point of the first plot to another.
    drag: Callable[[Settings, Point, Point], Settings] | None = None
    # Runs the student's code on the settings in `training_keys`. Its result is settings["trained"].
    train: Callable[..., Any] | None = None
    training_keys: Sequence[str] = ()

    @property
    def title(self) -> str:
        return self.summary[0].upper() + self.summary[1:]

    def parse_options(self, options: Mapping[str, str]) -> tuple[Settings, list[LabError]]:
        """Return the settings, and an error for each applicable option that does not parse."""
        settings = {control.key: control.default for control in self.controls}
        errors = []
        for control in self.controls:
            if control.name in options and control.is_applicable(settings):
                try:
                    settings[control.key] = control.parse_text(options[control.name].strip())
                except LabError as error:
                    errors.append(LabError(str(error), control.name))
            elif isinstance(control, Choice) and control.implied_by in options:
                settings[control.key] = True
        return settings, errors

    def evaluate_settings(self, settings: Settings) -> Result:
        """Return the result, with Python numbers and lists. Raise LabError if one is not finite."""
        result = self.compute_result(settings)
        for key, value in result.values.items():
            if not isinstance(value, str | int | None) and not np.all(np.isfinite(value)):
                raise LabError(f"with these values, {key} is too large for floating point")
        values = {key: np.asarray(value).tolist() for key, value in result.values.items()}
        return result._replace(values=values)


def build_view(name: str, compute_result: Callable[[Settings], Result], **hooks: Any) -> View:
    """Return a View of these arguments, with the controls and text declared in NAME.toml."""
    declared = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))
    tables = declared.pop("controls").items()
    controls = [CONTROL_KINDS[table.pop("kind")](key, **table) for key, table in tables]
    return View(name, compute_result, controls=controls, **declared, **hooks)
