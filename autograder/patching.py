"""Give posterior_predictive_means the true posterior, so that a wrong one costs marks only once."""

from typing import Any, Self

import numpy as np

from autograder.cases import Case
from autograder.diagnostics.messages import Message
from util import Array


class PosteriorPatch:
    """In a `with` block, replaces Model.compute_posterior if `case.patches_posterior` is set.

    The replacement looks images up in case.R, their true posterior, and records wrong arguments.
    """

    def __init__(self, Model: Any, case: Case) -> None:
        self.Model, self.case = Model, case
        self.errors: list[Message | None] = []  # one for each call

    def __enter__(self) -> Self:
        if self.case.patches_posterior:

            def compute_posterior(model: object, X: Array, M: Array | None = None) -> Array:
                return self.lookup_posterior(X, M)

            compute_posterior.__qualname__ = "compute_posterior"  # as a TypeError shows it
            self.original = getattr(self.Model, "compute_posterior", None)
            self.Model.compute_posterior = compute_posterior
        return self

    def __exit__(self, *details: object) -> None:
        if self.case.patches_posterior:
            self.Model.compute_posterior = self.original

    def lookup_posterior(self, X: Array, M: Array | None) -> Array:
        case = self.case
        observed = np.where(np.ones_like(X) if M is None else M, X, -1.0)
        known = np.where(case.M, case.X, -1.0)
        if observed.shape == known.shape and (observed == known).all():
            self.errors.append(None)
            return case.R.copy()
        rows_by_image = {image.tobytes(): row for row, image in enumerate(known)}
        rows = [rows_by_image.get(image.tobytes()) for image in np.atleast_2d(observed)]
        if None not in rows:
            self.errors.append(None)
            return case.R[np.array(rows)]
        if M is None or np.all(M):
            self.errors.append(Message.MASK_NOT_PASSED)
        elif np.array_equal(M, 1 - case.M):
            self.errors.append(Message.MASK_PASSED_REVERSED)
        elif np.array_equal(X, case.M):
            self.errors.append(Message.ARGUMENTS_SWAPPED)
        else:
            self.errors.append(Message.WRONG_ARGUMENTS)
        return case.R[: len(rows)].copy()

    @property
    def error(self) -> Message | None:
        """The first error, if compute_posterior was called and never with the case's X and M."""
        return self.errors[0] if self.errors and all(self.errors) else None
