"""The nodes of a method that the repair search may replace."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from autograder.diagnostics import source


@dataclass(eq=False)
class Site:
    """A node, the field of `parent` that holds it, and its index there if that is a list."""

    node: source.Located
    parent: ast.AST
    field: str
    index: int | None

    @property
    def span(self) -> tuple[int, int, int | None]:
        return self.node.lineno, self.node.col_offset, self.node.end_col_offset

    @cached_property
    def descendants(self) -> list[ast.AST]:
        return list(ast.walk(self.node))

    @cached_property
    def operator_count(self) -> int:
        return sum(isinstance(node, ast.BinOp) for node in self.descendants)

    @property
    def is_sum(self) -> bool:
        return isinstance(getattr(self.node, "op", None), ast.Add | ast.Sub)

    @contextmanager
    def replace_node(self, text: str, keeps_operands: bool = False) -> Iterator[None]:
        """Within the block, the tree has the source `text` here, with the old node's position.

        With `keeps_operands`, what it shares with the old node keeps its own position, so that a
        further edit there can be underlined.
        """
        is_expression = isinstance(self.node, ast.expr)
        new_node: ast.AST
        new_node = ast.parse(text, mode="eval").body if is_expression else ast.parse(text).body[0]
        for node in ast.walk(new_node):
            ast.copy_location(node, self.node)
        if keeps_operands:
            operands = {ast.dump(n): n for n in self.descendants[::-1] if isinstance(n, ast.expr)}
            new_node = OperandRestorer(operands).visit(new_node)
        self.set_node(new_node)
        try:
            yield
        finally:
            self.set_node(self.node)

    def set_node(self, node: ast.AST) -> None:
        if self.index is None:
            setattr(self.parent, self.field, node)
        else:
            getattr(self.parent, self.field)[self.index] = node


class OperandRestorer(ast.NodeTransformer):
    def __init__(self, operands_by_dump: Mapping[str, ast.AST]) -> None:
        self.operands_by_dump = operands_by_dump

    def visit(self, node: ast.AST) -> ast.AST:
        return self.operands_by_dump.get(ast.dump(node)) or self.generic_visit(node)


def iter_sites(parent: ast.AST) -> Iterator[Site]:
    """Yield the student's statements and values within `parent`, outer ones first."""
    for field, value in ast.iter_fields(parent):
        if field in ("annotation", "returns", "decorator_list"):
            continue
        for index, node in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(node, ast.stmt) and (source.is_given(node) or source.is_debugging(node)):
                continue
            if isinstance(node, ast.stmt | ast.expr) and is_editable(node, parent, field):
                yield Site(node, parent, field, index)
            if isinstance(node, ast.AST):
                yield from iter_sites(node)


def is_editable(node: source.Located, parent: ast.AST, field: str) -> bool:
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Constant(value=str() | None):
            return False
        case ast.Name(id="self" | "np") | ast.Attribute(attr="prior" | "params" | "shape"):
            return False
        case ast.Slice() | ast.Starred():
            return False
        case ast.Tuple() if isinstance(parent, ast.Subscript):
            return False
    return field != "func" and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
