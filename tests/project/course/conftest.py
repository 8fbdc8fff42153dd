import pytest

from course import grading
from course.gradebook import slide
from tests.project.course.helpers import (
    CLASS_FILES,
    CLASS_MARKS,
    create_fake_report,
    run_grade,
    write_files,
)


@pytest.fixture
def graded_sources(monkeypatch):
    """Replace the grader with a fake, skip the slide, and return the sources that get graded."""
    graded_sources = []

    def grade_sources(sources, settings, seed, *arguments):
        for key, read_source in sources.items():
            graded_sources.append(read_source())
            yield key, create_fake_report(graded_sources[-1], seed)

    monkeypatch.setattr(grading, "grade_sources", grade_sources)
    monkeypatch.setattr(slide, "update_slide", lambda book: b"")
    return graded_sources


@pytest.fixture
def results(graded_sources, tmp_path):
    """A results directory in which ann has 10, bo has 4, and cy's file cannot be loaded."""
    source = write_files(tmp_path / "download", CLASS_FILES)
    assert run_grade(source, tmp_path / "marks") == CLASS_MARKS
    return tmp_path / "marks"
