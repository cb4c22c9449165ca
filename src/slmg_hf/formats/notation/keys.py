"""Key signatures, and the key that a score is in. Signatures count sharps, and flats are negative."""

from collections.abc import Sequence

from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.key import ORDER_OF_SHARPS, Key, find_key, key_scores
from slmg_hf.song import Chord, Note

# How many sharps each mode has, against the major key on the same tonic.
MODE_FIFTHS = {"maj": 0, "ion": 0, "lyd": 1, "mix": -1, "dor": -2, "min": -3, "aeo": -3, "phr": -4, "loc": -5}
_NOTES_TO_JUDGE_KEY = 16


def key_of(fifths: int, mode: str) -> Key:
    """The major or minor key on the tonic that a signature has in `mode`: D dorian gives D minor."""
    shift = MODE_FIFTHS.get(mode[:3].lower(), 0)
    minor = shift < -1
    fifths -= shift + 3 * minor
    return Key.spelt(fifths, "minor" if minor else "major")


def signature(fifths: int) -> dict[str, int]:
    """The semitones by which a key signature raises each letter."""
    return {letter: (fifths + 6 - place) // 7 for place, letter in enumerate(ORDER_OF_SHARPS)}


def heard_key(written: Key | None, notes: Sequence[Note], chords: Sequence[Chord]) -> Key:
    """The written key, unless it is only a program's default: major for minor, or no signature at all."""
    if len(notes) < _NOTES_TO_JUDGE_KEY:
        return written or Key()
    pitches, durations = [note.pitch for note in notes], [note.duration for note in notes]
    written = written or find_key(pitches, durations)
    if written.mode == "minor":
        return written
    relative = Key(written.fifths, "minor")
    if pitches[-1] % 12 == relative.tonic:
        scores = key_scores(pitches, durations)
        return max(written, relative, key=lambda key: scores[Key.on(key.tonic, key.mode)])
    if written == Key() and pitches[-1] % 12 != written.tonic:
        found = find_key(pitches, durations)
        symbols = [ChordSymbol.parse(chord.symbol) for chord in chords if chord.start < notes[-1].end]
        return found if _fits_better_than_c_major(found, pitches, symbols) else written
    return written


def _fits_better_than_c_major(key: Key, pitches: Sequence[int], chords: Sequence[ChordSymbol]) -> bool:
    """It needs far fewer accidentals, or it needs no more and the tune and chords end on its tonic."""
    sounded = [*pitches, *(pitch for chord in chords for pitch in chord.pitch_classes)]
    in_c, in_key = (sum(pitch % 12 not in scale for pitch in sounded) for scale in (Key().scale, key.scale))
    ends_there = {pitches[-1] % 12, *(chord.root_class for chord in chords[-1:])} == {key.tonic}
    return 3 * in_key < in_c or (ends_there and in_c > 0 and in_key <= in_c)
