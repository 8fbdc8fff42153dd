"""A finding as data: a code and its arguments. Text is rendered last, and no branch reads it."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from typing import Self

# A string is a name, a formula, a table or quoted code. The checker's own words are Diagnostics.
type Argument = str | int | float | Diagnostic

LINE_WIDTH = 92


class Code(Enum):
    """The base of the enums of codes. A member is identified by its name, and has a template."""

    template: str

    def __new__(cls, template: str) -> Self:
        member = object.__new__(cls)
        member._value_ = len(cls.__members__)
        member.template = template
        return member

    def __call__(self, **arguments: Argument) -> "Diagnostic":
        """Return a Diagnostic with this code, as in `Message.TIMEOUT(method=..., seconds=...)`."""
        return Diagnostic(self, arguments)

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


@dataclass(frozen=True)
class Diagnostic:
    code: Code
    arguments: Mapping[str, Argument] = field(default_factory=dict, hash=False)

    def __str__(self) -> str:
        return self.code.template.format_map(self.arguments)


def render_diagnostics(diagnostics: list[Diagnostic]) -> str:
    """Return the text of `diagnostics`, wrapped. An indented line is a table, and is left whole."""
    lines = [line for diagnostic in diagnostics for line in str(diagnostic).splitlines()]
    return "\n".join(line.rstrip() if line.startswith(" ") else wrap_line(line) for line in lines)


@lru_cache(maxsize=1000)  # a class shares most of its hints
def wrap_line(line: str) -> str:
    return textwrap.fill(line, LINE_WIDTH, break_on_hyphens=False)
