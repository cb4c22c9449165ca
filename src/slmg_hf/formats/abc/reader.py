"""ABC to Songs: the tunes of a file, and the fields and voices of each."""

import re
from collections.abc import Iterator
from dataclasses import replace

from slmg_hf.errors import SlmgError
from slmg_hf.files import decode_text
from slmg_hf.formats.abc.fields import Settings, part_order
from slmg_hf.formats.abc.lyrics import align
from slmg_hf.formats.abc.music import TOKEN, VoiceReader
from slmg_hf.formats.abc.text import unescape, without_comment
from slmg_hf.formats.notation.score import Score, Voice, check_size
from slmg_hf.formats.notation.song_reading import to_reading
from slmg_hf.formats.reading import MAX_BOOK_NOTES, Reading, check_file_size

EXTRAS_PREFIX = "%slmg "
_FIELD = re.compile(r"([A-Za-z+]):(?![|:])(.*)|([wWT+]):(.*)")
_PROSE = re.compile(r"[h-w]{3}")
_MAX_LINES = 1_000_000


def read(data: bytes, track: str | None = None) -> list[Reading]:
    """A song for each tune that has words, or for every tune if none has.

    `track` is a voice's name, or its number from 1.
    """
    check_file_size(data)
    header, tunes = _split(decode_text(data))
    sung = [tune for tune in tunes if any(line.startswith("w:") and line[2:].strip() for line in tune)]
    readings: list[Reading] = []
    errors, notes = [], 0
    for tune in sung or tunes:
        reader = _TuneReader(tune)
        try:
            readings.append(to_reading(reader.read([*header, *tune]), track))
            notes += max(reader.size, len(readings[-1].song.notes))
        except SlmgError as error:
            errors.append(f"tune {tune[0][:20]} {error}" if len(tunes) > 1 else str(error))
            notes += max(reader.size, MAX_BOOK_NOTES // 100)
        if notes > MAX_BOOK_NOTES:
            raise SlmgError(
                errors[0] if errors else f"has more than {MAX_BOOK_NOTES:,} notes, which is the limit"
            )
    if not readings:
        raise SlmgError(errors[0])
    notices = [f"left out a tune: {error}" for error in errors]
    if wordless := sung and len(tunes) - len(sung):
        notices.append(
            f"left out {wordless} {'tune that has' if wordless == 1 else 'tunes that have'} no words"
        )
    readings[0] = replace(readings[0], notices=(*readings[0].notices, *notices))
    return readings


def _split(text: str) -> tuple[list[str], list[list[str]]]:
    """The lines of the file's header that every tune inherits, and the lines of each tune."""
    if max(text.count("\n"), text.count("\r")) > _MAX_LINES:
        raise SlmgError(f"has more than {_MAX_LINES:,} lines, which is the limit")
    blocks: list[list[str]] = [[]]
    in_text = False
    for line in re.split(r"\r\n?|\n", text):
        line = line.lstrip("\ufeff").strip()
        if line.startswith(("%%begin", "%%end")):
            in_text = line.startswith("%%begin")
        elif line.startswith("X:"):
            blocks.append([line])
            in_text = False
        elif not in_text:
            blocks[-1].append(line)
    header, *tunes = blocks
    if not tunes:
        if not any(line.startswith("K:") for line in header):
            raise SlmgError("is not ABC: it has no X: or K: line")
        return [], [header]
    inherited = ("M:", "L:", "%%propagate-accidentals", "I:propagate-accidentals")
    return list({line[:2]: line for line in header if line.startswith(inherited)}.values()), tunes


def _statements(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each field as its letter and value, and each line of music under "", with continued fields joined."""
    name, values = "%", [""]
    after_blank = False
    for line in lines:
        after_blank |= not line
        if not (line := without_comment(re.sub("^%%(?=propagate)", "I:", line))):
            continue
        field = _FIELD.fullmatch(line)
        letter, value = (field[1] or field[3], line[2:].strip()) if field else ("", line)
        if (
            not field
            and after_blank
            and ("|" not in line or _PROSE.search(re.sub(r'".*"|!.*!|\[.*\]', "", line)))
        ):
            continue  # a blank line ends a tune, but music after it is more likely a slip than free text
        if letter == "+" or (letter == name == "w" and values[-1].endswith("\\")):
            values[-1:] = [values[-1].removesuffix("\\"), value]
        else:
            yield name, " ".join(values)
            name, values = letter, [value]
    yield name, " ".join(values)


class _TuneReader:
    def __init__(self, lines: list[str]) -> None:
        extras = next(
            (line.removeprefix(EXTRAS_PREFIX) for line in lines if line.startswith(EXTRAS_PREFIX)), ""
        )
        self.score = Score("", [], "voice", extras=extras)
        self.size = 0
        self._header = Settings()
        self._in_body = not any(line.startswith("K:") for line in lines)
        self._has_key = not self._in_body
        self._declared: dict[str, str] = {}  # the header's V: fields
        self._voices: dict[str, VoiceReader] = {}
        self._current = ""
        self._tempo: float | None = None
        self._tempo_field = ""
        self._label = ""
        self._labelled: set[str] = set()  # the voices that have taken the last P: field
        self._accidentals_reach = "pitch"
        self._continued = False
        self._chose_voice = False
        self._has_block_words = False

    def read(self, lines: list[str]) -> Score:
        if not self._has_key:
            raise SlmgError("has no K: line, which must end the header")
        for name, value in _statements(lines):
            if name:
                self._read_field(name, value)
            elif self._in_body:
                self._read_music(value)
        left_over = 0
        for identifier, voice in self._voices.items():
            left_over += sum(align(stanza, voice.notes, voice.bar_of) for stanza in voice.stanzas)
            if bars := voice.finish():
                bars[0].tempo = bars[0].tempo or self._header.tempo(self._tempo_field)
            self.score.voices.append(Voice(tuple(filter(None, [*voice.names, identifier])), bars))
        self._share_marks()
        if left_over:
            self.score.notices.append(f"left out {left_over} of the syllables, for want of notes above them")
        if self._has_block_words:
            self.score.notices.append("left out the words in W: lines, which are not set to notes")
        return self.score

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
            self._voices[self._current].accidentals_reach = self._accidentals_reach
        return self._voices[self._current]

    def _count(self, size: int) -> None:
        self.size += size
        check_size(self.size)

    def _read_field(self, name: str, value: str) -> None:
        self._count(1)
        started = self._in_body and any(voice.notes for voice in self._voices.values())
        settings = self._voice.settings if self._in_body else self._header
        match name:
            case "T" if not started:
                self.score.title = self.score.title or unescape(value)
            case "M" | "L" | "K":
                # Before any music or voice, a field after the header still speaks for every voice.
                everyone = [self._header, *(voice.settings for voice in self._voices.values())]
                for each in [settings] if started or self._chose_voice else everyone:
                    {"M": each.set_meter, "L": each.set_unit, "K": each.set_key}[name](value)
                if name == "K" and not self._in_body:
                    self._start_body()
            case "Q" if self._in_body:
                self._voice.bars[-1].tempo = settings.tempo(value)
            case "Q":
                self._tempo_field = value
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
                self._count(value.count(" ") // 4)
                self._voice.add_words(value.removesuffix("\\"))
            case "W":
                self._has_block_words |= bool(value)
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
            voice.names = [unescape((name[1] or name[2] or "").replace("\\n", " "))]

    def _read_music(self, line: str) -> None:
        on_this_row: set[str] = {self._current} if self._continued else set()
        for match in TOKEN.finditer(line):
            kind, token = match.lastgroup, match[0]
            if kind == "field":
                self._read_field(token[1], token[3:-1].strip())
                continue
            self._count(int(token[1:] or 1) if kind == "bars_rest" else 1)
            voice = self._voice
            if kind in ("note", "chord") and self._current not in on_this_row:
                on_this_row.add(self._current)
                voice.row_start = len(voice.notes)
            if self._label and kind != "bar" and self._current not in self._labelled:
                self._labelled.add(self._current)
                voice.add_label(self._label)
            voice.take(kind, token)
        self._continued = line.endswith("\\")
