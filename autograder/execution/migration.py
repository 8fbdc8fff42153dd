"""Keep the marks of submissions that were built on kits 1 and 2. This applies only in a worker."""

from contextlib import suppress
from types import ModuleType

import numpy as np

import util


def restore_util_names() -> None:
    """Give util the old names that those kits' Model calls, as a graded method may reach them."""

    def validate_integer(name: str, value: object, *limits: int, **options: int) -> None:
        renamed = {{"least": "min_value", "most": "max_value"}[k]: v for k, v in options.items()}
        util.validate_integer(name, value, *limits, **renamed)

    vars(util).update(
        ruled_out=util.is_impossible,
        require_whole=validate_integer,
        random_generator=util.create_generator,
        MOST_COMPONENTS=util.MAX_COMPONENTS,
        NEGLIGIBLE=util.MIN_PROBABILITY,
    )


def accept_matrices(module: ModuleType) -> None:
    """Make kit 1's given `normalise_logs` accept np.matrix, which right code may pass it."""
    with suppress(AttributeError):
        given = module.normalise_logs
        vars(module)["normalise_logs"] = lambda log_p, *rest: given(np.asarray(log_p), *rest)
