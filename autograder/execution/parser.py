"""Parse a submitted file, a script or a notebook, reading its cells as IPython does."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import decode_source

from autograder.diagnostics.exceptions import describe_syntax_error
from autograder.diagnostics.messages import Message
from autograder.failure import Failure

FILE_NAME = "mixture.py"
IPYTHON_LINE = re.compile(r"(\s*)([%!?]|pip install |[\w, ]+= *[%!]|[\w.]+\?+\s*$)")
# Line magics that run the rest of their line as Python.
STATEMENT_MAGIC = re.compile(r"([\w, ]+= *)?%(?:time|prun) +(?!-| )(.*)")
# Cell magics whose body is Python that stays in effect.
MAGIC = r"(writefile|file|time|capture|prun|debug)\b"
PYTHON_CELL = re.compile(rf"(?!%%)|%%{MAGIC}")
COMMENTED_CELL = re.compile(rf"(?m)(?<=Python compatibility\.\n)# %%{MAGIC}.*\n(?P<code>(#.*\n?)*)")
QUOTED_CODE = re.compile(
    r"(?m)get_ipython\(\)\.run_"
    rf"(cell_magic\('{MAGIC}', ?'[^']*'|line_magic\('(time|prun)'), ?(?P<code>['\"][^-].*)\)$"
)
# The first prompt of a pasted session, and the pattern of all its prompts.
PROMPTS = {
    r">>>( |$)": r"(?m)^(>>>|\.\.\.)( |$)",
    r"In \[\d+\]: ": r"(?m)^(In \[\d+\]: | *\.{3,}: ?)",
}
DEFINES_A_CLASS = re.compile(r"(?m)^\s*(class (Model|Prior|Params)\b|[\w.]*\bModel\.\w+ *=(?!=))")


@dataclass
class ParsedSource:
    text: str  # valid Python, whose line numbers are the tree's
    tree: ast.Module
    unread_cells: dict[int, str] = field(default_factory=dict)  # by their number among code cells


def parse_source(source: bytes) -> ParsedSource:
    """Parse a file, or raise Failure with one line that says why it cannot be parsed."""
    try:
        text = decode_source(source)
    except (SyntaxError, ValueError, LookupError):  # one invalid byte must not cost marks
        text = source.decode("utf-8-sig", errors="replace")
    if not text.strip():
        raise Failure([Message.EMPTY_FILE()])
    if text.startswith("%PDF"):
        raise Failure([Message.PDF_FILE()])
    if "\0" in text:
        raise Failure([Message.NULL_BYTES()])
    try:
        if re.match(r'\s*\{\s*"', text):
            return parse_notebook(text)
        return parse_script(restore_exported_cells(text))
    except SyntaxError as error:
        raise Failure([describe_syntax_error(error)]) from None


def parse_script(text: str) -> ParsedSource:
    """Parse code, translating or skipping the lines that only IPython understands."""
    lines = re.split(r"\r\n?|\n", text)
    while True:
        text = "\n".join(lines)
        try:
            return ParsedSource(text, ast.parse(text, FILE_NAME))
        except SyntaxError as error:
            index = min(error.lineno or 1, len(lines)) - 1
            match = IPYTHON_LINE.match(lines[index])
            if not match:
                raise
            end = index
            while lines[end].endswith("\\") and end + 1 < len(lines):
                end += 1
            line = " ".join(line.removesuffix("\\").strip() for line in lines[index : end + 1])
            blank_lines = [""] * (end - index)
            lines[index : end + 1] = [match[1] + translate_ipython_line(line), *blank_lines]


def translate_ipython_line(line: str) -> str:
    if line.startswith("%pylab"):
        return "from pylab import *"
    magic = STATEMENT_MAGIC.match(line)
    return magic.expand(r"\1\2") if magic else "pass"


def restore_exported_cells(text: str) -> str:
    """Exports hide the code that a magic runs: Colab's in comments, and Jupyter's in a string."""
    if "%" not in text and "get_ipython" not in text:
        return text
    text = COMMENTED_CELL.sub(lambda cell: "\n" + re.sub(r"(?m)^# ?", "", cell["code"]), text)
    text = re.sub(r"(?m)^(# %pylab|get_ipython\(\).run_line_magic\('pylab').*", "%pylab", text)
    return QUOTED_CODE.sub(unquote_code, text)


def unquote_code(match: re.Match[str]) -> str:
    """Return the code that a magic is given. As in a notebook, invalid code is left out."""
    with suppress(SyntaxError, ValueError, TypeError):
        code = normalize_cell(str(ast.literal_eval(match["code"])))
        if is_needed_cell(code):
            return code
    return match[0]


def normalize_cell(cell: str) -> str:
    """Remove leading blank lines, the first line's indentation, and the prompts of a session."""
    cell = re.sub(r"\A\s*\n", "", cell.replace("\r\n", "\n"))
    indentation = cell[: len(cell) - len(cell.lstrip(" \t"))]
    cell = re.sub(f"(?m)^{indentation}", "", cell)
    for first_prompt, any_prompt in PROMPTS.items():
        if any(re.match(first_prompt, line) for line in cell.split("\n")[:2]):
            return re.sub(any_prompt, "", cell)
    if cell.startswith("%%"):  # the body is a cell of its own
        magic, _, body = cell.partition("\n")
        return f"{magic}\n{normalize_cell(body)}"
    return cell


def parse_notebook(text: str) -> ParsedSource:
    """Join a notebook's cells of Python. An invalid cell is left out, unless it defines a class."""
    try:
        code_cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        # JSON can hold half of a surrogate pair, which Python cannot parse even in a comment.
        texts = ["".join(cell["source"]).encode(errors="replace").decode() for cell in code_cells]
        cells = [normalize_cell(text) for text in texts]
    except (ValueError, KeyError, TypeError):
        raise Failure([Message.DAMAGED_NOTEBOOK()]) from None
    python_cells, unread_cells = {}, {}
    for number, cell in enumerate(cells, 1):
        if is_needed_cell(cell):
            python_cells[number] = cell
        else:
            unread_cells[number] = cell
    try:
        parsed = parse_script("\n".join(python_cells.values()))
    except SyntaxError:
        for number, cell in python_cells.items():
            if error := find_syntax_error(cell):
                cause = describe_syntax_error(error)
                raise Failure([Message.IN_CELL(cell=number, cause=cause)]) from None
        raise
    parsed.unread_cells = unread_cells
    return parsed


def is_needed_cell(cell: str) -> bool:
    """Return whether `cell` is valid Python, or defines a class, whose error must be reported."""
    if not PYTHON_CELL.match(cell):
        return False
    return bool(DEFINES_A_CLASS.search(cell)) or not find_syntax_error(cell)


def find_syntax_error(text: str) -> SyntaxError | None:
    try:
        parse_script(text)
    except SyntaxError as error:
        return error
    return None
