"""Make the students' mixture.py from the solved one, by its markers."""

import ast
import re
import textwrap
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from autograder.diagnostics.messages import Message
from autograder.execution.sandbox import PROJECT_ROOT
from util import METHOD_NAMES, InputError, Method

BEGIN_MARKER = re.compile(r"\s*# BEGIN SOLUTION Part (\d)\s*")
END_MARKER = re.compile(r"\s*# END SOLUTION\s*")
MARKER_LIKE = re.compile(r"#.*SOLUTION|(?i:#\W*(begin|end)\W*sol)")
# A block holds no marker, so one that lacks its end cannot extend to the end of the next.
OPTIONAL_BLOCK = re.compile(
    r" *# BEGIN OPTIONAL Part 4\n((?:(?!.*OPTIONAL).*\n)*) *# END OPTIONAL\n"
)


@dataclass
class Region:
    """One method's solution: the line numbers of its two markers, and the lines between them."""

    first_line: int
    last_line: int
    lines: list[str]


def read_solution() -> str:
    return (PROJECT_ROOT / "mixture.py").read_text(encoding="utf-8-sig")


def create_starter(solution: str, methods: Collection[Method]) -> str:
    """Return `solution` with a blank for each of `methods`, and no trace of an unused Part 4."""
    blanks = {
        method: f"# BEGIN YOUR CODE for Part {method.part}: replace the next line\n"
        f'raise NotImplementedError("{Message.NOT_IMPLEMENTED(method=method, part=method.part)}")\n'
        "# END YOUR CODE"
        for method in Method
    }
    has_part_4 = Method.UPDATE_THETA_PARTIAL in methods
    starter = OPTIONAL_BLOCK.sub(r"\1" if has_part_4 else "", replace_regions(solution, blanks))
    has_method = Method.UPDATE_THETA_PARTIAL in starter
    if "OPTIONAL" in starter or has_method != has_part_4:
        raise InputError(
            "mixture.py: Part 4 must lie between '# BEGIN OPTIONAL Part 4' and '# END OPTIONAL'"
        )
    return re.sub(r"\n{4,}", "\n\n\n", starter)


def replace_regions(source: str, bodies: Mapping[Method, str]) -> str:
    """Return `source` with each of `bodies`, indented, in place of that method's region."""
    lines = source.splitlines()
    regions = sorted(find_regions(source).items(), key=lambda item: -item[1].first_line)
    for method, region in regions:
        if method in bodies:
            indentation = lines[region.first_line - 1].partition("#")[0]
            body = textwrap.indent(bodies[method], indentation)
            lines[region.first_line - 1 : region.last_line] = [body]
    return "\n".join(lines) + "\n"


def find_regions(source: str) -> dict[Method, Region]:
    """Return each method's region. Raise InputError on anything that could leave an answer in."""
    regions = parse_markers(source.splitlines())
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"mixture.py, line {error.lineno}: {error.msg}") from None
    regions_by_method = {}
    for function in ast.walk(tree):
        if not (isinstance(function, ast.FunctionDef) and function.name in METHOD_NAMES):
            continue
        method = Method(function.name)
        inside = [r for r in regions if function.lineno < r.first_line < (function.end_lineno or 0)]
        if len(inside) != 1 or method in regions_by_method:
            raise InputError(f"mixture.py: {method} needs exactly one pair of markers")
        regions_by_method[method] = region = inside[0]
        if not source.splitlines()[region.first_line - 1].rstrip().endswith(f"Part {method.part}"):
            raise InputError(f"mixture.py, line {region.first_line}: expected Part {method.part}")
        validate_region(region, function)
    required = [method for method in Method if method is not Method.UPDATE_THETA_PARTIAL]
    if len(regions) != len(regions_by_method) or not regions_by_method.keys() >= set(required):
        raise InputError(f"mixture.py: expected markers in {', '.join(Method)}, and nowhere else")
    return regions_by_method


def parse_markers(lines: list[str]) -> list[Region]:
    regions, first_line = [], 0
    for line_number, line in enumerate(lines, 1):
        if BEGIN_MARKER.fullmatch(line) and not first_line:
            first_line = line_number
        elif END_MARKER.fullmatch(line) and first_line:
            regions.append(Region(first_line, line_number, lines[first_line : line_number - 1]))
            first_line = 0
        elif MARKER_LIKE.search(line):
            expected = "# END SOLUTION" if first_line else "# BEGIN SOLUTION Part N"
            raise InputError(
                f"mixture.py, line {line_number}: expected {expected!r}; got {line.strip()!r}"
            )
    if first_line:
        raise InputError(f"mixture.py, line {first_line}: this marker has no '# END SOLUTION'")
    return regions


def validate_region(region: Region, function: ast.FunctionDef) -> None:
    """Raise InputError if a marker splits a statement, or any arithmetic is outside the markers."""
    for statement in function.body:
        for marker in region.first_line, region.last_line:
            if statement.lineno < marker < (statement.end_lineno or 0):
                raise InputError(f"mixture.py, line {marker}: this marker splits a statement")
    for node in filter(is_arithmetic, ast.walk(ast.Module(function.body))):
        line_number = getattr(node, "lineno", 0)
        if not region.first_line < line_number < region.last_line:
            raise InputError(f"mixture.py, line {line_number}: this answer is outside the markers")


def is_arithmetic(node: ast.AST) -> bool:
    """Return whether `node` computes or uses the prior, which the given lines never do."""
    if isinstance(node, ast.Attribute):
        return node.attr in {"prior", "sum", "dot", *METHOD_NAMES}
    return isinstance(node, ast.BinOp | ast.AugAssign)
