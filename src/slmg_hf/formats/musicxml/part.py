"""One <part>: the notes of each of its voices, and the marks in its bars."""

import re
from collections import defaultdict
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from slmg_hf.errors import SlmgError
from slmg_hf.formats.musicxml.document import number
from slmg_hf.formats.musicxml.harmony import read_harmony
from slmg_hf.formats.notation.keys import key_of
from slmg_hf.formats.notation.score import (
    CHORUS,
    MAX_BAR_LENGTH,
    Bar,
    Sign,
    SignDetails,
    WrittenNote,
    WrittenSyllable,
    ending_passes,
    meter_of,
    says_swing,
)
from slmg_hf.formats.reading import MAX_VERSES, MAX_VOICES, check_limit
from slmg_hf.music.chords import ChordSymbol, find_chord, may_be_text
from slmg_hf.music.key import LETTERS, Key, fifths_of

NOTE_TYPES = {"long": 16.0, "breve": 8.0, "whole": 4.0, "half": 2.0, "quarter": 1.0, "eighth": 0.5}
NOTE_TYPES |= {"16th": 1 / 4, "32nd": 1 / 8, "64th": 1 / 16, "128th": 1 / 32, "256th": 1 / 64}
_SOUND_SIGNS = {
    "segno": Sign.SEGNO,
    "coda": Sign.CODA,
    "tocoda": Sign.TO_CODA,
    "fine": Sign.FINE,
    "dacapo": Sign.DA_CAPO,
    "dalsegno": Sign.DAL_SEGNO,
}
_OPENING_BARS = 2  # over which the words of the tempo stand
_HYPHENS = "-‐‑–"
_TYPED_TEMPO = re.compile(r"(?:♩|\bq)(\.?) ?= ?([0-9]{2,3})\b")  # "q" is a quarter note in music fonts


class PartReader:
    """Reads the measures of a part in order. Its bars hold the marks, and `voices` the notes."""

    def __init__(self, measures: Iterable[Element], verbatim: bool) -> None:
        self.bars: list[Bar] = []
        self.voices: dict[str, dict[int, list[WrittenNote]]] = {}  # for each voice, by the bar's index
        self.staves: dict[str, str] = {}  # where each voice begins
        self.swing = False
        self.unread_chords = self.unpitched_syllables = 0
        self._verbatim = verbatim
        self._divisions = 1.0
        self._semitones = self._fifths = 0  # from written to sounding pitch
        self._key: tuple[int, str] | None = None
        self._meter: tuple[int, int] | None = None
        self._voice = ""
        self._ending: frozenset[int] = frozenset()
        self._starts_repeat = False
        self._grace_lyrics: dict[int, WrittenSyllable] = {}
        for measure in measures:
            self._read_measure(measure)

    def has_notes_in(self, bar: int) -> bool:
        return any(bar in notes for notes in self.voices.values())

    def _read_measure(self, measure: Element) -> None:
        bar = Bar(ending=self._ending, starts_repeat=self._starts_repeat)
        self.bars.append(bar)
        self._starts_repeat = False
        self._time = self._onset = 0.0
        for element in measure:
            match element.tag:
                case "note":
                    self._read_note(element)
                case "backup":
                    self._time = max(0.0, self._time - self._quarters(element, "duration"))
                case "forward":
                    self._time += max(0.0, self._quarters(element, "duration"))
                case "attributes":
                    self._read_attributes(element)
                case "harmony":
                    self._add_chord(element, chord := read_harmony(element))
                    self.unread_chords += chord is None
                case "direction" | "sound":
                    self._read_direction(element, bar)
                case "barline":
                    self._read_barline(element, bar)
            bar.length = max(bar.length, self._time)
        check_limit(bar.length, MAX_BAR_LENGTH, "quarter notes in a bar")
        check_limit(len(self.voices), MAX_VOICES, "voices")
        bar.meter, bar.key = self._meter, self._sounding_key()

    def _quarters(self, element: Element, tag: str) -> float:
        return number(element.findtext(tag)) / self._divisions

    def _sounding_key(self) -> Key | None:
        return self._key and key_of(self._key[0] + self._fifths, self._key[1])

    def _read_attributes(self, attributes: Element) -> None:
        self._divisions = number(attributes.findtext("divisions"), self._divisions)
        if self._divisions < 1e-3:
            raise SlmgError(f"bar {len(self.bars)} divides a quarter note into {self._divisions:g} parts")
        if (fifths := attributes.findtext("key/fifths")) is not None:
            self._key = round(number(fifths)), attributes.findtext("key/mode", "").strip()
        if (time := attributes.find("time")) is not None:
            self._meter = meter_of(time.findtext("beats", ""), time.findtext("beat-type", ""))
        if (transpose := attributes.find("transpose")) is not None:
            chromatic = round(number(transpose.findtext("chromatic")))
            self._semitones = chromatic + 12 * round(number(transpose.findtext("octave-change")))
            self._fifths = fifths_of(chromatic)

    def _read_note(self, note: Element) -> None:
        lyrics = self._read_lyrics(note)
        if note.find("grace") is not None:
            self._grace_lyrics = _merged(lyrics, self._grace_lyrics)
            return
        duration = self._quarters(note, "duration")
        in_chord = note.find("chord") is not None
        if not in_chord:
            self._onset = self._time
            self._time += max(0.0, duration)
        pitch = note.find("pitch")
        is_cue = note.find("cue") is not None or note.findtext("notehead", "").strip() == "slash"
        only_on = ending_passes(note.get("time-only", ""))
        self.unpitched_syllables += pitch is None and any(each.text for each in lyrics.values())
        if pitch is None or duration < 1e-4 or (is_cue and not lyrics and not only_on):
            return
        tied = any(
            tie.get("type") in ("start", "continue") for tag in ("tie", "tied") for tie in note.iter(tag)
        )
        written = WrittenNote(
            self._onset, duration, self._read_pitch(pitch), tied, self._grace_lyrics | lyrics, only_on=only_on
        )
        self._grace_lyrics = {}
        is_small = is_cue and bool(only_on)  # another verse's version of the voice before it
        if not (in_chord or is_small) or not self.voices:
            staff = note.findtext("staff", "1").strip()
            self._voice = note.findtext("voice", "").strip() or staff
            self.staves.setdefault(self._voice, staff)
        notes = self.voices.setdefault(self._voice, defaultdict(list))[len(self.bars) - 1]
        if notes and (notes[-1].start, notes[-1].only_on) == (written.start, only_on):  # a chord's top note
            other = notes.pop()
            lyrics = _merged(written.lyrics, other.lyrics)
            written = max(other, written, key=lambda note: note.pitch)
            written.lyrics = lyrics
        notes.append(written)

    def _read_pitch(self, pitch: Element) -> int:
        step = pitch.findtext("step", "").strip().upper()
        if step not in LETTERS:
            raise SlmgError(f"bar {len(self.bars)} has a note named {step[:20]!r}, not A to G")
        octave = round(number(pitch.findtext("octave"), 4))
        return 12 * (octave + 1) + LETTERS[step] + round(number(pitch.findtext("alter"))) + self._semitones

    def _read_lyrics(self, note: Element) -> dict[int, WrittenSyllable]:
        lyrics: dict[int, WrittenSyllable] = {}
        for lyric in note.findall("lyric"):
            if syllable := self._read_syllable(lyric):
                row = _row(lyric.get("number") or lyric.get("name") or "1")
                lyrics[max(lyrics) + 1 if row in lyrics else row] = syllable
                check_limit(len(lyrics), MAX_VERSES, "verses")
        return lyrics

    def _read_syllable(self, lyric: Element) -> WrittenSyllable | None:
        text = "".join(
            " " if e.tag == "elision" else e.text or "" for e in lyric if e.tag in ("text", "elision")
        )
        # Only what a syllable says of the next is trusted: old programs mark whole words as "end".
        kinds = [(syllabic.text or "").strip() for syllabic in lyric.findall("syllabic")] or [""]
        joins, continues = False, kinds[-1] in ("begin", "middle")
        extended = lyric.find("extend") is not None
        if not self._verbatim:  # hyphens and extenders that were typed as text
            typed = re.sub("[\ue550-\ue552]", " ", text).strip()  # the elision signs of music fonts
            text = typed.strip(_HYPHENS + "_ ")
            joins = typed.startswith(tuple(_HYPHENS))
            continues = typed.endswith(tuple(_HYPHENS)) or (continues and not typed.endswith(tuple(",;!?")))
            extended |= typed.endswith("_")
        if not text:
            return WrittenSyllable("") if extended or continues else None
        ends_line = any(element.tag in ("end-line", "end-paragraph") for element in lyric)
        return WrittenSyllable(text, continues, joins, extended, ends_line)

    def _add_chord(self, element: Element, chord: ChordSymbol | None) -> None:
        if chord:
            start = self._time + self._quarters(element, "offset")
            self.bars[-1].chords.append((start, str(chord.transposed(self._fifths))))

    def _read_direction(self, direction: Element, bar: Bar) -> None:
        sounds = list(direction.iter("sound"))
        signs = {sign: details for sound in sounds for sign, details in _played_signs(sound).items()}
        bar.signs |= signs.keys()
        bar.details |= signs
        if any(sound.get("forward-repeat") == "yes" for sound in sounds):
            bar.starts_repeat = True
        self.swing |= any(sound.findtext("swing/first") != sound.findtext("swing/second") for sound in sounds)
        tempos = [number(sound.get("tempo")) for sound in sounds]
        tempos += [_metronome_tempo(metronome) for metronome in direction.iter("metronome")]
        bar.tempo = bar.tempo or next(filter(None, tempos), None)
        if not signs:  # what is only printed counts where nothing says how it is played
            self._read_printed_signs(direction, bar)
            for rehearsal in direction.iter("rehearsal"):
                bar.add_text(self._time, rehearsal.text or "")
            if words := "".join(words.text or "" for words in direction.iter("words")):
                self._read_words(direction, words, bar)

    def _read_printed_signs(self, element: Element, bar: Bar) -> None:
        if element.find(".//segno") is not None:
            bar.signs.add(Sign.SEGNO)
        if element.find(".//coda") is not None:
            bar.signs.add(Sign.CODA)

    def _read_words(self, direction: Element, words: str, bar: Bar) -> None:
        bar.add_text(self._time, words)
        self.swing |= len(self.bars) <= _OPENING_BARS and says_swing(words)
        if typed := _TYPED_TEMPO.search(words):
            bar.tempo = bar.tempo or int(typed[2]) * (1.5 if typed[1] else 1)
        if not may_be_text(words.strip()) and (chord := find_chord(words)):  # one typed as text
            self._add_chord(direction, chord)

    def _read_barline(self, barline: Element, bar: Bar) -> None:
        self._read_printed_signs(barline, bar)
        bar.signs |= (signs := _played_signs(barline)).keys()
        bar.details |= signs
        for ending in barline.findall("ending"):
            if ending.get("type") == "start":
                passes = ending_passes(ending.get("number", "")) | ending_passes(ending.text or "")
                bar.ending = self._ending = passes
            else:
                self._ending = frozenset()
        for repeat in barline.findall("repeat"):
            if repeat.get("direction") == "backward":
                bar.times = max(1, round(number(repeat.get("times"), 2)))
                bar.repeats_after_jump = repeat.get("after-jump") == "yes"
                self._ending = frozenset()
            elif barline.get("location") == "right" and self._time:
                self._starts_repeat = True
            else:
                bar.starts_repeat = True


def _played_signs(element: Element) -> dict[Sign, SignDetails]:
    """Those in the attributes of a <sound> or a <barline>."""
    times = ending_passes(element.get("time-only", ""))
    names = {sign: element.get(attribute, "no") for attribute, sign in _SOUND_SIGNS.items()}
    return {sign: SignDetails(name, times) for sign, name in names.items() if name != "no"}


def _merged(
    lyrics: dict[int, WrittenSyllable], earlier: dict[int, WrittenSyllable]
) -> dict[int, WrittenSyllable]:
    merged = lyrics | earlier
    check_limit(len(merged), MAX_VERSES, "verses")
    return merged


def _row(name: str) -> int:
    """The row of a lyric numbered "2", "part1verse2" or "chorus"."""
    if re.search("chorus|refrain", name, re.IGNORECASE):
        return CHORUS
    numbers = re.findall("[0-9]{1,4}", name)
    return int(numbers[-1]) if numbers else 1


def _metronome_tempo(metronome: Element) -> float:
    per_minute = re.search(r"[0-9]{1,4}(\.[0-9]+)?", metronome.findtext("per-minute", ""))
    beat = NOTE_TYPES.get(metronome.findtext("beat-unit", "").strip(), 1.0)
    dots = len(metronome.findall("beat-unit-dot"))
    return float(per_minute[0]) * beat * (2 - 0.5**dots) if per_minute else 0.0
