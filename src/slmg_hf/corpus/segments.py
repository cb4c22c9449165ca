"""The thesis's segments: runs of exactly 20, 50 or 100 notes."""

from collections.abc import Iterator
from dataclasses import replace

from slmg_hf.song import Note, Song

SEGMENT_SIZES = (20, 50, 100)


def segments(song: Song, size: int) -> Iterator[tuple[int, Song]]:
    """Parts of `song` that do not overlap or cut a word, each with the number of its first note."""
    notes = song.notes
    edges = {
        at for at in range(len(notes) + 1) if at in (0, len(notes)) or notes[at].word != notes[at - 1].word
    }
    start = 0
    while start + size <= len(notes):
        if start in edges and start + size in edges:
            first = notes[start]
            moved = [
                Note(
                    note.syllable,
                    note.pitch,
                    note.start - first.start,
                    note.duration,
                    note.word - first.word,
                    note.line - first.line,
                )
                for note in notes[start : start + size]
            ]
            yield start, replace(song, notes=moved, lyrics="")
            start += size
        else:
            start += 1
