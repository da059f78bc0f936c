import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.data.positions import FramePositions, PositionsError, PositionsWriter, read_positions

HEADER = "frame,time,id,x,y,score\n"
PLAIN = HEADER + "0,0.0,7,1.5,-2.25,0.9\n0,0.0,8,3.0,4.0,0.5\n1,0.4,,,,\n2,0.6,,1.0,2.0,\n"
CONTENT = [
    (0, 0.0, [[1.5, -2.25], [3.0, 4.0]], [7, 8], [0.9, 0.5]),
    (1, 0.4, [], None, None),
    (2, 0.6, [[1.0, 2.0]], None, None),
]


def content(frames):
    def listed(array):
        return None if array is None else array.tolist()

    return [(f.frame, f.time, listed(f.positions), listed(f.ids), listed(f.scores)) for f in frames]


def read(folder, text):
    (folder / "positions.csv").write_bytes(text.encode())
    return read_positions(folder / "positions.csv")


def each_line(change):
    return "".join(",".join(change(line.split(","))) + "\n" for line in PLAIN.splitlines())


SAVED_AS = {
    "plain": PLAIN,
    "byte order mark and CRLF": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": PLAIN.replace(",", " , "),
    "upper case": PLAIN.upper(),
    "columns reversed": each_line(reversed),
    "quoted": each_line(lambda cells: [f'"{cell}"' for cell in cells]),
    "another column": each_line(lambda cells: [*cells, "note"]),
    "empty rows": PLAIN.replace("\n", "\n\n,,,,,\n"),
    "a title": "Lobby, Monday\n\n" + PLAIN,
    "IDs as pandas writes them": PLAIN.replace(",7,", ",7.0,"),
    "two files joined, out of order": HEADER + "2,0.6,,1.0,2.0\n" + PLAIN.rpartition("2,0.6")[0],
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, form):
    assert content(read(tmp_path, SAVED_AS[form])) == CONTENT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("0,0.0,1,2.0,3.0\n", "no header"),
        ("frame,time,track,x,y\n", "line 1: the header lacks id"),
        ("frame,time,id,x,y,X\n", "line 1: the header has x twice"),
        (HEADER + "\n0,0,1,abc,2\n", "line 3: x must be a plain number, not 'abc'"),
        (HEADER + "0,0,1,nan,2\n", "line 2: x must be a plain number"),
        (HEADER + "0,0,1,2,\n", "line 2: y must be a plain number"),
        (HEADER + "0.5,0,1,2,3\n", "line 2: frame must be a whole number"),
        (HEADER + f"0,0,{2**63},2,3\n", "line 2: id must be a whole number"),
        (HEADER + "0,0,4,1,1,5,2,5\n", "line 2: 8 values under 6 columns"),
        (HEADER + '0,0.0,1,2,3\n"1,000",9,1,2,3\n', "line 3: .* another decimal mark"),
        (HEADER + "0,0,1,2,3\n0,0,1,4,5\n", "line 3: id 1 is already in frame 0, on line 2"),
        (HEADER + "0,0,1,2,3\n0,0,,4,5\n", "line 3: id is empty"),
        (HEADER + "0,0,1,2,3\n0,9,2,4,5\n", "line 3: frame 0 has time 9"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(PositionsError, match=f"positions.csv: {message}"):
        read(tmp_path, text)


def test_a_missing_file_or_folder_is_named(tmp_path):
    with pytest.raises(PositionsError, match=r"Cannot read .*absent\.csv"):
        read_positions(tmp_path / "absent.csv")
    with pytest.raises(PositionsError, match=r"Cannot write .*tracks\.csv"):
        PositionsWriter(tmp_path / "absent" / "tracks.csv")


@given(st.lists(st.lists(st.integers(0, 2**63 - 1), unique=True, max_size=4), max_size=4))
def test_what_is_written_is_read_back(tmp_path_factory, ids_by_frame):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    frames = [
        FramePositions(
            number,
            1798912345.125 + number,
            np.arange(2 * len(ids)).reshape(-1, 2) / 16 - 1,
            np.array(ids) if ids else None,
            np.full(len(ids), 0.75) if ids else None,
        )
        for number, ids in enumerate(ids_by_frame)
    ]
    with PositionsWriter(path) as writer:
        for frame in frames:
            writer.write(frame)
    assert content(read_positions(path)) == content(frames)
