"""A Song as a MusicXML 4.0 lead sheet."""

import re
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from slmg_hf.errors import SlmgError
from slmg_hf.formats.musicxml.credits import write_credits
from slmg_hf.formats.musicxml.document import NOT_IN_XML, compress
from slmg_hf.formats.musicxml.harmony import write_harmony
from slmg_hf.formats.musicxml.part import NOTE_TYPES
from slmg_hf.formats.musicxml.reader import EXTRAS_FIELD
from slmg_hf.formats.notation.heading import Clef, clef_of, tempo_mark
from slmg_hf.formats.notation.layout import LeadSheet, lay_out
from slmg_hf.formats.notation.measure import Measure
from slmg_hf.formats.notation.melody import Piece
from slmg_hf.formats.notation.rhythm import QUARTER, bar_ticks, is_dotted
from slmg_hf.formats.notation.score import WrittenSyllable
from slmg_hf.formats.notation.stacking import Differences
from slmg_hf.formats.notation.systems import A4_WIDTH, STAFF_SPACE
from slmg_hf.music.key import Key
from slmg_hf.song import Song

_PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN"'
    ' "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
_TYPES = {quarters * QUARTER: name for name, quarters in NOTE_TYPES.items()}
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
_SYLLABICS = {(False, False): "single", (False, True): "begin", (True, True): "middle", (True, False): "end"}
_CLEFS: dict[Clef, dict[str, object]] = {
    Clef.TREBLE: {"sign": "G", "line": 2},
    Clef.TENOR: {"sign": "G", "line": 2, "clef-octave-change": -1},
    Clef.BASS: {"sign": "F", "line": 4},
}
_A4 = {"page-height": 297, "page-width": 210}  # millimetres


def write(song: Song) -> bytes:
    return to_text(score_of(song, lay_out(song, A4_WIDTH, Differences.WRITTEN_OUT))).encode()


def write_compressed(song: Song) -> bytes:
    return compress(write(song))


def to_text(score: Element) -> str:
    ElementTree.indent(score)
    text = ElementTree.tostring(score, encoding="unicode").replace("\r", "&#13;")
    return _PROLOGUE + re.sub(NOT_IN_XML, "\ufffd", text) + "\n"


def note_id(piece: Piece) -> str:
    """Of its <note>. No two pieces are first sung at the same time."""
    return f"n{min(piece.sung_at.values())}"


def score_of(song: Song, sheet: LeadSheet) -> Element:
    score, bar = _header(song, sheet.extras), bar_ticks(song.meter)
    part = SubElement(score, "part", id="P1")
    measures = sheet.measures
    followers = [*measures[1:], None]
    for measure, following, numbering in zip(measures, followers, _numbers(measures), strict=True):
        element = SubElement(part, "measure", numbering)
        if measure.starts_system:
            SubElement(element, "print", {"new-system": "yes"})
        _add_left_barline(element, measure)
        if measure is measures[0]:
            _add_attributes(element, song)
            _add_tempo(element, song)
        _add_tune(element, measure, bar)
        _add_small_notes(element, measure)
        _add_right_barline(element, measure, following)
    return score


def _add(parent: Element, path: str, text: object = None, **attributes: str) -> Element:
    """Add a new element for each step of `path`, and return the last, which gets the text and attributes."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text = None if text is None else str(text)
    parent.attrib.update(attributes)
    return parent


def _add_all(parent: Element, tag: str, children: dict[str, object]) -> Element:
    element = SubElement(parent, tag)
    for child, text in children.items():
        _add(element, child, text)
    return element


def _header(song: Song, extras: str) -> Element:
    score = Element("score-partwise", version="4.0")
    if song.title:
        _add(score, "work/work-title", song.title)
    identification = _add(score, "identification")
    identification.extend(write_credits(song.credits))
    _add(identification, "encoding/software", "slmg-hf")
    _add(identification, "miscellaneous/miscellaneous-field", extras, name=EXTRAS_FIELD)
    _add_page(_add(score, "defaults"))
    _add(_add(score, "part-list/score-part", id="P1"), "part-name", "Voice", **{"print-object": "no"})
    return score


def _add_page(defaults: Element) -> None:
    """The page for which the systems were broken. MusicXML measures it in tenths of a staff space."""
    _add_all(defaults, "scaling", {"millimeters": 4 * STAFF_SPACE, "tenths": 40})
    tenths = {name: round(10 * millimetres / STAFF_SPACE) for name, millimetres in _A4.items()}
    margin = (tenths["page-width"] - 10 * A4_WIDTH) // 2
    margins: dict[str, object] = {f"{side}-margin": margin for side in ("left", "right", "top", "bottom")}
    _add_all(_add_all(defaults, "page-layout", {**tenths}), "page-margins", margins)


def _numbers(measures: Sequence[Measure]) -> Iterator[dict[str, str]]:
    """A pickup is measure 0. The rest of a divided bar is not counted, and has a name such as "X1"."""
    bars = others = 0
    for measure in measures:
        if not measure.pieces[0].start:
            bars += 1
            yield {"number": str(bars)}
        else:
            others += measure is not measures[0]
            yield {"number": f"X{others}" if others else "0", "implicit": "yes"}


def _add_attributes(measure: Element, song: Song) -> None:
    attributes, key = _add(measure, "attributes"), Key.parse(song.key)
    _add(attributes, "divisions", QUARTER)
    _add_all(attributes, "key", {"fifths": key.fifths, "mode": key.mode})
    _add_all(attributes, "time", {"beats": song.meter[0], "beat-type": song.meter[1]})
    _add_all(attributes, "clef", _CLEFS[clef_of(song)])


def _direction(measure: Element) -> Element:
    return SubElement(measure, "direction", placement="above")


def _add_tempo(measure: Element, song: Song) -> None:
    direction, mark = _direction(measure), tempo_mark(song)
    if mark.words:
        _add(direction, "direction-type/words", f"{mark.words} ", **{"font-weight": "bold"})
    beat: dict[str, object] = {"beat-unit": "quarter", **({"beat-unit-dot": None} if mark.is_dotted else {})}
    _add_all(_add(direction, "direction-type"), "metronome", {**beat, "per-minute": mark.per_minute})
    sound = _add(direction, "sound", tempo=f"{song.tempo:g}")
    if mark.swings:
        _add_all(sound, "swing", {"first": 2, "second": 1, "swing-type": "eighth"})


def _passes(turns: Sequence[int]) -> str:
    return ", ".join(map(str, turns))


def _add_left_barline(element: Element, measure: Measure) -> None:
    if measure.starts_repeat:
        barline = _add(element, "barline", location="left")
        _add(barline, "bar-style", "heavy-light")
        _add(barline, "repeat", direction="forward")
    elif turns := measure.starts_ending:
        shown = f"{turns[0]}.–{turns[-1]}." if len(turns) > 2 else " ".join(f"{turn}." for turn in turns)
        _add(_add(element, "barline", location="left"), "ending", shown, number=_passes(turns), type="start")


def _bar_style(measure: Measure, following: Measure | None) -> str:
    if measure.times or not following:
        return "light-heavy"
    if following.starts_section and (following.starts_system or not following.starts_repeat):
        return "light-light"
    return "none" if following.pieces[0].start and not following.starts_ending else "regular"


def _add_right_barline(element: Element, measure: Measure, following: Measure | None) -> None:
    style = _bar_style(measure, following)
    if style == "regular" and not measure.ends_ending:
        return
    barline = _add(element, "barline", location="right")
    _add(barline, "bar-style", style)
    if measure.ends_ending:
        kind = "stop" if measure.times else "discontinue"
        _add(barline, "ending", number=_passes(measure.ends_ending), type=kind)
    if measure.times:
        repeat = _add(barline, "repeat", direction="backward")
        if measure.times > 2 and not measure.ends_ending:
            repeat.set("times", str(measure.times))


def _add_tune(element: Element, measure: Measure, bar: int) -> None:
    for piece in measure.pieces:
        if piece.label:
            _add(_direction(element), "direction-type/rehearsal", piece.label)
        if piece.chord:
            element.append(write_harmony(piece.chord))
        _add_note(element, piece, voice=1, fills_bar=piece.length == bar)


def _add_small_notes(element: Element, measure: Measure) -> None:
    """Where a verse differs, its notes are cue notes in a further voice, with gaps for its rests.

    Only the score that is engraved has any.
    """
    start = measure.pieces[0].start
    time = start + measure.length
    for voice, pieces in enumerate(measure.voices[1:], start=2):
        for piece in (each for each in pieces if each.spelling or each.in_triplet):
            if piece.start < time:
                _add(element, "backup/duration", time - start)
                time = start
            if piece.start > time:
                _add_all(element, "forward", {"duration": piece.start - time, "voice": voice})
            _add_note(element, piece, voice)
            time = piece.start + piece.length
        if (left := start + measure.length - time) > 0:
            _add_all(element, "forward", {"duration": left, "voice": voice})
            time += left


def _add_note(measure: Element, piece: Piece, voice: int, fills_bar: bool = False) -> None:
    """The children of <note> are in the order that the schema demands."""
    note, is_small = _add(measure, "note", id=note_id(piece)), voice > 1
    if is_small:
        _add(note, "cue")
    _add_pitch(note, piece, fills_bar)
    _add(note, "duration", piece.length)
    for kind in [] if is_small else _ends(piece.tied_back, piece.tied_on):
        _add(note, "tie", type=kind)
    _add(note, "voice", voice)
    if piece.spelling or not fills_bar:
        written = _add(note, "type", _TYPES[piece.value * 2 // 3 if is_dotted(piece.value) else piece.value])
        written.attrib |= {"size": "cue"} if is_small else {}
        if is_dotted(piece.value):
            _add(note, "dot")
    if piece.spelling and piece.shows_accidental:
        _add(note, "accidental", _ACCIDENTALS[piece.spelling.alter])
    if piece.in_triplet:
        _add_all(note, "time-modification", {"actual-notes": 3, "normal-notes": 2})
    if piece.beam:
        _add(note, "beam", piece.beam, number="1")
    _add_notations(note, piece, voice)
    for row, syllable in sorted(piece.words.items()):
        _add_lyric(note, row, syllable, under=piece.words.get(1))


def _add_pitch(note: Element, piece: Piece, fills_bar: bool) -> None:
    if not (pitch := piece.spelling):
        SubElement(note, "rest", {"measure": "yes"} if fills_bar else {})
    elif pitch.octave < 0:
        raise SlmgError("the song has a note below C0, the lowest that a score can show")
    else:
        alter: dict[str, object] = {"alter": pitch.alter} if pitch.alter else {}
        _add_all(note, "pitch", {"step": pitch.letter, **alter, "octave": pitch.octave})


def _ends(stops: object, starts: object) -> list[str]:
    return ["stop"] * bool(stops) + ["start"] * bool(starts)


def _add_notations(note: Element, piece: Piece, voice: int) -> None:
    spanners = {
        "tied": _ends(piece.tied_back, piece.tied_on),
        "slur": _ends(piece.slur_back, piece.slur_on),
        "tuplet": _ends(piece.ends_triplet, piece.starts_triplet),
    }
    if any(spanners.values()):
        notations = _add(note, "notations")
        for tag, kinds in spanners.items():
            for kind in kinds:
                _add(notations, tag, type=kind, number=str(voice))


def _add_lyric(note: Element, row: int, syllable: WrittenSyllable, under: WrittenSyllable | None) -> None:
    """A held syllable is written where its extender stops, and wherever the first row has words."""
    if syllable.text:
        lyric = _add(note, "lyric", number=str(row))
        _add(lyric, "syllabic", _SYLLABICS[syllable.joins, syllable.continues])
        _add(lyric, "text", syllable.text)
        if syllable.extended:
            _add(lyric, "extend", type="start")
        if syllable.ends_line:
            _add(lyric, "end-line")
    elif not (syllable.continues or syllable.extended):
        _add(_add(note, "lyric", number=str(row)), "extend", type="stop")
    elif under and under.text:
        _add(_add(note, "lyric", number=str(row)), "extend", type="continue")
