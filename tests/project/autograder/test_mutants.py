"""Mutate the solution mechanically. Every mutant that moves a result must be caught."""

import ast
import copy
import types
from dataclasses import replace

import numpy as np
import pytest

import mixture
from autograder import cases
from autograder.diagnostics.source import StudentModule
from autograder.evaluation import create_checks, evaluate_check
from autograder.failure import Failure
from autograder.invocation import LocalCode
from checking import compute_expected_result
from course.distribution.starter import find_regions
from tests.project.submissions import POSTERIOR, SOLUTION
from util import Method

OPERATORS = [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.MatMult, ast.Pow]
SWAPS = [
    {"a_mix", "a_pixels", "b_pixels"},
    {"pi", "theta"},
    {"sum", "mean", "max"},
    {"X", "R", "M", "posterior"},
    {"log_on", "log_off", "log_pi"},
    {"a", "b", "counts"},
]


def list_swaps(name):
    return sorted({other for group in SWAPS if name in group for other in group} - {name})


def generate_variants(node):
    """Yield the nodes that could replace `node`."""
    if isinstance(node, ast.BinOp):
        yield from (ast.BinOp(node.left, op(), node.right) for op in OPERATORS)
        yield from (ast.BinOp(node.right, node.op, node.left), node.left, node.right)
        for op, small in (ast.Add, 1e-4), (ast.Sub, 1e-5), (ast.Mult, 1 + 1e-4):
            yield ast.BinOp(node, op(), ast.Constant(small))
    elif isinstance(node, ast.Constant) and node.value is not None:
        changes = node.value + 1, node.value - 1, -node.value, node.value + 1e-3, None
        yield from map(ast.Constant, changes)
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        yield from (ast.Name(other, ast.Load()) for other in list_swaps(node.id))
        if list_swaps(node.id):
            yield ast.BinOp(ast.Constant(1), ast.Sub(), node)
            yield ast.Attribute(node, "T", ast.Load())
    elif isinstance(node, ast.Attribute):
        yield from (ast.Attribute(node.value, other, ast.Load()) for other in list_swaps(node.attr))
        if node.attr == "T":
            yield node.value
    elif isinstance(node, ast.Call) and node.args:
        yield from (ast.Call(node.func, args, []) for args in (node.args[::-1], node.args[:1]))


class NodeReplacer(ast.NodeTransformer):
    def __init__(self, old, new):
        self.old, self.new = old, new

    def visit(self, node):
        return self.new if node is self.old else self.generic_visit(node)


def generate_mutants(method):
    region = find_regions(SOLUTION)[method]
    function = next(n for n in ast.walk(ast.parse(SOLUTION)) if getattr(n, "name", "") == method)
    seen = {ast.unparse(function)}
    for node in ast.walk(function):
        if region.first_line < getattr(node, "lineno", 0) < region.last_line:
            for variant in generate_variants(node):
                tree, old, new = copy.deepcopy((function, node, variant))
                text = ast.unparse(NodeReplacer(old, new).visit(tree))
                if text not in seen:
                    seen.add(text)
                    yield text


def load_mutant(method, text):
    names = dict(vars(mixture))
    exec(text, names)
    Model = type("Model", (mixture.Model,), {method: names[method]})
    module = types.SimpleNamespace(Model=Model, Prior=mixture.Prior, Params=mixture.Params)
    return LocalCode(StudentModule(module))


def measure_difference(code, method, omits_mask, is_ordinary):
    """Return the largest difference from the solution, on cases that the checker never sees."""
    rng, max_error = np.random.default_rng(987), 0.0
    uniform_masks = {(3, 3, 3): np.ones((3, 3), int), (6, 2, 3): np.zeros((6, 3), int)}
    for shape in (6, 2, 3), (20, 5, 9), (3, 3, 3), (50, 10, 30):
        case = cases.generate_case(rng, *shape)
        if not is_ordinary:
            case = replace(case, X=rng.random(case.X.shape), M=uniform_masks.get(shape, case.M))
        case = cases.omit_mask(case) if omits_mask else case
        try:
            actual = code.call_method(method, case)
        except Failure:
            return np.inf
        expected = LocalCode(StudentModule(mixture)).call_method(method, case)
        max_error = max(max_error, case.compute_errors(method, actual, expected).max())
    return max_error


@pytest.mark.parametrize("method, omits_mask", [*((m, False) for m in Method), (POSTERIOR, True)])
def test_every_mutant_that_moves_a_result_is_caught_and_no_other(method, omits_mask):
    caught = harmless = 0
    for text in generate_mutants(method):
        code = load_mutant(method, text)
        ordinary_difference = measure_difference(code, method, omits_mask, is_ordinary=True)
        edge_difference = measure_difference(code, method, omits_mask, is_ordinary=False)
        difference = max(ordinary_difference, edge_difference)
        check = create_checks(code, method, compute_expected_result, 0)[-1 if omits_mask else 0]
        fraction = evaluate_check(check).fraction
        if difference >= 1e-5:
            assert fraction < (0.5 if ordinary_difference > 0.05 else 1), text
            caught += 1
        elif difference < 1e-12:
            assert fraction == 1, text
            harmless += 1
    print(f"{method}, omits_mask={omits_mask}: {caught} caught, {harmless} harmless and passed")
    assert caught >= 20
