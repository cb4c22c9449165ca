"""The music of one ABC voice: notes, rests, bar lines and the marks between them."""

import re
from contextlib import suppress

from slmg_hf.errors import SlmgError
from slmg_hf.formats.abc.fields import ACCIDENTALS, Settings
from slmg_hf.formats.abc.lyrics import WordLines
from slmg_hf.formats.abc.text import unescape
from slmg_hf.formats.notation.keys import key_of
from slmg_hf.formats.notation.score import MAX_BAR_LENGTH, Bar, Sign, WrittenNote, ending_passes
from slmg_hf.formats.reading import check_limit
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.key import LETTERS

_LENGTH = r"[0-9]{0,6}/{0,6}[0-9]{0,6}"
_NOTE = re.compile(rf"(\^\^?|__?|=)?(?:(?<=[_^])[0-9]?/[0-9]?)?([A-Ga-g])([,']*)({_LENGTH})(-?)")
_PASSES = r"[0-9]{1,2}(?:[,-][0-9]{1,2})*"
TOKEN = re.compile(
    rf"""(?P<note>{_NOTE.pattern})
    |(?P<field>\[[A-Za-z]:[^\]]{{0,500}}\])
    |(?P<ending>\[(?:{_PASSES}|"[0-9][^"]{{0,40}}"(?=[ ])))
    |(?P<bar>(?::*(?:\[\||\|)[|\]]*(?:\[\|)?:*|::+|:\])(?:{_PASSES})?)
    |(?P<chord>\[[^\]\[|]{{1,200}}\]{_LENGTH})
    |(?P<rest>[zx]{_LENGTH})
    |(?P<bars_rest>[ZX][0-9]{{0,4}})
    |(?P<quoted>"(?:\\.|[^"\\])*+"?)
    |(?P<decoration>![^!\s|][^!|]{{0,40}}!|\+[^+\s|]{{1,40}}\+|[SO])
    |(?P<grace>\{{[^}}|]{{0,200}}\}})
    |(?P<tuplet>\([1-9][0-9]?(?::[0-9]{{0,2}}){{0,2}})
    |(?P<broken>>{{1,3}}|<{{1,3}})
    |(?P<tie>-)
    |(?P<overlay>\(&|&\)|&)""",
    re.VERBOSE,
)
_MARKS_IN_CHORD = re.compile(r'![^!]*!|\+[^+]*\+|"[^"]*"')
_LIKE_A_CHORD = re.compile(r"[A-Ha-h][#b♯♭]?(?:m|is|es|s)?(?:[a-z]{0,4}[\d/+(]\S{0,20})?")
_DECORATIONS = {"S": "segno", "O": "coda"}
_TUPLET_TIMES = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}


def _multiple(length: str) -> float:
    """A written length, such as "3/2" or "//", in units."""
    if "/" not in length:
        return int(length[:6] or 1)
    top, bottom = length.split("/")[0], length.split("/")[-1]
    return int(top or 1) / (int(bottom[:6] or 0) or 2 ** length.count("/"))


class VoiceReader:
    """Takes a voice's tokens in order, and builds its bars."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.name = ""
        self.bars = [Bar()]
        self.notes: list[WrittenNote] = []
        self.bar_of: list[int] = []  # for each note
        self.words: list[WordLines] = []
        self.row_starts: list[int] = []  # the first note on each line of music since the last words
        self.unread_chords: list[str] = []
        self.accidentals_reach = "pitch"  # or "octave", or "not"
        self._time = 0.0
        self._in_overlay = False
        self._accidentals: dict[tuple[str, int], int] = {}
        self._last: WrittenNote | None = None  # None after a rest
        self._last_length = 0.0
        self._tied: tuple[str, int, int] | None = None  # the last note's letter, octave and alteration
        self._next_factor = 1.0
        self._tuplet_factor, self._tuplet_left = 1.0, 0
        self._overlay_spans_bars = False

    def add_words(self, line: str) -> None:
        done = self.words[-1].unsung.stop if self.words else 0
        if done < len(self.notes) or not self.words:
            self.words.append(WordLines(range(done, len(self.notes)), self.row_starts))
            self.row_starts = []
        self.words[-1].verses.append(line)

    def add_label(self, label: str) -> None:
        if re.fullmatch("[A-Z]", label):
            if self._time:
                self._close_bar()
            self.bars[-1].part = label
        else:
            self._add_text(label)

    def take(self, kind: str | None, token: str) -> None:
        if self._overlay_spans_bars and self._in_overlay and kind != "overlay":
            return
        match kind:
            case "note" | "chord":
                self._add_note(token)
            case "rest":
                self._advance(_multiple(token[1:]) * self.settings.unit_length, None)
            case "bars_rest":
                for left in range(int(token[1:] or 1), 0, -1):
                    self._advance(self.settings.bar_length, None)
                    if left > 1:
                        self._close_bar()
            case "bar":
                self._bar_line(token)
            case "ending":
                if self._time:
                    self._close_bar()
                self.bars[-1].ending = ending_passes(token)
            case "quoted":
                self._add_quoted(token[1:].removesuffix('"'))
            case "decoration":
                self._add_decoration(_DECORATIONS.get(token, token[1:-1]))
            case "tuplet":
                self._start_tuplet(token[1:])
            case "broken":
                self._break_rhythm(token)
            case "tie" if self._last and not self._in_overlay:
                self._last.tied = True
            case "overlay" if token != "&":
                self._overlay_spans_bars = token == "(&"
            case "overlay":
                self.bars[-1].length = max(self.bars[-1].length, 0 if self._in_overlay else self._time)
                self._time, self._in_overlay = 0.0, True

    def finish(self) -> list[Bar]:
        self._close_bar()
        if len(self.bars) > 1:
            self.bars[-2].signs |= self.bars[-1].signs - {Sign.SEGNO, Sign.CODA}
        return self.bars[:-1]

    def _add_note(self, token: str) -> None:
        """Add a note, or the top note of a chord with the length of its first."""
        inside, _, outer_length = token.partition("]")
        written = _NOTE.findall(_MARKS_IN_CHORD.sub("", inside))
        if not written:
            return
        pitch, spelling, tie = max((*self._pitch(*note[:3]), note[4]) for note in written)
        length = _multiple(written[0][3]) * _multiple(outer_length) * self.settings.unit_length
        if not length:
            return
        note = WrittenNote(self._time, length, pitch, tied=bool(tie))
        self._advance(length, note)
        if not self._in_overlay:
            self._tied = spelling
            self.bars[-1].notes.append(note)
            self.notes.append(note)
            self.bar_of.append(len(self.bars))

    def _pitch(self, sign: str, letter: str, marks: str) -> tuple[int, tuple[str, int, int]]:
        octave = 5 + letter.islower() + marks.count("'") - marks.count(",")
        letter = letter.upper()
        place = (letter, octave if self.accidentals_reach == "octave" else 0)
        if sign:
            alter = ACCIDENTALS[sign]
            if self.accidentals_reach != "not":
                self._accidentals[place] = alter
        elif self._last and self._last.tied and self._tied and self._tied[:2] == (letter, octave):
            alter = self._tied[2]
        else:
            alter = self._accidentals.get(place, self.settings.signature.get(letter, 0))
        return 12 * octave + LETTERS[letter] + alter + self.settings.shift, (letter, octave, alter)

    def _advance(self, length: float, note: WrittenNote | None) -> None:
        length *= self._next_factor * (self._tuplet_factor if self._tuplet_left > 0 else 1)
        self._next_factor = 1.0
        self._tuplet_left -= 1
        if note and length < 1e-4:
            raise SlmgError("has a note too short to be played")
        if note:
            note.duration = length
        if not self._time and not self._in_overlay:
            bar, settings = self.bars[-1], self.settings
            bar.meter = settings.meter
            if key := settings.key:
                bar.key = key_of(key.fifths + settings.fifths_shift, key.mode)
        self._time += length
        self._last_length = length
        check_limit(self._time, MAX_BAR_LENGTH, "quarter notes in a bar")
        if not self._in_overlay:
            self._last = note

    def _break_rhythm(self, signs: str) -> None:
        """Dot one of two notes and shorten the other: "A>B"."""
        moved = (1 - 0.5 ** len(signs)) * (1 if signs[0] == ">" else -1)
        if self._time and self._last_length:
            self._time += self._last_length * moved
            if self._last and not self._in_overlay:
                self._last.duration += self._last_length * moved
            self._next_factor, self._last_length = 1 - moved, 0.0

    def _start_tuplet(self, text: str) -> None:
        count, time, notes = (int(number or 0) for number in [*text.split(":"), "", ""][:3])
        beats = self.settings.meter[0] if self.settings.meter else 4
        time = time or _TUPLET_TIMES.get(count, 3 if beats % 3 == 0 and beats > 3 else 2)
        self._tuplet_factor, self._tuplet_left = time / count, notes or count

    def _add_quoted(self, text: str) -> None:
        if text.startswith(("^", "_", "<", ">", "@")):
            self._add_text(unescape(text[1:]))
            return
        # An alternative may follow the chord, in brackets or after a semicolon.
        text = unescape(text)
        for symbol in (text, re.split("[;(]", text.strip("( "))[0].rstrip(")")):
            with suppress(SlmgError):
                chord = ChordSymbol.parse(symbol).transposed(self.settings.fifths_shift)
                self.bars[-1].chords.append((self._time, str(chord)))
                return
        if _LIKE_A_CHORD.fullmatch(text.strip()):
            self.unread_chords.append(text.strip())
        self._add_text(text)

    def _add_text(self, text: str) -> None:
        self.bars[-1].add_text(self._time, text)

    def _add_decoration(self, name: str) -> None:
        if name == "coda" and self._time:
            self.bars[-1].signs.add(Sign.TO_CODA)
        elif re.match(r"segno|coda|fine|dac|D\.[CS]", name):
            self._add_text(name)

    def _close_bar(self) -> None:
        bar = self.bars[-1]
        bar.length = bar.length if self._in_overlay and bar.length else self._time
        self._time, self._in_overlay = 0.0, False
        self.bars.append(Bar(ending=bar.ending))

    def _bar_line(self, token: str) -> None:
        signs = token.rstrip("0123456789,-")
        if self._time or self._in_overlay:
            self._close_bar()
        self._accidentals = {}
        bar = self.bars[-1]
        before = len(signs) - len(signs.lstrip(":"))
        after = len(signs) - len(signs.rstrip(":"))
        if before == len(signs):  # "::" ends one repeat and starts the next
            before = after = 1
        if before and len(self.bars) > 1:
            self.bars[-2].times = before + 1
        if signs not in ("|", "[|]"):
            bar.ending, self._next_factor = frozenset(), 1.0
        bar.starts_repeat |= bool(after)
        bar.ending = ending_passes(token[len(signs) :]) or bar.ending
