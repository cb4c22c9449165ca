"""A file whose notes a sequencer has moved to another key. It leaves texts and signatures as they were."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from slmg_hf.formats.midi.conventions import DRUM_CHANNEL, melody_checksum
from slmg_hf.formats.midi.events import Events, decode_or_skip
from slmg_hf.formats.midi.header import EARLY
from slmg_hf.formats.midi.own_files import sung_events
from slmg_hf.formats.midi.symbols import LONGEST_CHORD, is_chord_track
from slmg_hf.music.chords import ChordSymbol, find_chord
from slmg_hf.music.key import Key, fifths_of

_FARTHEST = 24  # semitones
_MOST_NOTES, _MOST_CHORDS = 2000, 200  # of each track, that are weighed
# Where nothing else tells of a move: the share of the notes' time in the chords, and what a move must add.
_ENOUGH_NOTES, _GOOD_FIT, _CLEAR_GAIN = 24, 0.7, 0.25

Changes = Sequence[tuple[int, ChordSymbol]]


def follow_the_notes(events: Events) -> list[str]:
    """Move the chord symbols and the key signature to where the notes are, and return any notice."""
    known = _own_shift(events)
    if known == 0:
        return []
    tracks = _chord_tracks(events)
    changes = max(tracks.values(), key=len, default=[])
    fits, count = _fits(events, changes)
    shift = max(range(12), key=fits.__getitem__) if known is None else known % 12
    is_clear = count >= _ENOUGH_NOTES and fits[shift] >= max(_GOOD_FIT, fits[0] + _CLEAR_GAIN)
    if not shift or not (is_clear or (known and fits[shift] >= fits[0])):
        return []
    fifths = fifths_of(shift)
    for signatures in events.keys.values():
        for at, (tick, key) in enumerate(signatures):
            if _suits(key, changes, 0) >= _suits(key, changes, shift):
                moved = Key.on(key.tonic + shift, key.mode)
                signatures[at], fifths = (tick, moved), moved.fifths - key.fifths
    for place, symbols in tracks.items():
        others = [each for each in events.texts[place] if not _chord(decode_or_skip([each[1]])[0])]
        events.texts[place] = others + [
            (tick, str(chord.transposed(fifths)).encode()) for tick, chord in symbols
        ]
    what = "chords and key" if tracks else "key"
    return [f"the notes have been transposed, so the {what} moved with them"]


def _own_shift(events: Events) -> int | None:
    """The semitones by which our melody has moved, if that is its only change. Its checksum is renewed."""
    if not events.extras:
        return None
    notes, texts = events.voices[0].notes, [text for _, text in sung_events(events)]
    for shift in sorted(range(-_FARTHEST, _FARTHEST + 1), key=abs):
        written = ((start, end, pitch - shift) for start, end, pitch in notes)
        if melody_checksum(written, texts) == events.extras.checksum:
            events.extras = replace(events.extras, checksum=melody_checksum(notes, texts))
            return shift
    return None


def _chord(text: str) -> ChordSymbol | None:
    return find_chord(text.strip()) if len(text) < LONGEST_CHORD else None


def _chord_tracks(events: Events) -> dict[tuple[int, str], Changes]:
    tracks: dict[tuple[int, str], Changes] = {}
    for (track, kind), timed in events.texts.items():
        texts = decode_or_skip([text for _, text in timed])
        if kind != "lyrics" and is_chord_track(events, track, texts):
            chords = {text: _chord(text) for text in set(texts)}
            pairs = zip(timed, texts, strict=True)
            tracks[track, kind] = [(tick, chord) for (tick, _), text in pairs if (chord := chords[text])]
    return tracks


def _fits(events: Events, changes: Changes) -> tuple[list[float], int]:
    """For each shift of the chords, the share of the notes' time in them; and how many notes count."""
    starts, tones = [tick for tick, _ in changes], [chord.pitch_classes for _, chord in changes]
    fits, total, count = [0.0] * 12, 0, 0
    for voice in events.voices if changes else ():
        for start, end, pitch in voice.notes[:_MOST_NOTES] if voice.channel != DRUM_CHANNEL else ():
            at = bisect_right(starts, start + EARLY * events.resolution) - 1
            if at >= 0 and tones[at]:
                total, count = total + end - start, count + 1
                for tone in tones[at]:
                    fits[(pitch - tone) % 12] += end - start
    return [fit / max(1, total) for fit in fits], count


def _suits(key: Key, changes: Changes, shift: int) -> int:
    """How many notes of the first chords are in the key, once they are moved by `shift`."""
    scale = key.scale
    return sum(
        (tone + shift) % 12 in scale for _, chord in changes[:_MOST_CHORDS] for tone in chord.pitch_classes
    )
