"""Verses that share a tune stand under one staff, and the file reads back as it is sung."""

from dataclasses import replace
from xml.etree import ElementTree

import music21
import pytest
from hypothesis import given, settings
from written_songs import (
    needs_abc2midi,
    played_by_abc2midi,
    quickly,
    song_in_form,
    songs_with_verses,
    sung,
    with_an_extra_syllable,
)

from slmg_hf.formats import abc, musicxml
from slmg_hf.formats.musicxml.writer import score_of
from slmg_hf.formats.notation.layout import lay_out
from slmg_hf.formats.reading import Reading

USUAL = song_in_form("verse chorus verse chorus bridge chorus")
DIFFERING = with_an_extra_syllable(USUAL, line=9)
HYMN = song_in_form("verse verse verse verse", meter=(3, 4))


def tree(song):
    return ElementTree.fromstring(musicxml.write(song))


def engraved(song):
    """What the PDF and the SVG are drawn from."""
    return score_of(song, lay_out(song))


def row_of_words(score, row):
    return [text.text for text in score.findall(f".//lyric[@number='{row}']/text")]


@settings(quickly, max_examples=30)
@given(songs_with_verses())
def test_any_song_with_verses_reads_back_the_same(song):
    assert musicxml.read(musicxml.write(song)) == [Reading(song)]
    assert abc.read(abc.write(song)) == [Reading(song)]


@pytest.mark.parametrize("song", [USUAL, DIFFERING])
def test_verses_are_stacked_and_numbered_and_their_chorus_is_printed_once(song):
    score = engraved(song)
    second_verse = [note.syllable for note in song.notes if 8 <= note.line < 12]
    assert sorted(row_of_words(score, 2)) == sorted([f"2. {second_verse[0]}", *second_verse[1:]])
    assert row_of_words(score, 1)[0].startswith("1. ")
    assert [label.text for label in score.iter("rehearsal")] == ["Verse", "Chorus", "Bridge", "Chorus"]
    assert [repeat.get("direction") for repeat in score.iter("repeat")] == ["forward", "backward"]
    assert "\nw:2.~" in abc.write(song).decode()


def test_a_verse_that_differs_has_small_notes_on_the_page_and_is_written_out_in_musicxml():
    assert [note.findtext("type") for note in engraved(DIFFERING).iterfind(".//note[cue]")] == ["eighth"] * 2
    assert tree(DIFFERING).find(".//cue") is tree(DIFFERING).find(".//repeat") is None
    assert row_of_words(tree(USUAL), 2)


def test_notes_that_a_file_gives_to_one_pass_are_sung_on_that_pass():
    score = engraved(DIFFERING)
    score.remove(score.find("identification"))
    measure = score.find(".//note[cue]/..")
    for note in measure.iterfind("note[cue]"):
        note.set("time-only", "2")
    replaced = next(note for note in measure.iterfind("note") if note.find("lyric[@number='2']") is None)
    replaced.set("time-only", "1")
    assert sung(musicxml.read(ElementTree.tostring(score))[0].song) == sung(DIFFERING)


@pytest.mark.parametrize("delay", [2, -0.5])
def test_a_stacked_song_does_not_open_with_a_measure_that_has_no_note(delay):
    """Its first note comes a beat after its first chord, or half a beat before an upbeat."""
    notes = [replace(note, start=note.start + delay) for note in USUAL.notes]
    song = replace(USUAL, notes=notes)
    for score in (tree(song), engraved(song)):
        assert score.find(".//repeat") is not None
        assert score.find(".//measure").find("note/pitch") is not None


def test_verses_with_different_tunes_are_written_out():
    notes = [replace(note, pitch=note.pitch + (8 <= note.line < 12)) for note in USUAL.notes]
    assert tree(replace(USUAL, notes=notes)).find(".//repeat") is None


def test_verses_are_found_in_a_song_that_names_no_sections():
    song = replace(song_in_form("bridge verse chorus verse chorus outro"), sections=())
    assert row_of_words(tree(song), 2)[0].startswith("2. ")
    assert musicxml.read(musicxml.write(song)) == abc.read(abc.write(song)) == [Reading(song)]


def test_sections_and_lines_start_the_systems():
    for song in (USUAL, HYMN):
        measures = tree(song).findall(".//measure")
        starts = [at for at, measure in enumerate(measures) if measure.find("print") is not None]
        assert {at for at, each in enumerate(measures) if each.find(".//rehearsal") is not None} <= {
            0,
            *starts,
        }
        assert starts
        for at in starts:
            last_words = [each for measure in measures[:at] for each in measure.findall(".//lyric[text]")]
            assert last_words[-1].find("end-line") is not None


@pytest.mark.parametrize("song", [USUAL, DIFFERING, HYMN])
def test_the_notation_alone_tells_how_it_is_sung(song):
    """Other programs drop our extras."""
    score = tree(song)
    score.remove(score.find("identification"))
    bare = [musicxml.read(ElementTree.tostring(score)), abc.read(abc.write(song).partition(b"%slmg")[0])]
    for [reading] in bare:
        assert [(n.syllable, n.pitch, n.start, n.duration) for n in reading.song.notes] == [
            (n.syllable, n.pitch, n.start, n.duration) for n in song.notes
        ]


@pytest.mark.parametrize("song", [USUAL, DIFFERING, HYMN, song_in_form("verse verse chorus", meter=(6, 8))])
def test_music21_plays_the_repeats_as_they_are_sung(song):
    part = music21.converter.parseData(musicxml.write(song), format="musicxml").parts[0]
    heads = part.expandRepeats().flatten().getElementsByClass("Note")
    struck = [head for head in heads if not head.tie or head.tie.type == "start"]
    assert [(head.pitch.midi, float(head.offset - struck[0].offset)) for head in struck] == [
        (note.pitch, note.start - song.notes[0].start) for note in song.notes
    ]


@needs_abc2midi
@pytest.mark.parametrize("song", [USUAL, DIFFERING, HYMN, replace(USUAL, voice="tenor")])
def test_abc2midi_plays_the_repeats_as_they_are_sung(song):
    starts = [(time, event.note) for time, event in played_by_abc2midi(song) if event.type == "note_on"]
    assert [(round(time - starts[0][0], 2), pitch) for time, pitch in starts] == [
        (note.start - song.notes[0].start, note.pitch) for note in song.notes
    ]
