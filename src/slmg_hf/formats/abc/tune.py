"""One ABC tune: its fields, and the voices that its lines belong to."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from slmg_hf.errors import SlmgError
from slmg_hf.formats.abc.fields import Settings, part_order
from slmg_hf.formats.abc.lyrics import align
from slmg_hf.formats.abc.music import TOKEN, VoiceReader
from slmg_hf.formats.abc.text import unescape, without_comment
from slmg_hf.formats.notation.heading import read_credits
from slmg_hf.formats.notation.score import Score, Voice, check_written, says_swing
from slmg_hf.formats.reading import MAX_NOTES, MAX_VOICES, check_limit
from slmg_hf.song import Credit

EXTRAS_PREFIX = "%slmg "
_FIELD = re.compile(r"[A-Za-z]:(?![|:])|[wWT+]:|w :")  # "A:|" is a note and a repeat sign
_MARKS = re.compile(r'".*"|!.*!|\+.*\+|\[.*\]')
_PROSE = "prose"  # a line of words that is no field: a remark, or the rest of a field that was wrapped
_LONGEST_SETTING = 500
_MOST_NAMED = 8  # in one notice
_COPYRIGHT = re.compile(r"(?:%%|[IZ]: ?)(?:abc-)?copyright:? +(.+)")
_STRAIGHT = str.maketrans("“”„‘’", '"""\'\'')


def _statements(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each field as its letter and value, and each line of music under "", with continued fields joined."""
    name, values = "%", [""]
    after_blank = False
    for line in lines:
        after_blank |= not line
        if not (line := without_comment(re.sub("^%%(?=propagate)", "I:", line))):
            continue
        letter, value = (line[0], line.partition(":")[2].strip()) if _FIELD.match(line) else ("", line)
        if not letter and '"' not in line:  # a word processor has curled the quotes and primes
            line = value = line.translate(_STRAIGHT)
        if not letter and after_blank and not _looks_like_music(line):
            continue  # a blank line ends a tune, but music after one is more likely a slip than free text
        if not letter and _is_prose(line):
            letter = _PROSE
        if letter == "+" or (letter == name == "w" and values[-1].endswith("\\")):
            values[-1:] = [values[-1].removesuffix("\\"), value]
        else:
            yield name, " ".join(values)
            name, values = letter, [value]
    yield name, " ".join(values)


def _looks_like_music(line: str) -> bool:
    return "|" in line and not re.search("[h-w]{3}", _MARKS.sub("", line[:_LONGEST_SETTING]))


def _is_prose(line: str) -> bool:
    """Whether a line without bar lines has letters that are no notes, rests or bowings."""
    return "|" not in line and len(re.findall("[h-tw]", _MARKS.sub("", line[:_LONGEST_SETTING]))) > 1


def _text_size(name: str, value: str) -> int:
    """As how many notes a statement's text counts, so that the limit on notes bounds all the work."""
    return bool(name) + len(value) // 16 + (len(value) // 4 if name == "w" else 0)


def least_size(lines: list[str]) -> int:
    """What a tune's text alone shows that it will count, as written and as played."""
    statements = list(_statements(lines))
    tokens = (match for name, value in statements if not name for match in TOKEN.finditer(value))
    kinds = Counter(match.lastgroup for match in islice(tokens, MAX_NOTES + 1))
    check_written(kinds.total())
    text = sum(_text_size(name, value) for name, value in statements)
    plays_every_note = not any("V:" in line or "P:" in line or "&" in line for line in lines)
    return text + kinds.total() + kinds["note"] * plays_every_note


def _credits(name: str, text: str) -> list[Credit]:
    """C: is the composer's field, and A: was the poet's. Either may say for itself who did what."""
    if (by := text.removeprefix("By ").removeprefix("by ")) != text:
        return [Credit("author", by)]
    return read_credits(text) or [Credit("" if " by " in text else "music" if name == "C" else "words", text)]


class TuneReader:
    """Takes the lines of one tune, and builds its score."""

    def __init__(self) -> None:
        self.score = Score("", [], "voice")
        self.size = 0  # notes, rests, bars and the like
        self._header = Settings()
        self._in_body = self._has_music = False
        self._declared: dict[str, str] = {}  # the header's V: fields
        self._voices: dict[str, VoiceReader] = {}
        self._current = ""
        self._tempo_field = ""
        self._label = ""
        self._labelled: set[str] = set()  # the voices that have taken the last P: field
        self._accidentals_reach = "pitch"
        self._continued = False  # the last line of music ended with a backslash
        self._chose_voice = False
        self._has_block_words = self._has_symbol_chords = False
        self._prose = ""  # the first such line

    def read(self, lines: list[str]) -> Score:
        for name, value in _statements(lines):
            if name:
                self._read_field(name, value)
            elif self._in_body:
                self._read_music(value)
        if not self._in_body:
            raise SlmgError("has no K: line, which must end the header")
        extras = (line.removeprefix(EXTRAS_PREFIX) for line in lines if line.startswith(EXTRAS_PREFIX))
        self.score.extras = next(extras, "")
        self.score.swing &= not self.score.extras  # which say for themselves
        rights = filter(None, map(_COPYRIGHT.fullmatch, lines))
        self.score.credits += [Credit("copyright", unescape(each[1]).strip('" ')) for each in rights]
        left_over = sum(self._finish_voice(identifier, voice) for identifier, voice in self._voices.items())
        self._share_marks()
        self.score.notices += self._notices(left_over)
        return self.score

    def _finish_voice(self, identifier: str, voice: VoiceReader) -> int:
        """Add it to the score with its words, and return how many syllables had no note."""
        is_ours = bool(self.score.extras)
        left_over = sum(align(words, voice.notes, voice.bar_of, is_ours) for words in voice.words)
        if bars := voice.finish():
            bars[0].tempo = bars[0].tempo or self._header.tempo(self._tempo_field)
        self.score.voices.append(Voice(voice.name or identifier, identifier, bars))
        return left_over

    def _notices(self, left_over: int) -> Iterator[str]:
        if left_over:
            yield f"left out {left_over} of the syllables, for want of notes above them"
        if unread := [text for voice in self._voices.values() for text in voice.unread_chords]:
            named = ", ".join(map(repr, list(dict.fromkeys(unread))[:_MOST_NAMED]))
            yield f"left out chord symbols that could not be read: {named}"
        if self._has_block_words:
            yield "left out the words in W: lines, which are not set to notes"
        if self._has_symbol_chords:
            yield "left out the chord symbols in s: lines"
        if self._prose:
            yield f"left out text that is neither music nor a field: {self._prose[:30]!r}"

    def _share_marks(self) -> None:
        """Give each voice the tempo, chords and signs that are written in another with the same bars."""
        first: dict[tuple[float, ...], Voice] = {}
        for voice in self.score.voices:
            other = first.setdefault(tuple(round(bar.length, 3) for bar in voice.bars), voice)
            for own, shared in zip(voice.bars, other.bars, strict=True):
                own.tempo = shared.tempo = own.tempo or shared.tempo
                own.chords = shared.chords = shared.chords or own.chords
                own.signs = shared.signs = own.signs | shared.signs

    @property
    def _voice(self) -> VoiceReader:
        if self._current not in self._voices:
            self._voices[self._current] = VoiceReader(replace(self._header))
            check_limit(len(self._voices), MAX_VOICES, "voices")
            self._voices[self._current].accidentals_reach = self._accidentals_reach
        return self._voices[self._current]

    def _count(self, size: int) -> None:
        self.size += size
        check_written(self.size)

    def _read_field(self, name: str, value: str) -> None:
        self._count(_text_size(name, value))
        value = value[:_LONGEST_SETTING] if name in "KLMQV" else value
        settings = self._voice.settings if self._in_body else self._header
        match name:
            case "T" if not self._has_music:
                self.score.title = self.score.title or unescape(value)
            case "M" | "L" | "K":
                # Before any music or voice, a field after the header still speaks for every voice.
                everyone = [self._header, *(voice.settings for voice in self._voices.values())]
                for each in [settings] if self._has_music or self._chose_voice else everyone:
                    self._count(len(value) // 16 + (each is not settings))
                    {"M": each.set_meter, "L": each.set_unit, "K": each.set_key}[name](value)
                if name == "K" and not self._in_body:
                    self._start_body()
            case "Q" if self._in_body:
                self._voice.bars[-1].tempo = settings.tempo(value)
            case "Q":
                self._tempo_field = value
                self.score.swing |= says_swing(value)
            case "R":
                self.score.swing |= says_swing(value)
            case "C" | "A" if value:
                self.score.credits += _credits(name, unescape(value))
            case "P" | "T" if self._in_body:
                self._label, self._labelled = unescape(value), set()
            case "P":
                self.score.part_order = part_order(value)
            case "V" if value and self._in_body:
                self._choose_voice(value)
                self._chose_voice = True
            case "V" if value:
                self._declared[value.split()[0]] = value
            case "w" if self._in_body:
                self._voice.add_words(value.removesuffix("\\"))
            case "W":
                self._has_block_words |= bool(value)
            case "s":
                self._has_symbol_chords |= bool(re.search(r'(?:^| )"[A-G]', value))
            case _ if name == _PROSE and self._in_body:
                self._prose = self._prose or value
            case "I" if match := re.fullmatch("propagate-accidentals +(not|octave|pitch)", value):
                self._accidentals_reach = match[1]
                for voice in self._voices.values():
                    voice.accidentals_reach = match[1]

    def _start_body(self) -> None:
        self._in_body = True
        self._header.unit = self._header.unit_length  # a later change of metre leaves it alone
        for value in self._declared.values():
            self._choose_voice(value)
        self._current = next(iter(self._voices), "")

    def _choose_voice(self, value: str) -> None:
        self._current, *properties = value.split(maxsplit=1)
        if "" in self._voices and not self._voices[""].notes and len(self._voices) == 1:
            self._voices = {self._current: self._voices[""]}
        voice = self._voice
        voice.settings.set_clef("".join(properties))
        if name := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', value):
            voice.name = unescape((name[1] or name[2] or "").replace("\\n", " "))

    def _read_music(self, line: str) -> None:
        self._count(_text_size("", line))
        on_this_row: set[str] = {self._current} if self._continued else set()
        for match in TOKEN.finditer(line):
            kind, token = match.lastgroup, match[0]
            if kind == "field":
                self._read_field(token[1], token[3:-1].strip())
                continue
            self._count(int(token[1:] or 1) if kind == "bars_rest" else 1)
            voice, self._has_music = self._voice, True
            if kind in ("note", "chord") and self._current not in on_this_row:
                on_this_row.add(self._current)
                voice.row_starts.append(len(voice.notes))
            if self._label and kind != "bar" and self._current not in self._labelled:
                self._labelled.add(self._current)
                voice.add_label(self._label)
            voice.take(kind, token)
        self._continued = line.endswith("\\")
