"""Reading IDX files, and tiling images."""

import gzip
import struct

import numpy as np
import pytest
from scipy import special

import util


def encode_idx(array):
    return struct.pack(f">{1 + array.ndim}I", 0x800 + array.ndim, *array.shape) + array.tobytes()


IMAGES = np.random.default_rng(0).integers(256, size=(5, 3, 4), dtype=np.uint8)


@pytest.mark.parametrize("name", ["a", "a.gz", "θ b.idx3-ubyte"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_plain_or_gzipped_whatever_the_name(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(encode_idx(IMAGES)))
    first = util.read_mnist_images(tmp_path / name)
    assert first.dtype == np.float64 and np.array_equal(first, IMAGES.reshape(5, 12) / 255)
    first[:] = 7
    again = util.read_mnist_images(tmp_path / name, count=2, binary=True)
    assert np.array_equal(again, IMAGES.reshape(5, 12)[:2] >= 128)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_truncation_is_refused(tmp_path, pack):
    whole = pack(encode_idx(IMAGES))
    for length in range(len(whole)):
        (tmp_path / "cut").write_bytes(whole[:length])
        with pytest.raises(util.InputError, match=r"cut is (truncated|not an IDX)"):
            util.read_mnist_images(tmp_path / "cut")


def test_wrong_files_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        util.read_mnist_images("nowhere")
    with pytest.raises(ValueError, match="it holds labels"):
        util.read_mnist_images("t10k-labels-idx1-ubyte")
    with pytest.raises(ValueError, match="it holds images"):
        util.read_mnist_labels("t10k-images-idx3-ubyte")
    (tmp_path / "huge").write_bytes(struct.pack(">4I", 0x803, 2**31, 28, 28))
    with pytest.raises(ValueError, match="limit"):
        util.read_mnist_images(tmp_path / "huge")


def test_bare_name_means_the_data_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t10k-labels-idx1-ubyte").write_bytes(encode_idx(IMAGES.ravel()))
    assert len(util.read_mnist_labels("t10k-labels-idx1-ubyte")) == 10_000
    assert len(util.read_mnist_labels("./t10k-labels-idx1-ubyte")) == IMAGES.size


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("scale", [1, 1e4])
def test_softmax_and_logsumexp_match_scipy(axis, scale):
    logs = scale * np.random.default_rng(0).normal(size=(5, 4))
    logs[0, 1] = -np.inf
    assert util.softmax(logs, axis) == pytest.approx(special.softmax(logs, axis))
    logs[2] = -np.inf
    for keepdims in False, True:
        expected = special.logsumexp(logs, axis, keepdims=keepdims)
        assert util.logsumexp(logs, axis, keepdims) == pytest.approx(expected)


def test_arrange_tiles_row_by_row():
    grid = util.arrange(IMAGES)
    assert grid.shape == (7, 14)
    assert np.array_equal(grid[:3, 5:9], IMAGES[1]) and np.array_equal(grid[4:, :4], IMAGES[3])
