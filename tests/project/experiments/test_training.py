"""Training through a student's own methods: what they are given, and what stops a run."""

import itertools
import struct

import numpy as np
import pytest
from scipy import special

import mixture
import util
from experiments import invocation, training
from mixture import Model, Params, Prior
from tests.project.corpus import GOOD_PI, GOOD_THETA, JOINT, MASKED, RIGHT
from tests.project.reports import get_total, shorten_id
from tests.project.submissions import MEANS, PI, POSTERIOR, TEXTBOOK, THETA, build_submission


def run_plain_em(model, X, step_count):
    for _ in range(step_count):
        R = model.compute_posterior(X)
        model.params = Params(model.update_pi(R), model.update_theta(X, R))
    return model


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_training_matches_plain_em(few_images, monkeypatch, seed, binary):
    monkeypatch.setattr(training, "BLOCK_SIZE", [7, 299, 2000][seed])
    prior = Prior(*np.random.default_rng(seed).uniform(1.2, 5, 3))
    X = util.read_mnist_images(mixture.TRAIN_IMAGES_FILE, binary=binary)
    expected = run_plain_em(Model.random_initialization(prior, 4 + seed, 784, seed), X, 2)
    actual = mixture.train_with_em(4 + seed, 2, prior, show=False, binary=binary, seed=seed)
    assert actual.params.theta == pytest.approx(expected.params.theta, abs=1e-3)
    assert actual.params.pi == pytest.approx(expected.params.pi, abs=1e-3)


@pytest.mark.parametrize("start", ["flat", "warm", "labels"])
def test_methods_get_whole_real_images_and_the_models_own_parameters(
    few_images, monkeypatch, start
):
    real_images = {image.tobytes() for image in few_images}
    compute_posterior, update_theta = Model.compute_posterior, Model.update_theta
    thetas = [Model.random_initialization(Prior(2, 2, 2), 10, 784).params.theta]

    def require_real_images(X):
        assert all(image.tobytes() in real_images for image in X.astype(float))

    def spy_on_posterior(model, X, M=None):
        require_real_images(X)
        is_own = any(np.allclose(model.params.theta, theta, atol=1e-6) for theta in thetas)
        assert is_own or (start == "warm" and model.params.theta.shape == (10, 784))
        return compute_posterior(model, X, M)

    def spy_on_theta(model, X, R):
        require_real_images(X)
        thetas.append(update_theta(model, X, R))
        return thetas[-1]

    failures = []
    monkeypatch.setattr(invocation, "describe_exception", lambda error, _: failures.append(error))
    monkeypatch.setattr(Model, "compute_posterior", spy_on_posterior)
    monkeypatch.setattr(Model, "update_theta", spy_on_theta)
    if start == "labels":
        model = mixture.learn_from_labels(show=False)
    else:
        model = mixture.train_with_em(10, 3, show=False, start=start)
    assert not failures and np.allclose(model.params.theta, thetas[-1])


EXACTING = [
    (PI, f"import math\np = {GOOD_PI}\nassert math.isclose(p.sum(), 1)\nreturn p"),
    (PI, f"np.testing.assert_allclose(R.sum(1), 1, rtol=1e-12)\nreturn {GOOD_PI}"),
    (THETA, f"assert X.dtype == R.dtype == float\nreturn {GOOD_THETA}"),
    (THETA, f"return np.squeeze({GOOD_THETA}) - 9e-7"),
    (POSTERIOR, f"import math\nassert math.isclose(pi.sum(), 1)\n{JOINT}{MASKED}"),
    (POSTERIOR, f"assert 0 < theta.min() <= theta.max() < 1\n{JOINT}{MASKED}"),
    (POSTERIOR, f"np.seterr(all='raise')\n{JOINT}{MASKED}"),
    (POSTERIOR, f"print(X[0].reshape(28, 28))\n{JOINT}{MASKED}"),
    (POSTERIOR, f"L = log(pi) + {MASKED}\nlog_joint = log(np.exp(L - L.max(1)[:, None] + 200))"),
]
NEEDS_A_USER = "pdb", "input()", "pandas"


@pytest.mark.parametrize("method, body", EXACTING, ids=shorten_id)
def test_exacting_code_earns_full_marks(grade, method, body):
    assert get_total(grade(build_submission(**{method: body}))) == 10


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@pytest.mark.parametrize(
    "method, body",
    EXACTING + [(m, b) for m, b in RIGHT if m != MEANS and not any(w in b for w in NEEDS_A_USER)],
    ids=shorten_id,
)
def test_code_that_earns_full_marks_trains(few_images, load_code, method, body):
    module = load_code(build_submission(**{method: body})).module
    expected = run_plain_em(Model.random_initialization(Prior(2, 2, 2), 3, 784), few_images, 2)
    actual = module.train_with_em(3, 2, show=False)
    assert actual.params.theta == pytest.approx(expected.params.theta, abs=1e-3)
    if (method, body) in EXACTING:
        for model in (
            module.train_with_em(1, 1, Prior.uniform_prior(), show=False, start="warm"),
            module.learn_from_labels(Prior.uniform_prior(), show=False),
        ):
            mean_image = model.params.pi @ model.params.theta
            assert mean_image == pytest.approx(few_images.mean(axis=0), abs=1e-4)


@pytest.mark.parametrize("start", ["flat", "warm"])
@pytest.mark.parametrize("K", [1, 100, 400])
@pytest.mark.parametrize(
    "bodies", [{}, {THETA: f"return {GOOD_THETA}"}], ids=["solution", "textbook"]
)
def test_uniform_prior_trains_to_finite_parameters(few_images, load_code, bodies, K, start):
    module = load_code(build_submission(**bodies)).module
    model = module.train_with_em(K, 8, Prior.uniform_prior(), show=False, start=start)
    # An M-step with no prior makes the mixture's mean image the data's own.
    assert model.params.pi @ model.params.theta == pytest.approx(few_images.mean(0), abs=1e-4)
    assert np.isfinite(model.log_likelihood(few_images))


@pytest.mark.parametrize(
    "binary, expected", [(False, [-172.078542, -170.975381]), (True, [-170.062386, -168.917390])]
)
def test_log_likelihoods_from_labels(binary, expected, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = mixture.learn_from_labels(binary=binary)
    if not binary:
        pi, theta, *_ = util.load_part_2_inputs()
        assert np.allclose(model.params.pi, pi, 0, 1e-12)
        assert np.allclose(model.params.theta, theta, 0, 1e-12)
    _, *lines, saved = capsys.readouterr().out.splitlines()
    assert [float(line.split()[-1]) for line in lines] == pytest.approx(expected, abs=1e-6)
    assert saved.endswith("labels.png") and (tmp_path / "figures" / "labels.png").exists()


def test_warm_start_passes_stepmix_in_one_step():
    model = mixture.train_with_em(num_steps=1, start="warm", show=False)
    X = util.read_mnist_images(mixture.TEST_IMAGES_FILE, binary=True)
    assert model.log_likelihoods(X).mean() > -132.75


@pytest.mark.parametrize("start", ["flat", "warm"])
def test_seed_decides_the_model_and_show_false_is_silent(few_images, start, capsys, tmp_path):
    a, b, c = (mixture.train_with_em(5, 3, show=False, seed=s, start=start) for s in (1, 1, 2))
    assert np.array_equal(a.params.theta, b.params.theta)
    assert not np.allclose(a.params.theta, c.params.theta)
    assert capsys.readouterr() == ("", "") and not list(tmp_path.iterdir())


@pytest.mark.parametrize("binary", [True, False])
def test_each_progress_line_is_that_steps_log_likelihood(few_images, capsys, binary):
    mixture.train_with_em(7, 6, binary=binary)
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("step")]
    X = util.read_mnist_images(mixture.TRAIN_IMAGES_FILE, binary=binary)
    models = [mixture.train_with_em(7, n, show=False, binary=binary) for n in range(1, 7)]
    expected = [model.log_likelihood(X) / len(X) for model in models]
    assert [float(line.split()[2]) for line in lines] == pytest.approx(expected, abs=0.006)


def test_progress_does_not_come_from_the_students_posterior(few_images, capsys, monkeypatch):
    def compute_soft_posterior(model, X, M=None):
        return special.softmax(0.01 * model.log_joint(X), axis=1)

    monkeypatch.setattr(Model, "compute_posterior", compute_soft_posterior)
    model = mixture.train_with_em(5, 2)
    printed = capsys.readouterr().out.partition("step 2/2:")[2].split()[0]
    assert float(printed) == pytest.approx(model.log_likelihood(few_images) / 300, abs=0.006)


def test_infinite_log_likelihood_comes_with_its_reason(few_images, capsys):
    mixture.main(["labels", "--prior", "1", "1", "1"])
    assert "-inf\n   That is because the model gives probability zero" in capsys.readouterr().out


def test_ctrl_c_keeps_the_last_whole_step(few_images, monkeypatch):
    expected = mixture.train_with_em(4, 2, show=False)
    update_theta, steps = Model.update_theta, itertools.count(1)

    def interrupt_third_step(model, X, R):
        if len(X) == 300 and next(steps) == 3:
            raise KeyboardInterrupt
        return update_theta(model, X, R)

    monkeypatch.setattr(Model, "update_theta", interrupt_third_step)
    assert np.array_equal(mixture.train_with_em(4, 50).params.pi, expected.params.pi)


# ---- What stops a run ----


def test_method_with_an_n_by_k_by_d_array_is_refused_before_training(monkeypatch):
    def update_theta(model, X, R):
        assert len(X) < 100
        return (R[:, :, None] * X[:, None]).sum(0) / R.sum(0)[:, None]

    monkeypatch.setattr(Model, "update_theta", update_theta)
    with pytest.raises(util.InputError, match=r"update_theta builds .* 38 GB.* matrix product"):
        mixture.train_with_em(show=False)


def test_slow_method_is_named_before_training(few_images, monkeypatch, capsys):
    update_pi, clock = Model.update_pi, [0.0]

    def update_pi_slowly(model, R):
        clock[0] += 1
        return update_pi(model, R)

    monkeypatch.setattr(invocation.time, "thread_time", lambda: clock[0])
    monkeypatch.setattr(Model, "update_pi", update_pi_slowly)
    mixture.train_with_em(2, 2, show=False)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("update_pi is slow")


def test_labels_work_before_part_2_is_written(few_images, monkeypatch, capsys):
    def raise_not_implemented(*args):
        raise NotImplementedError("compute_posterior is not written yet (Part 2)")

    monkeypatch.setattr(Model, "compute_posterior", raise_not_implemented)
    mixture.main(["labels"])
    assert "Test log-likelihood" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="not written yet"):
        mixture.main(["em"])


@pytest.mark.parametrize(
    "result, words",
    [(None, "None"), (np.ones(4), r"shape \(4,\); expected"), (np.nan, r"shape \(\)")],
)
@pytest.mark.parametrize("method", TEXTBOOK)
def test_unusable_result_points_to_the_checker(few_images, monkeypatch, method, result, words):
    monkeypatch.setattr(Model, method, lambda *args: result)
    for experiment in [f"part{method.part}", "em"][: 1 if method == MEANS else 2]:
        with pytest.raises(SystemExit, match=rf"{method} returned {words}.*checking\.py"):
            mixture.main([experiment, "--steps", "1"])


@pytest.mark.parametrize("options", ["--prior 1e39 2 2", "--components 1000000000", "--steps 0"])
def test_invalid_option_gets_one_line(options):
    with pytest.raises(SystemExit, match=r"^[^\n]* must be [^\n]*$"):
        mixture.main(["em", *options.split()])


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize(
    "count, side, max_byte, message",
    [
        (20, 28, 1, "would be blank: its largest byte is 1"),
        (20, 28, 0, "would be blank: its largest byte is 0"),
        (0, 28, 255, "claims 0 bytes"),
        (20, 27, 255, "have 729 pixels; expected 784"),
    ],
)
def test_unusable_image_file_is_refused(
    tmp_path, monkeypatch, count, side, max_byte, message, binary
):
    pixels = max_byte * (np.arange(count * side**2) % 2).astype(np.uint8)
    path = tmp_path / "images"
    path.write_bytes(struct.pack(">4I", 0x803, count, side, side) + pixels.tobytes())
    monkeypatch.setattr(mixture, "TRAIN_IMAGES_FILE", path)
    with pytest.raises(util.InputError, match=message):
        mixture.train_with_em(2, 1, show=False, binary=binary)


def test_label_count_must_match_the_image_count(monkeypatch):
    monkeypatch.setattr(mixture, "TRAIN_IMAGES_FILE", mixture.TEST_IMAGES_FILE)
    with pytest.raises(util.InputError, match="each of 10,000 images; got 60,000"):
        mixture.learn_from_labels(show=False)
