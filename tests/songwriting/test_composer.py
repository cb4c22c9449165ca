"""What the composer has learnt, which no rule supplies; its styles and hooks; and continuing a song."""

import copy
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

import pytest
from made_songs import syllable_count

import slmg_hf
from slmg_hf import SlmgError
from slmg_hf.research.evaluation import melody_measures
from slmg_hf.research.evaluation.melody_features import felt_stresses, is_off_beat
from slmg_hf.songwriting.pipeline import SongPipeline

LYRIC = """The morning ferry leaves the harbour
Another summer slips away
I remember every window
Shining over Dingle Bay"""
CHORUS = (
    "[Chorus]\nCarry me home\nOver the water and under the moon\nCarry me home\nI will be seeing you soon"
)


def share(measure, songs):
    return fmean(each for song in songs for each in measure(song))


def off_beats(song):
    return [is_off_beat(note, song) for note in song.notes]


def melismas(song):
    return [not note.syllable for note in song.notes]


def skills(write):
    """Whether the composer has each. The rules are off for those that a rule could have a part in."""
    pop, hymns = (write.melody(LYRIC, style=style, seed=0, count=12, b3=1) for style in ("pop", "hymn"))
    choruses = write.melody(CHORUS, style="pop", seed=0, count=12, b3=1)
    unruled = write.melody(LYRIC, style="hymn", seed=0, count=30, b3=1, rules=False)
    return {
        "pop is syncopated, unlike a hymn": share(off_beats, pop) > share(off_beats, hymns) + 0.2,
        "a hymn is on the beat": share(off_beats, hymns) < 0.25,
        "a few syllables have a melisma": 0.015 < share(melismas, pop + hymns + choruses) < 0.16,
        "stresses are on strong beats": share(felt_stresses, pop + unruled) > 0.75,
        "notes belong to their chords": share(melody_measures.chord_tones, hymns) > 0.75,
        "most steps are small": share(lambda s: [abs(each) < 5 for each in melody_measures.steps(s)], pop)
        > 0.8,
        "it finds its way home": fmean(map(melody_measures.ends_on_tonic, unruled)) > 0.35,
    }


@pytest.mark.parametrize("name", ["slmg-transformer", "slmg-gru"])
def test_the_composer_has_learnt_to_write_tunes(write, name):
    found = skills(write if name == write.name else slmg_hf.pipeline(name))
    assert all(found.values()), found


def test_with_uniform_scores_it_has_none_of_those_skills(model):
    uniform = copy.deepcopy(model)
    for name, weight in uniform.decoder.named_parameters():
        weight.data *= not ("head" in name or "by_cues" in name)
    found = skills(SongPipeline(model=uniform))
    assert not any(found.values()), found


def test_seeds_differ_in_rhythm_range_and_pace(write):
    songs = write.melody(LYRIC, style="pop", seed=0, count=12, b3=1)
    assert len({tuple(note.start for note in song.notes) for song in songs}) == 12
    assert len(set(map(melody_measures.pitch_range, songs))) >= 4
    seconds = [sum(line[-1].start - line[0].start for line in song.lines) * 60 / song.tempo for song in songs]
    assert max(seconds) > 1.5 * min(seconds)


@pytest.mark.parametrize(
    "options", [{}, {"style": "blues"}, {"style": "lullaby"}, {"chords": "C G Am"}], ids=str
)
def test_a_line_that_comes_back_in_a_chorus_has_the_same_tune(write, options):
    chorus = CHORUS.replace("Carry me home\nI will be seeing you soon", "I will be there\nCarry me home")
    for lyric, again in ((CHORUS, 2), (chorus, 3)):
        for song in write.melody(lyric, seed=0, count=4, b3=1, **options):
            first, second = (
                [(note.pitch, (note.start - line[0].start), note.start % song.bar_length) for note in line]
                for line in (song.lines[0], song.lines[again])
            )
            assert first == second


@pytest.mark.parametrize("meter", ["2/4", "6/8", "12/8"])
def test_lines_follow_without_a_dead_bar_and_no_rest_breaks_a_word(write, meter):
    for song in write.melody(f"[Verse]\n{LYRIC}\n{CHORUS}", meter=meter, seed=0, count=2, b3=1):
        assert "{}/{}".format(*song.meter) == meter
        assert all(after.start - note.end < 4 for note, after in pairwise(song.notes))
        assert all(note.end == after.start for note, after in pairwise(song.notes) if note.word == after.word)


def test_even_a_short_chorus_lies_above_its_verse(write):
    lyric = "[Verse]\nThe ferry leaves\nA summer goes\n[Chorus]\nCarry me home\nUnder the moon"
    for song in write.melody(lyric, seed=0, count=40, b3=1):
        verse, chorus = (fmean(note.pitch for note in song.notes if note.line // 2 == at) for at in (0, 1))
        assert chorus > verse


def test_a_song_carries_what_the_band_needs(write):
    song = write.melody(LYRIC, style="jazz", seed=5, b3=1)
    assert (song.style, song.swing, song.voice, song.band_seed) == ("jazz", True, "alto", 5)
    assert song.accompaniment == "band"
    assert all(note.start % 0.5 == 0 for note in song.notes)


@pytest.fixture(scope="module")
def half(write):
    return write.melody("\n".join(LYRIC.split("\n")[:2]), style="folk", seed=1, b3=1)


def test_a_song_is_continued_with_its_own_lines_unchanged(write, half):
    song = write.continue_song(half, 3, seed=0, b3=2)
    assert song.notes[: len(half.notes)] == half.notes
    assert song.chords[: len(half.chords)] == half.chords != song.chords
    assert song.lyrics.startswith(half.lyrics + "\n")
    assert len(song.lines) == len(set(song.lyrics.split("\n"))) == 5
    assert syllable_count(song) == 3 * 9 + 2 * 8
    assert song.lines[2][0].start - half.notes[-1].end < 2 * song.bar_length
    assert melody_measures.ends_on_tonic(song)


@pytest.mark.parametrize("meter", [(4, 4), (3, 2), (5, 4)])
def test_a_tune_without_words_or_chords_is_continued_without_them(write, half, meter):
    notes = [replace(note, syllable="", sounds="", word=0) for note in half.notes]
    tune = replace(half, notes=notes, lyrics="", chords=(), accompaniment="none", meter=meter)
    song = write.continue_song(tune, 2, seed=0, b3=1)
    assert song.notes[: len(notes)] == tune.notes
    assert (list(map(len, song.lines)), song.lyrics, song.chords) == (list(map(len, tune.lines)) * 2, "", ())


def test_the_command_continues_a_file(slmg, half):
    half.save("half.musicxml")
    options = "--model", "slmg-transformer", "--b3", 1, "-o", "whole.json"
    assert slmg("continue", "half.musicxml", "--lines", 1, *options)[0] == 0
    assert len(slmg_hf.read_songs("whole.json")[0].lines) == 3
    assert "lines must be" in slmg("continue", "half.musicxml", "--lines", 0)[2]


def test_what_the_song_settles_cannot_be_asked_for(write, half):
    with pytest.raises(SlmgError, match="continue has no option 'meter'"):
        write.continue_song(half, 1, meter="3/4")
