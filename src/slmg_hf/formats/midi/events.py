"""The bytes of a MIDI file to its notes, texts and signatures, each at its time in ticks."""

import io
import re
import struct
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mido import KeySignatureError, MidiFile, MidiTrack

from slmg_hf.errors import SlmgError
from slmg_hf.files import decode_text
from slmg_hf.formats.midi import stamp
from slmg_hf.formats.reading import MAX_NOTES

MAX_MIDI_BYTES = 1_000_000  # MAX_NOTES would take more, and seconds to count
DRUM_CHANNEL = 9

# Key signatures, time signatures and SMPTE offsets with values that are not allowed, or not needed.
_BAD_META = re.compile(
    rb"\xff(?:\x59(?=\x02(?![\0-\x07\xf9-\xff][\0\x01]))|\x54(?=\x05)|\x58(?=[\0-\x03])|\x59(?=[\0\x01]))"
)


class Played(NamedTuple):
    start: int
    end: int
    pitch: int


@dataclass
class Voice:
    """The notes on one channel of one track."""

    track: int
    channel: int
    name: str = ""
    program: int = 0
    notes: list[Played] = field(default_factory=list)


@dataclass
class Events:
    resolution: float  # ticks in a quarter note
    voices: list[Voice] = field(default_factory=list)
    names: dict[int, list[bytes]] = field(default_factory=lambda: defaultdict(list))  # of each track
    # For each track and kind: "lyrics", "text" or "marker".
    texts: dict[tuple[int, str], list[tuple[int, bytes]]] = field(default_factory=lambda: defaultdict(list))
    keys: dict[int, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))  # of each track
    meters: list[tuple[int, tuple[int, int]]] = field(default_factory=list)
    tempos: list[tuple[int, int]] = field(default_factory=list)  # microseconds in a quarter note
    stamp: dict[str, Any] | None = None

    def name(self, track: int) -> str:
        return decode_or_skip(self.names.get(track, [b""])[:1])[0].strip(" \0")


def decode_texts(texts: Sequence[bytes]) -> list[str]:
    """Decode together, since one syllable is too little to tell an encoding by."""
    texts = [text.replace(b"\0", b"").replace(b"\x0b", b"\n") for text in texts]
    if (joined := b"\x0b".join(texts)).isascii():
        return [text.decode("ascii") for text in texts]
    decoded = decode_text(joined).split("\x0b")
    if len(decoded) != len(texts):
        raise SlmgError("is not text in UTF-8 or Windows-1252")
    return decoded


def decode_or_skip(texts: Sequence[bytes]) -> list[str]:
    """For names and comments, which are not worth refusing a file for."""
    try:
        return decode_texts(texts)
    except SlmgError:
        return [text.decode("ascii") if text.isascii() else "" for text in texts]


def parse(data: bytes) -> Events:
    if len(data) > MAX_MIDI_BYTES:
        raise SlmgError(f"is larger than the limit of {MAX_MIDI_BYTES // 1_000_000} MB for a MIDI file")
    division, chunks = _chunks(data)
    events = Events(division)
    for number, chunk in enumerate(chunks):
        _gather(_messages(chunk, number), number, events)
        if sum(len(voice.notes) for voice in events.voices) > MAX_NOTES:
            raise SlmgError(f"has more than the limit of {MAX_NOTES:,} notes")
    events.meters.sort(key=lambda change: change[0])
    events.tempos.sort(key=lambda change: change[0])
    if division < 0:  # frames a second and ticks a frame: time that no tempo changes
        del events.tempos[1:]
        seconds = events.tempos[0][1] / 1e6 if events.tempos else 0.5
        events.resolution = -(division >> 8) * (division & 0xFF) * seconds
    if not events.resolution:
        raise SlmgError("is damaged: its header gives a beat no ticks")
    return events


def _chunks(data: bytes) -> tuple[int, list[bytes]]:
    """The time division and the tracks. A wrapper (RIFF, MacBinary) and unknown chunks are passed over."""
    at = data.find(b"MThd\0\0\0", 0, 256)
    if at < 0 and not b"MThd\0\0\0".startswith(data):
        raise SlmgError("is not a MIDI file: it does not begin with 'MThd'")
    if at < 0 or len(data) < at + 14:
        raise SlmgError("is truncated: it ends within its header")
    size, _, count, division = struct.unpack_from(">IHHh", data, at + 4)
    at += 8 + size
    tracks: list[bytes] = []
    while len(tracks) < count:
        end = at + 8 + int.from_bytes(data[at + 4 : at + 8])
        if end > len(data):
            raise SlmgError(f"is truncated: it ends within track {len(tracks) + 1} of {count}")
        if data[at : at + 4] == b"MTrk":
            tracks.append(data[at + 8 : end])
        at = end
    return division, tracks


def _messages(chunk: bytes, number: int) -> MidiTrack:
    """What mido stumbles on is relabelled as a sequencer-specific event, which it reads and we ignore."""

    def load(chunk: bytes) -> MidiTrack:
        header = struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, 96, b"MTrk", len(chunk))
        return MidiFile(file=io.BytesIO(header + chunk), clip=True).tracks[0]

    faults = (OSError, EOFError, ValueError, LookupError, KeySignatureError)
    try:
        try:
            track = load(chunk)
        except faults:
            end = chunk.rfind(b"\xff\x2f\0")  # some programs pad a track after its end
            track = load(chunk := _BAD_META.sub(b"\xff\x7f", chunk[: end + 3] if end > 0 else chunk))
        # mido loses the time before a meta event that it does not know.
        if unknown := {bytes(message.bytes()) for message in track if message.type == "unknown_meta"}:
            for event in list(unknown)[:1000]:
                chunk = chunk.replace(event, b"\xff\x7f" + event[2:])
            track = load(chunk)
    except faults as error:
        raise SlmgError(f"is damaged: track {number + 1} has bytes that are not MIDI events") from error
    return track


def _timed(track: MidiTrack) -> Iterator[tuple[int, Any]]:
    tick = 0
    for message in track:
        tick += message.time
        yield tick, message


def _gather(track: MidiTrack, number: int, events: Events) -> None:
    notes: dict[int, list[Played]] = defaultdict(list)
    sounding: dict[tuple[int, int], deque[int]] = defaultdict(deque)
    programs: dict[int, int] = {}
    tick = 0
    for tick, message in _timed(track):
        kind = message.type
        if kind == "note_on" and message.velocity:
            sounding[message.channel, message.note].append(tick)
        elif kind in ("note_on", "note_off"):
            if starts := sounding[message.channel, message.note]:
                notes[message.channel].append(Played(starts.popleft(), tick, message.note))
        elif kind == "program_change":
            programs.setdefault(message.channel, message.program)
        elif kind in ("lyrics", "text", "marker"):
            events.texts[number, kind].append((tick, message.text.encode("latin-1")))
        elif kind == "track_name":
            events.names[number].append(message.name.encode("latin-1"))
        elif kind == "key_signature":
            events.keys[number].append((tick, message.key))
        elif kind == "time_signature" and 1 <= message.numerator <= 64 and message.denominator <= 32:
            events.meters.append((tick, (message.numerator, message.denominator)))
        elif kind == "set_tempo" and message.tempo:
            events.tempos.append((tick, message.tempo))
        elif kind == "sequencer_specific":
            events.stamp = events.stamp or stamp.unpack(bytes(message.data))
    for (channel, pitch), starts in sounding.items():
        beat = max(1, round(events.resolution))
        notes[channel] += [Played(start, start + beat, pitch) for start in starts]  # never let go
    channels = sorted(channel for channel in notes if notes[channel])
    for channel in channels:
        name = events.name(number) if len(channels) == 1 else f"channel {channel + 1}"
        events.voices.append(Voice(number, channel, name, programs.get(channel, 0), sorted(notes[channel])))
