"""The result of grading one file. It holds fractions and diagnostics; weights are applied last."""

import json
import textwrap
from dataclasses import dataclass, field
from enum import StrEnum

from autograder.diagnostics.diagnostic import Diagnostic, render_diagnostics
from autograder.execution.sandbox import SandboxFeature, is_confined
from autograder.failure import (
    Failure,
    decode_diagnostics,
    decode_failure,
    encode_diagnostics,
    encode_failure,
)
from autograder.settings import Settings
from util import Method, escape_non_ascii

METHODS_BY_VALUES_TASK = {
    "part_1_values": [Method.UPDATE_PI, Method.UPDATE_THETA],
    "part_2_values": [Method.COMPUTE_POSTERIOR, Method.PREDICTIVE_MEANS],
}
WHOLE_IMAGES_FRACTION = 1 / 3  # of compute_posterior's weight


class Status(StrEnum):
    """The values are those of the `status` column in grades.csv."""

    GRADED = "graded"
    NO_USABLE_FILE = "review: no usable file"
    CANNOT_LOAD = "review: cannot load"
    MISSING_METHOD = "review: a method or its import is missing"
    AMBIGUOUS_VERSION = "review: which version?"
    OUT_OF_MEMORY = "review: host out of memory"

    @property
    def needs_review(self) -> bool:
        return self is not Status.GRADED


class Scope(StrEnum):
    """The part of a task that a deduction is from."""

    TASK = "task"
    PARTLY_OBSERVED = "partly observed images"
    WHOLE_IMAGES = "whole images"


@dataclass
class Deduction:
    fraction: float  # of the scope's weight: 0.5 or 1
    failures: list[Failure]
    scope: Scope = Scope.TASK

    def compute_marks(self, task_weight: float) -> float:
        """Return the marks that this deduction costs in a task that is worth `task_weight`."""
        whole_images_weight = round(WHOLE_IMAGES_FRACTION * task_weight, 2)
        weights = {
            Scope.TASK: task_weight,
            Scope.WHOLE_IMAGES: whole_images_weight,
            Scope.PARTLY_OBSERVED: task_weight - whole_images_weight,
        }
        return round(self.fraction * weights[self.scope], 3)


@dataclass
class TaskResult:
    deductions: list[Deduction] = field(default_factory=list)
    notes: list[Diagnostic] = field(default_factory=list)  # advice that costs no marks

    @property
    def failures(self) -> list[Failure]:
        return [failure for deduction in self.deductions for failure in deduction.failures]


@dataclass
class Report:
    """A task that is absent from `tasks` was not run, and earns nothing."""

    seed: int
    status: Status = Status.GRADED
    sandbox_features: list[SandboxFeature] | None = None  # None if no code was run
    diagnostics: list[Diagnostic] = field(default_factory=list)  # about the file as a whole
    tasks: dict[str, TaskResult] = field(default_factory=dict)

    def has_passed(self, task: str) -> bool:
        return task in self.tasks and not self.tasks[task].deductions

    def request_review(self, status: Status, diagnostics: list[Diagnostic]) -> None:
        """Add `diagnostics`, and set `status` unless there is already a reason for a review."""
        self.diagnostics += diagnostics
        if not self.status.needs_review:
            self.status = status


def compute_marks(report: Report, settings: Settings) -> dict[str, float]:
    """Return the marks that each task in `settings.code_weights` earns."""
    marks = dict.fromkeys(settings.code_weights, 0.0)
    for task in marks.keys() & report.tasks.keys():
        weight = settings.code_weights[task]
        lost = sum(deduction.compute_marks(weight) for deduction in report.tasks[task].deductions)
        marks[task] = round(float(weight - lost), 3)
    return marks


def compute_total(report: Report, settings: Settings) -> float:
    return round(sum(compute_marks(report, settings).values()), 3)


def list_mistakes(report: Report) -> list[tuple[str, Diagnostic]]:
    """Return each task's main hints, to be counted over a class.

    Printed values that are wrong because a method is wrong are not a second mistake.
    """
    mistakes = [
        (task, hint)
        for task, result in report.tasks.items()
        if all(map(report.has_passed, METHODS_BY_VALUES_TASK.get(task, [])))
        for failure in result.failures
        for hint in failure.hints[:2]
    ]
    return list(dict.fromkeys(mistakes))


# ---- Text ----


def render_report(report: Report, settings: Settings, file_name: str) -> str:
    return f"{render_header(report, file_name)}\n\n{render_table(report, settings)}"


def render_table(report: Report, settings: Settings) -> str:
    """Return the marks, with each task's feedback."""
    lines = []
    for task, marks in compute_marks(report, settings).items():
        lines.append(f"{task:28}{marks:4g} / {settings.code_weights[task]}")
        if feedback := render_feedback(report, settings, task):
            lines.append(textwrap.indent(feedback, "    "))
    lines.append(f"{'Total':28}{compute_total(report, settings):4g} / {settings.code_total}")
    return "\n".join(lines)


def render_header(report: Report, file_name: str) -> str:
    confinement = describe_confinement(report.sandbox_features)
    lines = [f"File: {file_name}", f"Seed: {report.seed}", f"Confinement: {confinement}"]
    if report.status.needs_review:
        lines.append(f"Status: {report.status} (a person should look at this)")
    return escape_non_ascii("\n".join([*lines, *map(str, report.diagnostics)]))


def render_feedback(report: Report, settings: Settings, task: str) -> str:
    """Return the deductions and notes of `task`, or "" if it has none."""
    result, lines = report.tasks.get(task, TaskResult()), []
    for deduction in result.deductions:
        marks = deduction.compute_marks(settings.code_weights[task])
        scope = "" if deduction.scope is Scope.TASK else f"{deduction.scope}: "
        lines.append(f"[{scope}{marks:g} {'mark' if marks == 1 else 'marks'} lost]")
        lines += map(str, deduction.failures)
    if result.notes:
        lines.append(render_diagnostics(result.notes))
    return "\n".join(lines)


def describe_confinement(features: list[SandboxFeature] | None) -> str:
    if features is None:
        return "nothing was run"
    text = ", ".join(["own process", "time limits", *features])
    return text if is_confined(features) else f"{text}; NOT fully confined by the kernel"


# ---- JSON ----


def serialize_report(report: Report) -> str:
    """Return JSON that holds the names of enum members, so that their text can be reworded."""
    tasks = {
        task: {
            "deductions": [
                [
                    deduction.fraction,
                    [*map(encode_failure, deduction.failures)],
                    deduction.scope.name,
                ]
                for deduction in result.deductions
            ],
            "notes": encode_diagnostics(result.notes),
        }
        for task, result in report.tasks.items()
    }
    features = report.sandbox_features
    return json.dumps(
        {
            "seed": report.seed,
            "status": report.status.name,
            "sandbox_features": features and [feature.name for feature in features],
            "diagnostics": encode_diagnostics(report.diagnostics),
            "tasks": tasks,
        }
    )


def deserialize_report(text: str) -> Report:
    data = json.loads(text)
    report = Report(data["seed"], Status[data["status"]])
    if data["sandbox_features"] is not None:
        report.sandbox_features = [SandboxFeature[name] for name in data["sandbox_features"]]
    report.diagnostics = decode_diagnostics(data["diagnostics"])
    for task, result in data["tasks"].items():
        deductions = [
            Deduction(fraction, [*map(decode_failure, failures)], Scope[scope])
            for fraction, failures, scope in result["deductions"]
        ]
        report.tasks[task] = TaskResult(deductions, decode_diagnostics(result["notes"]))
    return report
