"""A song as the page shows it and keeps it: plain data, which the page puts on the screen as text."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from slmg_hf.app import limits, links
from slmg_hf.arranging import clock
from slmg_hf.files import file_stem
from slmg_hf.music.lines import headings, line_texts
from slmg_hf.render import audio
from slmg_hf.render.singing.singers import voice_of
from slmg_hf.song import Note, Song

_CHORDS_SHOWN = 8


def _syllables(word: Sequence[Note], seconds: Callable[[float], float]) -> Iterator[dict[str, Any]]:
    firsts = [at for at, note in enumerate(word) if note.syllable]
    for first, after in zip(firsts, [*firsts[1:], len(word)], strict=False):
        start, end = seconds(word[first].start), seconds(word[after - 1].end)
        yield {"text": word[first].syllable, "start": round(start, 3), "end": round(end, 3)}


def _lines(song: Song) -> Iterator[dict[str, Any]]:
    seconds, names = clock(song), headings(song)
    for at, (notes, text) in enumerate(zip(song.lines, line_texts(song), strict=True)):
        words = (list(_syllables(list(word), seconds)) for _, word in groupby(notes, lambda note: note.word))
        yield {
            "heading": names.get(at, ""),
            "text": text,
            "words": [word for word in words if word],
            "start": round(seconds(notes[0].start), 3),
            "end": round(seconds(notes[-1].end), 3),
        }


def sheet_of(song: Song) -> dict[str, Any]:
    seed = song.origin.get("seed")
    return {
        "song": limits.song_text(song),
        "link": links.pack(song),
        "name": file_stem(song.title),
        "title": song.title,
        "sentiment": song.sentiment or "",
        "style": song.style or "",
        "voice": voice_of(song),
        "key": song.key,
        "tempo": round(song.tempo),
        "meter": "/".join(map(str, song.meter)),
        "chords": " ".join(chord.symbol for chord in song.chords[:_CHORDS_SHOWN]),
        "credits": [f"{credit.role}: {credit.name}" for credit in song.credits],
        "seed": str(seed) if isinstance(seed, int) else "",
        "seconds": audio.length(song),
        "lines": list(_lines(song)),
    }
