"""Imports run one way, so that each layer can be read, shipped and tested without those above."""

import ast

import pytest

from autograder.execution.sandbox import PROJECT_ROOT

# Each top-level module or package, with those of the project that it may import.
ALLOWED_IMPORTS = {
    "util": set(),
    "autograder": {"util"},
    "experiments": {"util"},
    "checking": {"util", "autograder"},
    "mixture": {"util", "experiments", "checking"},
    "course": {"util", "autograder", "experiments", "checking", "mixture"},
    "hidden_variables": {"util", "experiments", "checking", "mixture"},
    "benchmarks": {"util", "autograder", "experiments", "mixture", "course", "hidden_variables"},
}


def iter_imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize("name", ALLOWED_IMPORTS)
def test_layer_imports_only_lower_layers(name):
    paths = [*PROJECT_ROOT.glob(f"{name}.py"), *PROJECT_ROOT.glob(f"{name}/**/*.py")]
    imported = {package for path in paths for package in iter_imported_packages(path)}
    assert paths and imported & {*ALLOWED_IMPORTS, "tests"} <= {name, *ALLOWED_IMPORTS[name]}
