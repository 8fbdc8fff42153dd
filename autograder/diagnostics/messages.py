"""The codes and text of all that is said about a file, a call, an edge case or a line of code.

Keep the text ASCII, which is all that redirected output on Windows is sure to encode.
"""

from autograder.diagnostics.diagnostic import Code


class Message(Code):
    # Loading a file.
    CANNOT_LOAD = "mixture.py cannot be loaded. {cause}"
    FILE_TOO_LARGE = "The file is over the limit of {megabytes} MB."
    EMPTY_FILE = "The file is empty."
    PDF_FILE = "The file is a PDF, not Python code."
    NULL_BYTES = "The file is not UTF-8 text: it holds null bytes."
    DAMAGED_NOTEBOOK = "The file looks like a notebook, but it is damaged."
    IN_CELL = "In code cell {cell}: {cause}"
    SYNTAX_ERROR = "Line {line}: {error}."
    PYTHON_2 = "Line {line}: SyntaxError: this is Python 2, where print has no parentheses."
    ERROR_AT_LINE = "Line {line}: {error}"
    ERROR = "{error}"
    MISSING_CLASS = "The file defines no class {name}."
    IMPORTS_MIXTURE = (
        "The file imports from another mixture.py, which the grader does not have. Hand in one "
        "file that holds all of the code."
    )
    UNREAD_CELL = "Code cell {cell} sets `{name}`, but is not valid Python, so it was not run."
    REBOUND_NAME = (
        "Line {line} changes `{name}` after class Model is complete. That makes the code earn "
        "less, so it was graded as it stood before that line."
    )
    CLASS_CHANGED = (
        "Line {line} redefines or changes class {name}. The later version was graded, but the "
        "earlier one would earn more. Keep only the version that you mean."
    )
    UNATTACHED_METHOD = (
        "Line {line} defines {name} outside class Model, so that code never runs. If it is your "
        "answer, put it inside the class."
    )

    # Something that a method needs is missing.
    METHOD_UNAVAILABLE = "{method}: {cause}"
    MISSING_METHOD = "Class Model has no method {method}."
    METHOD_OUTSIDE_CLASS = (
        "Line {line} defines it, but not directly inside the class. Indent it like the other "
        "methods."
    )
    METHOD_RENAMED = "Line {line} defines {name}. Was it renamed? Keep the given name."
    METHOD_DELETED = "Was it renamed or deleted? Keep the given name."
    NAME_NOT_LOADED = "{method} needs `{name}`, which could not be loaded."
    IMPORT_FAILED = "{method} needs an import that fails."
    NOT_IN_UTIL = (
        "`util` has no `{name}`. The grader uses util.py as it was handed out: put helpers in "
        "mixture.py."
    )
    NOT_IMPLEMENTED = "{method} is not written yet (Part {part})."
    RAISE_LINE = "Line {line} is still the `raise`. Replace it with your code."
    CALLS_UNIMPLEMENTED = "{method} calls {other}, so write that first."

    # A call exceeded a limit, or ended its process.
    LOADING = "Loading the file"
    TIMEOUT = "{method} exceeded the {seconds:.2g} s timeout. Is there an infinite loop?"
    IDLE_TIMEOUT = "{method} exceeded the {seconds:.2g} s timeout. Does it wait, or loop forever?"
    OUT_OF_MEMORY = "{method} ran out of memory."
    KILLED = "{method} was killed by the system, most likely to free memory."
    CRASHED = "{method} exited or crashed the process, with status {status}."
    OUTPUT_LIMIT = "The code printed more than {limit:,} characters."
    NUMPY_MODIFIED = "The code replaces an attribute of NumPy."
    INVALID_REPLY = "{method} interferes with the grader: its process sent an invalid reply."
    INTERRUPTED = "{method} raised {error}"
    RECURSION = "{method} calls itself without end."
    EXITED = "{method} exits the program. Return the result instead."

    # A call returned something that is not a result.
    RETURNED_NONE = "{method} returned None. Is it not written yet, or is `return` missing?"
    RETURNED_TYPE = "{method} returned a {type}; expected an array of real numbers."
    NOT_FINITE = "{method} returned NaN or infinity."
    MODIFIED_IN_PLACE = (
        "{method} changes {name} in place. Make a new array; the caller still needs the old one."
    )
    RESULT_SHAPE = "{method} returned shape {actual}; expected {expected}. {cause}"
    LOG_JOINT_SHAPE = "log_joint has shape {actual}; expected {expected}. {cause}"
    EXTRA_UNIT_AXIS = "It has an extra axis of length 1, as keepdims, None or np.matrix leaves."
    SCALAR = "That is one number. A sum with no `axis` adds up everything."
    TRANSPOSED = "It is transposed. Check the order of the matrix product, and the transposes."
    EXTRA_AXIS = "It has an axis too many: a sum is missing, or broadcasting has added one."
    MISSING_AXIS = "It has an axis too few: one that should stay is summed over or indexed away."
    WRONG_AXIS = "The wrong axis is summed over, or the wrong arrays are multiplied."

    # The arguments that posterior_predictive_means gives compute_posterior.
    MASK_NOT_PASSED = "The mask is ignored: M is not passed on to compute_posterior."
    MASK_PASSED_REVERSED = "compute_posterior is given the mask reversed. M is 1 where observed."
    ARGUMENTS_SWAPPED = "compute_posterior is given its arguments in the wrong order."
    WRONG_ARGUMENTS = "compute_posterior is given the wrong arguments. Pass X and M as they are."

    # A call raised an exception.
    EXCEPTION = "{method} raised {type}."
    RAISED_AT = "Line {line}: {expression} raised {error}"
    OPERAND_SHAPE = "    {expression} has shape {shape}"
    SIGNATURE_CHANGED = (
        "{method} cannot be called as given. Keep the `def` line as it was, with `self` first."
    )
    DEBUG_LINE_FAILED = (
        "A debugging line fails on this small case. The grader skips it; here, remove it."
    )
    ASSERT_FAILED = "An assert fails. Allow for any sizes, and for rounding (np.isclose, not ==)."
    MASK_IS_NONE = "The code fails when M is None, which means that every pixel is observed."
    LOG_JOINT_NOT_SET = "The code never sets `log_joint`, which the given last line needs."
    NAME_SUGGESTION = "`{name}` is never set. Did you mean `{suggestion}`?"
    SIZE_NOT_SET = "`{name}` is never set. Take the sizes from the shapes of the arrays."
    NAME_NOT_SET = "`{name}` is never set. Is it mistyped, not imported, or set in another method?"
    ATTRIBUTE_SUGGESTION = "{owner} has no `{name}`. Did you mean `{suggestion}`?"
    ATTRIBUTE_NOT_STORED = (
        "{owner} has no `{name}`. Each method is called on a new model, with nothing stored by "
        "another."
    )
    ATTRIBUTE_FIELDS = "{owner} has no `{name}`. Its fields are {fields}."
    ATTRIBUTE_IS_FUNCTION = "{owner} has no `{name}`. That is a function: `np.{name}`."
    ATTRIBUTE_TYPE = "{owner} has no `{name}`. It is a {type}."
    LOG_OF_ZERO = "The code takes the log of 0, which gives NaN or infinity."
    LOG_OF_NEGATIVE = "The code takes the log of a negative number, which gives NaN."
    DIVISION_BY_ZERO = "The code divides by 0, which gives NaN or infinity."
    HARD_CODED_SIZE = "A size of MNIST's is hard-coded. Take N, K and D from the arrays' shapes."
    EINSUM_SUBSCRIPTS = "The subscripts of einsum do not match the shapes of its arrays."
    SHAPE_MISMATCH = "The shapes do not fit. Check each array's axes against the docstring."
    NEEDS_COLUMN = (
        "Broadcasting aligns a vector with the last axis, and this one belongs with the rows. "
        "Make it a column, with [:, None] or keepdims=True."
    )
    ROW_FOR_COLUMN = "A row stands where a column is needed. Put the new axis last: [:, None]."
    COLUMN_FOR_ROW = "A column stands where a row is needed. Leave this vector without a new axis."
    OPERAND_TRANSPOSED = "One array is the transpose of what it should be."
    ELEMENTWISE_PRODUCT = (
        "* multiplies entry by entry, and these shapes differ. For a sum over their shared axis "
        "use the matrix product, @; otherwise check which arrays belong together."
    )
    MASK_AFTER_SUM = (
        "M has an entry for each image and pixel, and this array is already summed over one of "
        "them. Apply the mask before that sum; * and @ are done from left to right."
    )
    NO_BROADCAST = (
        "The shapes do not broadcast. Check the axis of each sum, and where each new axis goes."
    )
    PRODUCT_OF_EQUAL_SHAPES = (
        "The inner sizes of a matrix product differ. Is a transpose missing, or should this be * "
        "(entry by entry)?"
    )
    PRODUCT_ORDER = (
        "The inner sizes of a matrix product differ. Check the transposes, and the order of the "
        "two arrays."
    )
    PRODUCT_WITHOUT_SHARED_AXIS = (
        "The inner sizes of a matrix product differ. These two arrays share no axis to sum over."
    )

    # Errors in Python or NumPy usage.
    EQUALS_NONE = "`== None` compares every entry of an array. Write `is None`."
    TRUTH_VALUE = (
        "An array is used as one true or false, by `if`, `and`, `or`, `max` or `min`. To test for "
        "no mask write `M is None`; for entries use NumPy's functions."
    )
    INVERT_FLOATS = "~ works on booleans, and this array holds floats. Subtract it from 1."
    CARET_POWER = "^ is not a power in Python. Write **."
    BITWISE_FLOATS = "& and | work on booleans, and this array holds floats. Multiply instead."
    SELF_PASSED_TWICE = "`self` is passed twice: `self.method(...)` passes it already."
    BUILTIN_WITH_AXIS = "Python's own sum, max and min take no axis. Use NumPy's."
    SHAPE_NOT_TUPLE = "This function takes one shape, as a tuple such as `X.shape`."
    MATH_ON_ARRAY = "The math module works on single numbers. For arrays use NumPy's functions."
    VALUE_CALLED = (
        "A number, array or tuple is called like a function. Is a * missing before the "
        "parenthesis, or should the parentheses go?"
    )
    METHOD_NOT_CALLED = "A method is named but not called: the parentheses are missing."
    FLOAT_INDEX = "An array of floats is used as an index. To weight by it, multiply."
    IN_PLACE_CAST = (
        "An in-place operation, such as *=, puts floats into an array of integers. Make a new "
        "array."
    )
    OBJECT_AS_NUMBER = "self.prior and self.params are not numbers. Take the field that you need."

    # Where the error is.
    UNDERLINE = "mixture.py, line {line}, in {function}\n    {text}\n    {carets}"
    ONE_CHANGE = "One change here makes this method right."
    SEVERAL_CHANGES = "One change at each underline makes this method right."
    PARTIAL_REPAIR = "Changing what is underlined makes this method right on ordinary inputs."

    # A case to redo by hand.
    CASE_SIZES = "Try it by hand, with N = {N}, K = {K}, D = {D}:"
    PAPER_EXAMPLE = "Try it by hand, on the handout's example for paper:"
    TABLE = "{table}"
    MASK_OMITTED = "    and M = None"
    IMAGES_REPEATED = "    with these images repeated {count:,} times"
    COMPONENTS_REPEATED = "    with these components repeated {count:,} times"
    PIXELS_REPEATED = "    with these pixels repeated {count:,} times"
    SECOND_CALL = "    after one call of the same model with other inputs"
    ENTRY = "    {entry}: yours {actual:.7g}, expected {expected:.7g}"
    ENTRY_WITHOUT_RESULT = "    {entry}: yours (no result), expected {expected:.7g}"
    COUNTS = "    Component {k} has the weight {weight:.7g}, of {N} images in all."
    PIXEL_COUNTS = (
        "    In component {k}, pixel {j} is on with the weight {on:.7g}, and off with {off:.7g}."
    )
    OBSERVED_COUNT = "    Pixel {j} is observed in {count} of the {N} images."
    LOG_JOINT_TERMS = (
        "Term by term, for image {image}:\n"
        "                           expected{padding}   yours\n"
        "    log pi                 {expected_pi}   {actual_pi}\n"
        "    observed pixels, on    {expected_on}   {actual_on}\n"
        "    observed pixels, off   {expected_off}   {actual_off}\n"
        "    hidden pixels          {expected_hidden}   {actual_hidden}\n"
        "    log_joint[{image}]           {expected_sum}   {actual_sum}"
    )

    # The rubric.
    LOOP = "{method} loops in Python. Use whole-array operations."
    LOOP_LINE = "Line {line} runs more often as {size} grows."
    LOOP_UNTRACED = "It turns off the tracing that finds loops."
    FAILS_ON_LARGER_INPUT = "{method} fails on a larger input."
    VALUES_NEED_METHOD = "These values need {method} to work first."
    VALUES_CALL_FAILED = "{method} fails on the inputs for these values."
    VALUES_WRONG = "The values are wrong."
    VALUE = "{label}: yours {actual:.9g}, expected {expected:.9g}"
    LARGE_ARRAY = (
        "Note: {method} builds an array as large as N x K x D, which for all of MNIST is over "
        "15 GB, so it cannot train. Do the sum with a matrix product (@), which needs no such "
        "array."
    )
    HIDES_ZEROS = (
        "Note: update_theta never gives exactly 0, even for a pixel that is never on under the "
        "uniform prior. That hides the first outcome of Part 3. To see it, leave out any clip or "
        "epsilon."
    )


class EdgeCase(Code):
    """The one difficulty that an edge case adds, and what is said if it is the first to fail."""

    PRECISION = "The result is nearly right, but off by more than rounding allows."
    GREY_PIXELS = "The result is right for binary images only. X may hold any value in [0, 1]."
    SECOND_CALL = (
        "The result is right on the first call only. Do not keep results or change the prior."
    )
    ONE_HOT = "The result is wrong when R holds exact zeros, as it does for labels."
    OTHER_PRIOR = "The result is right for some priors only. Each parameter can be 1 or more."
    EXTREME_PROBABILITIES = "The result is wrong for probabilities near 0 or 1."
    UNIFORM_MASK = "The result is wrong when all of an image, or none of it, is observed."
    UNOBSERVED_PIXEL = "The result is wrong for a pixel that is hidden in every image."
    UNDERFLOW = (
        "The result underflows or loses digits on images with many pixels. Stay in logs, in "
        "float64."
    )
    EQUAL_SIZES = "The result is wrong when N, K and D are equal."
    ONE_IMAGE = "The result is wrong when there is one image."
    ONE_COMPONENT = "The result is wrong when there is one component."
    ONE_PIXEL = "The result is wrong when there is one pixel."
    MANY_COMPONENTS = "The result is wrong when there are many components."
    MANY_PIXELS = "The result is wrong when there are many pixels."
    MANY_IMAGES = "The result is wrong when there are many images."
    MNIST_IMAGE_COUNT = "The result is wrong when there are as many images as MNIST has."


class Remark(Code):
    """A fact about one line of a method. It is shown only if the method is wrong."""

    DISCARDED_VALUE = "Line {line}: {expression} stands alone, so its value is discarded."
    DIVISION = "Line {line} divides only {numerator} by {denominator}."
    FLOOR_DIVISION = "Line {line}: {expression} uses //."
    INVERTED_MASK = "Line {line} has `~M`."
    MASK_AS_INDEX = "Line {line}: {expression} takes M's zeros and ones for indices, not a mask."
    RESHAPE = "Line {line}: {expression} may be the cause: reshape does not transpose."
    ROUNDING = "Line {line}: {expression} may be the cause. No epsilon, clip or rounding is needed."
    PRODUCT = "Line {line}: {expression} multiplies probabilities. Add their logs instead."
    MNIST_SIZE = "Line {line} has {expression}: is a size hard-coded?"
    REFIT = "Line {line}: {expression} learns new parameters."
    RETURN_IN_LOOP = "Line {line}: {expression} is inside the loop."
    OVERWRITTEN = "Line {line}: {expression} is overwritten on every iteration."
    NOT_RESET = "Line {line}: {expression} adds to a total that the outer loop never resets."
    SHORT_RANGE = "Line {line}: {expression} leaves out the first or the last index."
    RETURNS_LOG_JOINT = "Line {line}: {expression} returns before the given last line runs."
