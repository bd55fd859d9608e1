"""Reads SICK's sentence pairs, from the tab-separated files of SemEval 2014."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SPLITS = {"train": "SICK_train.txt", "trial": "SICK_trial.txt", "test": "SICK_test_annotated.txt"}
COLUMNS = ("sentence_A", "sentence_B", "relatedness_score")

# A spreadsheet quotes a whole field and doubles its quotes. Any other quote is text.
FIELD = re.compile(r'(?:"((?:[^"\t]|"")*)"|([^\t\n]*))(\t|\n|\Z)')


class Pair(NamedTuple):
    first: str
    second: str
    score: float


def parse_pair(header: list[str], fields: list[str]) -> Pair:
    if len(fields) != len(header):
        raise ValueError(f"expected {len(header)} tab-separated fields, got {len(fields)}")
    first, second, score = (" ".join(fields[header.index(n.lower())].split()) for n in COLUMNS)
    if not (first and second):
        raise ValueError("a sentence is empty")
    try:
        if 1 <= float(score) <= 5:
            return Pair(first, second, float(score))
    except ValueError:
        pass
    raise ValueError(f"relatedness_score must be a number from 1 to 5, like 3.5, got {score!r}")


def split_rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yields the line number and fields of each row that is not blank."""
    line_number, fields = 1, []
    for match in FIELD.finditer(text):
        quoted, plain, separator = match.groups()
        fields.append(plain if quoted is None else quoted.replace('""', '"'))
        if separator != "\t":
            if "".join(fields).strip():
                yield line_number, fields
            fields = []
        line_number += match[0].count("\n")


def read_pairs(path: Path) -> list[Pair]:
    try:
        rows = split_rows(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    line_number, names = next(rows, (1, []))
    header, pairs = [name.strip().lower() for name in names], []
    try:
        if any(header.count(name.lower()) != 1 for name in COLUMNS):
            raise ValueError(f"expected a tab-separated header with {', '.join(COLUMNS)}")
        for line_number, fields in rows:  # noqa: B007 (the handler reads it)
            pairs.append(parse_pair(header, fields))
    except ValueError as error:
        raise ValueError(f"{path}, line {line_number}: {error}") from None
    if len({pair.score for pair in pairs}) < 2:
        raise ValueError(f"{path} needs two or more pairs with different scores")
    return pairs
