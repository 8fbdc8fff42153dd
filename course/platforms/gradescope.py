"""Gradescope: marked by the hosted bundle, so its export of submissions is refused."""

from course.submissions.files import File
from util import InputError


def reject_export(files: list[File]) -> None:
    """Its directories are named for submissions, and would pass for students."""
    if any(file.name == "submission_metadata.yml" for file in files):
        raise InputError(
            "This is Gradescope's export, whose directories name submissions and not students.\n"
            "Gradescope marks the code itself: upload the bundle that\n"
            "python -m course gradescope autograder.zip writes."
        )
