"""The part of benchmark.py that shows whether work without a model grows faster than its input."""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial

from benchmark_tools import Rows, apart

import slmg_hf
from slmg_hf import Song
from slmg_hf.checkpoints.names import COMPOSER
from slmg_hf.editing import edit
from slmg_hf.formats import read_bytes
from slmg_hf.tables import Cell
from slmg_hf.text.sheet import read_sheet

Work = Callable[[], object]

# For each column of the table: the options of a song, and of one that is ten times as long.
SIZES = {
    "4 lines": ({"lines": 4}, {"lines": 40}),
    "40 lines": ({"lines": 40}, {"lines": 400}),
    "4 sections": ({"form": "verse chorus " * 2}, {"form": "verse chorus " * 20}),
}
RUNS = 3


def pasted(song: Song) -> str:
    """Its lyric as a chord site has it: a title, headings, and a row of chords over each line."""
    headings = {section.line: f"\n[{section.name.title()}]\n" for section in song.sections}
    lines = (f"{headings.get(at, '')}G      Em\n{line}" for at, line in enumerate(song.lyrics.split("\n")))
    return "Paper Boat\nby Ann Lee\n\n" + "\n".join(lines)


def work_on(song: Song) -> Iterator[tuple[str, Work]]:
    for format in ("json", "mid", "kar", "musicxml", "mxl", "abc"):
        yield f"Write {format}", partial(song.to_bytes, format)
        yield f"Read {format}", partial(read_bytes, song.to_bytes(format), f"song.{format}")
    yield "Write a chord sheet, ChordPro", partial(song.to_bytes, "cho")
    yield "Write a chord sheet, PDF", partial(song.to_bytes, "pdf", chord_sheet=True)
    yield "Edit a line", partial(edit, song, lines={2: "We sailed a paper boat away"})
    longer = {number: f"Oh {line}" for number, line in enumerate(song.lyrics.split("\n"), start=1)}
    yield "Edit every line", partial(edit, song, lines=longer, only_here=True)
    yield "Edit the key", partial(edit, song, key=f"Eb {song.key.split()[1]}")
    yield "Read a sheet, plain", partial(read_sheet, song.lyrics)
    yield "Read a sheet, with chords", partial(read_sheet, pasted(song))
    yield "Read a sheet, ChordPro", partial(read_sheet, song.to_bytes("cho").decode())


def processor_seconds(work: Work, calls: int) -> float:
    start = time.process_time()
    for _ in range(calls):
        work()
    return (time.process_time() - start) / calls


def compared(usual: Work, tenfold: Work) -> tuple[float, float]:
    """The seconds of each. They take turns, and run about as long, so that a busy machine slows both."""
    runs = [(processor_seconds(usual, calls=10), processor_seconds(tenfold, calls=1)) for _ in range(RUNS)]
    return min(short for short, _ in runs), min(long for _, long in runs)


def rows_of(songs: dict[str, list[Song]]) -> Rows:
    table: dict[str, dict[str, Cell]] = {}
    for size, (usual, tenfold) in songs.items():
        for (name, short), (_, long) in zip(work_on(usual), work_on(tenfold), strict=True):
            seconds, tenfold_seconds = compared(short, long)
            cells = {f"{size}: ms": 1000 * seconds, f"{size}, ten times: ratio": tenfold_seconds / seconds}
            table.setdefault(name, {}).update(cells)
    yield from table.items()


def composed(device: str) -> dict[str, list[Song]]:
    write = partial(slmg_hf.pipeline(COMPOSER, device=device), sentiment="positive", seed=1)
    return {size: [write(**options) for options in pair] for size, pair in SIZES.items()}


def scaling(args: argparse.Namespace) -> Rows:
    """Files, sheets and edits, warm, in processor time: a song, and one that is ten times as long.

    Torch is not loaded, as in `slmg convert`. Its many objects slow the garbage collections of a long song.
    """
    return rows_of(apart(composed, args.device))
