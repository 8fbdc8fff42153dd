"""Say why shapes do not fit, in the handout's symbols."""

from autograder.cases import Case
from autograder.diagnostics.diagnostic import Argument
from autograder.diagnostics.messages import Message

type Shape = tuple[int, ...]


def format_shape(shape: Shape, case: Case) -> str:
    """Return "(N, K) = (4, 2)", or only the numbers where they match no one size of `case`."""
    sizes = list(case.sizes.values())
    symbols = {size: name for name, size in case.sizes.items() if size > 1 == sizes.count(size)}
    symbolic = str(tuple(symbols.get(size, size) for size in shape)).replace("'", "")
    return symbolic if symbolic == str(shape) else f"{symbolic} = {shape}"


def compare_shapes(actual: Shape, expected: Shape, case: Case) -> dict[str, Argument]:
    """Return the arguments of a message about an array of shape `actual`."""
    squeezed = tuple(size for size in actual if size != 1)
    if squeezed == expected:
        cause = Message.EXTRA_UNIT_AXIS
    elif not squeezed:
        cause = Message.SCALAR
    elif squeezed == expected[::-1]:
        cause = Message.TRANSPOSED
    elif len(squeezed) > len(expected):
        cause = Message.EXTRA_AXIS
    elif len(squeezed) < len(expected):
        cause = Message.MISSING_AXIS
    else:
        cause = Message.WRONG_AXIS
    return {
        "actual": format_shape(actual, case),
        "expected": format_shape(expected, case),
        "cause": cause(),
    }


def diagnose_broadcast(left: Shape, right: Shape, is_product: bool) -> Message:
    """Return why two shapes cannot be combined entry by entry."""
    for table, vector in (left, right), (right, left):
        if len(table) > 1 and len(vector) == 1 and vector[0] in table[:-1]:
            return Message.NEEDS_COLUMN
        if len(table) == 2 and vector == (1, table[0]):
            return Message.ROW_FOR_COLUMN
        if len(table) == 2 and vector == (table[1], 1):
            return Message.COLUMN_FOR_ROW
    are_matrices = len(left) == len(right) == 2 and 1 not in left + right
    if are_matrices and left == right[::-1]:
        return Message.OPERAND_TRANSPOSED
    if are_matrices and is_product and set(left) & set(right):
        return Message.ELEMENTWISE_PRODUCT
    return Message.NO_BROADCAST


def diagnose_matrix_product(left: Shape, right: Shape) -> Message:
    if left == right:
        return Message.PRODUCT_OF_EQUAL_SHAPES
    return Message.PRODUCT_ORDER if set(left) & set(right) else Message.PRODUCT_WITHOUT_SHARED_AXIS
