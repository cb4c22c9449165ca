"""Small songs and MIDI files, made for the tests of the MIDI, UltraStar and JSON formats."""

import io
from collections.abc import Iterable
from typing import Any

from mido import Message, MetaMessage, MidiFile, MidiTrack

from slmg_hf.song import Chord, Note, Section, Song

BEAT = 480
Event = tuple[int, Any]

LULLABY = Song(
    [
        Note("Hush,", 66, 2, 1),
        Note("lit", 69, 3, 1.5, word=1),
        Note("", 67, 4.5, 0.5, word=1),
        Note("tle", 66, 5, 1, word=1),
        Note("owl", 64, 6, 2, word=2),
        Note("café", 67, 9, 1, word=3, line=1),
        Note("lights", 66, 10, 1, word=4, line=1),
        Note("are", 64, 11, 1, word=5, line=1),
        Note("low", 62, 12, 3, word=6, line=1),
    ],
    title="Owl’s lullaby",
    key="D major",
    meter=(3, 4),
    tempo=84,
    chords=[Chord("D", 3), Chord("A7", 6), Chord("Em7/B", 9), Chord("D", 12)],
    sections=[Section("verse", 0), Section("chorus", 1)],
)


def played(notes: Iterable[tuple[int, int, int]], channel: int = 0) -> list[Event]:
    """The events of notes given as start, length and pitch."""
    return [
        event
        for start, length, pitch in notes
        for event in (
            (start, Message("note_on", note=pitch, channel=channel)),
            (start + length, Message("note_off", note=pitch, channel=channel)),
        )
    ]


def quarters(*pitches: int, start: int = 0, channel: int = 0) -> list[Event]:
    return played(((start + at * BEAT, BEAT, pitch) for at, pitch in enumerate(pitches)), channel)


def texts(*words: str | bytes | None, kind: str = "lyrics", start: int = 0, step: int = BEAT) -> list[Event]:
    """An event on each beat, except for None."""
    raw = [word.encode() if isinstance(word, str) else word for word in words]
    return [
        (start + at * step, MetaMessage(kind, text=word.decode("latin-1")))
        for at, word in enumerate(raw)
        if word is not None
    ]


def meta(kind: str, tick: int = 0, **values: Any) -> list[Event]:
    return [(tick, MetaMessage(kind, **values))]


def named(name: str) -> list[Event]:
    return meta("track_name", name=name)


def midi_file(*tracks: list[Event], division: int = BEAT) -> bytes:
    file, buffer = MidiFile(type=int(len(tracks) > 1), ticks_per_beat=division), io.BytesIO()
    for events in tracks:
        ordered = sorted(events, key=lambda event: event[0])
        ticks = [0, *(tick for tick, _ in ordered)]
        file.tracks.append(MidiTrack(m.copy(time=tick - ticks[at]) for at, (tick, m) in enumerate(ordered)))
    file.save(file=buffer)
    return buffer.getvalue()


def sung(song: Song) -> str:
    """As in "sun/60 rise/62"."""
    return " ".join(f"{note.syllable}/{note.pitch}" for note in song.notes)
