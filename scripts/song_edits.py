"""What docs/editing.md promises: each edit changes what is named, and nothing else."""

import warnings
from dataclasses import replace
from random import Random

from song_cases import Case
from song_promises import reads_back_from_every_file

from slmg_hf import SlmgWarning, Song, edit
from slmg_hf.music.key import Key
from slmg_hf.music.style import VOICE_MIDDLES, with_style
from slmg_hf.song import STYLES
from slmg_hf.songwriting.harmonizing import harmonize


def _rhythm(song: Song) -> list[tuple[float, float]]:
    return [(note.start, note.duration) for note in song.notes]


def _is_moved_whole(song: Song, moved: Song) -> bool:
    shifts = {new.pitch - old.pitch for old, new in zip(song.notes, moved.notes, strict=True)}
    tonics = Key.parse(moved.key).tonic - Key.parse(song.key).tonic
    return (
        len(shifts) == 1
        and (min(shifts) - tonics) % 12 == 0
        and (_rhythm(moved), moved.lyrics) == (_rhythm(song), song.lyrics)
        and [chord.start for chord in moved.chords] == [chord.start for chord in song.chords]
    )


def key(song: Song, rng: Random) -> tuple[Song, bool]:
    asked = f"{rng.choice('ABCDEFG')} {Key.parse(song.key).mode}"
    edited = edit(song, key=asked)
    return edited, edited.key == asked and _is_moved_whole(song, edited)


def voice(song: Song, rng: Random) -> tuple[Song, bool]:
    edited = edit(song, voice=(asked := rng.choice(list(VOICE_MIDDLES))))
    return edited, edited.voice == asked and _is_moved_whole(song, edited)


def tempo_style_and_title(song: Song, rng: Random) -> tuple[Song, bool]:
    asked = {"tempo": rng.randrange(40, 200), "style": rng.choice(STYLES), "title": "R&B <b>100%</b>"}
    edited = edit(song, **asked)
    expected = replace(with_style(song, edited.style), **asked, accompaniment="band", origin=edited.origin)
    return edited, edited == expected


def chords(song: Song, rng: Random) -> tuple[Song, bool]:
    asked = rng.sample(["Am", "F", "C/E", "G7", "Dsus4"], 2)
    edited = edit(song, chords=" ".join(asked))
    return edited, edited.notes == song.notes and {chord.symbol for chord in edited.chords} <= {*asked}


def harmony(song: Song, rng: Random) -> tuple[Song, bool]:
    [edited] = harmonize(replace(song, chords=()), seed=rng.randrange(1000))
    return edited, edited.notes == song.notes and bool(edited.chords)


def one_line(song: Song, rng: Random) -> tuple[Song, bool]:
    """With one word more, one fewer, or as many syllables as it had."""
    at = rng.randrange(len(song.lines))
    syllables = sum(bool(note.syllable) for note in song.lines[at])
    change = rng.choice([-1, 0, 0, 1]) if syllables > 1 else 0
    text = " ".join(rng.choices(["red", "boats", "sail", "home"], k=syllables + change))
    edited = edit(song, lines={at + 1: text}, only_here=True)
    tunes = [
        [[(n.pitch, n.start, n.duration) for n in line] for line in each.lines] for each in (song, edited)
    ]
    changed = {line for line, (old, new) in enumerate(zip(*tunes, strict=True)) if old != new}
    texts = song.lyrics.split("\n")
    texts[at] = text
    return edited, edited.lyrics.split("\n") == texts and changed <= ({at} if change else set())


EDITS = [key, voice, tempo_style_and_title, chords, harmony, one_line, one_line]


def takes_an_edit(song: Song, case: Case) -> bool:
    """One that the song's seed picks. The edited song must read back from every file."""
    rng = Random(song.origin["seed"])
    with warnings.catch_warnings(action="ignore", category=SlmgWarning):
        edited, is_as_promised = rng.choice(EDITS)(song, rng)
    return is_as_promised and reads_back_from_every_file(edited, case)
