"""Draw a slide for the lecture. It names nobody.

It is drawn with Pillow, as importing Matplotlib would take longer than marking a late file.
"""

__lazy_modules__ = ["PIL"]

import importlib.util
import io
import textwrap
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from course.gradebook.book import Gradebook
from course.gradebook.facts import compute_hash
from course.gradebook.summary import count_deductions, count_mistakes

SLIDE_FILE = "lecture.png"
BLUE, ORANGE, LIGHT_GREY, GREY = "#2b6cb0", "#dd6b20", "#e2e8f0", "#4a5568"
WIDTH, HEIGHT, MARGIN = 1920, 1080, 76
RIGHT_COLUMN = 1020
MAX_LIST_LENGTH = 5


class Slide(NamedTuple):
    title: str
    student_count: int
    maximum: float
    histogram: dict[str, int]
    is_rounded: bool
    pass_rates: dict[str, float]
    lists: dict[str, list[tuple[str, int]]]


def collect_slide(book: Gradebook) -> Slide:
    """Open reviews are left out, and so is what only one student did, which could identify them."""
    counted = [grade for grade in book.list_grades().values() if grade.is_code_final]
    maximum = book.settings.code_total
    step = 1 if maximum <= 15 else maximum / 10
    counts = Counter(int(grade.code_total / step + 1e-9) for grade in counted)
    pass_rates = {
        task: round(sum(g.code_marks[task] >= weight for g in counted) / max(len(counted), 1), 2)
        for task, weight in book.settings.code_weights.items()
    }
    mistakes, deductions = (
        [(text, count) for text, count in counter.most_common(MAX_LIST_LENGTH) if count > 1]
        for counter in (count_mistakes(counted), count_deductions(counted))
    )
    return Slide(
        book.settings.title,
        len(counted),
        maximum,
        {f"{index * step:g}": counts[index] for index in range(int(maximum / step + 1e-9) + 1)},
        any(grade.code_total % step for grade in counted),
        pass_rates,
        {"The commonest mistakes": mistakes}
        | ({"The commonest deductions": deductions} if deductions else {}),
    )


def update_slide(book: Gradebook) -> bytes:
    """Return the slide as a PNG. The existing file is reused if it shows the same data."""
    slide = collect_slide(book)
    key = compute_hash(repr(slide).encode())
    with suppress(OSError):
        if key.encode() in (content := (book.directory / SLIDE_FILE).read_bytes()):
            return content
    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    draw_slide(ImageDraw.Draw(image), slide)
    metadata, output = PngImagePlugin.PngInfo(), io.BytesIO()
    metadata.add_text("Comment", key)
    image.save(output, "PNG", pnginfo=metadata, compress_level=1)
    return output.getvalue()


@cache
def load_font(size: int, is_bold: bool = False) -> ImageFont.FreeTypeFont:
    """Load DejaVu Sans from Matplotlib's data, without importing Matplotlib."""
    specification = importlib.util.find_spec("matplotlib")
    package = Path(specification.origin or "" if specification else "").parent
    name = "DejaVuSans-Bold.ttf" if is_bold else "DejaVuSans.ttf"
    return ImageFont.truetype(package / "mpl-data" / "fonts" / "ttf" / name, size)


def draw_slide(canvas: ImageDraw.ImageDraw, slide: Slide) -> None:
    students = "1 student" if slide.student_count == 1 else f"{slide.student_count:,} students"
    canvas.text((MARGIN, 80), textwrap.shorten(slide.title, 42), "black", load_font(50, True), "ls")
    canvas.text((WIDTH - MARGIN, 80), f"The code, from {students}", GREY, load_font(32), "rs")
    draw_histogram(canvas, slide)
    draw_pass_rates(canvas, slide.pass_rates)
    for left, (heading, items) in zip((MARGIN, RIGHT_COLUMN), slide.lists.items(), strict=False):
        draw_heading(canvas, left, 640, heading)
        draw_counts(canvas, left, items, is_wide=len(slide.lists) == 1)


def draw_heading(canvas: ImageDraw.ImageDraw, left: int, baseline: int, text: str) -> None:
    canvas.text((left, baseline), text, "black", load_font(35, True), "ls")


def draw_histogram(canvas: ImageDraw.ImageDraw, slide: Slide) -> None:
    draw_heading(canvas, MARGIN, 170, f"Students at each mark, out of {slide.maximum:g}")
    bottom, pitch, max_count = 490, 820 / len(slide.histogram), max(1, *slide.histogram.values())
    for index, (label, count) in enumerate(slide.histogram.items()):
        center, top = MARGIN + (index + 0.5) * pitch, bottom - 250 * count / max_count
        if count:
            canvas.rectangle((center - 0.4 * pitch, top, center + 0.4 * pitch, bottom), BLUE)
            canvas.text((center, top - 8), str(count), "black", load_font(26), "ms")
        canvas.text((center, bottom + 36), label, "black", load_font(26), "ms")
    canvas.line((MARGIN, bottom, MARGIN + 820, bottom), "black", 2)
    if slide.is_rounded:
        position = MARGIN + 410, bottom + 72
        canvas.text(position, "Marks are rounded down", GREY, load_font(23), "ms")


def draw_pass_rates(canvas: ImageDraw.ImageDraw, pass_rates: dict[str, float]) -> None:
    draw_heading(canvas, RIGHT_COLUMN, 170, "Full marks on each task")
    left, width = RIGHT_COLUMN + 430, 295
    for row, (task, rate) in enumerate(pass_rates.items()):
        middle = 225 + row * min(58, 350 // len(pass_rates))
        canvas.text((RIGHT_COLUMN, middle), task, "black", load_font(28), "lm")
        canvas.rectangle((left, middle - 17, left + width, middle + 17), LIGHT_GREY)
        if rate:
            canvas.rectangle((left, middle - 17, left + width * rate, middle + 17), BLUE)
        canvas.text((WIDTH - MARGIN, middle), f"{rate:.0%}", "black", load_font(28), "rm")


def draw_counts(
    canvas: ImageDraw.ImageDraw, left: int, items: list[tuple[str, int]], is_wide: bool
) -> None:
    if not items:
        canvas.text((left, 700), "No two students share a mistake.", GREY, load_font(28), "lm")
    bar_width, font_size, line_length = (210, 28, 96) if is_wide else (60, 23, 54)
    bar_left, font = left + 85, load_font(font_size)
    for row, (text, count) in enumerate(items):
        middle, bar_right = 700 + 78 * row, bar_left + bar_width * count / items[0][1]
        canvas.text((bar_left - 14, middle), str(count), "black", load_font(28), "rm")
        canvas.rectangle((bar_left, middle - 20, bar_right, middle + 20), ORANGE)
        lines = textwrap.fill(text, line_length, max_lines=2 if is_wide else 3, placeholder=" ...")
        canvas.text((bar_left + bar_width + 20, middle), lines, "black", font, "lm", spacing=2)
