"""Any edit leaves the rest of the song as it was."""

import math
from dataclasses import fields, replace
from itertools import pairwise
from random import Random

import pytest
from edited_songs import SONG, changed_lines, tune

from slmg_hf import Note, Song, edit
from slmg_hf.editing.returns import Returns
from slmg_hf.text import parse_lyric
from slmg_hf.text.sounds import with_sounds

WORDS = "a the my and moon stone light river golden again tonight remember beautiful afternoon 7".split()


def any_words(rng, count):
    return " ".join(rng.choices(WORDS, k=count)).capitalize()


def any_song(rng):
    """In any metre, with rests, triplets, syncopations and melismas."""
    meter = rng.choice([(4, 4), (3, 4), (2, 4), (6, 8), (12, 8), (2, 2)])
    notes, texts, now, word = (
        [],
        [any_words(rng, rng.randint(3, 6)) for _ in range(4)],
        rng.choice([0, 1.5]),
        -1,
    )
    for number, line in enumerate(parse_lyric("\n".join(texts))):
        for each in line.words:
            word += 1
            for text, sounds in zip(each.syllables, each.sounds, strict=True):
                for at, length in enumerate(rng.choice([[0.5], [1], [1], [1.5], [0.5, 0.5], [1 / 3] * 3])):
                    pitch = rng.randint(60, 66)
                    notes.append(Note(text * (at == 0), pitch, now, length, word, number, sounds * (at == 0)))
                    now += length
            now = round(now * 2) / 2 + rng.choice([0, 0, 0, 0.5])
        now += rng.choice([0, 1, 2.5])
    return Song(notes, "A title", meter=meter, lyrics="\n".join(texts), swing=rng.random() < 0.2)


def other_fields(song, *changed):
    return {each.name: getattr(song, each.name) for each in fields(song) if each.name not in changed}


@pytest.mark.parametrize("seed", range(150))
def test_new_words_change_only_their_own_line_within_its_bars(seed):
    rng = Random(seed)
    song, at = any_song(rng), rng.randrange(4)
    words = song.lyrics.split("\n")[at].split()
    place = rng.randrange(len(words))
    words[place : place + rng.randint(0, 2)] = rng.choices(WORDS, k=rng.randint(place == 0, 2))
    text = " ".join(words)
    edited = edit(song, lines={at + 1: text})

    old, new, [typed] = song.lines[at], edited.lines[at], parse_lyric(text)
    assert set(changed_lines(song, edited)) <= {each + 1 for each in Returns(song).of_words(at)}
    assert other_fields(edited, "notes", "lyrics") == other_fields(song, "notes", "lyrics")
    assert edited.lyrics.split("\n")[at] == text
    assert edited.words[at] == [word.text for word in typed.words]
    assert [note.sounds for note in with_sounds(edited).notes] == [note.sounds for note in edited.notes]
    assert {after.word - note.word for note, after in pairwise(edited.notes)} <= {0, 1}

    bar = song.bar_length
    assert new[0].start >= old[0].start // bar * bar
    assert new[-1].end <= math.ceil(old[-1].end / bar - 1e-6) * bar + 1e-6
    assert {note.pitch for note in new} <= {note.pitch for note in old}
    assert new[-1].pitch == old[-1].pitch
    more = typed.syllables - sum(bool(note.syllable) for note in old)
    if more == 0:
        assert tune(new) == tune(old)
    assert len(set(tune(new)) - set(tune(old))) <= 2 * abs(more) + 2


@pytest.mark.parametrize("second", ["Remember the moon", "Again and again"])
@pytest.mark.parametrize("rest", [1.5, 2, 2.5])
def test_neighbouring_lines_that_both_grow_share_the_rest_between_them(rest, second):
    notes = [Note("la", 60, 1 + at / 4, 0.25, at, 0) for at in range(2)]
    notes += [Note("la", 62, 1.5 + rest + at / 4, 0.25, 2 + at, 1) for at in range(2)]
    song = Song(notes, meter=(12, 8))
    edited = edit(song, lines={1: "Remember the moon", 2: second})
    first, following = edited.lines
    assert first[-1].end < following[0].start
    assert edited.lyrics == f"Remember the moon\n{second}"


@pytest.mark.parametrize("seed", range(30))
def test_settings_change_only_themselves(seed):
    rng = Random(seed)
    choices = {
        "title": ("A new name", ["title"]),
        "tempo": (rng.randrange(41, 200, 2), ["tempo"]),
        "style": (rng.choice(["rock", "jazz", "hymn"]), ["style", "swing"]),
        "chords": ("C Am Dm7 G7", ["chords"]),
        "key": (rng.choice(["D", "Eb", "F#", "A"]), ["key", "notes", "chords"]),
        "voice": (rng.choice(["bass", "tenor", "soprano"]), ["voice", "key", "notes", "chords"]),
    }
    chosen = rng.sample(sorted(choices), rng.randint(1, 3))
    edited = edit(SONG, **{name: choices[name][0] for name in chosen})
    changed = [field for name in chosen for field in choices[name][1]]
    assert other_fields(edited, *changed) == other_fields(SONG, *changed)
    assert all(getattr(edited, name) != getattr(SONG, name) for name in chosen)
    shift = edited.notes[0].pitch - SONG.notes[0].pitch
    assert edited.notes == tuple(replace(note, pitch=note.pitch + shift) for note in SONG.notes)
