"""A MIDI or karaoke file to a Song."""

from dataclasses import replace

from slmg_hf.arranging.swing import evening_of
from slmg_hf.errors import SlmgError
from slmg_hf.formats import timing
from slmg_hf.formats.midi import header, melody, symbols
from slmg_hf.formats.midi.conventions import DRUM_CHANNEL, INTRO_MARKER, SWING_MARKER
from slmg_hf.formats.midi.credits import find_credits
from slmg_hf.formats.midi.events import Events, Voice, parse
from slmg_hf.formats.midi.header import Clock
from slmg_hf.formats.midi.lyrics import LyricTrack, find_lyrics, is_by_lines
from slmg_hf.formats.midi.own_files import read_own_file
from slmg_hf.formats.midi.slips import without_slips
from slmg_hf.formats.midi.spreading import spread_lines, spread_words
from slmg_hf.formats.midi.transposed import follow_the_notes
from slmg_hf.formats.midi.underlay import TOGETHER, distance_to, underlay, without_interludes
from slmg_hf.formats.pulse import find_bars, find_pulse
from slmg_hf.formats.reading import MAX_UNROLLED_NOTES, Reading, Sung, check_limit
from slmg_hf.formats.tracks import choose_track, track_notices
from slmg_hf.formats.words import to_notes
from slmg_hf.song import Chord, Song, bar_length


def read(data: bytes, track: str | None = None) -> list[Reading]:
    events = parse(data)
    names = [voice.name for voice in events.voices]
    if not names:
        raise SlmgError("has no notes")
    named = None if track is None else choose_track(track, names)
    tracks, moves = dict(enumerate(names, 1)), follow_the_notes(events)
    if named in (None, 0) and (song := read_own_file(events)):
        return [Reading(song, (*track_notices(0, names), *moves), tracks)]
    if named is None and all(voice.channel == DRUM_CHANNEL for voice in events.voices):
        raise SlmgError("has no melody: all its notes are on channel 10, which is for drums")
    title = header.find_title(events)
    lyrics = find_lyrics(events, title)
    choice = melody.choose(events.voices, lyrics, events.resolution, named)
    notices = track_notices(choice.voice, names) + moves
    if lyrics and not choice.lyric:
        notices.append("left out the words, which do not keep time with the notes")
    song = _song(events, choice, title, notices)
    if events.extras:
        song = events.extras.restore(song, is_edited=True)
    return [Reading(song, tuple(notices), tracks)]


def _song(events: Events, choice: melody.Choice, title: str, notices: list[str]) -> Song:
    voice, lyric = events.voices[choice.voice], choice.lyric
    line = _melody_line(voice, lyric, events.resolution, notices)
    ticks = [round((note.start + header.EARLY) * events.resolution) for note in line]
    meter, clock = header.find_meter(events, ticks, notices)
    tempo = header.find_tempo(events, ticks, notices)
    key = header.choose_key(events, voice, ticks, notices)
    if lyric:
        line = _with_words(line, lyric, meter, notices)
    if is_swung := symbols.has_marker(events, SWING_MARKER):
        line = _retimed(line, evening_of(note.start for note in line))
    if pulse := find_pulse([note.start for note in line], tempo):  # played without the click
        clock, tempo = _own_clock(line, meter, *pulse), round(tempo / pulse[0], 1)
        notices.append(f"the notes do not follow the file's beat: their own tempo is {tempo:.0f}")
    else:
        clock = without_slips(line, meter, clock, notices)
    changes = symbols.find_chords(events)
    if symbols.has_marker(events, INTRO_MARKER):
        clock = _without_intro(clock, min([line[0].start, *(time for time, _ in changes)]), bar_length(meter))
    line = timing.quantised(_retimed(line, clock), notices)
    notes = to_notes(line, infer_lines=not (lyric and lyric.marks_lines), bar=bar_length(meter))
    chords = {max(0, round(clock(time) * 4) / 4): symbol for time, symbol in changes}
    markers = [(clock(time), name) for time, name in symbols.find_markers(events)]
    return Song(
        notes,
        title=title,
        key=str(key),
        meter=meter,
        tempo=tempo,
        chords=[Chord(symbol, start) for start, symbol in chords.items()],
        sections=symbols.to_sections(markers, notes, bar_length(meter)),
        swing=is_swung,
        credits=find_credits(events),
    )


def _melody_line(voice: Voice, lyric: LyricTrack | None, resolution: float, notices: list[str]) -> list[Sung]:
    syllables = lyric.syllables if lyric else []
    words = sum(len(each.text.split()) for each in syllables)
    check_limit(max(len(voice.notes), words), MAX_UNROLLED_NOTES, "notes or words in its melody")
    line = melody.top_line(voice, resolution, [each.time for each in syllables])
    if lower := len(voice.notes) - len(line):
        notices.append(f"left out {lower} notes that sound below the melody in its track")
    return line


def _retimed(line: list[Sung], clock: Clock) -> list[Sung]:
    return [
        replace(note, start=clock(note.start), duration=clock(note.start + note.duration) - clock(note.start))
        for note in line
    ]


def _without_intro(clock: Clock, first: float, bar: float) -> Clock:
    """The clock, started at the bar of the song's first note or chord."""
    intro = (clock(first) + header.EARLY) // bar * bar
    return lambda time: clock(time) - intro


def _own_clock(line: list[Sung], meter: tuple[int, int], quarter: float, zero: float) -> Clock:
    """From the file's time to that of notes whose beat lasts `quarter` and falls on `zero`."""
    bar = bar_length(meter)
    delay = bar - zero / quarter
    delay += find_bars([round((note.start / quarter + delay) * 4) / 4 for note in line], [meter])[1]
    delay -= (line[0].start / quarter + delay + 0.12) // bar * bar  # the first note may be a little early
    return lambda time: time / quarter + delay


def _with_words(
    line: list[Sung], lyric: LyricTrack, meter: tuple[int, int], notices: list[str]
) -> list[Sung]:
    notices += lyric.notices
    line = [note for note in line if distance_to(note.start, lyric.breaths) > TOGETHER] or line
    sung = underlay(line, lyric.syllables, notices)
    if not any(note.text for note in sung):
        return line
    if is_by_lines(lyric.syllables):
        notices.append("each lyric event holds a whole line, so the syllables' notes are guesses")
        return spread_lines(sung, meter)
    sung = without_interludes(sung, lyric.holds, notices)
    by_words = not lyric.holds and all(each.starts_word or each.starts_line for each in lyric.syllables)
    return spread_words(sung) if by_words else sung
