"""A song's words with its chords over them, and their guitar shapes, as a PDF."""

import json
import re
from dataclasses import replace
from importlib.resources import files
from typing import Any

import typst

from slmg_hf.formats.notation.heading import credit_line, tempo_mark
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.render.chord_chart import ChartLine, ChordChart, chord_chart
from slmg_hf.render.shapes import barre_of, shape_of
from slmg_hf.render.titles import printable
from slmg_hf.song import Song

_FRETS_SHOWN = 4
_UPBEAT = 8  # characters that may come before a section's first chord
_CHORD_LETTER = 2  # letters of the lyric that are as wide as one bold letter of a chord


def write(song: Song, capo: int = 0) -> bytes:
    """The song reaches Typst as data, never as source."""
    chart = _with_opening_chords(chord_chart(song, capo))
    lines = [line for stanza in chart.stanzas for line in stanza.lines]
    chords = dict.fromkeys(chord for line in lines for _, chord in line.chords)
    sheet = {
        "title": printable(song.title),
        "credits": [printable(credit_line(each)) for each in song.credits if each.role != "copyright"],
        "notices": [printable(credit_line(each)) for each in song.credits if each.role == "copyright"],
        "facts": _facts(song, chart, capo),
        "diagrams": list(filter(None, map(_diagram, chords))),
        "stanzas": [
            {"label": printable(stanza.label), "lines": list(map(_words, stanza.lines))}
            for stanza in chart.stanzas
        ],
    }
    document = (files(__package__) / "chord_sheet.typ").read_bytes()
    return typst.compile(document, sys_inputs={"sheet": json.dumps(sheet)})


def _with_opening_chords(chart: ChordChart) -> ChordChart:
    """A section that starts without a chord of its own shows the one that is still sounding."""
    stanzas, sounding = [], None
    for stanza in chart.stanzas:
        first, *others = stanza.lines
        if sounding and not (first.chords and first.chords[0][0] <= _UPBEAT):
            first = replace(first, chords=[(0, sounding), *first.chords])
        stanzas.append(replace(stanza, lines=[first, *others]))
        sounding = [sounding, *(chord for line in stanza.lines for _, chord in line.chords)][-1]
    return replace(chart, stanzas=stanzas)


def _signed(name: object) -> str:
    """With the signs for sharps and flats."""
    return re.sub("(?<=[A-G])b+|b(?=[0-9])", lambda flats: "♭" * len(flats[0]), str(name)).replace("#", "♯")


def _facts(song: Song, chart: ChordChart, capo: int) -> list[str]:
    mark = tempo_mark(song)
    facts = [
        f"Key of {_signed(song.key)}",
        f"Capo {capo}, with the shapes of {_signed(chart.key)}" if capo else "",
        mark.words,
        "{}/{}".format(*song.meter),
        f"{mark.per_minute} beats a minute",
    ]
    return list(filter(None, facts))


def _diagram(chord: ChordSymbol) -> dict[str, Any] | None:
    if not (shape := shape_of(chord)):
        return None
    stopped = [fret for fret in shape if fret] or [1]
    first = 1 if max(stopped) <= _FRETS_SHOWN else min(stopped)
    return {"name": _signed(chord), "frets": shape, "first": first, "barre": barre_of(shape)}


def _words(line: ChartLine) -> list[list[tuple[str, str]]]:
    """The words, between which a long line may break. Each is divided where a chord stands over it."""
    words: list[list[tuple[str, str]]] = [[]]
    for chord, text in line.parts():
        if not text:
            words += [[(_signed(chord), "")], []]
            continue
        first, *others = printable(text).split(" ")
        while others and others[0] and len(first) < _CHORD_LETTER * len(str(chord or "")):
            first += " " + others.pop(0)  # so that the chord does not push the next word away
        words[-1].append((_signed(chord) if chord else "", first))
        words += [[("", word)] if word else [] for word in others]
    return list(filter(None, words))
