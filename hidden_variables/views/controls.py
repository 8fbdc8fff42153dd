"""The kinds of setting. Each parses the text of an option, be it typed, in a URL or an argument."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..maths.domain import LabError, check_count

Settings = dict[str, Any]
Action = Callable[[Settings], Settings]  # Maps the settings to the changes that it makes.


@dataclass(frozen=True)
class Control:
    key: str
    default: Any = None
    label: str = ""  # With a label, it is shown on the page.
    help: str = ""  # With help, it is an option on the command line.
    flag: str = ""  # The option's name, if that is not the key.
    needs: Mapping[str, Any] = field(default_factory=dict)  # It applies only with these settings.
    resets: Sequence[str] = ()  # Changing it returns these options to their defaults.
    buttons: Sequence[str] = ()  # The labels of the view's actions that it offers.

    @property
    def name(self) -> str:
        return self.flag or self.key

    def is_applicable(self, settings: Settings) -> bool:
        return all(settings[key] == value for key, value in self.needs.items())

    def parse_text(self, text: str) -> Any:
        return text

    def format_text(self, value: Any) -> str:
        return "" if value is None else str(value).lower().removesuffix(".0")


@dataclass(frozen=True, kw_only=True)
class Number(Control):
    """A number. With a span, which is (low, high, step), it also has a slider."""

    span: Sequence[float] | None = None
    is_integer: bool = False
    max_value: int | None = None  # Checked on parsing, so that it need not wait for training.

    def parse_text(self, text: str) -> float:
        value = parse_float(self.name, text)
        if self.is_integer and not value.is_integer():
            raise LabError(f"{self.name} must be an integer, got {text}")
        if self.max_value is not None:
            check_count(self.name, int(value), 0, self.max_value)
        return int(value) if self.is_integer else value


@dataclass(frozen=True, kw_only=True)
class Numbers(Control):
    """One number for each of `parts`, or with no parts a list of any length."""

    parts: Sequence[str] = ()

    def parse_text(self, text: str) -> tuple[float, ...]:
        # A comma separates only before white space, since 1,5 may be a decimal.
        words = re.split(r"\s*[,;]?\s+", text.strip(" ,;[]()"))
        if self.parts and len(words) != len(self.parts):
            expected = f"{len(self.parts)} numbers ({' '.join(self.parts)})"
            raise LabError(f"{self.name} must be {expected}, got {len(words)}")
        return tuple(parse_float(self.name, word) for word in words)

    def format_text(self, value: Any) -> str:
        return " ".join(Control.format_text(self, float(number)) for number in value or ())


@dataclass(frozen=True, kw_only=True)
class Choice(Control):
    """Each value with its label. On the command line, a Boolean choice is a bare flag."""

    labels: Mapping[str, str]
    implied_by: str = ""  # Giving this option sets it to True.

    def parse_text(self, text: str) -> str | bool:
        if text.lower() not in self.labels:
            raise LabError(f"{self.name} must be one of {', '.join(self.labels)}, got {text!r}")
        return {"true": True, "false": False}.get(text.lower(), text.lower())


class PixelEdits(Control):
    """{pixel index: 0 or 1}. As text, a hexadecimal number with a base-3 digit for each pixel."""

    def parse_text(self, text: str) -> dict[int, int]:
        if not re.fullmatch(r"[0-9a-f]{1,311}", text):
            raise LabError(f"{self.name} must be 1 to 311 hexadecimal digits, got {text!r}")
        number, edits = int(text, 16), {}
        for index in range(28 * 28):
            number, digit = divmod(number, 3)
            if digit:
                edits[index] = digit - 1
        return edits

    def format_text(self, value: Any) -> str:
        return f"{sum((bit + 1) * 3**index for index, bit in value.items()):x}"


CONTROL_KINDS: dict[str, type[Control]] = {
    "number": Number,
    "numbers": Numbers,
    "choice": Choice,
    "buttons": Control,
    "pixels": PixelEdits,
}


def parse_float(name: str, text: str) -> float:
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        hint = "; use a point for decimals and a space between numbers" if "," in text else ""
        raise LabError(f"{name}: {text!r} is not a number{hint}") from None
