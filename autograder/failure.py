"""Why a method failed, and the JSON form in which that leaves a worker or is stored."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from autograder.diagnostics.diagnostic import Argument, Code, Diagnostic, render_diagnostics
from autograder.diagnostics.hints import Hint, Symbol
from autograder.diagnostics.messages import EdgeCase, Message, Remark

CODES: list[Code] = [*Message, *EdgeCase, *Remark, *Hint, *Symbol]
CODES_BY_NAME = {repr(code): code for code in CODES}


class FailureKind(StrEnum):
    WRONG = auto()
    REVERSIBLE = auto()  # Case.undoes_error undoes it, so a second error can be found behind it
    NOT_IMPLEMENTED = auto()
    UNAVAILABLE = auto()  # the method or a name that it needs is missing, which asks for a review
    TERMINATED = auto()  # it exceeded a limit or ended its process, so it is not called again


@dataclass
class Failure(Exception):
    """`hints` name the errors, and `evidence` shows them."""

    hints: list[Diagnostic]
    evidence: list[Diagnostic] = field(default_factory=list)
    kind: FailureKind = FailureKind.WRONG

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self.hints + self.evidence

    @property
    def is_final(self) -> bool:
        """Whether the method can give no result, so that calling it again is pointless."""
        return self.kind not in (FailureKind.WRONG, FailureKind.REVERSIBLE)

    def has_code(self, *codes: Code) -> bool:
        return any(diagnostic.code in codes for diagnostic in self.diagnostics)

    def __str__(self) -> str:
        return render_diagnostics(self.diagnostics)


def encode_diagnostics(diagnostics: list[Diagnostic]) -> list[object]:
    def encode_argument(value: Argument) -> object:
        if not isinstance(value, Diagnostic):
            return value
        return [repr(value.code), {k: encode_argument(v) for k, v in value.arguments.items()}]

    return [encode_argument(diagnostic) for diagnostic in diagnostics]


def decode_diagnostics(data: list[Any]) -> list[Diagnostic]:
    def decode_argument(value: Any) -> Argument:
        return decode_diagnostics([value])[0] if isinstance(value, list) else value

    return [
        Diagnostic(CODES_BY_NAME[name], {k: decode_argument(v) for k, v in arguments.items()})
        for name, arguments in data
    ]


def encode_failure(failure: Failure) -> list[object]:
    return [encode_diagnostics(failure.hints), encode_diagnostics(failure.evidence), failure.kind]


def decode_failure(data: list[Any]) -> Failure:
    hints, evidence, kind = data
    return Failure(decode_diagnostics(hints), decode_diagnostics(evidence), FailureKind(kind))
