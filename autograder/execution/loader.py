"""Run a submission's statements, with its imports limited and its debugging made harmless."""

import ast
import builtins
import copy
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from types import CodeType, ModuleType
from typing import Any, Self

import numpy as np

from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.exceptions import format_error
from autograder.diagnostics.messages import Message
from autograder.diagnostics.source import (
    DEFER_ANNOTATIONS,
    StudentModule,
    is_debugging,
    rewrite_statements,
)
from autograder.execution import migration
from autograder.execution.dependency_analysis import (
    CLASS_NAMES,
    DependencyGraph,
    find_loaded_globals,
    get_imported_name,
)
from autograder.execution.parser import FILE_NAME, ParsedSource
from autograder.failure import Failure
from autograder.invocation import LocalCode
from util import METHOD_NAMES

NULL_PACKAGES = {"matplotlib", "mpl_toolkits", "pylab", "pdb", "IPython"}
ALLOWED_PACKAGES = {"numpy", "scipy", "util", "mixture", *sys.stdlib_module_names}
MAX_EARLIER_VERSIONS = 3  # each is graded in full
BINDING = re.compile(r"(?m)\b(?:def|class|import|as) +(\w+)|^\W*(\w+)[\w, ]*=(?!=)")


class NullModule:
    """Replaces Matplotlib and the debugger. It accepts any use, and does nothing."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":  # for `import *`
            return ["plt", "figure", "imshow", "matshow", "plot", "title", "draw", "pause", "show"]
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator[Self]:
        return iter([self, self])  # for `figure, axes = plt.subplots()`

    def __call__(self, *args: object, **kwargs: object) -> Self:
        return self

    def __exit__(self, *args: object) -> None:
        pass

    __getitem__ = __setitem__ = __enter__ = __call__


def create_null_pylab() -> NullModule:
    """Return a NullModule that, like pylab, also exports NumPy's names."""
    pylab = NullModule()
    names = (set(np.__all__) & set(vars(np))) - {"abs", "bool", "max", "min", "pow", "round"}
    vars(pylab).update({name: vars(np)[name] for name in names}, np=np)
    vars(pylab)["__all__"] = [*pylab.__all__, *vars(pylab)]
    return pylab


def import_allowed(name: str, *args: Any, **kwargs: Any) -> object:
    """As `__import__`, for the packages that every student has, so marks are the same anywhere."""
    package = name.partition(".")[0]
    if package in NULL_PACKAGES:
        return create_null_pylab() if name.endswith("pylab") else NullModule()
    if package not in ALLOWED_PACKAGES:
        raise ImportError(
            f"the grader does not offer {package}. Your methods may use numpy, scipy, util and "
            "the standard library; put any helpers in mixture.py"
        )
    try:
        return builtins.__import__(name, *args, **kwargs)
    except ImportError as error:  # its own message may hold a path on the grader's machine
        raise ImportError(str(error).partition(" (")[0]) from None


def split_import(statement: ast.stmt) -> list[ast.stmt]:
    """Give each name in an import a statement of its own, so that one can fail alone."""
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return [statement]
    singles = [copy.copy(statement) for _ in statement.names]
    for single, alias in zip(singles, statement.names, strict=True):
        single.names = [alias]
    return [*singles]


def is_main_block(statement: ast.stmt) -> bool:
    """Return whether `statement` does nothing unless the file is run as a script."""
    if not isinstance(statement, ast.If) or statement.orelse:
        return False
    return ast.unparse(statement.test) == "__name__ == '__main__'"


class Program:
    """The statements of one submission that its classes need, compiled to be run repeatedly.

    With `cutoff_line`, overrides from that line on are left out, which gives an earlier version.
    """

    def __init__(self, parsed: ParsedSource, cutoff_line: int | None = None) -> None:
        self.parsed, self.cutoff_line = parsed, cutoff_line
        parsed.tree.body = [single for s in parsed.tree.body for single in split_import(s)]
        self.graph = DependencyGraph([s for s in parsed.tree.body if not is_main_block(s)])
        self.statements = self.graph.select_statements(self.compile_statement)
        self.overrides = self.graph.find_overrides(self.statements)
        for statement in self.overrides:
            if cutoff_line and statement.lineno >= cutoff_line:
                del self.statements[statement]

    @cached_property
    def used_names(self) -> set[str]:
        names = (node.id for node in ast.walk(self.parsed.tree) if isinstance(node, ast.Name))
        return {"*", *names}

    def compile_statement(self, statement: ast.stmt) -> CodeType:
        rewrite_statements(statement, self.rewrite_statement)
        body = self.rewrite_statement(statement) if is_debugging(statement) else [statement]
        return compile(ast.Module(body, []), FILE_NAME, "exec", DEFER_ANNOTATIONS, True)

    def rewrite_statement(self, statement: ast.stmt) -> list[ast.stmt]:
        """Drop unused imports, and let a print or plot fail: one for MNIST may not suit a case."""
        if isinstance(statement, ast.Import | ast.ImportFrom):
            singles = zip(split_import(statement), statement.names, strict=True)
            return [
                single for single, alias in singles if get_imported_name(alias) in self.used_names
            ]
        if not is_debugging(statement):
            return [statement]
        handler = ast.ExceptHandler(ast.Name("Exception"), None, [ast.Pass()])
        return [
            ast.fix_missing_locations(ast.copy_location(ast.Try([statement], [handler]), statement))
        ]

    def list_ambiguities(self) -> list[Diagnostic]:
        """Return the places where the author may have meant other code than that which runs."""
        functions = [s for s in self.parsed.tree.body if isinstance(s, ast.FunctionDef)]
        ambiguities = [
            Message.UNATTACHED_METHOD(line=function.lineno, name=function.name)
            for function in functions
            if function.name in METHOD_NAMES
            and not (function.decorator_list or function.name in self.used_names)
        ]
        if not (self.overrides or self.parsed.unread_cells):
            return ambiguities
        needed = find_loaded_globals(self.statements.values()) | METHOD_NAMES | set(CLASS_NAMES)
        for number, cell in self.parsed.unread_cells.items():
            if names := {name for match in BINDING.findall(cell) for name in match} & needed:
                ambiguities.append(Message.UNREAD_CELL(cell=number, name=min(names)))
        return self.list_cutoffs(needed) + ambiguities

    def list_cutoffs(self, needed_names: set[str]) -> list[Diagnostic]:
        """Return where earlier versions end, latest first.

        One ends before each change to a class, and one before the first override after them all.
        """
        class_changes: list[Diagnostic] = []
        rebindings: list[Diagnostic] = []
        for statement, names in self.overrides.items():
            is_class = isinstance(statement, ast.ClassDef)
            changed_names = names if is_class else self.graph.modified_names[statement]
            if classes := changed_names & set(CLASS_NAMES):
                class_changes.append(
                    Message.CLASS_CHANGED(line=statement.lineno, name=min(classes))
                )
                rebindings = []
            elif read_names := names & needed_names:
                rebindings.append(Message.REBOUND_NAME(line=statement.lineno, name=min(read_names)))
        return (rebindings[:1] + class_changes[::-1])[:MAX_EARLIER_VERSIONS]

    def load_module(self) -> LocalCode:
        """Build a new module. A statement that fails matters only if a method needs its names."""
        module = sys.modules["mixture"] = ModuleType("mixture")
        module.__file__ = FILE_NAME
        silent = {
            "input": lambda prompt="": "",
            "breakpoint": NullModule(),
            "display": NullModule(),
        }
        vars(module)["__builtins__"] = vars(builtins) | silent | {"__import__": import_allowed}
        student = StudentModule(module)
        student.text, student.tree = self.parsed.text, self.parsed.tree
        for statement, code in self.statements.items():
            try:
                exec(code, vars(module))
            except (Exception, SystemExit) as error:
                cause = Message.ERROR_AT_LINE(line=statement.lineno, error=format_error(error))
                cause = student.load_errors.get(getattr(error, "name", ""), cause)
                student.load_errors.update(dict.fromkeys(self.graph.bound_names[statement], cause))
        for name in CLASS_NAMES:
            if name not in vars(module):
                if any(getattr(s, "module", "") == "mixture" for s in self.statements):
                    raise Failure([Message.IMPORTS_MIXTURE()])
                raise Failure([student.load_errors.get(name, Message.MISSING_CLASS(name=name))])
        migration.accept_matrices(module)
        return LocalCode(student)
