"""Runs on Gradescope: grades ROOT/submission and writes ROOT/results/results.json."""

import json
import sys
import time
from pathlib import Path

from autograder.report import compute_marks, compute_total, render_feedback
from autograder.settings import load_settings
from course.submissions.files import walk_directory
from course.submissions.hosted import grade_files


def main(root: Path) -> None:
    start_time, settings = time.monotonic(), load_settings()
    selection = grade_files(list(walk_directory(root / "submission")), settings)
    report = selection.report
    tests = [
        {
            "name": task,
            "number": str(number),
            "score": marks,
            "max_score": settings.code_weights[task],
            "status": "passed" if report.has_passed(task) else "failed",
            "output": render_feedback(report, settings, task),
            "output_format": "text",
            "visibility": "visible",
        }
        for number, (task, marks) in enumerate(compute_marks(report, settings).items(), 1)
    ]
    results = {
        "score": compute_total(report, settings),
        "output": selection.render_header(),
        "output_format": "text",  # the default is HTML, and this may quote the student's file
        "execution_time": round(time.monotonic() - start_time, 2),
        "tests": tests,
    }
    draft = root / "results" / "draft.json"
    draft.write_text(json.dumps(results, indent=1), encoding="utf-8")
    draft.replace(draft.with_name("results.json"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
