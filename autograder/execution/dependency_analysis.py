"""Select the top-level statements that Model, Prior and Params depend on.

So a call that trains, draws or prints never runs, and neither does an import that they do not use.
"""

import ast
import builtins
import dis
from collections.abc import Callable, Iterable, Iterator
from types import CodeType

CLASS_NAMES = ["Model", "Prior", "Params"]
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class DependencyGraph:
    """The names that each top-level statement of `body` binds or modifies."""

    def __init__(self, body: list[ast.stmt]) -> None:
        self.body = body
        nodes = {statement: list(walk_top_level(statement)) for statement in body}
        self.bound_names = {statement: find_bound_names(nodes[statement]) for statement in body}
        variables = {n for s in body if not is_definition(s) for n in self.bound_names[s]}
        functions = {s.name: s for s in body if isinstance(s, ast.FunctionDef)}
        self.modified_names = {s: find_modified_names(nodes[s], variables, functions) for s in body}

    def select_statements(
        self, compile_statement: Callable[[ast.stmt], CodeType]
    ) -> dict[ast.stmt, CodeType]:
        """Return, in their order and compiled, the statements that the classes depend on."""
        pending = {s: self.bound_names[s] | self.modified_names[s] for s in self.body}
        needed_names, compiled = {*CLASS_NAMES, "*"}, {}
        while selected := [s for s, names in pending.items() if names & needed_names]:
            for statement in selected:
                del pending[statement]
                compiled[statement] = compile_statement(statement)
                # These include attribute names, which is harmless and quicker than excluding them.
                needed_names.update(*(code.co_names for code in walk_code(compiled[statement])))
        return {statement: compiled[statement] for statement in self.body if statement in compiled}

    def find_overrides(self, statements: Iterable[ast.stmt]) -> dict[ast.stmt, set[str]]:
        """Return the existing names that each of `statements` changes once Model is defined.

        In a notebook such a cell can be run after the methods have been used, and so do no harm.
        """
        known_names = set(vars(builtins))
        overrides = {}
        for statement in statements:
            names = self.bound_names[statement] | self.modified_names[statement]
            # `import *` may have set any name.
            changed_names = names if "*" in known_names else names & known_names
            if changed_names and "Model" in known_names:
                overrides[statement] = changed_names
            known_names |= self.bound_names[statement]
        return overrides


def is_definition(statement: ast.stmt) -> bool:
    return isinstance(statement, Definition | ast.Import | ast.ImportFrom)


def walk_top_level(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes of a statement, apart from the bodies of its functions and classes."""
    yield node
    children = node.decorator_list if isinstance(node, Definition) else ast.iter_child_nodes(node)
    for child in children:
        yield from walk_top_level(child)


def walk_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from walk_code(constant)


def find_loaded_globals(codes: Iterable[CodeType]) -> set[str]:
    """Return the global names that `codes` read."""
    return {
        instruction.argval
        for code in codes
        for inner in walk_code(code)
        for instruction in dis.get_instructions(inner)
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    }


def get_imported_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def find_bound_names(nodes: list[ast.AST]) -> set[str]:
    """Return the global names that `nodes` define, import or assign to."""
    names = set()
    for node in nodes:
        if isinstance(node, Definition):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(get_imported_name(node))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def find_modified_names(
    nodes: list[ast.AST], variables: set[str], functions: dict[str, ast.FunctionDef]
) -> set[str]:
    """Return the variables and classes that `nodes`, or the `functions` they call, may modify."""
    called_names = {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
    nodes = nodes + [
        n for name in called_names & functions.keys() for n in ast.walk(functions[name])
    ]
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Global):
            names.update(node.names)
        elif isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            names |= list_path_names(node) & {*variables, *CLASS_NAMES}  # as Model.update_pi = ...
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            names |= list_path_names(node.value.func) & variables  # as SETTINGS.update(...)
        elif isinstance(node, ast.Call):  # as setattr(Model, ...), or a decorator that adds to it
            last_names = (getattr(a, "attr", None) or getattr(a, "id", "") for a in node.args)
            names.update(name for name in last_names if name in CLASS_NAMES)
    return names


def list_path_names(node: ast.AST) -> set[str]:
    """Return {"a", "b", "c"} for a.b[i].c."""
    if isinstance(node, ast.Attribute):
        return {node.attr} | list_path_names(node.value)
    if isinstance(node, ast.Subscript):
        return list_path_names(node.value)
    return {node.id} if isinstance(node, ast.Name) else set()
