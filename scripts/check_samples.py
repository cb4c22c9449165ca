"""Check the readers against a folder of song files and their right readings, and time each read.

    python scripts/check_samples.py FOLDER

FOLDER has expected.json, and the files themselves beside it or in files/. For each file name,
expected.json gives the first "words" and the "pitches" of the first syllables, or "refuse" if the file
has no sung words. Files that an optional SOURCES.tsv calls NO-WORD-MARKS are compared by their letters.
"""

import argparse
import json
import re
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from slmg_hf import formats
from slmg_hf.errors import SlmgError
from slmg_hf.song import Song

READS = 3


def sung_songs(path: Path) -> list[Song]:
    return [song for song in formats.read_songs(path) if any(note.syllable for note in song.notes)]


def fault(path: Path, expected: dict[str, Any], letters_only: bool) -> str:
    """What is wrong with the reading, or ""."""
    try:
        songs = sung_songs(path)
    except SlmgError as error:
        return "" if "refuse" in expected else str(error)
    if "refuse" in expected or not songs:
        return "" if ("refuse" in expected) == (not songs) else f"{len(songs)} songs with words"
    text = " ".join(word for line in songs[0].words for word in line).lower().replace("’", "'")
    words = re.sub(r"[^\w\s']", "", text).split()
    right = expected["words"]
    if not ("".join(words).startswith("".join(right)) if letters_only else words[: len(right)] == right):
        return f"words {words[: len(right)]}"
    pitches = [note.pitch for note in songs[0].notes if note.syllable][: len(expected["pitches"])]
    return "" if pitches == expected["pitches"] else f"pitches {pitches}"


def milliseconds(path: Path) -> float:
    """The processor time of one read."""
    start = time.process_time()
    with suppress(SlmgError):
        formats.read_file(path)
    return 1000 * (time.process_time() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    samples = json.loads((folder / "expected.json").read_bytes())
    sources = (folder / "SOURCES.tsv").read_text("utf-8") if (folder / "SOURCES.tsv").exists() else ""
    unmarked = {row.split("\t")[0] for row in sources.splitlines() if "NO-WORD-MARKS" in row}
    times, wrong = [], 0
    print(f"{'file':44}{'first':>9}{'again':>9}")
    for name, expected in samples.items():
        path = folder / name if (folder / name).exists() else folder / "files" / name
        first, *later = (milliseconds(path) for _ in range(READS))
        problem = fault(path, expected, name in unmarked) if path.exists() else "missing"
        times.append(min(later))
        wrong += bool(problem)
        print(f"{name:44}{first:6.0f} ms{min(later):6.0f} ms  {'WRONG: ' + problem if problem else 'right'}")
    middle = sorted(times)[len(times) // 2]
    print(f"{len(times) - wrong} of {len(times)} right; median {middle:.0f} ms, slowest {max(times):.0f} ms")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
