"""What a method's syntax tree shows. These are facts, and become hints only if it is wrong."""

import ast
import re
from collections.abc import Iterator

from autograder.diagnostics.diagnostic import Argument, Diagnostic
from autograder.diagnostics.messages import Remark
from autograder.diagnostics.source import (
    Located,
    StudentModule,
    get_called_name,
    is_given,
    is_mnist_size,
    quote_node,
    walk_statements,
)
from util import Method

type Finding = tuple[Remark, Located]

ROUNDING = {"clip", "maximum", "minimum", "round", "around", "float32", "float16", "nan_to_num"}
SHORT_RANGE = re.compile(r"range\((1, .*|(0, )?[^,]* - 1)\)")
MASK_OR_ROW = r"M(\[\w+\])?"
FIXED_OR_SHIFTED_INDEX = re.compile(r"(?<!shape)\[(.*, )?(0|-1|\w+ [-+] 1)[],]")


def collect_remarks(student: StudentModule, method: Method) -> list[Diagnostic]:
    """Return the first remark of each kind about `method`, each with an underline."""
    function = student.find_function(method)
    if function is None:
        return []
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    findings = [finding for node in nodes for finding in inspect_node(node, method)]
    findings += find_mask_indices(nodes)
    if method is Method.COMPUTE_POSTERIOR and is_given(function.body[-1]):
        returns = [node for node in function.body[:-1] if isinstance(node, ast.Return)]
        findings += [(Remark.RETURNS_LOG_JOINT, node) for node in returns]
    nodes_by_code = dict(reversed(findings))
    for code in find_inapplicable_remarks(nodes):
        nodes_by_code.pop(code, None)

    remarks = []
    for code, node in nodes_by_code.items():
        arguments: dict[str, Argument] = {"line": node.lineno, "expression": quote_node(node)}
        if code is Remark.DIVISION and isinstance(node, ast.BinOp):
            arguments |= {"numerator": quote_node(node.left), "denominator": quote_node(node.right)}
        remarks.append(code(**arguments, underline=student.create_underline(node, function.name)))
    return remarks


def find_mask_indices(nodes: list[ast.AST]) -> Iterator[Finding]:
    """Find subscripts whose index is M, a row of M, or a name that is only ever set to one."""
    patterns = [MASK_OR_ROW]
    stored_names = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    for node in nodes:
        if isinstance(node, ast.Assign):
            alias = re.fullmatch(rf"(\w+) = {MASK_OR_ROW}", ast.unparse(node))
            patterns += [alias[1]] if alias and stored_names.count(alias[1]) == 1 else []
    pattern = rf"\(?(:, )?({'|'.join(patterns)})\)?"
    for node in nodes:
        if isinstance(node, ast.Subscript) and re.fullmatch(pattern, ast.unparse(node.slice)):
            yield Remark.MASK_AS_INDEX, node


def find_inapplicable_remarks(nodes: list[ast.AST]) -> Iterator[Remark]:
    for node in nodes:
        text = ast.unparse(node) if isinstance(node, ast.Assign | ast.Subscript) else ""
        # These two are about an M of integers, so they do not hold if it has been made boolean.
        if text.startswith("M = ") and not re.search("ones|create_full_mask", text):
            yield from (Remark.INVERTED_MASK, Remark.MASK_AS_INDEX)
        # A loop may rightly skip an index that is dealt with apart from it.
        if isinstance(node, ast.Subscript) and FIXED_OR_SHIFTED_INDEX.search(text):
            yield Remark.SHORT_RANGE


def find_small_numbers(node: ast.AST) -> list[float]:
    """Return the numbers in an expression that look like an epsilon or the limit of a clip."""
    values = [inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant)]
    return [value for value in values if isinstance(value, float) and 0 < value <= 0.01]


def inspect_node(node: ast.AST, method: Method) -> Iterator[Finding]:
    match node:
        case ast.Expr(value=ast.BinOp() | ast.UnaryOp()):
            yield Remark.DISCARDED_VALUE, node
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            for side, other in (node.left, node.right), (node.right, node.left):
                is_division = isinstance(side, ast.BinOp) and isinstance(side.op, ast.Div)
                if is_division and not find_small_numbers(other):  # an epsilon belongs outside it
                    yield Remark.DIVISION, side
        case ast.BinOp(op=ast.FloorDiv()):
            yield Remark.FLOOR_DIVISION, node
        case ast.UnaryOp(op=ast.Invert(), operand=ast.Name(id="M")):
            yield Remark.INVERTED_MASK, node
        case ast.For():
            yield from inspect_loop(node)
    if isinstance(node, ast.expr):
        yield from ((code, node) for code in inspect_expression(node, method))


def inspect_expression(node: ast.expr, method: Method) -> Iterator[Remark]:
    called_name = get_called_name(node)
    if called_name == "reshape" and "1" not in quote_node(node):
        yield Remark.RESHAPE
    if called_name == "range" and SHORT_RANGE.fullmatch(ast.unparse(node)):
        yield Remark.SHORT_RANGE
    if called_name == "prod":
        yield Remark.PRODUCT
    if called_name in ("update_pi", "update_theta") and method is Method.PREDICTIVE_MEANS:
        yield Remark.REFIT
    is_epsilon = isinstance(node, ast.Constant) and find_small_numbers(node)
    is_rounding = called_name in ROUNDING or "float32" in vars(node).values()
    if (is_epsilon or is_rounding) and max(find_small_numbers(node), default=1) > 1e-8:
        yield Remark.ROUNDING
    if is_mnist_size(node):
        yield Remark.MNIST_SIZE


def list_names(*nodes: ast.AST) -> list[ast.Name]:
    return [inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Name)]


def inspect_loop(loop: ast.For) -> Iterator[Finding]:
    loop_variables = {name.id for name in list_names(loop.target)}
    for statement in loop.body:
        if isinstance(statement, ast.For):
            yield from inspect_totals(loop, statement)
        if isinstance(statement, ast.Return):
            yield Remark.RETURN_IN_LOOP, statement
        if isinstance(statement, ast.Assign):
            target = [name.id for name in list_names(statement.targets[0])]
            use_count = sum([name.id] == target[:1] for name in list_names(loop))
            if use_count == 1 and not loop_variables.intersection(target):
                yield Remark.OVERWRITTEN, statement


def inspect_totals(outer: ast.For, inner: ast.For) -> Iterator[Finding]:
    """Find a total that `inner` adds to, and that the rest of `outer` reads but never sets."""
    names = list_names(*(statement for statement in outer.body if statement is not inner))
    for statement in walk_statements(inner):
        if isinstance(statement, ast.AugAssign) and isinstance(statement.target, ast.Name):
            uses = {type(name.ctx) for name in names if name.id == statement.target.id}
            if uses == {ast.Load}:
                yield Remark.NOT_RESET, statement
