"""A class of distinct synthetic submissions."""

import json
import random
from collections.abc import Iterator

from benchmarks.measure import ROOT
from course.distribution.starter import read_solution, replace_regions
from util import Method

FIXTURE_DIRECTORY = ROOT / "tests" / "project" / "fixtures"
LOOPS = {
    Method.UPDATE_PI: "c = np.array([r.sum() + self.prior.a_mix - 1 for r in R.T])\n"
    "return c / c.sum()",
    Method.PREDICTIVE_MEANS: "R = self.compute_posterior(X, M)\n"
    "return np.array([r @ self.params.theta for r in R])",
}


def generate_submissions(count: int, seed: int = 0, base: str | None = None) -> Iterator[str]:
    """Yield files whose methods are all from the attempts: 60% right, 10% looping, 30% wrong.

    They are built on the solved file `base`, which by default is this version's.
    """
    base = base or read_solution()
    attempts = json.loads((FIXTURE_DIRECTORY / "kit_2_attempts.json").read_text())
    # Only the starter of 2.0.0 defines nothing_hidden.
    attempts = [a for a in attempts if not (a.get("whole_method") or "nothing_hidden" in a["body"])]
    right = [attempt for attempt in attempts if attempt["truth"] == "right"]
    wrong = [attempt for attempt in attempts if attempt["truth"] == "wrong"]
    rng = random.Random(seed)
    for number in range(count):
        bodies = {Method(a["method"]): a["body"] for a in rng.sample(right, len(right))}
        kind, attempt = rng.choices(["right", "loop", "wrong"], [6, 1, 3])[0], rng.choice(wrong)
        if kind == "loop":
            bodies.update([rng.choice(list(LOOPS.items()))])
        elif kind == "wrong":
            bodies[Method(attempt["method"])] = attempt["body"]
        yield replace_regions(base, bodies) + f"STUDENT_NUMBER = {number}\n"
