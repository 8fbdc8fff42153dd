"""MNIST input, argument validation and numerical helpers. You need not read or change this file."""

import functools
import gzip
import inspect
import math
import numbers
import os
import struct
import sys
import tracemalloc
import zlib
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
FileName = str | os.PathLike[str]

DATA = Path(__file__).resolve().parent / "data"
MAX_IDX_BYTES = 2**30
MAX_COMPONENTS = 10_000
MAX_PRIOR_PARAMETER = 1e30
MIN_PROBABILITY = 1e-30  # too small to matter, and still a normal number in single precision


class InputError(ValueError):
    """An invalid argument or file. Commands print its message with no traceback."""


class Method(StrEnum):
    """The methods of Model that students write."""

    UPDATE_PI = "update_pi"
    UPDATE_THETA = "update_theta"
    COMPUTE_POSTERIOR = "compute_posterior"
    PREDICTIVE_MEANS = "posterior_predictive_means"
    UPDATE_THETA_PARTIAL = "update_theta_partial"

    @functools.cached_property
    def is_m_step(self) -> bool:
        return self.startswith("update_")

    @property
    def part(self) -> int:
        return 4 if self is Method.UPDATE_THETA_PARTIAL else 1 if self.is_m_step else 2


METHOD_NAMES = frozenset(Method)


class PriorLike(Protocol):
    a_mix: float
    a_pixels: float
    b_pixels: float


class ParamsLike(Protocol):
    pi: Array
    theta: Array


class ModelLike(Protocol):
    """mixture.Model, as the modules that do not import mixture.py see it."""

    @property
    def prior(self) -> PriorLike: ...
    @property
    def params(self) -> ParamsLike: ...
    def log_likelihoods(self, X: Array) -> Array: ...
    def sample(self, num_images: int) -> tuple[Array, Array]: ...
    def posterior_predictive_means(self, X: Array, M: Array) -> Array: ...


# ---- MNIST input ----


def read_mnist_images(
    name: FileName, *, count: int | None = None, binary: bool = False, dtype: DTypeLike = np.float64
) -> Array:
    """Return the first `count` images (default: all) of an IDX file, one a row, as byte / 255.

    With `binary`, a pixel is 1 where its byte is 128 or more, and 0 elsewhere.
    """
    if binary:
        return read_idx(name, "images", count, dtype, np.greater_equal, 128)
    return read_idx(name, "images", count, dtype, np.divide, np.dtype(dtype).type(255))


def read_mnist_labels(name: FileName, *, count: int | None = None) -> Array:
    """Return the first `count` labels (default: all) of an IDX file, as integers."""
    return read_idx(name, "labels", count, np.int64, np.add, 0).ravel()


def read_idx(
    name: FileName, kind: str, count: int | None, dtype: DTypeLike, ufunc: np.ufunc, operand: object
) -> Array:
    """Return `ufunc(byte, operand)` for a plain or gzipped IDX file of "images" or "labels"."""
    validate_integer("count", count or 0, min_value=0)
    path = find_file(name)
    with open(path, "rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        try:
            actual_kind = {b"\0\0\x08\x03": "images", b"\0\0\x08\x01": "labels"}.get(stream.read(4))
            if actual_kind != kind:
                cause = f"it holds {actual_kind}" if actual_kind else "its magic number is wrong"
                raise InputError(f"{path} is not an IDX file of {kind}: {cause}")
            header = ">III" if kind == "images" else ">I"
            total, *shape = struct.unpack(header, stream.read(struct.calcsize(header)))
            row_count, width = total if count is None else min(count, total), math.prod(shape)
            if not 0 < total * width <= MAX_IDX_BYTES:
                raise InputError(
                    f"{path} claims {total * width:,} bytes of {kind}; the limits are 1 and 1 GiB"
                )
            values = np.empty(row_count * width, dtype)
            for block in blocks(len(values), 2**18):
                content = np.frombuffer(stream.read(len(values[block])), np.uint8)
                if len(content) < len(values[block]):
                    actual = block.start + len(content)
                    raise EOFError(f"expected {len(values):,} bytes of {kind}, got {actual:,}")
                values[block] = ufunc(content, operand)
            # Reading to EOF also makes gzip verify its checksum.
            if row_count == total and stream.read(1):
                raise EOFError(f"there are more bytes after its {total:,} {kind}")
        except (EOFError, struct.error, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{path} is truncated or damaged: {error}") from None
    return values.reshape(row_count, width)


def find_file(name: FileName) -> Path:
    """Resolve a path, or the bare name of a file in data/, with or without its ".gz"."""
    candidates = [Path(name).expanduser(), Path(f"{name}.gz").expanduser()]
    if os.path.basename(name) == os.fspath(name):
        # data/ comes first, so that results do not depend on the working directory.
        candidates = [DATA / f"{name}.gz", *candidates, DATA / name]
    for path in candidates:
        if path.is_file():
            return path
    raise FileNotFoundError(f"there is no file {str(name)!r}, as a path or as a name in {DATA}")


# ---- Argument validation: each function raises InputError that names the argument ----


def validate_integer(
    name: str, value: object, min_value: int = 1, max_value: int | None = None
) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < min_value:
        raise InputError(f"{name} must be an integer, {min_value} or more; got {value!r}")
    if max_value is not None and int(value) > max_value:
        raise InputError(f"{name} must be at most {max_value:,}; got {value}")


def require_prior(prior: PriorLike) -> None:
    for name, value in vars(prior).items():
        if not 1 <= value <= MAX_PRIOR_PARAMETER:  # below 1, the density has no maximum
            raise InputError(
                f"the prior's {name} must be from 1 to {MAX_PRIOR_PARAMETER:g}; got {value}"
            )


def as_numbers(name: str, values: ArrayLike, **shape: int | None) -> Array:
    """Return `values` as a real array. `shape` gives each axis a name, and a length or None."""
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        raise InputError(f"{name} is a masked array; pass plain arrays, with the mask as M")
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be an array of real numbers; got {values!r:.60}")
    lengths = zip(shape.values(), array.shape, strict=False)
    if array.ndim != len(shape) or [n for n, actual in lengths if n not in (None, actual)]:
        sizes = ", ".join(axis if n is None else f"{axis}={n}" for axis, n in shape.items())
        raise InputError(f"{name} must have shape ({sizes}); got {array.shape}")
    return array


def as_mask(name: str, values: ArrayLike, **shape: int | None) -> Array:
    """As `as_numbers`, and as integers that are each 0 or 1."""
    array = as_numbers(name, values, **shape)
    if np.count_nonzero(array) != np.count_nonzero(array == 1):
        actual = array[(array != 0) & (array != 1)][0]
        raise InputError(f"{name} must hold only 0 (hidden) and 1 (observed); got {actual}")
    return array.astype(int, copy=False)


def as_floats(name: str, values: ArrayLike, **shape: int | None) -> Array:
    """As `as_numbers`, and in single or double precision."""
    array = as_numbers(name, values, **shape)
    return array if array.dtype.char in "fd" else array.astype(np.float64)


def as_probabilities(name: str, values: ArrayLike, **shape: int | None) -> Array:
    """As `as_floats`, and every value must lie in [0, 1], apart from rounding."""
    array = as_floats(name, values, **shape)
    if array.size and not (array.min() >= 0 and array.max() <= 1 + 1e-12):
        raise InputError(
            f"{name} must lie in [0, 1]; got values from {array.min():g} to {array.max():g}"
        )
    return array


def as_parameters(pi: ArrayLike, theta: ArrayLike) -> tuple[Array, Array]:
    """Return pi, shape (K,) and summing to 1, and theta, shape (K, D), as probabilities."""
    pi = as_probabilities("pi", pi, K=None)
    if abs(pi.sum() - 1) > 0.001:
        raise InputError(f"pi must sum to 1; got a sum of {pi.sum():g}")
    return pi, as_probabilities("theta", theta, K=len(pi), D=None)


def with_argument_checks[ModelClass: type](Model: ModelClass) -> ModelClass:
    """Make the methods of a Model class validate X, R and M, unless `skips_validation` is set."""

    def wrap_method(method: Callable[..., Array]) -> Callable[..., Array]:
        code = getattr(inspect.unwrap(method), "__code__", method.__code__)
        names = code.co_varnames[1 : code.co_argcount]

        @functools.wraps(method)
        def call_validated(self: ModelLike, *args: object, **kwargs: object) -> Array:
            if hasattr(self, "skips_validation") or len(args) > len(names):
                return method(self, *args, **kwargs)
            arguments = dict(zip(names, args, strict=False)) | kwargs
            # An M-step reads no parameters, so another method may call it on other sizes.
            is_inner_call = sys._getframe(1).f_globals.get("__name__") == method.__module__
            validate_arguments(self.params, arguments, is_inner_call and "R" in arguments)
            return method(self, **arguments)

        return call_validated

    for name in *Method, "log_joint":
        if inspect.isfunction(method := vars(Model).get(name)):
            setattr(Model, name, wrap_method(method))
    return Model


def validate_arguments(params: ParamsLike, arguments: dict[str, Any], has_any_sizes: bool) -> None:
    """Replace X, M and R in `arguments` by validated arrays."""
    params.pi, params.theta = as_parameters(params.pi, params.theta)  # they can be assigned
    N, (K, D) = None, (None, None) if has_any_sizes else params.theta.shape
    if "X" in arguments:
        X, M = arguments["X"], arguments.get("M")
        if M is None:
            X = as_floats("X", X, N=None, D=D)
        else:
            X = as_floats("X", np.ma.filled(X, np.nan) if np.ma.isMA(X) else X, N=None, D=D)
            M = as_mask("M", M, N=len(X), D=X.shape[1])
            arguments["M"] = M.astype(get_mask_dtype(X), copy=False)
            if X.size and not (X.min() >= 0 and X.max() <= 1):
                X = np.where((M == 1) | ((X >= 0) & (X <= 1)), X, 0)  # as 0 * NaN is not 0
        arguments["X"], N = as_probabilities("X", X, N=None, D=D), len(X)
    if "R" in arguments:
        R = as_probabilities("R", arguments["R"], N=N, K=K)
        if not R.all():  # under the uniform prior, an empty component would give 0 / 0
            R = np.where(R.any(axis=0), R, MIN_PROBABILITY)
        arguments["R"] = R


# ---- Numerical helpers ----


def get_mask_dtype(X: Array) -> type:
    """Return the integer type of X's mask: one whose product with X keeps X's precision."""
    return np.int16 if X.dtype == np.float32 else np.int64


def create_full_mask(X: Array) -> Array:
    """Return the mask M in which every pixel of X is observed."""
    return np.ones(X.shape, get_mask_dtype(X))


def create_generator(seed: int | np.random.Generator) -> np.random.Generator:
    if not isinstance(seed, np.random.Generator):
        validate_integer("seed", seed, min_value=0)
    return np.random.default_rng(seed)


def safe_log(p: Array) -> Array:
    """Return log(p), with a very negative number for log(0), so that 0 * log(0) is 0."""
    return np.log(np.maximum(p, np.finfo(p.dtype).tiny))


@np.errstate(under="ignore")  # a tiny weight may round to 0, whatever np.seterr says
def softmax(logs: ArrayLike, axis: int | None = None) -> Array:
    """Return exp(logs), scaled to sum to 1 along `axis`, without overflow or underflow.

    SciPy has this and `logsumexp` too, but importing it would double the time of a check.
    """
    logs = np.asarray(logs)
    weights = np.exp(logs - logs.max(axis, keepdims=True))
    weights /= weights.sum(axis, keepdims=True)
    return weights


@np.errstate(under="ignore", divide="ignore")
def logsumexp(logs: ArrayLike, axis: int | None = None, keepdims: bool = False) -> Array:
    """Return log(sum(exp(logs))) along `axis`, which is -inf where all of `logs` are."""
    logs = np.asarray(logs)
    shift = np.nan_to_num(logs.max(axis, keepdims=True), neginf=0)
    result = shift + np.log(np.exp(logs - shift).sum(axis, keepdims=True))
    return result if keepdims else result.squeeze(axis)


def is_impossible(params: ParamsLike, X: Array) -> Array:
    """Return, shape (N, K), where p(z = k, image i) is exactly 0, which safe_log hides."""
    never_on, always_on = params.theta == 0, params.theta == 1
    conflict_counts = np.zeros((len(X), len(params.pi)))
    if never_on.any() or always_on.any():
        conflict_counts = X @ never_on.T + (1 - X) @ always_on.T
    return (conflict_counts > 0) | (params.pi == 0)


def encode_one_hot(labels: Array, class_count: int) -> Array:
    """Return a row for each label, with 1 in the label's column and 0 in the others."""
    if labels.max() >= class_count:
        raise InputError(f"labels must be from 0 to {class_count - 1}; got {labels.max()}")
    return np.eye(class_count)[labels]


def blocks(length: int, size: int = 10_000) -> list[slice]:
    """Split `length` rows into slices of `size`. Small temporaries save memory and time."""
    return [slice(start, start + size) for start in range(0, length, size)]


def in_blocks[Model: ModelLike](
    method: Callable[[Model, Array], Array],
) -> Callable[[Model, Array], Array]:
    """Make `method`, which returns a number an image, run on blocks of X in double precision."""

    @functools.wraps(method)
    def call_in_blocks(self: Model, X: Array) -> Array:
        X = as_numbers("X", X, N=None, D=np.shape(self.params.theta)[-1])
        result = np.empty(len(X))
        for rows in blocks(len(X), 500):
            result[rows] = method(self, X[rows].astype(np.float64, copy=False))
        return result

    return call_in_blocks


def arrange(images: ArrayLike, columns: int | None = None, gap: float = 0.5) -> Array:
    """Tile images of shape (n, height, width) into one grid, with lines of the value `gap`."""
    tiles = as_floats("images", images, n=None, height=None, width=None)
    count, height, width = tiles.shape
    validate_integer("the number of images", count)
    columns = columns or math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    tiles = np.pad(tiles, ((0, rows * columns - count), (0, 1), (0, 1)), constant_values=gap)
    grid = tiles.reshape(rows, columns, height + 1, width + 1).swapaxes(1, 2)
    return grid.reshape(rows * (height + 1), columns * (width + 1))[:-1, :-1]


# ---- Shared by the experiments and the autograder ----

# For each method: the name that its result is printed under, and the entries that are printed.
PRINTED_ENTRIES: dict[Method, tuple[str, list[tuple[int, ...]]]] = {
    Method.UPDATE_PI: ("pi", [(0,), (1,)]),
    Method.UPDATE_THETA: ("theta", [(0, 239), (3, 298)]),
    Method.COMPUTE_POSTERIOR: ("R", [(0, 2), (1, 0)]),
    Method.PREDICTIVE_MEANS: ("P", [(0, 183), (2, 628)]),
}


def select_printed_values(method: Method, result: Array) -> dict[str, float]:
    name, entries = PRINTED_ENTRIES[method]
    return {f"{name}{list(entry)}": float(result[entry]) for entry in entries}


def load_part_1_inputs() -> tuple[tuple[float, float, float], Array, Array]:
    """Return a prior's parameters, 50 grey images X, and an R that favours their labels."""
    X = read_mnist_images("train-images-idx3-ubyte", count=50)
    labels = read_mnist_labels("train-labels-idx1-ubyte", count=50)
    return (2.0, 3.0, 4.0), X, 0.01 + 0.9 * encode_one_hot(labels, 10)


def load_part_2_inputs() -> tuple[Array, Array, Array, Array]:
    """Return pi and theta as learned from the labels, three grey images X, and their mask M."""
    X = read_mnist_images("train-images-idx3-ubyte", count=3)
    M = np.zeros(X.shape, dtype=int)
    M[:, ::50] = 1
    with np.load(DATA / "learned-from-labels.npz") as stored:
        return stored["pi"], stored["theta"], X, M


def measure_peak_memory(function: Callable[..., object], *arguments: Array) -> int:
    """Call `function` on copies of `arguments`, and return the most bytes that it held at once."""
    copies = [argument.copy() for argument in arguments]
    tracemalloc.start()
    try:
        function(*copies)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def escape_non_ascii(text: str) -> str:
    """Return ASCII text, as redirected output on Windows may not encode anything else."""
    return text.encode("ascii", "backslashreplace").decode()
