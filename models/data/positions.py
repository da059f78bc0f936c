"""The `frame,time,id,x,y,score` CSV that holds truth, detections and tracks."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self, TextIO

import numpy as np

from calibration.arrays import Floats, Ints
from calibration.errors import UserError

COLUMNS = ("frame", "time", "id", "x", "y", "score")
REQUIRED_COLUMNS = COLUMNS[:-1]
SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 20  # a spreadsheet may have a title above it


class PositionsError(UserError):
    """A positions file that cannot be read or written."""


@dataclass(frozen=True, eq=False)
class FramePositions:
    """Everybody in one frame, as parallel arrays."""

    frame: int
    time: float
    positions: Floats  # (n, 2), metres
    ids: Ints | None = None
    scores: Floats | None = None

    def __len__(self) -> int:
        return len(self.positions)


def read_positions(path: Path) -> list[FramePositions]:
    """The frames that a file lists, in order. A frame with nobody in it has no IDs or scores."""
    frames: dict[int, list[_Row]] = defaultdict(list)
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            for row in _rows(file):
                frames[row.frame].append(row)
        return [_gather(frames[frame]) for frame in sorted(frames)]
    except OSError as error:
        raise PositionsError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, csv.Error) as error:
        raise PositionsError(f"{path}: {error}") from None


class PositionsWriter:
    """Writes frames to a CSV file, as a context manager."""

    def __init__(self, path: Path) -> None:
        try:
            self._file = path.open("w", encoding="utf-8", newline="")
        except OSError as error:
            raise PositionsError(f"Cannot write {path}: {error.strerror}.") from None
        self._writer = csv.writer(self._file, lineterminator="\n")
        self._writer.writerow(COLUMNS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def write(self, frame: FramePositions) -> None:
        when = (frame.frame, f"{frame.time:.3f}")
        if not len(frame):
            self._writer.writerow((*when, "", "", "", ""))
        for index, (x, y) in enumerate(frame.positions):
            identity = "" if frame.ids is None else frame.ids[index]
            score = "" if frame.scores is None else f"{frame.scores[index]:.4f}"
            self._writer.writerow((*when, identity, f"{x:.4f}", f"{y:.4f}", score))


class _Row(NamedTuple):
    line: int
    frame: int
    time: float
    id: int | None
    position: tuple[float, float] | None
    score: float | None


class _RowParser:
    """Turns cells into numbers. It holds a file to one decimal mark, so 1,800 is never 1.8."""

    def __init__(self) -> None:
        self._marks: set[str] = set()

    def parse(self, line: int, cells: dict[str, str]) -> _Row:
        somebody = cells["x"] or cells["y"] or cells["id"]
        return _Row(
            line,
            self._whole_number("frame", cells["frame"]),
            self._number("time", cells["time"]),
            self._whole_number("id", cells["id"]) if cells["id"] else None,
            (self._number("x", cells["x"]), self._number("y", cells["y"])) if somebody else None,
            self._number("score", cells["score"]) if cells.get("score") else None,
        )

    def _number(self, column: str, text: str) -> float:
        try:
            number = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(f"{column} must be a plain number, not {text[:40]!r}.")
        self._marks.update(mark for mark in ".," if mark in text)
        if len(self._marks) > 1:
            raise ValueError(
                f"{column} is {text[:40]!r}, but earlier numbers have another decimal mark. "
                "Use one throughout, and no thousands separator."
            )
        return number

    def _whole_number(self, column: str, text: str) -> int:
        number = int(text) if text.isdecimal() else self._number(column, text)
        if not 0 <= number < 2**63 or number != int(number):
            raise ValueError(f"{column} must be a whole number from 0, not {text[:40]!r}.")
        return int(number)


def _rows(file: TextIO) -> Iterator[_Row]:
    header_line, separator, names = _find_header(file)
    parser = _RowParser()
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        if not any(cells) or [cell.lower() for cell in cells] == names:
            continue
        line = header_line + reader.line_num
        if any(cells[len(names) :]):
            raise ValueError(
                f"line {line}: {len(cells)} values under {len(names)} columns. "
                "With decimal commas, separate the columns by semicolons."
            )
        cells += [""] * (len(names) - len(cells))
        try:
            yield parser.parse(line, dict(zip(names, cells, strict=False)))
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None


def _find_header(file: TextIO) -> tuple[int, str, list[str]]:
    """The header's line number, its separator and its column names."""
    for line, text in zip(range(1, HEADER_WITHIN_LINES + 1), file, strict=False):
        for separator in SEPARATORS:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            names = [cell.strip().lower() for cell in cells]
            if len(set(names) & set(COLUMNS)) < 2:
                continue
            if missing := [name for name in REQUIRED_COLUMNS if name not in names]:
                raise ValueError(f"line {line}: the header lacks {', '.join(missing)}.")
            if doubled := [name for name in COLUMNS if names.count(name) > 1]:
                raise ValueError(f"line {line}: the header has {', '.join(doubled)} twice.")
            return line, separator, names
    raise ValueError(f"no header found. Expected a UTF-8 CSV that starts {','.join(COLUMNS)}.")


def _gather(rows: list[_Row]) -> FramePositions:
    first = rows[0]
    for row in rows:
        if not math.isclose(row.time, first.time, rel_tol=0, abs_tol=0.01):
            raise ValueError(
                f"line {row.line}: frame {row.frame} has time {row.time} here "
                f"and {first.time} on line {first.line}. A frame has one time."
            )
    people = [row for row in rows if row.position is not None]
    ids, scores = _all_or_none(people, "id"), _all_or_none(people, "score")
    lines_by_id: dict[int | None, int] = {}
    for row in people if ids else ():
        if lines_by_id.setdefault(row.id, row.line) != row.line:
            raise ValueError(
                f"line {row.line}: id {row.id} is already in frame {row.frame}, "
                f"on line {lines_by_id[row.id]}. Leave id empty for detections."
            )
    return FramePositions(
        first.frame,
        first.time,
        np.array([row.position for row in people], float).reshape(-1, 2),
        np.array(ids, np.int64) if ids else None,
        np.array(scores, float) if scores else None,
    )


def _all_or_none(people: list[_Row], column: str) -> list[float]:
    blank = [row for row in people if getattr(row, column) is None]
    if 0 < len(blank) < len(people):
        raise ValueError(
            f"line {blank[0].line}: {column} is empty, but filled elsewhere in frame "
            f"{blank[0].frame}. Fill it for everybody in a frame, or for nobody."
        )
    return [] if blank else [getattr(row, column) for row in people]
