"""The experiment that trains on partly observed images."""

import re

import numpy as np
import pytest
from scipy.special import softmax

import mixture
from course.distribution.starter import create_starter
from experiments import missing_pixels
from experiments.missing_pixels import FillingTrainer, MaskedDataset, SummingTrainer, ZeroTrainer
from mixture import Model, Params, Prior
from tests.project.submissions import PARTIAL, SOLUTION, build_submission
from util import Method

pytestmark = pytest.mark.usefixtures("few_images")
QUICK_OPTIONS = ["part4", "--components", "3", "--steps", "1"]


def create_dataset(hidden_fraction, seed=0, binary=True):
    names = vars(mixture.get_dataset(binary))
    return MaskedDataset(**names, hidden_fraction=hidden_fraction, seed=seed)


def create_model(seed):
    rng = np.random.default_rng(seed)
    params = Params(rng.dirichlet([5] * 3), rng.uniform(0.1, 0.14, (3, 784)))
    return Model(Prior(*rng.uniform(1.5, 5, 3)), params)


def compute_expected_theta(trainer_type, model, X, M):
    """Take one step by the definitions, with arrays of shape (N, K, D)."""
    theta, a, b = model.params.theta, model.prior.a_pixels, model.prior.b_pixels
    X, M = X[:, None].astype(float), M[:, None] == 1
    if trainer_type is ZeroTrainer:
        X, M = np.where(M, X, 0), np.ones_like(M)
    log_p = np.where(M, X * np.log(theta) + (1 - X) * np.log(1 - theta), 0).sum(axis=2)
    R = softmax(np.log(model.params.pi) + log_p, axis=1)[:, :, None]
    weights = R * M if trainer_type is SummingTrainer else R
    return ((weights * np.where(M, X, theta)).sum(axis=0) + a - 1) / (weights.sum(0) + a + b - 2)


@pytest.mark.parametrize("trainer_type", missing_pixels.TRAINER_TYPES)
@pytest.mark.parametrize("seed, binary", [(0, True), (1, False)])
def test_step_matches_its_definition(trainer_type, seed, binary):
    trainer, model = trainer_type(create_dataset(0.6, seed, binary)), create_model(seed)
    X = mixture.get_dataset(binary).load_training_images()
    expected = compute_expected_theta(trainer_type, model, X, trainer.M)
    assert np.abs(trainer.run_step(model)[1] - expected).max() < 1e-4


def test_mask_follows_the_seed_and_hides_the_true_values(few_images):
    X, M = create_dataset(0.8).masked_images
    assert M.dtype.kind == "i" and M.mean() == pytest.approx(0.2, abs=0.005)
    assert np.array_equal(X, few_images * M)
    assert np.array_equal(M, create_dataset(0.8).masked_images[1])
    assert not np.array_equal(M, create_dataset(0.8, seed=1).masked_images[1])


@pytest.mark.parametrize("trainer_type", [SummingTrainer, FillingTrainer])
def test_fallback_to_double_precision_keeps_the_pixels_hidden(trainer_type, monkeypatch):
    trainer, model, update_pi = trainer_type(create_dataset(0.5)), create_model(0), Model.update_pi
    _, expected = trainer.run_step(model)

    def require_doubles(model, R):
        assert R.dtype == np.float64
        return update_pi(model, R)

    monkeypatch.setattr(Model, "update_pi", require_doubles)
    assert np.abs(trainer.run_step(model)[1] - expected).max() < 1e-4


def test_part4_ranks_the_three_ways_and_saves_one_figure(capsys, tmp_path):
    mixture.main(["part4", "--components", "1", "--steps", "12"])
    output = capsys.readouterr().out
    rows = re.findall(r"(?m)^(.*?) +\.{12} +(\S+)$", output)
    scores = {label: float(score) for label, score in rows}
    assert len(scores) == 7
    for percent in 50, 80:
        summed, filled, zero = (
            scores[f"{percent}% hidden, {name}"]
            for name in ("summed out", "filled in", "taken for 0")
        )
        assert scores["nothing hidden"] > summed >= filled > zero
    assert "hidden_variables rate" in output
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["part4.png"]


def test_part4_names_the_lab_only_if_it_is_present(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(missing_pixels, "LAB_DIRECTORY", tmp_path / "absent")
    mixture.main(QUICK_OPTIONS)
    assert "hidden_variables" not in capsys.readouterr().out


def test_part4_uses_the_students_method_and_warns_if_it_is_wrong(run_in_kit):
    source = build_submission(**{PARTIAL: "return np.full(theta.shape, 0.5)"})
    source = source.replace('"train-images', '"t10k-images')  # fewer images to read
    process = run_in_kit(source, "mixture.py", *QUICK_OPTIONS)
    assert "update_theta_partial fails its check" in process.stderr
    assert re.findall(r"summed out.* (\S+)\n", process.stdout) == [f"{784 * np.log(0.5):.2f}"] * 2


def test_unwritten_method_is_reported_before_any_training(monkeypatch, capsys):
    def raise_not_implemented(*args):
        raise NotImplementedError("not written")

    monkeypatch.setattr(Model, PARTIAL, raise_not_implemented)
    with pytest.raises(SystemExit, match="not written"):
        mixture.main(QUICK_OPTIONS)
    assert capsys.readouterr().out == ""


def test_part4_refuses_options_that_it_cannot_honour(capsys):
    with pytest.raises(SystemExit, match="got 1 and 3"):
        mixture.main([*QUICK_OPTIONS, "--prior", "2", "1", "3"])
    with pytest.raises(SystemExit):
        mixture.main([*QUICK_OPTIONS, "--start", "warm"])
    assert "part4 takes no --start warm" in capsys.readouterr().err


@pytest.mark.parametrize("has_part_4", [False, True])
def test_starter_and_help_name_part_4_only_if_it_is_set(run_in_kit, has_part_4):
    starter = create_starter(SOLUTION, [m for m in Method if has_part_4 or m is not PARTIAL])
    process = run_in_kit(starter, "mixture.py", "--help")
    assert process.returncode == 0
    for text in starter, process.stdout:
        assert bool(re.search(r"(?i)part.?4|partial|missing_pixels", text)) == has_part_4
