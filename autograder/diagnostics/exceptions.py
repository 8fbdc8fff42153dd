"""Turn an exception into a hint, from the expression that raised it and the values there."""

import ast
import difflib
import re
import traceback
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType

import numpy as np

import util
from autograder.cases import Case
from autograder.diagnostics import shapes, source
from autograder.diagnostics.diagnostic import Diagnostic
from autograder.diagnostics.messages import Message
from autograder.diagnostics.source import StudentModule, quote_node
from autograder.failure import Failure, FailureKind
from util import METHOD_NAMES, Method

# Errors whose own text does not say what to do. Each pattern is searched for in
# "<the expression> raised <the exception's text>", and the first match is used.
ERROR_PATTERNS = {
    r"(?s)[=!]= None.*truth value": Message.EQUALS_NONE,
    r"truth value": Message.TRUTH_VALUE,
    r"ufunc 'invert'": Message.INVERT_FLOATS,
    r"ufunc 'bitwise_xor'|for \^": Message.CARET_POWER,
    r"ufunc 'bitwise_|for [&|]": Message.BITWISE_FLOATS,
    r"\(self\b.*positional argument": Message.SELF_PASSED_TWICE,
    r"^(sum|max|min)\(.*keyword": Message.BUILTIN_WITH_AXIS,
    r"^np\.(ones|zeros|empty|full)\(.*(integer|data type)": Message.SHAPE_NOT_TUPLE,
    r"^math\..*scalars": Message.MATH_ON_ARRAY,
    r"'(float|int|tuple|numpy\.\w+)' object is not callable": Message.VALUE_CALLED,
    r"'(builtin_function_or_)?method'|'function'": Message.METHOD_NOT_CALLED,
    r"arrays used as indices": Message.FLOAT_INDEX,
    r"Cannot cast ufunc": Message.IN_PLACE_CAST,
    r"operand.*'(Prior|Params)'|'(Prior|Params)' object": Message.OBJECT_AS_NUMBER,
}


def describe_syntax_error(error: SyntaxError) -> Diagnostic:
    line = error.lineno or 1
    if "Missing parentheses" in error.msg:
        return Message.PYTHON_2(line=line)
    return Message.SYNTAX_ERROR(line=line, error=f"{type(error).__name__}: {error.msg.rstrip('.')}")


def format_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")[:300]


def diagnose_exception(
    error: BaseException, student: StudentModule, method: Method, case: Case
) -> Failure:
    """Return what to tell the student about an exception that `method` raised on `case`."""
    match error:
        case MemoryError():
            return Failure([Message.OUT_OF_MEMORY(method=method)], kind=FailureKind.TERMINATED)
        case RecursionError():
            return Failure([Message.RECURSION(method=method)])
        case SystemExit():
            return Failure([Message.EXITED(method=method)])
        case NameError(name=str(name)) if name in student.load_errors:
            hint = Message.NAME_NOT_LOADED(method=method, name=name)
            return Failure([hint], [student.load_errors[name]], FailureKind.UNAVAILABLE)
        case AttributeError(name=str(name)) if error.obj is util:
            return Failure([Message.NOT_IN_UTIL(name=name)], kind=FailureKind.UNAVAILABLE)

    fallback = Message.EXCEPTION(method=method, type=type(error).__name__)
    location = find_student_frame(error, student)
    if location is None:
        is_signature = isinstance(error, TypeError) and "argument" in str(error)
        hint = Message.SIGNATURE_CHANGED(method=method) if is_signature else fallback
        return Failure([hint], [Message.ERROR(error=format_error(error))])
    frame, summary = location
    line = summary.lineno or 0
    if isinstance(error, NotImplementedError):
        if summary.name in METHOD_NAMES and summary.name != method:
            return Failure([Message.CALLS_UNIMPLEMENTED(method=method, other=summary.name)])
        hint = Message.NOT_IMPLEMENTED(method=method, part=method.part)
        return Failure([hint], [Message.RAISE_LINE(line=line)], FailureKind.NOT_IMPLEMENTED)
    if isinstance(error, ImportError):
        evidence = Message.ERROR_AT_LINE(line=line, error=format_error(error))
        return Failure([Message.IMPORT_FAILED(method=method)], [evidence], FailureKind.UNAVAILABLE)
    expression = FailingExpression(error, student, frame, summary, case)
    return Failure([next(expression.iter_hints(method), fallback)], expression.list_evidence())


def find_student_frame(
    error: BaseException, student: StudentModule
) -> tuple[FrameType, traceback.FrameSummary] | None:
    """Return the last frame in a graded method, or failing that in the student's module."""
    locations = []
    entry = error.__traceback__
    while entry:
        if entry.tb_frame.f_globals is vars(student.module):
            code = entry.tb_frame.f_code
            line, end_line, column, end_column = list(code.co_positions())[entry.tb_lasti // 2]
            summary = traceback.FrameSummary(
                code.co_filename,
                line,
                code.co_name,
                lookup_line=False,
                end_lineno=end_line,
                colno=column,
                end_colno=end_column,
            )
            locations.append((entry.tb_frame, summary))
        entry = entry.tb_next
    in_methods = [location for location in locations if location[1].name in METHOD_NAMES]
    return (in_methods or locations)[-1] if locations else None


class FailingExpression:
    """The smallest node that spans the failing instruction, with the values of its operands."""

    def __init__(
        self,
        error: BaseException,
        student: StudentModule,
        frame: FrameType,
        summary: traceback.FrameSummary,
        case: Case,
    ) -> None:
        self.error, self.student, self.case, self.function_name = error, student, case, summary.name
        self.locals = dict(frame.f_locals)
        self.namespace = frame.f_globals | self.locals
        start = summary.lineno or 1, summary.colno or 0
        end = summary.end_lineno or 1, summary.end_colno or 0

        def contains_error(node: source.Located) -> bool:
            node_end = node.end_lineno or 0, node.end_col_offset or 0
            return (node.lineno, node.col_offset) <= start and end <= node_end

        statements = [*filter(contains_error, source.walk_statements(student.tree))]
        self.statement = statements[-1] if statements else ast.parse("pass").body[0]
        expressions = [n for n in ast.walk(self.statement) if isinstance(n, ast.expr)]
        nodes: list[source.Located] = [self.statement, *filter(contains_error, expressions)]
        self.node = nodes[-1]

    def evaluate_node(self, node: ast.AST) -> object:
        """Return the value of an operand, or None if it cannot be evaluated again."""
        with suppress(Exception), np.errstate(all="ignore"):
            return eval(ast.unparse(node), self.namespace)
        return None

    def get_operand_shapes(self) -> dict[ast.AST, shapes.Shape]:
        """Return the shape of each array that the expression combines."""
        nodes = [node for node in ast.iter_child_nodes(self.node) if isinstance(node, ast.expr)]
        if isinstance(self.node, ast.Call) and isinstance(self.node.func, ast.Attribute):
            nodes.insert(0, self.node.func.value)
        values = {node: self.evaluate_node(node) for node in nodes}
        return {n: value.shape for n, value in values.items() if isinstance(value, np.ndarray)}

    def list_evidence(self) -> list[Diagnostic]:
        line, error = self.node.lineno, format_error(self.error)
        evidence = [Message.RAISED_AT(line=line, expression=quote_node(self.node), error=error)]
        if isinstance(self.error, ValueError | IndexError):
            for node, shape in self.get_operand_shapes().items():
                text = shapes.format_shape(shape, self.case)
                evidence.append(Message.OPERAND_SHAPE(expression=quote_node(node), shape=text))
        if not source.is_given(self.statement):
            evidence.insert(0, self.student.create_underline(self.node, self.function_name))
        return evidence

    def iter_hints(self, method: Method) -> Iterator[Diagnostic]:
        """Yield the hints that apply, the most exact first."""
        if source.is_debugging(self.statement):
            yield Message.DEBUG_LINE_FAILED()
        if isinstance(self.error, AssertionError):
            yield Message.ASSERT_FAILED()
        if self.case.omits_mask and self.locals.get("M", 0) is None and "None" in str(self.error):
            yield Message.MASK_IS_NONE()
        if isinstance(self.error, NameError):
            yield self.diagnose_name()
        if isinstance(self.error, AttributeError):
            yield from self.diagnose_attribute()
        if isinstance(self.error, FloatingPointError):
            yield self.diagnose_floating_point(method)
        for pattern, code in ERROR_PATTERNS.items():
            if re.search(pattern, f"{ast.unparse(self.node)} raised {self.error}"):
                yield code()
        if isinstance(self.error, ValueError | IndexError):
            yield from self.diagnose_shapes(method)

    def diagnose_name(self) -> Diagnostic:
        name = "".join(re.findall(r"'(\w+)'", str(self.error))[:1])
        if name == "log_joint":
            return Message.LOG_JOINT_NOT_SET()
        if path := self.find_model_attribute(name):
            return Message.NAME_SUGGESTION(name=name, suggestion=path)
        if name in self.case.sizes:
            return Message.SIZE_NOT_SET(name=name)
        if name in np.__all__:
            return Message.NAME_SUGGESTION(name=name, suggestion=f"np.{name}")
        by_lower_case = {known.lower(): known for known in self.locals}
        for match in difflib.get_close_matches(name.lower(), by_lower_case, n=1):
            return Message.NAME_SUGGESTION(name=name, suggestion=by_lower_case[match])
        return Message.NAME_NOT_SET(name=name)

    def find_model_attribute(self, name: str) -> str:
        """Return the path of `name` on the model, as in "self.params.pi", or ""."""
        model = self.locals.get("self")
        for owner in "params", "prior":
            if name and hasattr(getattr(model, owner, None), name):
                return f"self.{owner}.{name}"
        return f"self.{name}" if name and hasattr(model, name) else ""

    def diagnose_attribute(self) -> Iterator[Diagnostic]:
        if not isinstance(self.node, ast.Attribute):
            return
        name, value = self.node.attr, self.evaluate_node(self.node.value)
        subject = {"owner": quote_node(self.node.value), "name": name}
        if type(value).__name__ in ("Model", "Prior", "Params"):
            if path := self.find_model_attribute(name):
                yield Message.ATTRIBUTE_SUGGESTION(**subject, suggestion=path)
            if re.search(rf"{re.escape(ast.unparse(self.node))} *=[^=]", self.student.text):
                yield Message.ATTRIBUTE_NOT_STORED(**subject)
            if not difflib.get_close_matches(name, METHOD_NAMES):
                fields = ", ".join(f"`{field}`" for field in vars(value))
                yield Message.ATTRIBUTE_FIELDS(**subject, fields=fields)
        if isinstance(value, np.ndarray) and name in np.__all__:
            yield Message.ATTRIBUTE_IS_FUNCTION(**subject)
        for match in difflib.get_close_matches(name, dir(value), n=1):
            yield Message.ATTRIBUTE_SUGGESTION(**subject, suggestion=match)
        yield Message.ATTRIBUTE_TYPE(**subject, type=type(value).__name__)

    def diagnose_floating_point(self, method: Method) -> Diagnostic:
        text = str(self.error)
        if "log" in text:
            return Message.LOG_OF_ZERO() if "divide by zero" in text else Message.LOG_OF_NEGATIVE()
        return Message.DIVISION_BY_ZERO() if "divide" in text else Message.NOT_FINITE(method=method)

    def diagnose_shapes(self, method: Method) -> Iterator[Diagnostic]:
        text = str(self.error)
        if not re.search("shape|dimension|axis|indices|bounds|broadcast", text):
            return
        operands = list(self.get_operand_shapes().values())
        sizes = {size for shape in operands for size in shape} - set(self.case.sizes.values())
        has_mnist_size = any(map(source.is_mnist_size, ast.walk(self.node)))
        if has_mnist_size or sizes & {10, 50, 100, 784, 60_000}:
            yield Message.HARD_CODED_SIZE()
        if isinstance(self.statement, ast.Return) and "log_joint" in self.locals:
            actual, expected = np.shape(self.locals["log_joint"]), self.case.R.shape
            if actual != expected:
                yield Message.LOG_JOINT_SHAPE(**shapes.compare_shapes(actual, expected, self.case))
        operator, called_name = getattr(self.node, "op", None), source.get_called_name(self.node)
        has_mask = any(getattr(n, "id", "") == "M" for n in ast.iter_child_nodes(self.node))
        summed_shape = self.case.theta.shape if method.is_m_step else self.case.R.shape
        if called_name == "einsum":
            yield Message.EINSUM_SUBSCRIPTS()
        if len(operands) == 2:
            if called_name in ("dot", "matmul", "inner") or isinstance(operator, ast.MatMult):
                yield shapes.diagnose_matrix_product(*operands)()
            if set(operands) == {self.case.M.shape, summed_shape} and has_mask:
                yield Message.MASK_AFTER_SUM()
            if "broadcast" in text:
                is_product = isinstance(operator, ast.Mult) or called_name == "multiply"
                yield shapes.diagnose_broadcast(operands[0], operands[1], is_product)()
        yield Message.SHAPE_MISMATCH()
