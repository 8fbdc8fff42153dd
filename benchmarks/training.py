"""E-M beside StepMix, with K = 100: python -m benchmarks.training [DIRECTORY OF IDX FILES]"""

import os
import statistics
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
from stepmix.stepmix import StepMix

import mixture
import util
from benchmarks.measure import ROOT, extract_baseline, measure_seconds, run_python
from course.distribution.starter import read_solution, replace_regions
from experiments.training import Trainer
from util import Method

# As the handout leads a student to write them.
TEXTBOOK = {
    Method.UPDATE_PI: "N, K = R.shape\n"
    "return (R.sum(axis=0) + self.prior.a_mix - 1) / (N + K * (self.prior.a_mix - 1))",
    Method.UPDATE_THETA: "a, b = self.prior.a_pixels, self.prior.b_pixels\n"
    "return (R.T @ X + a - 1) / (R.sum(axis=0)[:, None] + a + b - 2)",
    Method.COMPUTE_POSTERIOR: "log_joint = log_pi + (M * X) @ log_on.T + (M * (1 - X)) @ log_off.T",
}
FILE_NAMES = "TRAIN_IMAGES_FILE", "TRAIN_LABELS_FILE", "TEST_IMAGES_FILE", "TEST_LABELS_FILE"
REPEAT_COUNT = 9


def load_textbook_module() -> ModuleType:
    module = sys.modules["textbook"] = ModuleType("textbook")
    exec(replace_regions(read_solution(), TEXTBOOK), vars(module))
    vars(module).update({name: getattr(mixture, name) for name in FILE_NAMES})
    return module


def measure_step(module: ModuleType, K: int, product_count: int = 2) -> tuple[float, float]:
    """Return the median seconds of one step on all the images, and of its matrix products alone."""
    model = module.Model.random_initialization(module.Prior.default_prior(), K, 784)
    trainer, weights = Trainer(module.get_dataset(binary=True)), np.ones((K, 784), np.float32)

    def run_step() -> None:
        model.params = module.Params(*trainer.m_step(model, trainer.e_step(model)))

    def run_products() -> None:
        for _ in range(product_count - 1):
            np.matmul(trainer.X, weights.T, out=trainer.R)
        trainer.R.T @ trainer.X

    times = [[measure_seconds(f)[0] for f in (run_step, run_products)] for _ in range(REPEAT_COUNT)]
    step_seconds, product_seconds = np.median(times, axis=0)
    return step_seconds, product_seconds


def compare_with_stepmix() -> None:
    X = util.read_mnist_images(mixture.TRAIN_IMAGES_FILE, binary=True)
    X_test = util.read_mnist_images(mixture.TEST_IMAGES_FILE, binary=True)
    warnings.filterwarnings("ignore", module="stepmix")  # that 50 steps did not converge
    peer = StepMix(
        100, measurement="binary", max_iter=50, abs_tol=0, progress_bar=0, random_state=0
    )
    peer_seconds, _ = measure_seconds(partial(peer.fit, X))

    def print_row(name: str, seconds: float, rest: str = "") -> None:
        print(f"{name:44}{seconds:8.2f}{peer_seconds / seconds:7.1f}x{rest}", flush=True)

    print(f"{'':44}{'seconds':>8}{'speed':>8}{'test':>9}{'dead':>6}")
    print_row(
        "StepMix, 50 steps, images already loaded", peer_seconds, f"{peer.score(X_test):9.2f}"
    )
    modules = {"the solution": mixture, "a textbook solution": load_textbook_module()}
    runs = {f"50 steps, {name}": module.train_with_em for name, module in modules.items()}
    for seed in range(5):
        runs[f"warm start, 1 step, seed {seed}"] = partial(
            mixture.train_with_em, start="warm", num_steps=1, seed=seed
        )
    for name, train in runs.items():
        seconds, model = measure_seconds(partial(train, show=False))
        dead_count = np.sum(model.params.pi * len(X) < 5)
        print_row(name, seconds, f"{model.log_likelihoods(X_test).mean():9.2f}{dead_count:6}")
    for product_count, (name, module) in enumerate(modules.items(), 2):
        step_seconds, product_seconds = measure_step(module, 100, product_count)
        overhead = f"   {step_seconds / product_seconds - 1:.0%} over its {product_count} products"
        print_row(f"50 times one step, {name}", 50 * step_seconds, overhead)


def measure_commands(directory: Path) -> None:
    print(f"\n{'Whole processes':44}{'seconds':>8}{'MB':>8}")
    environment = os.environ | {"MPLBACKEND": "agg"}
    for experiment in "part1", "labels", "em", "part3", "part4":
        run = run_python(ROOT / "mixture.py", experiment, cwd=directory, env=environment)
        print(f"{'mixture.py ' + experiment:44}{run.seconds:8.2f}{run.megabytes:8.0f}")
    roots = {"checking.py": ROOT, "checking.py of 2.0.0": extract_baseline(directory / "baseline")}
    rounds = [
        [run_python("checking.py", cwd=r) for r in roots.values()] for _ in range(REPEAT_COUNT)
    ]
    for name, runs in zip(roots, zip(*rounds, strict=True), strict=True):
        print(f"{name:44}{statistics.median(run.seconds for run in runs):8.2f}")

    print("\nSeconds for one step")
    for K in 1, 10, 100, 1000:
        print(f"K = {K:4}{measure_step(mixture, K)[0]:10.4f}")


def main(data_directory: str | None = None) -> None:
    if data_directory:
        for name in FILE_NAMES:
            setattr(mixture, name, str(Path(data_directory, getattr(mixture, name))))
    compare_with_stepmix()
    if not data_directory:
        with tempfile.TemporaryDirectory() as directory:
            measure_commands(Path(directory))


if __name__ == "__main__":
    main(*sys.argv[1:])
