"""A Song to a type 1 MIDI file."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from mido import Message, MetaMessage, MidiFile, MidiTrack, bpm2tempo

from slmg_hf.arranging import Arrangement, PlayedNote, Track, arrange
from slmg_hf.arranging.swing import swings
from slmg_hf.formats.extras import Extras
from slmg_hf.formats.midi.conventions import (
    CHORD_TRACK,
    DRUM_CHANNEL,
    EXTRAS_PREFIX,
    INTRO_MARKER,
    RESOLUTION,
    SWING_MARKER,
    melody_checksum,
)
from slmg_hf.formats.midi.spelling import LATIN_TAG, encoded, is_latin, plain, plain_syllable
from slmg_hf.formats.notation.heading import credit_line
from slmg_hf.formats.writing import check_length, tick_spans
from slmg_hf.music.key import Key
from slmg_hf.song import Song

Event = tuple[int, Message | MetaMessage]  # at its tick
Text = tuple[int, str]

_SCREEN_ROWS = 4  # of a karaoke player
_VOLUME, _PAN = 7, 10  # controllers
_VOLUMES = {"melody": 120, "drums": 92, "bass": 100, "chords": 80, "pad": 62, "lead": 92}


def write(song: Song) -> bytes:
    """The words are lyric events in the melody's track, marked as the MIDI Association's RP-017 has them."""
    arrangement = _arranged(song)
    texts = _lyric_texts(arrangement.melody)
    tracks = [
        [*_conductor(song, arrangement, texts), *_metas("text", _credits(song))],
        _part(arrangement.melody_track, 0, _lyric_events(arrangement.melody, texts)),
        *_chords(arrangement.melody, "text"),
        *_band(arrangement),
    ]
    return _save(tracks)


def write_karaoke(song: Song) -> bytes:
    """The words are text events in a track of their own, as Soft Karaoke has them."""
    arrangement = _arranged(song)
    texts = _karaoke_texts(arrangement.melody)
    headers = [(0, "@LENGL"), (0, f"@T{plain(song.title)}")]
    about = [(0, "@KMIDI KARAOKE FILE"), (0, "@V0100"), *((0, f"@I{line}") for _, line in _credits(song))]
    tracks = [
        [*_conductor(song, arrangement, texts), *_metas("text", about)],
        [_name("Words"), *_metas("text", headers), *_karaoke_events(texts)],
        _part(arrangement.melody_track, 0),
        *_chords(arrangement.melody, "marker"),  # a karaoke player would sing text events
        *_band(arrangement),
    ]
    return _save(tracks)


def _arranged(song: Song) -> Arrangement:
    """With the melody on whole ticks, where none of its notes vanishes or overlaps another."""
    check_length(song)
    arrangement = arrange(replace(song, accompaniment=song.accompaniment or "none"))
    melody, track = arrangement.melody, arrangement.melody_track
    notes = [
        replace(note, start=span.start / RESOLUTION, duration=len(span) / RESOLUTION)
        for note, span in zip(melody.notes, tick_spans(melody.notes, RESOLUTION), strict=True)
    ]
    played = tuple(
        each._replace(start=note.start, duration=note.duration)
        for each, note in zip(track.notes, notes, strict=True)
    )
    return replace(
        arrangement, melody=replace(melody, notes=notes), melody_track=replace(track, notes=played)
    )


def _tick(quarters: float) -> int:
    return max(0, round(quarters * RESOLUTION))


def _span(note: PlayedNote) -> tuple[int, int, int]:
    return _tick(note.start), max(_tick(note.end), _tick(note.start) + 1), note.pitch


def _band(arrangement: Arrangement) -> list[list[Event]]:
    """No band has so many players as to reach the drums' channel."""
    return [
        _part(track, DRUM_CHANNEL if track.role == "drums" else number)
        for number, track in enumerate(arrangement.band, start=1)
    ]


def _lyric_texts(song: Song) -> list[Text]:
    """A space ends a word. A further note has no text."""
    sung = [note for note in song.notes if note.syllable]
    lasts = {note for note, after in pairwise(sung) if (after.line, after.word) != (note.line, note.word)}
    lasts.update(sung[-1:])
    notes = song.notes if sung else ()
    return [(_tick(note.start), plain_syllable(note.syllable) + " " * (note in lasts)) for note in notes]


def _lyric_events(song: Song, texts: list[Text]) -> list[Event]:
    """A return ends a line and a line feed a section, each in an event of its own, as the last note ends."""
    sections = {section.line for section in song.sections}
    breaks = [
        (_tick(line[-1].end) - 1, mark)
        for line, after in pairwise(song.lines if texts else ())
        for mark in ("\r\n" if after[0].line in sections else "\r")
    ]
    latin = is_latin(text for _, text in texts)
    events = [(0, LATIN_TAG)] * latin + texts + breaks
    return [(tick, _meta("lyrics", encoded(text, latin))) for tick, text in events]


def _karaoke_events(texts: list[Text]) -> list[Event]:
    """Soft Karaoke has no mark for a character set. Its players expect Windows-1252."""
    encoding = "cp1252" if is_latin(text for _, text in texts) else "utf-8"
    return [(tick, _meta("text", text.encode(encoding, "replace"))) for tick, text in texts]


def _credits(song: Song) -> list[Text]:
    """A line for each credit but the copyright, which has an event of its own."""
    return [(0, plain(credit_line(credit))) for credit in song.credits if credit.role != "copyright"]


def _karaoke_texts(song: Song) -> list[Text]:
    """A space begins a word, a slash a line, and a backslash a screen."""
    sections = {section.line for section in song.sections}
    texts, before, rows = [], None, 0
    for note in (note for note in song.notes if note.syllable):
        if before is None or note.line > before.line:
            rows = 1 if before is None or note.line in sections or rows == _SCREEN_ROWS else rows + 1
            mark = "\\" if rows == 1 else "/"
        else:
            mark = " " * (note.word > before.word)
        texts.append((_tick(note.start), mark + plain_syllable(note.syllable)))
        before = note
    return texts


def _meta(kind: str, data: bytes) -> MetaMessage:
    """mido writes each character as the byte of its code."""
    return MetaMessage(kind, **{"name" if kind == "track_name" else "text": data.decode("latin-1")})


def _metas(kind: str, texts: Iterable[Text]) -> list[Event]:
    return [(tick, _meta(kind, text.encode(errors="replace"))) for tick, text in texts]


def _name(name: str) -> Event:
    return 0, _meta("track_name", name.encode(errors="replace"))


def _extras(song: Song, arrangement: Arrangement, texts: list[Text]) -> Extras:
    spans = map(_span, arrangement.melody_track.notes)
    checksum = melody_checksum(spans, (text.encode(errors="replace") for _, text in texts))
    written = tick_spans(song.notes, RESOLUTION) if swings(song) else []
    names = {"title": song.title} | {f"section {at}": each.name for at, each in enumerate(song.sections)}
    syllables = {f"note {at}": note.syllable for at, note in enumerate(song.notes)}
    return replace(
        Extras.of(song, checksum),
        spellings={place: text for place, text in names.items() if plain(text) != text}
        | {place: text for place, text in syllables.items() if plain_syllable(text) != text},
        lead_in=round(arrangement.lead_in * RESOLUTION),
        even_ticks=[tick for span in written for tick in (span.start, span.stop)],
    )


def _conductor(song: Song, arrangement: Arrangement, texts: list[Text]) -> list[Event]:
    key, (beats, unit) = Key.parse(song.key), song.meter
    line_starts = {line[0].line: _tick(line[0].start) for line in arrangement.melody.lines}
    sections = [
        (line_starts[each.line], plain(each.name)) for each in song.sections if each.line in line_starts
    ]
    directions = [(0, INTRO_MARKER)] * bool(arrangement.lead_in) + [(0, SWING_MARKER)] * swings(song)
    extras = EXTRAS_PREFIX + _extras(song, arrangement, texts).to_json().encode("ascii")
    return [
        *_metas("copyright", [(0, plain(each.name)) for each in song.credits if each.role == "copyright"]),
        _name(plain(song.title)),
        (0, MetaMessage("time_signature", numerator=beats, denominator=unit)),
        (0, MetaMessage("key_signature", key=key.tonic_name + "m" * (key.mode == "minor"))),
        (0, MetaMessage("set_tempo", tempo=bpm2tempo(song.tempo))),
        (0, MetaMessage("sequencer_specific", data=tuple(extras))),
        *_metas("marker", directions + sections),
    ]


def _chords(song: Song, kind: str) -> list[list[Event]]:
    symbols = _metas(kind, ((_tick(chord.start), chord.symbol) for chord in song.chords))
    return [[_name(CHORD_TRACK), *symbols]] if symbols else []


def _part(track: Track, channel: int, words: Sequence[Event] = ()) -> list[Event]:
    """The events that share a tick come in this order: a note ends, a syllable shows, a note begins."""
    message = partial(Message, channel=channel, skip_checks=True)  # checking takes most of the time
    notes = [(*_span(note), note.velocity) for note in track.notes]
    return [
        _name(track.name),
        (0, message("program_change", program=track.program)),
        (0, message("control_change", control=_VOLUME, value=_VOLUMES[track.role])),
        (0, message("control_change", control=_PAN, value=round(64 + 63 * track.pan))),
        *((end, message("note_off", note=pitch)) for _, end, pitch, _ in notes),
        *words,
        *((start, message("note_on", note=pitch, velocity=velocity)) for start, _, pitch, velocity in notes),
    ]


def _save(tracks: list[list[Event]]) -> bytes:
    file = MidiFile(type=1, ticks_per_beat=RESOLUTION)
    for events in tracks:
        track, now = MidiTrack(), 0
        for tick, message in sorted(events, key=lambda event: event[0]):
            message.time, now = tick - now, tick
            track.append(message)
        file.tracks.append(track)
    buffer = io.BytesIO()
    file.save(file=buffer)
    return buffer.getvalue()
