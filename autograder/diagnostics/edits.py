"""The small edits that the repair search tries on a method's syntax tree."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from types import CodeType

import numpy as np

from autograder.diagnostics.shapes import Shape
from autograder.diagnostics.sites import Site
from autograder.diagnostics.source import get_called_name


class EditKind(IntEnum):
    """Where several edits would do, the earliest kind names the error most exactly."""

    CONSTANT = auto()
    OPERATOR = auto()
    REMOVAL = auto()
    NAME = auto()
    ARGUMENT = auto()
    WRAPPER = auto()
    TRANSPOSE = auto()  # of an operand, as an edit of the product
    QUANTITY = auto()
    DIVISOR = auto()
    OPERAND = auto()
    RESULT = auto()  # a value is returned, or named log_joint


type Replacement = tuple[EditKind, str]

NUMERIC_TYPES = np.ndarray, np.number, int, float
OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.MatMult: "@"}
SIMILAR_ATTRIBUTES = [
    ["a_mix", "a_pixels", "b_pixels"],
    ["pi", "theta"],
    ["sum", "mean", "max", "prod"],
    ["log", "exp", "log2", "log10"],
    ["dot", "multiply", "outer"],
    ["zeros", "ones", "empty"],
    ["zeros_like", "ones_like"],
]
REDUCTIONS = {"sum", "mean", "max", "min", "prod", "logsumexp", "softmax"}
OWNERS = ["self.prior", "self.params", "self", "np"]
# What a number, a size or a count may have been written in place of.
SCALARS = ["len(R)", "X.shape[1]", "len(self.params.pi)"]
SCALARS += [f"self.prior.{name}" for name in SIMILAR_ATTRIBUTES[0]]
COUNTS = ["R.sum(axis=0)", "R.sum(axis=0)[:, None]"]


@dataclass
class Context:
    """The shapes of an expression and of the local variables, where the expression is evaluated.

    With `keeps_shape` the method already gives a result, so edits that change a shape are skipped.
    """

    keeps_shape: bool = False
    raises: bool = False
    shape: Shape | None = None  # None if the expression raises, or is not numeric
    local_shapes: dict[str, Shape] = field(default_factory=dict)

    def record_values(
        self, variables: dict[str, object], namespace: dict[str, object], code: CodeType
    ) -> None:
        """Called by the method in place of the expression `code`."""
        if self.local_shapes:  # it is in a loop
            return
        for name, value in variables.items():
            if isinstance(value, NUMERIC_TYPES):
                self.local_shapes[name] = np.shape(value)
        try:
            value = eval(code, namespace, variables)
        except Exception:
            self.raises = True
        else:
            self.shape = np.shape(value) if isinstance(value, NUMERIC_TYPES) else None

    def list_names(self) -> list[str]:
        """Return the local variables that could replace the expression."""
        is_free = self.shape is None or not self.keeps_shape
        return [name for name, shape in self.local_shapes.items() if is_free or shape == self.shape]


def format_operand(node: ast.AST) -> str:
    return f"({ast.unparse(node)})"


def propose_replacements(site: Site, context: Context) -> Iterator[Replacement]:
    """Yield source text that could replace the node at `site`."""
    node = site.node
    match node:
        case ast.stmt():
            yield from edit_statement(node)
            return
        case ast.Constant(value=bool(value)):
            yield EditKind.CONSTANT, str(not value)
        case ast.Constant(value=int(value) | float(value)):
            # A term that should be 0 is found as a removal, which underlines it better.
            values = [
                v for v in (value - 1, value + 1) if v or not isinstance(site.parent, ast.BinOp)
            ]
            yield from ((EditKind.CONSTANT, str(new_value)) for new_value in values)
            yield from ((EditKind.NAME, name) for name in context.local_shapes)
            yield from ((EditKind.QUANTITY, text) for text in SCALARS + COUNTS)
            return
        case ast.Name():
            yield from ((EditKind.NAME, name) for name in context.list_names() if name != node.id)
            if node.id not in context.local_shapes:
                yield from ((EditKind.NAME, f"{owner}.{node.id}") for owner in OWNERS)
                yield from ((EditKind.QUANTITY, text) for text in SCALARS)
        case ast.Attribute():
            yield from edit_attribute(node, context)
        case ast.BinOp():
            yield from edit_operation(node)
        case ast.UnaryOp():
            yield EditKind.REMOVAL, format_operand(node.operand)
            yield EditKind.OPERATOR, f"1 - {format_operand(node.operand)}"
        case ast.Compare():
            yield EditKind.REMOVAL, format_operand(node.left)
            yield EditKind.OPERATOR, f"np.logical_not{format_operand(node)}"
        case ast.Subscript():
            yield EditKind.REMOVAL, format_operand(node.value)
            yield EditKind.OPERATOR, f"{format_operand(node.value)}[:, None]"
        case ast.Tuple(elts=[first, second]):
            yield EditKind.OPERATOR, f"({ast.unparse(second)}, {ast.unparse(first)})"
        case ast.Call():
            yield from edit_call(node, context)
    if context.shape is not None:
        yield from edit_value(site, context, context.shape)


def edit_value(site: Site, context: Context, shape: Shape) -> Iterator[Replacement]:
    """Yield the edits that suit any numeric expression of `shape`."""
    node, text = site.node, format_operand(site.node)
    is_divisor = isinstance(getattr(site.parent, "op", None), ast.Div) and site.field == "right"
    is_whole_value = isinstance(site.parent, ast.stmt) or is_divisor
    wrappers = ["1 - {}", "{} - 1", "{} - 2"]
    if len(shape) == 2 and isinstance(site.parent, ast.Assign):
        wrappers += ["softmax({}, axis=1)"]
    if shape:
        wrappers += ["np.log({})", "np.exp({})"]
    else:
        wrappers += ["{} * len(self.params.pi)"]
    if shape == context.local_shapes.get("M"):
        wrappers += ["{} * M"]
    if shape and not context.keeps_shape:
        wrappers += ["{}[:, None]", "{}.T", "{}.sum(axis=0)"]
    if is_whole_value:
        wrappers += ["-{}"]
    yield from ((EditKind.WRAPPER, wrapper.format(text)) for wrapper in wrappers)
    if site.operator_count <= 1 and not isinstance(node, ast.Name):
        yield from ((EditKind.QUANTITY, name) for name in context.list_names())
    if site.operator_count == 0 and shape[1:] in [(), (1,)] and "R" in context.local_shapes:
        yield from ((EditKind.QUANTITY, count) for count in COUNTS)
    if isinstance(node, ast.Call | ast.Subscript) and not shape:
        yield from ((EditKind.QUANTITY, scalar) for scalar in SCALARS)
    if is_divisor and isinstance(site.parent, ast.BinOp):
        yield EditKind.DIVISOR, f"np.sum({ast.unparse(site.parent.left)})"
    if is_whole_value:
        yield from ((EditKind.OPERAND, f"{text} + {name}") for name in context.local_shapes)
    if isinstance(site.parent, ast.Return) and not isinstance(getattr(node, "op", 0), ast.Div):
        yield EditKind.OPERAND, f"{text} / np.sum({text})"


def edit_statement(statement: ast.stmt) -> Iterator[Replacement]:
    match statement:
        case ast.AugAssign(target=target, op=operator, value=value):
            left, right = ast.unparse(target), format_operand(value)
            for symbol in [*OPERATORS.values(), ""]:
                yield EditKind.OPERATOR, f"{left} {symbol}= {right}"
            if type(operator) in OPERATORS:  # not in place
                yield EditKind.OPERATOR, f"{left} = {left} {OPERATORS[type(operator)]} {right}"
        case ast.Assign(targets=[ast.Tuple(elts=[first, second])], value=value):
            targets = f"{ast.unparse(second)}, {ast.unparse(first)}"
            yield EditKind.OPERATOR, f"{targets} = {format_operand(value)}"
        case ast.Assign(targets=[target], value=value):
            yield EditKind.OPERATOR, f"{ast.unparse(target)} += {format_operand(value)}"
            yield EditKind.RESULT, f"log_joint = {format_operand(value)}"
            yield EditKind.RESULT, f"return {format_operand(value)}"
        case ast.Expr(value=value):
            yield EditKind.RESULT, f"return {format_operand(value)}"
        case ast.Return(value=ast.expr() as value):
            yield EditKind.RESULT, f"log_joint = {format_operand(value)}"
    if isinstance(statement, ast.Assign | ast.AugAssign | ast.Expr | ast.Return | ast.Assert):
        yield EditKind.REMOVAL, "pass"


def list_similar_names(name: str) -> list[str]:
    return [
        other for group in SIMILAR_ATTRIBUTES if name in group for other in group if other != name
    ]


def edit_attribute(node: ast.Attribute, context: Context) -> Iterator[Replacement]:
    owner = format_operand(node.value)
    yield from ((EditKind.NAME, f"{owner}.{name}") for name in list_similar_names(node.attr))
    if context.shape is None:
        yield EditKind.ARGUMENT, f"{owner}.{node.attr}()"
        yield from ((EditKind.NAME, f"{other}.{node.attr}") for other in OWNERS)
        yield from ((EditKind.NAME, f"{owner}.{name}") for name in SIMILAR_ATTRIBUTES[0])
    if node.attr == "T":
        yield EditKind.REMOVAL, owner


def edit_operation(node: ast.BinOp) -> Iterator[Replacement]:
    left, right = format_operand(node.left), format_operand(node.right)
    symbol = OPERATORS.get(type(node.op))
    for other in OPERATORS.values():
        if other != symbol:
            yield EditKind.OPERATOR, f"{left} {other} {right}"
    yield from ((EditKind.REMOVAL, left), (EditKind.REMOVAL, right))
    if symbol is None:
        return
    if symbol in "-/@":
        yield EditKind.OPERATOR, f"{right} {symbol} {left}"
    if symbol in "*@":
        yield EditKind.TRANSPOSE, f"{left}.T @ {right}"
        yield EditKind.TRANSPOSE, f"{left} @ {right}.T"
    for text in regroup_operation(node, symbol):
        yield EditKind.OPERATOR, text


def regroup_operation(node: ast.BinOp, symbol: str) -> Iterator[str]:
    """Yield the same operands and operators, with the parentheses elsewhere."""
    left, right = format_operand(node.left), format_operand(node.right)
    if isinstance(node.left, ast.BinOp) and (inner := OPERATORS.get(type(node.left.op))):
        first, second = format_operand(node.left.left), format_operand(node.left.right)
        yield f"{first} {inner} ({second} {symbol} {right})"
        yield f"({first} {symbol} {right}) {inner} {second}"
    if isinstance(node.right, ast.BinOp) and (inner := OPERATORS.get(type(node.right.op))):
        first, second = format_operand(node.right.left), format_operand(node.right.right)
        yield f"({left} {symbol} {first}) {inner} {second}"
        yield f"{first} {inner} ({left} {symbol} {second})"
    if isinstance(node.right, ast.Call) and len(node.right.args) == 1:
        function, argument = ast.unparse(node.right.func), format_operand(node.right.args[0])
        yield f"{function}({left} {symbol} {argument})"
    # In a sum with one division, that division may be meant for all the terms on either side.
    text = ast.unparse(node)
    if symbol in "+-" and text.count(" / ") == 1:
        yield "({}) / ({})".format(*text.split(" / "))


def edit_call(node: ast.Call, context: Context) -> Iterator[Replacement]:
    function, name = ast.unparse(node.func), get_called_name(node)
    positional = [ast.unparse(argument) for argument in node.args]
    keywords = [ast.unparse(keyword) for keyword in node.keywords]
    arguments = positional + keywords

    def format_call(*arguments: str, callee: str = function) -> str:
        return f"{callee}({', '.join(arguments)})"

    callees = [function[: -len(name)] + other for other in list_similar_names(name)]
    if context.raises or isinstance(node.func, ast.Name):
        callees += [f"self.{name}", f"np.{name}"]
    yield from ((EditKind.NAME, format_call(*arguments, callee=callee)) for callee in callees)
    for argument in positional[:2]:
        yield EditKind.REMOVAL, argument
    if isinstance(node.func, ast.Attribute):
        owner = format_operand(node.func.value)
        yield EditKind.REMOVAL, owner
        yield EditKind.NAME, f"{owner}.T"
        if context.raises:
            yield EditKind.NAME, format_call(owner, *arguments, callee=f"np.{name}")
    if len(positional) == 1:
        yield EditKind.NAME, format_call(*arguments, callee="np.sum")
    if len(positional) > 1:
        yield EditKind.OPERATOR, format_call(*positional[::-1], *keywords)
        yield EditKind.TRANSPOSE, format_call(*positional[:-1], f"({positional[-1]}).T", *keywords)
        yield EditKind.OPERATOR, format_call(positional[0], *positional[:0:-1], *keywords)
        yield EditKind.OPERATOR, format_call(f"({', '.join(positional)})", *keywords)
    for index in range(len(arguments)):
        yield EditKind.REMOVAL, format_call(*arguments[:index], *arguments[index + 1 :])
    if name in REDUCTIONS:
        for extra in "axis=0", "axis=1", "keepdims=True", "axis=1, keepdims=True":
            yield EditKind.ARGUMENT, format_call(*arguments, extra)
    if name == "compute_posterior":
        yield EditKind.ARGUMENT, format_call(*positional, "M", *keywords)
