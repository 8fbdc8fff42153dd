"""Grade one student's files, as the autograders on Gradescope and MarkUs do."""

from autograder import rubric
from autograder.cases import choose_seed
from autograder.execution.launcher import Launcher
from autograder.settings import Settings
from checking import compute_expected_result
from course.submissions.files import File
from course.submissions.versions import Selection, scan_submission, select_version


def grade_files(files: list[File], settings: Settings) -> Selection:
    contents, seed = scan_submission(files), choose_seed()
    with Launcher() as launcher:
        reports = [
            (
                file.path,
                rubric.grade_source(source, launcher, compute_expected_result, settings, seed),
            )
            for source, file in contents.versions.items()
        ]
    problems = [reason for _, reason in contents.unread]
    if not reports and not problems:
        problems = [contents.describe_missing_code()]
    return select_version(reports, problems, settings)
