"""A MIDI file's notes, texts and signatures, each at its time in ticks."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from slmg_hf.errors import SlmgError
from slmg_hf.files import decode_text
from slmg_hf.formats.extras import Extras
from slmg_hf.formats.midi import smf
from slmg_hf.formats.midi.conventions import DRUM_CHANNEL, EXTRAS_PREFIX
from slmg_hf.formats.midi.spelling import in_utf8
from slmg_hf.formats.reading import check_file_size, check_limit
from slmg_hf.music.key import MODES, Key
from slmg_hf.song import is_meter

MAX_MIDI_BYTES = 4_000_000  # room for our longest song with its band
MAX_MIDI_NOTES = 500_000
MAX_TRACKS = 1_000

# The types of meta event
_TEXTS = {0x01: "text", 0x05: "lyrics", 0x06: "marker"}
_COPYRIGHT, _NAME, _TEMPO, _METER, _KEY, _SEQUENCER_SPECIFIC = 0x02, 0x03, 0x51, 0x58, 0x59, 0x7F


class MidiNote(NamedTuple):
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
    notes: list[MidiNote] = field(default_factory=list)


@dataclass
class Events:
    resolution: float  # ticks in a quarter note
    voices: list[Voice] = field(default_factory=list)
    names: dict[int, list[bytes]] = field(default_factory=lambda: defaultdict(list))  # of each track
    # For each track and kind: "lyrics", "text" or "marker".
    texts: dict[tuple[int, str], list[tuple[int, bytes]]] = field(default_factory=lambda: defaultdict(list))
    keys: dict[int, list[tuple[int, Key]]] = field(default_factory=lambda: defaultdict(list))  # of each track
    meters: list[tuple[int, tuple[int, int]]] = field(default_factory=list)
    tempos: list[tuple[int, int]] = field(default_factory=list)  # microseconds in a quarter note
    copyrights: list[bytes] = field(default_factory=list)
    extras: Extras | None = None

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
    check_file_size(data, MAX_MIDI_BYTES)
    division, tracks = smf.split_tracks(data)
    check_limit(len(tracks), MAX_TRACKS, "tracks")
    events = Events(division)
    for number, track in enumerate(tracks):
        _gather(track, number, events)
    check_limit(sum(len(voice.notes) for voice in events.voices), MAX_MIDI_NOTES, "notes")
    events.texts.update({place: in_utf8(timed) for place, timed in events.texts.items()})
    events.meters.sort(key=lambda change: change[0])
    events.tempos.sort(key=lambda change: change[0])
    if division < 0:  # frames a second and ticks a frame: time that no tempo changes
        del events.tempos[1:]
        seconds = events.tempos[0][1] / 1e6 if events.tempos else 0.5
        events.resolution = -(division >> 8) * (division & 0xFF) * seconds
    if not events.resolution:
        raise SlmgError("is damaged: its header gives a beat no ticks")
    return events


def _gather(track: bytes, number: int, events: Events) -> None:
    notes: dict[int, list[MidiNote]] = defaultdict(list)
    sounding: dict[tuple[int, int], deque[int]] = defaultdict(deque)
    programs: dict[int, int] = {}
    for tick, status, data in smf.track_events(track, number):
        kind, channel = status & 0xF0, status & 0x0F
        if kind in (smf.NOTE_ON, smf.NOTE_OFF):
            pitch = min(data[0], 127)
            if kind == smf.NOTE_ON and data[1]:
                sounding[channel, pitch].append(tick)
            elif starts := sounding[channel, pitch]:
                notes[channel].append(MidiNote(starts.popleft(), tick, pitch))
        elif kind == smf.PROGRAM_CHANGE:
            programs.setdefault(channel, data[0])
        elif status == smf.META:
            _gather_meta(tick, data[0], data[1:], number, events)
    for (channel, pitch), starts in sounding.items():
        beat = max(1, round(events.resolution))
        notes[channel] += [MidiNote(start, start + beat, pitch) for start in starts]  # never let go
    channels = sorted(channel for channel in notes if notes[channel])
    if _is_one_line(notes, programs, events.resolution):
        notes[channels[0]], channels = [note for each in channels for note in notes[each]], channels[:1]
    for channel in channels:
        name = events.name(number) if len(channels) == 1 else f"channel {channel + 1}"
        events.voices.append(Voice(number, channel, name, programs.get(channel, 0), sorted(notes[channel])))


def _is_one_line(notes: dict[int, list[MidiNote]], programs: dict[int, int], resolution: float) -> bool:
    """Whether one instrument hops between channels, so that each note can bend by itself, as in MPE."""
    channels = [channel for channel in notes if notes[channel]]
    if len(channels) < 3 or DRUM_CHANNEL in channels or len({programs.get(each) for each in channels}) > 1:
        return False
    pairs = list(pairwise(sorted((note, channel) for channel in channels for note in notes[channel])))
    hops = sum(one != other for (_, one), (_, other) in pairs)
    overlaps = sum(b.start == a.start or a.end - b.start > resolution / 2 for (a, _), (b, _) in pairs)
    return hops > len(pairs) / 2 and overlaps <= len(pairs) / 10


def _gather_meta(tick: int, kind: int, data: bytes, track: int, events: Events) -> None:
    """An event with a value that is not allowed is passed over."""
    if kind in _TEXTS:
        events.texts[track, _TEXTS[kind]].append((tick, data))
    elif kind == _COPYRIGHT:
        events.copyrights.append(data)
    elif kind == _NAME:
        events.names[track].append(data)
    elif kind == _KEY and len(data) > 1 and data[1] < 2:
        if abs(fifths := int.from_bytes(data[:1], signed=True)) <= 7:
            events.keys[track].append((tick, Key(fifths, MODES[data[1]])))
    elif kind == _METER and len(data) > 1 and is_meter(data[0], 2 ** data[1]):
        events.meters.append((tick, (data[0], 2 ** data[1])))
    elif kind == _TEMPO and len(data) > 2 and any(data[:3]):
        events.tempos.append((tick, int.from_bytes(data[:3])))
    elif kind == _SEQUENCER_SPECIFIC and data.startswith(EXTRAS_PREFIX):
        events.extras = events.extras or Extras.from_json(data.removeprefix(EXTRAS_PREFIX))
