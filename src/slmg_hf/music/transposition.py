"""A song in another key."""

from dataclasses import replace

from slmg_hf.errors import SlmgError
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.key import Key
from slmg_hf.song import Chord, Song

_LETTERS = "FCGDAEB"


def _moved_name(name: str, fifths: int) -> str:
    place = _LETTERS.index(name[0]) + 7 * (name.count("#") - name[1:].count("b")) + fifths
    place += 12 * (place < -7) - 12 * (place > 13)  # rather than a double flat or sharp
    return _LETTERS[place % 7] + "#" * (place // 7) + "b" * -(place // 7)


def _moved_chord(chord: Chord, fifths: int) -> Chord:
    symbol = ChordSymbol.parse(chord.symbol)
    names = {part: _moved_name(name, fifths) for part in ("root", "bass") if (name := getattr(symbol, part))}
    return replace(chord, symbol=str(replace(symbol, **names)))  # type: ignore[arg-type]


def transposed(song: Song, key: Key) -> Song:
    """Move the notes by the shortest way."""
    old = Key.parse(song.key)
    if key.mode != old.mode:
        raise SlmgError(f"the tune is in {old}, so key must be a {old.mode} one")
    shift = (key.tonic - old.tonic + 6) % 12 - 6
    notes = [replace(note, pitch=note.pitch + shift) for note in song.notes]
    chords = [_moved_chord(chord, key.fifths - old.fifths) for chord in song.chords]
    return replace(song, notes=notes, chords=chords, key=str(key))
