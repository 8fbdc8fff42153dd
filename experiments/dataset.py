"""The training and test sets, and a model's log-likelihoods on them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

import util
from util import Array, FileName, InputError, ModelLike


class Scores(NamedTuple):
    """A model's log-likelihood for each image of one set, and the images' labels."""

    log_p: Array
    labels: Array

    def compute_digit_means(self) -> dict[int, float]:
        return {int(d): self.log_p[self.labels == d].mean() for d in np.unique(self.labels)}


@dataclass(frozen=True)
class Dataset:
    """The names of four IDX files, which are read only when they are needed."""

    train_images: FileName
    train_labels: FileName
    test_images: FileName
    test_labels: FileName
    binary: bool

    def load_training_images(self, dtype: DTypeLike | None = None) -> Array:
        return self.load_images(self.train_images, dtype)

    def load_test_images(self, dtype: DTypeLike | None = None) -> Array:
        return self.load_images(self.test_images, dtype)

    def load_images(self, name: FileName, dtype: DTypeLike | None) -> Array:
        """Return the images in the file `name`; by default in the smallest type that holds them."""
        dtype = dtype or (np.uint8 if self.binary else np.float32)
        X = util.read_mnist_images(name, binary=self.binary, dtype=dtype)
        if not any(X[rows].max() > 1.5 / 255 for rows in util.blocks(len(X), 100)):
            max_byte = round(255 * util.read_mnist_images(name, dtype=np.float32).max())
            raise InputError(
                f"every image in {name} would be blank: its largest byte is {max_byte}, and "
                "bytes must run from 0 (off) to 255 (on)"
            )
        return X

    def score_model(self, model: ModelLike) -> tuple[Scores, Scores]:
        """Return the scores of `model` on the training set and on the test set."""
        return (
            self.score_images(model, self.train_images, self.train_labels),
            self.score_images(model, self.test_images, self.test_labels),
        )

    def score_images(self, model: ModelLike, images: FileName, labels: FileName) -> Scores:
        X, y = self.load_images(images, None), util.read_mnist_labels(labels)
        if len(X) != len(y):
            raise InputError(f"{images} has {len(X):,} images, but {labels} has {len(y):,} labels")
        return Scores(model.log_likelihoods(X), y)
