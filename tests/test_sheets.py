"""Sheets for human evaluation, filled in by rule."""

import csv

import pytest

from tests.commands import refusal, run
from tests.synthetic import write_records

SYSTEMS = {"alpha": "=SUM(A1) good", "beta": "fair", "gamma": "poor"}


def write(tmp_path, kind):
    records = [{"dialogue": f"Ann: chat {n}", "summary": "x"} for n in range(9)]
    files = [
        write_records(tmp_path / f"{name}.jsonl", [{"summary": text}] * 9)
        for name, text in SYSTEMS.items()
    ]
    flags = ["--kind", kind, "--out", tmp_path / "out", "--items", 6, "--raters", 2]
    run(
        "dialkpg",
        "sheets",
        "write",
        "--ref",
        write_records(tmp_path / "r.jsonl", records),
        *files,
        *flags,
    )
    return sorted((tmp_path / "out" / "sheets").iterdir())


def rows_of(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def fill(sheet, marks):
    """Saved with semicolons, and sorted by output."""
    title, header, *rows = rows_of(sheet)
    filled = [[*row[:3], *[marks[row[2].split()[-1]]] * 3] for row in rows]
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [title, header, *sorted(filled, key=lambda r: r[2])]
        )


def scores(tmp_path):
    table = run("dialkpg", "sheets", "score", tmp_path / "out").splitlines()[2:5]
    return {line.split()[1]: float(line.split()[3]) for line in table}


def test_sheets_are_blind_shuffled_empty_and_safe_to_open(tmp_path):
    first, second = (rows_of(sheet)[2:] for sheet in write(tmp_path, "rating"))
    assert not any(name in str(first) for name in SYSTEMS)
    assert {row[2] for row in first} == {"'=SUM(A1) good", "fair", "poor"}
    assert len({row[2] for row in first[::3]}) > 1
    assert first != second
    assert sorted(row[1] for row in first) == sorted(row[1] for row in second)
    assert {cell for row in first for cell in row[3:]} == {""}
    assert "holds other files" in refusal(write, tmp_path, "rating")


def test_best_worst_scaling(tmp_path):
    first, second = write(tmp_path, "best-worst")
    fill(first, {"good": "Best", "fair": "", "poor": "worst"})
    assert "rater-2.csv, line 3: this item needs one best" in refusal(scores, tmp_path)
    fill(second, {"good": "b", "fair": "W", "poor": ""})
    assert scores(tmp_path) == {"alpha": 1, "beta": -0.5, "gamma": -0.5}


def test_ratings(tmp_path):
    first, second = write(tmp_path, "rating")
    fill(first, {"good": "5", "fair": "3", "poor": "1"})
    assert "informativeness is empty" in refusal(scores, tmp_path)
    fill(second, {"good": "4", "fair": "3", "poor": "2"})
    assert scores(tmp_path) == pytest.approx({"alpha": 4.5, "beta": 3, "gamma": 1.5})
