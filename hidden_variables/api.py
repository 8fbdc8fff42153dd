"""The one function that the page calls: over HTTP locally, and in Pyodide in the static site.

A request is {view, options, events}, where an event is {set: name, text}, {press: label} or
{drag: [start, end]}. The options are the page's whole state. `web/types.d.ts` gives the response.
"""

import base64
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from .maths.domain import LabError, StudentCodeError
from .views import load_view
from .views.controls import Choice, Control, Numbers, Settings
from .views.readouts import format_statements
from .views.view import Options, View

Trainer = Callable[[View, Settings], Any]


def handle_request(request_text: str, train: Trainer | None = None) -> str:
    """Apply the request's events to its options, and return the resulting view as JSON."""
    request = json.loads(request_text)
    view = load_view(request["view"])
    names = {control.name for control in view.controls if not control.buttons}
    given = {name: text for name, text in request["options"].items() if text.strip()}
    options = {name: text for name, text in given.items() if name in names}
    unknown = [name for name in given if name not in names]
    notices = [f"{view.name} has no option {name!r}, so it is ignored." for name in unknown]
    for event in request["events"]:
        with suppress(LabError):  # The option at fault is reported below.
            options = apply_event(view, options, event)
    settings, errors = view.parse_options(options)
    controls = [control for control in view.controls if control.is_applicable(settings)]
    response: dict[str, Any] = {
        "options": options,
        "values": {c.key: options.get(c.name, c.format_text(settings[c.key])) for c in controls},
        "errors": {},
        "notices": notices,
    }
    try:
        if not errors:
            settings["trained"] = train(view, settings) if train else None
            response["result"] = describe_result(view, settings)
    except StudentCodeError as error:
        response["verdict"] = str(error)
    except LabError as error:
        errors = [error]
    for failure in errors:
        control = find_invalid_control(failure, controls, options)
        if control and control.label:
            response["errors"][control.key] = str(failure)
        else:
            notices.append(str(failure))
            options.pop(control.name if control else "", None)  # It has no field to correct it in.
    return json.dumps(response, default=serialize_object, allow_nan=False)


def describe_result(view: View, settings: Settings) -> dict[str, Any]:
    result = view.evaluate_settings(settings)
    return {
        "statements": format_statements(result),
        "plots": result.build_plots(),
        "disabledButtons": [
            label
            for label, action in view.actions.items()
            if all(np.array_equal(settings[key], new) for key, new in action(settings).items())
        ],
    }


def apply_event(view: View, options: Options, event: dict[str, Any]) -> Options:
    """Return the options after `event`, with the changed ones last and without defaults."""
    settings, _ = view.parse_options(options)
    controls = {control.key: control for control in view.controls}
    if "set" in event:
        texts = dict.fromkeys(controls[event["set"]].resets, "") | {event["set"]: event["text"]}
    else:
        if "drag" in event and view.drag:
            changes = view.drag(settings, *event["drag"])
        else:
            changes = view.actions[event["press"]](settings)
        texts = {key: controls[key].format_text(value) for key, value in changes.items()}
    # An implied choice is made explicit, so that it does not depend on the option that implied it.
    implied = [c for c in view.controls if isinstance(c, Choice) and c.implied_by]
    options = {c.name: c.format_text(settings[c.key]) for c in implied} | options
    for key, text in texts.items():
        control = controls[key]
        options.pop(control.name, None)
        if control in implied or text.strip() not in ("", control.format_text(control.default)):
            options[control.name] = text
    return options


def find_invalid_control(
    error: LabError, controls: list[Control], options: Options
) -> Control | None:
    """Return the control that `error` names, or else the one that was changed last."""
    for control in controls:
        parts = control.parts if isinstance(control, Numbers) else ()
        if error.parameter in (control.name, *parts):
            return control
    by_name = {control.name: control for control in controls}
    return next((by_name[name] for name in reversed(options) if name in by_name), None)


def serialize_object(value: Any) -> dict[str, Any]:
    """An array becomes its bytes in base 64, which is fast and can hold NaN."""
    if is_dataclass(value):
        return vars(value)
    return {"base64": base64.b64encode(value.tobytes()).decode(), "shape": value.shape}
