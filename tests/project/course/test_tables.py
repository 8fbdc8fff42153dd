"""Tables are read back as they were saved, in any encoding and with any delimiter."""

import random

import pytest

from course.tables import format_csv, parse_tables

TEXTS = ["Très bien", "x²≤1", "£5", "½ mark", "李明", "θ ≠ π", "👍", 'a "b"', "a;=1", "1,5", "a\nb"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_random_tables_survive_a_round_trip(encoding):
    texts = [text for text in TEXTS if text.encode(encoding, "ignore").decode(encoding) == text]
    for seed in range(100):
        rng = random.Random(seed)
        rows = [["student", "comment"], *(rng.choices(texts, k=2) for _ in range(rng.randrange(4)))]
        content = format_csv(rows, rng.choice(",;\t")).encode(encoding)
        (table,) = parse_tables("sheet.csv", content, lambda top: top[0][0] == "student")
        assert table.rows == rows, seed
