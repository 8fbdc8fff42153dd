"""The messages between the grader and a worker.

A request is a pickle. A reply is untrusted, so it is a header, JSON, and the bytes of any arrays.
"""

import io
import json
import pickle
import struct
from enum import StrEnum, auto
from functools import cache, lru_cache

import numpy as np

from autograder import cases
from util import Array

HEADER = struct.Struct("<II")  # the lengths of a reply's JSON and of its arrays
MAX_REPLY_BYTES = 8 * 2**20


class Request(StrEnum):
    """Each is the name of a method of worker.Worker, or of invocation.LocalCode."""

    LOAD_SOURCE = auto()
    CALL_BATCH = auto()
    CAPTURE_LOG_JOINT = auto()
    COLLECT_REMARKS = auto()
    COLLECT_NOTES = auto()
    APPLY_REPAIR = auto()
    SELECT_EDIT = auto()
    FIND_LOOP = auto()


@cache
def list_fixed_objects() -> list[object]:
    """Return the fixed cases and their arrays, which each process builds for itself."""
    masked = [*cases.get_ordinary_cases(), *cases.get_precision_cases(), *cases.get_edge_cases(2)]
    masked += cases.get_probe_cases(is_m_step=False)
    fixed = [*masked, *map(cases.omit_mask, masked), *cases.get_edge_cases(1)]
    fixed += cases.get_probe_cases(is_m_step=True)
    return [*fixed, *(array for c in fixed for array in (c.pi, c.theta, c.X, c.R, c.M))]


@cache
def index_fixed_objects() -> dict[int, int]:
    return {id(value): index for index, value in enumerate(list_fixed_objects())}


class RequestPickler(pickle.Pickler):
    """Sends the index of a fixed case or array in place of its contents."""

    def persistent_id(self, value: object) -> int | None:
        return index_fixed_objects().get(id(value))


class RequestUnpickler(pickle.Unpickler):
    def persistent_load(self, index: int) -> object:
        return list_fixed_objects()[index]


def encode_request(request: Request, reloads_module: bool, arguments: tuple[object, ...]) -> bytes:
    encode = encode_batch if request is Request.CALL_BATCH else pickle_request
    return encode(request, reloads_module, arguments)


def pickle_request(request: Request, reloads_module: bool, arguments: tuple[object, ...]) -> bytes:
    stream = io.BytesIO()
    RequestPickler(stream, pickle.HIGHEST_PROTOCOL).dump((request, reloads_module, arguments))
    return stream.getvalue()


encode_batch = lru_cache(maxsize=200)(pickle_request)  # every file gets the same batches


def encode_reply(body: dict[str, object], arrays: list[Array] | None = None) -> bytes:
    text = json.dumps(body).encode()
    data = b"".join(np.asarray(array, np.float64).tobytes() for array in arrays or [])
    return HEADER.pack(len(text), len(data)) + text + data
