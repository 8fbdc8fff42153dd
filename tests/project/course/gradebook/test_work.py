"""work/ holds every version, and markers' annotated files go back to the student."""

import shutil

import pytest

from tests.project.course.helpers import (
    CLASS_FILES,
    CLASS_MARKS,
    add_download,
    add_file,
    make_code,
    read_feedback,
    read_text,
    read_tree,
    run_command,
    run_grade,
    run_release,
    write_files,
)

pytestmark = pytest.mark.usefixtures("graded_sources")


def list_returned_files(results, student):
    run_release(results, "--code-only", "--leave-out", "cy")
    return read_tree(results / "release" / "feedback" / student)


def test_written_work_of_any_kind_is_kept_and_its_lack_is_listed(tmp_path):
    kit = {"README.md": "", "requirements.txt": "", "figures/training.png": "", "tests/a.txt": ""}
    documents = {"ann": ["answers.docx"], "bo": ["page 1.JPG", "page 1.png"], "cy": []}
    files = {
        f"{name}/{path}": text
        for name, paths in documents.items()
        for path, text in (kit | {"mixture.py": make_code()} | {p: p for p in paths}).items()
    }
    results = tmp_path / "marks"
    add_download(results, files)
    for name, paths in documents.items():
        assert set(read_tree(results / "work" / name)) == {"mixture.py", *paths}
    assert "No written work was found\n  cy\n" in read_text(results / "summary.txt")


def test_annotated_files_stay_in_place_are_never_graded_and_are_returned(results):
    annotated = {"answers.pdf": b"FIRST", "mixture.py": make_code(0).encode(), "extra.png": b"x"}
    write_files(results / "work" / "ann", annotated | {"notes.txt": "private"})
    assert run_grade(results.parent / "download", results, "--overwrite") == CLASS_MARKS
    work = read_tree(results / "work" / "ann")
    assert annotated.items() <= work.items() and work["original/answers.pdf"] == b"first"
    assert list_returned_files(results, "ann") == annotated
    assert "copies come with this: answers.pdf" in read_feedback(results, "ann")


def test_annotations_move_with_the_version_that_they_are_about(results):
    write_files(results / "work" / "ann", {"answers.pdf": "annotated"})
    add_download(results, CLASS_FILES | {"ann/answers.pdf": "second"})
    work = read_tree(results / "work" / "ann")
    assert (work["answers.pdf"], work["earlier/written-1/answers.pdf"]) == (b"second", b"annotated")
    assert list_returned_files(results, "ann") == {}
    run_command("undo", results)
    assert list_returned_files(results, "ann") == {"answers.pdf": b"annotated"}


def test_annotation_can_be_withdrawn(results):
    directory = write_files(
        results / "work" / "ann", {"answers.pdf": "annotated", "wrong.pdf": "x"}
    )
    assert len(list_returned_files(results, "ann")) == 2
    shutil.copy(directory / "original" / "answers.pdf", directory)
    (directory / "wrong.pdf").unlink()
    assert list_returned_files(results, "ann") == {}
    assert set(read_tree(directory)) == {"answers.pdf", "mixture.py"}


def test_file_names_cannot_collide_with_directories_or_by_case(results):
    add_file(results, "earlier", make_code(8), "--student", "bo")
    add_file(results, "Answers.pdf", "second", "--student", "ann")
    assert read_tree(results / "work" / "bo")["earlier (2)"] == make_code(8).encode()
    assert read_tree(results / "work" / "ann")["Answers.pdf"] == b"second"


def make_pdf(text, ending="\n"):
    return f"%PDF-1.7 {text}\n%%EOF{ending}"


@pytest.mark.parametrize("ending", ["", "\n", "\r\n"])
@pytest.mark.parametrize("update", ["", "\nremarks\n%%EOF\n"])
@pytest.mark.parametrize("name", ["answers.pdf", "added.pdf"])
def test_copy_of_another_students_document_stops_the_command(results, ending, update, name):
    add_file(results, "bo.pdf", make_pdf("bo", ending))
    misplaced = (
        write_files(results / "work" / "ann", {name: make_pdf("bo", ending) + update}) / name
    )
    with pytest.raises(SystemExit, match=f"work/ann/{name} is a copy of work/bo/bo.pdf"):
        list_returned_files(results, "ann")
    misplaced.rename(results / "work" / "bo" / "marked.pdf")
    assert list_returned_files(results, "ann") == {}
    assert list(list_returned_files(results, "bo")) == (["marked.pdf"] if update else [])
    assert read_text(results / "work" / "ann" / "answers.pdf") == "first"


def test_copy_of_an_earlier_version_cannot_hide_the_current_one(results):
    for text in "old", "new":
        add_file(results, "bo.pdf", make_pdf(text))
    directory = write_files(results / "work" / "bo", {"bo.pdf": make_pdf("old") + "remarks"})
    with pytest.raises(SystemExit, match=r"is a copy of work/bo/earlier/written-1/bo\.pdf"):
        run_command("sheets", results, "marker")
    (directory / "bo.pdf").rename(directory / "draft.pdf")
    assert list(list_returned_files(results, "bo")) == ["draft.pdf"]
    assert read_text(directory / "bo.pdf") == make_pdf("new")


def test_documents_that_share_a_template_can_each_be_annotated(results):
    documents = {"ann": make_pdf("form"), "bo": make_pdf("form") + make_pdf("filled") * 30}
    for student, text in documents.items():
        add_file(results, "form.pdf", text, "--student", student)
    for student, text in documents.items():
        write_files(results / "work" / student, {"form.pdf": text + "a", "copy.pdf": text + "b"})
        assert len(list_returned_files(results, student)) == 2


@pytest.mark.parametrize("text, is_returned", [("first", True), ("second", False)])
def test_annotated_copy_of_a_resubmitted_file_is_returned_or_listed(results, text, is_returned):
    write_files(results / "work" / "ann", {"answers.pdf": "annotated"})
    add_download(results, CLASS_FILES | {"ann/answers.pdf": text, "ann/appendix.pdf": "more"})
    expected = {"answers.pdf": b"annotated"} if is_returned else {}
    assert list_returned_files(results, "ann") == expected
    notes = read_text(results / "release" / "notes.txt")
    assert ("ann/earlier/written-1/answers.pdf" in notes) != is_returned


def test_notes_are_private_and_listed_but_a_copy_of_a_notebook_is_returned(results):
    add_download(results, CLASS_FILES | {"bo/notebook.pdf": "a", "bo/notes.pdf": "b"})
    files = {"bo/notebook-m1.pdf": "copy", "bo/notes-m1.pdf": "private", "bo.pdf": "misplaced"}
    write_files(results / "work", files | {"bob/copy.pdf": "in nobody's directory"})
    assert list(list_returned_files(results, "bo")) == ["notebook-m1.pdf"]
    assert "  bo.pdf\n  bo/notes-m1.pdf\n  bob\n" in read_text(results / "release" / "notes.txt")


def test_failed_save_and_temporary_files_are_not_returned(results):
    directory = write_files(results / "work" / "ann", {"answers.pdf": "annotated"})
    run_command("sheets", results, "marker")
    write_files(directory, {"answers.pdf": "", "answers.pdf~": "old", "answers.tmp": "half"})
    assert list_returned_files(results, "ann") == {"answers.pdf": b"annotated"}


@pytest.mark.parametrize("name", ["answers.pdf", "copy.pdf"])
def test_document_with_bytes_after_its_end_can_be_annotated(results, name):
    add_file(results, "bo.pdf", make_pdf("shared"))
    add_file(results, "answers.pdf", make_pdf("shared") + "more", "--student", "ann")
    write_files(results / "work" / "ann", {name: make_pdf("shared") + "more remarks"})
    assert list(list_returned_files(results, "ann")) == [name]


def test_annotated_copy_of_undone_work_is_listed(results):
    add_file(results, "bo.pdf", "another student's")
    write_files(results / "work" / "bo", {"bo.pdf": "annotated"})
    run_command("undo", results)
    assert list_returned_files(results, "bo") == {}
    assert "bo: bo.pdf, kept as objects/" in read_text(results / "release" / "notes.txt")


def test_submitted_backup_file_moves_with_its_version(results):
    add_file(results, "mixture.py~", make_code(8), "--student", "bo")
    assert "mixture.py~" in read_tree(results / "work" / "bo")
    add_file(results, "mixture.py", make_code(9), "--student", "bo")
    assert "mixture.py~" not in read_tree(results / "work" / "bo")
