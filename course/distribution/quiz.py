"""Versions of a ten-minute quiz for paper, and their key, in Markdown."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from string import Template

import util
from autograder.settings import Settings
from course.archives import Files, require_new_destination, write_bundle
from course.distribution import quiz_questions
from course.distribution.handout import escape_markdown
from course.distribution.quiz_questions import Answer, InferenceProblem, LearningProblem, WrongLine
from util import Method

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
MAX_VERSION_COUNT = 100
QUESTION_LABELS = {
    Method.UPDATE_PI: "1(a)",
    Method.UPDATE_THETA: "1(b)",
    Method.COMPUTE_POSTERIOR: "2",
    Method.PREDICTIVE_MEANS: "3",
}


class QuizTemplate(Template):
    """Fields are written %name or %{name}, since mathematics uses both dollars and braces."""

    delimiter = "%"


@dataclass(frozen=True)
class Version:
    number: int
    learning: LearningProblem
    inference: InferenceProblem
    wrong_line: WrongLine

    @property
    def answers(self) -> dict[Method, Answer]:
        answers = self.learning.compute_answers() + self.inference.compute_answers()
        return {answer.method: answer for answer in answers}

    @property
    def wrong_result(self) -> Fraction:
        return self.answers[self.wrong_line.method].mistakes[self.wrong_line.mistake]


def generate_versions(seed: int, version_count: int) -> list[Version]:
    """Return the versions for `seed`. A larger `version_count` changes none of the earlier ones."""
    learning_rng, inference_rng, line_rng = (random.Random(f"{seed}/{i}") for i in range(3))
    learning = quiz_questions.generate_problems(
        quiz_questions.sample_learning_problem, learning_rng, version_count
    )
    inference = quiz_questions.generate_problems(
        quiz_questions.sample_inference_problem, inference_rng, version_count
    )
    lines = line_rng.sample(quiz_questions.WRONG_LINES, len(quiz_questions.WRONG_LINES))
    return [
        Version(i + 1, learning[i], inference[i], lines[i % len(lines)])
        for i in range(version_count)
    ]


def compute_fields(version: Version) -> dict[str, object]:
    """Return the fields of the paper and of its key. A Fraction is rendered as 3/4."""
    learning, inference, line = version.learning, version.inference, version.wrong_line
    (alpha, a, b), n, s = learning.prior, learning.count, learning.on_count
    N, pixels = len(learning.x), inference.x
    fields: dict[str, object] = {
        "version": version.number,
        "alpha": alpha,
        "a": a,
        "b": b,
        "N": N,
        "x_row": format_cells(learning.x),
        "r1_row": format_cells(learning.r),
        "r2_row": format_cells(1 - r for r in learning.r),
        "n_terms": " + ".join(map(str, learning.r)),
        "s_terms": " + ".join(
            rf"{r} \times {x}" for r, x in zip(learning.r, learning.x, strict=True)
        ),
        "n": n,
        "s": s,
        "pi_numerator": n + alpha - 1,
        "pi_denominator": N + 2 * (alpha - 1),
        "theta_numerator": s + a - 1,
        "theta_denominator": n + a + b - 2,
        "on": pixels.index(1) + 1,
        "off": pixels.index(0) + 1,
        "hidden": pixels.index(None) + 1,
        "evidence": sum(inference.joint),
        "method": line.method,
        "code": line.code,
        "effect": line.mistake,
        "affected_question": QUESTION_LABELS[line.method],
        "wrong_result": version.wrong_result,
    }
    for k in range(2):
        fields |= {
            f"component{k + 1}_row": format_cells([inference.pi[k], *inference.theta[k]]),
            f"factors{k + 1}": r" \times ".join(map(str, inference.factors[k])),
            f"joint{k + 1}": inference.joint[k],
            f"posterior{k + 1}": inference.joint[k] / sum(inference.joint),
            f"hidden_theta{k + 1}": inference.hidden_theta[k],
            f"mean_term{k + 1}": inference.mean_terms[k],
        }
    rows = []
    for method, answer in version.answers.items():
        fields[method] = answer.value
        for mistake, result in answer.mistakes.items():
            rows.append(f"| {format_cells([QUESTION_LABELS[method], result, mistake])} |")
    return fields | {"mistake_rows": "\n".join(rows)}


def format_cells(values: Iterable[object]) -> str:
    return " | ".join(map(str, values))


def render_template(name: str, **fields: object) -> str:
    return QuizTemplate((TEMPLATE_DIRECTORY / name).read_text()).substitute(fields)


def build_quiz(settings: Settings, seed: int, version_count: int) -> Files:
    """Return a paper for each version, and key.md."""
    util.validate_integer("--seed", seed, min_value=0)
    util.validate_integer("--versions", version_count, max_value=MAX_VERSION_COUNT)
    title = escape_markdown(": ".join(filter(None, [settings.course_name, settings.title])))
    pages, summary_rows, workings = {}, [], []
    for version in generate_versions(seed, version_count):
        fields = compute_fields(version)
        name = f"quiz-{version.number:0{len(str(version_count))}}.md"
        pages[name] = render_template("quiz_paper.md", title=title, **fields)
        workings.append(render_template("quiz_working.md", **fields))
        values = [answer.value for answer in version.answers.values()]
        summary_rows.append(f"| {format_cells([version.number, *values, version.wrong_result])} |")
    summary = "\n".join(summary_rows)
    heading = render_template("quiz_key.md", title=title, seed=seed, summary_rows=summary)
    pages["key.md"] = "\n".join([heading, *workings])
    return {name: page.encode() for name, page in pages.items()}


def write_quiz(settings: Settings, destination: Path, seed: int, version_count: int) -> None:
    require_new_destination(destination)
    write_bundle(build_quiz(settings, seed, version_count), destination)
    papers = "1 paper" if version_count == 1 else f"{version_count} papers"
    print(f"Wrote {destination}: {papers}, and the answers in key.md.")
