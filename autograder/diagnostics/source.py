"""A student's module with its syntax tree, and helpers for reading that tree."""

import __future__

import ast
import difflib
import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.messages import Message
from util import METHOD_NAMES, Method, escape_non_ascii

type Located = ast.expr | ast.stmt

MNIST_SIZES = {10, 28, 50, 100, 784, 10_000, 60_000}
# The statements around the blank of compute_posterior, in this and in earlier starters.
GIVEN_STATEMENT = re.compile(
    r"nothing_hidden = M is None"
    r"|if M is None:\s+M = (util\.create_full_mask|np\.ones_like)\(X\)"
    r"|log_pi, log_on, log_off = self\.params\.logs\(\)"
    r"|return (softmax\((np\.asarray\()?log_joint\)?, axis=1\)|normalise_logs\(log_joint\))"
)
BLOCK_FIELDS = "body", "handlers", "cases", "orelse", "finalbody"
MAX_UNDERLINED_WIDTH = 100
DEFER_ANNOTATIONS = __future__.annotations.compiler_flag  # so that a wrong one costs no marks


@dataclass
class StudentModule:
    """A loaded mixture.py. By default, its text and tree are read from its file when needed."""

    module: ModuleType
    load_errors: dict[str, Diagnostic] = field(default_factory=dict)  # by the names left unset

    @cached_property
    def text(self) -> str:
        return decode_source(Path(str(self.module.__file__)).read_bytes())

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.text)

    def find_function(self, method: Method) -> ast.FunctionDef | None:
        """Return the `def` of the function that Model has as `method`, if it is in this file."""
        function = inspect.unwrap(getattr(self.module.Model, method))
        if getattr(function, "__globals__", None) is not vars(self.module):
            return None
        name, line = function.__code__.co_name, function.__code__.co_firstlineno
        definitions = (
            node for node in walk_statements(self.tree) if isinstance(node, ast.FunctionDef)
        )
        return next((d for d in definitions if d.name == name and d.lineno >= line), None)

    def create_underline(self, node: Located, function_name: str) -> Diagnostic:
        """Return the first line of `node` with carets under it, as in a traceback."""
        line = self.text.split("\n")[node.lineno - 1].encode()  # the offsets count UTF-8 bytes
        end = node.end_col_offset if node.end_lineno == node.lineno else len(line)
        before, marked, after = (
            escape_non_ascii(part.decode(errors="replace")).replace("\t", " ")
            for part in (line[: node.col_offset], line[node.col_offset : end], line[end:])
        )
        before, marked = before.lstrip(), marked.rstrip()
        if len(before) > MAX_UNDERLINED_WIDTH - 20:
            before = "..." + before[-40:]
        text = (before + marked + after).rstrip()[:MAX_UNDERLINED_WIDTH]
        carets = (" " * len(before) + "^" * len(marked))[:MAX_UNDERLINED_WIDTH]
        return Message.UNDERLINE(line=node.lineno, function=function_name, text=text, carets=carets)


def walk_statements(node: ast.AST) -> Iterator[ast.stmt]:
    """Yield the statements within `node`, in the order of the source."""
    for name in BLOCK_FIELDS:
        for child in getattr(node, name, ()):
            if isinstance(child, ast.stmt):
                yield child
            yield from walk_statements(child)


def rewrite_statements(node: ast.AST, rewrite: Callable[[ast.stmt], list[ast.stmt]]) -> None:
    """Replace each statement within `node`, outermost first, by `rewrite(statement)`."""
    for name in BLOCK_FIELDS:
        block = getattr(node, name, [])
        children = list(block)
        if children and isinstance(children[0], ast.stmt):
            placeholder = ast.copy_location(ast.Pass(), children[0])
            block[:] = [new for statement in children for new in rewrite(statement)] or [
                placeholder
            ]
        for child in children:
            rewrite_statements(child, rewrite)


def has_nested_loop(node: ast.AST) -> bool:
    return any(
        sum(isinstance(inner, ast.For | ast.comprehension) for inner in ast.walk(outer)) > 1
        for outer in ast.walk(node)
        if isinstance(outer, ast.For | ast.ListComp | ast.GeneratorExp)
    )


def quote_node(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return f"`{text}`" if len(text) <= 70 else f"`{text[:66]} ...`"


def get_called_name(node: ast.AST) -> str:
    """Return "dot" for np.dot(...), a.dot(...) or dot(...), and "" for what is not a call."""
    if not isinstance(node, ast.Call):
        return ""
    return getattr(node.func, "attr", None) or getattr(node.func, "id", "")


def is_debugging(statement: ast.AST) -> bool:
    """Return whether `statement` only prints or plots."""
    if not isinstance(statement, ast.Expr):
        return False
    call = getattr(statement.value, "elt", statement.value)  # a comprehension of prints counts too
    if not isinstance(call, ast.Call):
        return False
    is_plot = re.match(r"(plt|pylab|ax|axes)\b", ast.unparse(call.func))
    return bool(is_plot) or get_called_name(call) in ("print", "pprint", "display")


def is_given(statement: ast.stmt) -> bool:
    return bool(GIVEN_STATEMENT.fullmatch(ast.unparse(statement)))


def is_mnist_size(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int) and node.value in MNIST_SIZES
    return isinstance(node, ast.Name) and node.id == "IMAGE_DIM"


def locate_missing_method(tree: ast.Module, method: Method) -> Diagnostic:
    """Return where a method that Model lacks seems to have gone."""
    lines = {s.name: s.lineno for s in walk_statements(tree) if isinstance(s, ast.FunctionDef)}
    if method in lines:
        return Message.METHOD_OUTSIDE_CLASS(line=lines[method])
    for name in difflib.get_close_matches(method, set(lines) - METHOD_NAMES, n=1):
        return Message.METHOD_RENAMED(line=lines[name], name=name)
    return Message.METHOD_DELETED()
