"""A song in another key, or for another voice."""

from dataclasses import replace
from statistics import median

from slmg_hf.errors import SlmgError
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.key import Key
from slmg_hf.music.style import VOICE_MIDDLES
from slmg_hf.song import Chord, Song

_OCTAVE = 12
_EASY_SIGNS = 3  # sharps or flats that any player reads
# A tune may lie so many semitones further from the voice's middle to keep its key, or to lose one more sign.
_SAME_KEY, _HARD_SIGN = 1.5, 0.6


def transposed(song: Song, key: Key) -> Song:
    """Move the notes by the shortest way."""
    return _moved(song, key, (key.tonic - Key.parse(song.key).tonic + 6) % _OCTAVE - 6)


def for_voice(song: Song, voice: str, key: Key | None = None) -> Song:
    """Move the tune to the middle of the voice: by octaves in `key`, or else to an easy key near there."""
    old, pitches = Key.parse(song.key), [note.pitch for note in song.notes]
    middle = (median(pitches) + (min(pitches) + max(pitches)) / 2) / 2
    wanted = VOICE_MIDDLES[voice] - middle
    nearby = range(round(wanted) - _OCTAVE // 2, round(wanted) + _OCTAVE // 2 + 1)
    if key:
        keys = {shift: key for shift in nearby if (old.tonic + shift) % _OCTAVE == key.tonic}
    else:
        keys = {shift: Key.on(old.tonic + shift, old.mode) if shift % _OCTAVE else old for shift in nearby}

    def cost(shift: int) -> float:
        hard_signs = max(0, abs(keys[shift].fifths) - _EASY_SIGNS)
        return abs(shift - wanted) + (-_SAME_KEY if keys[shift] == old else _HARD_SIGN * hard_signs)

    shift = min(keys, key=cost)
    return replace(_moved(song, keys[shift], shift), voice=voice)


def _moved(song: Song, key: Key, semitones: int) -> Song:
    old = Key.parse(song.key)
    if key.mode != old.mode:
        raise SlmgError(f"the tune is in {old}, so key must be a {old.mode} one")
    notes = [replace(note, pitch=note.pitch + semitones) for note in song.notes]
    if key == old:
        return replace(song, notes=notes)
    fifths = key.fifths - old.fifths
    chords = [
        Chord(str(ChordSymbol.parse(each.symbol).transposed(fifths)), each.start) for each in song.chords
    ]
    return replace(song, notes=notes, chords=chords, key=str(key))
