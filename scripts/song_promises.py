"""What is promised of a song, in docs/songs.md and beyond it, a function for each statement.

Each says whether a song keeps it, or gives None where the statement does not apply.
"""

import io
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any
from xml.etree import ElementTree

import soundfile
from song_cases import LYRICISTS, Case, write

import slmg_hf
from slmg_hf import Note, Song, formats
from slmg_hf.copy_filter import NOTE_RUN, WORD_RUN, distinctive_runs
from slmg_hf.corpus.dataset import read_rows, song_of
from slmg_hf.corpus.tunes import read_tunes
from slmg_hf.formats.extras import without_brief
from slmg_hf.music.chords import parse_chords
from slmg_hf.music.key import Key
from slmg_hf.music.style import FEELS, VOICE_MIDDLES, style_for
from slmg_hf.render import audio
from slmg_hf.request import METER_NAMES
from slmg_hf.text import parse_lyric, plain_words, read_word
from slmg_hf.text.phones import vowels
from slmg_hf.text.unwanted import ends_unwanted_phrase, is_unwanted
from slmg_hf.text.word import CLINGING_WORDS

MIDDLES = {"positive": 65, "negative": 62, None: 64}  # of the voice, unless one is asked for


def _stanzas(song: Song) -> list[tuple[str, range]]:
    edges = pairwise([*(section.line for section in song.sections), len(song.lines)])
    named = [(section.name, range(*edge)) for section, edge in zip(song.sections, edges, strict=True)]
    return named or [("", range(len(song.lines)))]


def _written(song: Song, case: Case) -> list[tuple[list[str], int]]:
    """Passages in the order in which they were written, and how many of their first words were given."""
    lines = [plain_words(" ".join(words)) for words in song.words]
    if case.source:
        return [(lines[line - 1], 0) for line in case.lines]
    once = dict.fromkeys(tuple(word for at in own for word in lines[at]) for _, own in _stanzas(song))
    typed = sum(len(plain_words(word.text)) for line in parse_lyric(case.text) for word in line.words)
    return [([word for stanza in once for word in stanza], typed)]


def _runs(song: Song, case: Case, length: int) -> Iterator[tuple[list[str], tuple[str, ...]]]:
    """Each run that ends in a word of the model's, with the words before that one."""
    for words, given in _written(song, case) if case.has_new_words else ():
        for at in range(max(given, length - 1), len(words)):
            yield words[:at], tuple(words[at + 1 - length : at + 1])


def _tune(notes: Sequence[Note]) -> list[tuple[int, float]]:
    return [(note.pitch, round(note.start - notes[0].start, 6)) for note in notes]


def _syllables(line: Sequence[Note]) -> list[Note]:
    """The first note of each."""
    return [note for note in line if note.syllable]


def _parts(song: Song, name: str) -> list[list[Note]]:
    return [[note for at in own for note in song.lines[at]] for its, own in _stanzas(song) if its == name]


def keeps_the_typed_words(song: Song, case: Case) -> bool | None:
    if case.task == "melody":
        return set(song.lyrics.split("\n")) == {
            line for line in case.text.split("\n") if not line.startswith(("Verse ", "["))
        }
    if "line_syllables" in case.options:  # which fills out each typed line
        return all(map(str.startswith, song.lyrics.split("\n"), case.text.split("\n")))
    return song.lyrics.startswith(case.text) if case.task == "compose" else None


def has_a_note_for_each_syllable(song: Song, case: Case) -> bool:
    """A word such as "family" can be sung with either of two numbers of syllables."""
    words = [[word.text for word in line.words] for line in parse_lyric(song.lyrics)]
    return words == song.words and all(
        len(vowels(note.sounds.split())) == 1 for note in _syllables(song.notes)
    )


def has_the_length_asked_for(song: Song, case: Case) -> bool | None:
    options, lengths = case.options, [len(_syllables(line)) for line in song.lines]
    if case.task != "compose":
        return None
    if "syllables" in options:
        return sum(lengths) == options["syllables"] and len(lengths) == options.get("lines", len(lengths))
    if exact := options.get("line_syllables"):
        return lengths == (exact * 2 if len(exact) == 2 else exact)
    usual, sections = (
        range(5, 12) if case.model in LYRICISTS else range(6, 10),
        options.get("form", "").split(),
    )
    return (
        len(lengths) == options.get("lines", 4) * max(1, len(sections))
        and [section.name for section in song.sections] == sections
        and all(each in usual or each in lengths[:2] for each in lengths[len(parse_lyric(case.text)) :])
    )


def includes_the_words_asked_for(song: Song, case: Case) -> bool | None:
    wanted = case.options.get("include")
    return wanted and all(f" {each} " in f" {' '.join(song.lyrics.split())} " for each in wanted)


def has_real_and_clean_words(song: Song, case: Case) -> bool | None:
    included = plain_words(" ".join(case.options.get("include", ())))
    faults = (
        is_unwanted(word) or ends_unwanted_phrase([*before, word]) or read_word(word).is_guessed
        for before, (word,) in _runs(song, case, 1)
        if word not in included
    )
    return not any(faults) if case.has_new_words else None


def repeats_no_three_words(song: Song, case: Case) -> bool | None:
    repeats = (f" {' '.join(run)} " in f" {' '.join(before[-47:])} " for before, run in _runs(song, case, 3))
    return not any(repeats) if case.has_new_words else None


def ends_no_line_on_a_clinging_word(song: Song, case: Case) -> bool | None:
    lines = song.lyrics.split("\n")
    own = [lines[line - 1] for line in case.lines] or [line for line in lines if line not in case.text]
    return not {plain_words(line)[-1] for line in own} & CLINGING_WORDS if case.has_new_words else None


def has_its_style_key_tempo_and_metre(song: Song, case: Case) -> bool:
    options, source = case.options, case.source
    style = options.get("style", source.style if source else style_for(options.get("about"), song.sentiment))
    feel, is_negative = FEELS[style], song.sentiment == "negative"
    slowest, fastest = feel.negative_tempos if is_negative else feel.tempos
    key = str(Key.parse(options["key"])) if "key" in options else source and source.key
    tempo = options.get("tempo", source and source.tempo)
    meters = (
        [source.meter] if source else [METER_NAMES[options["meter"]]] if "meter" in options else feel.meters
    )
    swings = source.swing if source and "style" not in options else feel.swings and song.meter[1] == 4
    return (
        song.sentiment == (options["sentiment"] or song.sentiment)
        and song.style == style
        and (song.key == key if key else "chords" in options or song.key.endswith("minor") == is_negative)
        and (song.tempo == tempo if tempo else slowest <= song.tempo <= fastest)
        and song.accompaniment == options.get("accompaniment", source.accompaniment if source else "band")
        and song.meter in meters
        and song.swing == swings
    )


def stays_in_range(song: Song, case: Case) -> bool | None:
    middle = VOICE_MIDDLES.get(case.options.get("voice"), MIDDLES[song.sentiment])
    return all(abs(note.pitch - middle) <= 8 for note in song.notes) if case.has_new_tune else None


def has_no_rest_inside_a_word(song: Song, case: Case) -> bool:
    return all(note.end == after.start for note, after in pairwise(song.notes) if note.word == after.word)


def has_no_dead_bar(song: Song, case: Case) -> bool | None:
    """In a blues the band answers each stanza, and plays the first bars of a short one."""
    longest = max(song.bar_length, 4 * (song.meter == (2, 4)))
    is_short_blues = song.style == "blues" and any(len(own) < 3 for _, own in _stanzas(song))
    silences = (after.start - note.end for note, after in pairwise(song.notes))
    return all(each < longest for each in silences) if case.has_new_tune and not is_short_blues else None


def ends_on_the_tonic(song: Song, case: Case) -> bool | None:
    key, [last] = Key.parse(song.key), parse_chords(song.chords[-1].symbol)
    return song.notes[-1].pitch % 12 == key.tonic == last.root_class if case.has_new_tune else None


def has_the_chords_asked_for(song: Song, case: Case) -> bool | None:
    asked = case.options.get("chords", "").split()
    first = song.chords[:-1][: len(asked)] if not song.sections else song.chords[:2]
    return [chord.symbol for chord in first] == asked[: len(first)] if asked else None


def has_a_chorus_that_returns(song: Song, case: Case) -> bool | None:
    sung = [(_tune(notes), [note.syllable for note in notes]) for notes in _parts(song, "chorus")]
    was_one = not case.source or has_a_chorus_that_returns(case.source, replace(case, source=None))
    applies = len(sung) > 1 and was_one and case.task != "continue" and "only_here" not in case.options
    return all(each == sung[0] for each in sung) if applies else None


def has_a_chorus_above_its_verses(song: Song, case: Case) -> bool | None:
    chorus, verse = (
        [note.pitch for notes in _parts(song, name) for note in notes] for name in ("chorus", "verse")
    )
    return fmean(chorus) > fmean(verse) if chorus and verse and case.has_new_tune else None


def has_verses_that_share_a_tune(song: Song, case: Case) -> bool | None:
    """Most of their pitches, where the verses have lines of the same lengths."""
    verses = list(map(_syllables, _parts(song, "verse")))
    shapes = {tuple(Counter(note.line for note in verse).values()) for verse in verses}
    if len(verses) < 2 or len(shapes) > 1 or not case.has_new_tune or "thesis_rule" in case.options:
        return None
    return fmean(one.pitch == other.pitch for one, other in zip(*verses[:2], strict=True)) > 0.5


def _rewritten(source: Song, case: Case) -> set[int]:
    """The lines that may change: those chosen, any with their words, and their places in other verses."""
    if case.task == "continue" or "only_here" in case.options:
        return set(case.lines)
    places = [(name, at - own.start) for name, own in _stanzas(source) for at in own]
    marks = [{place, " ".join(words).lower()} for place, words in zip(places, source.words, strict=True)]
    chosen = set().union(*(marks[line - 1] for line in case.lines))
    return {line for line, own in enumerate(marks, start=1) if own & chosen}


def keeps_what_is_not_rewritten(song: Song, case: Case) -> bool | None:
    if not (source := case.source):
        return None
    same_chords = "key" in case.options or song.chords[: len(source.chords)] == source.chords
    shifts, kept = set(), [len(song.lines) == len(source.lines) + len(case.lines) * (case.task == "continue")]
    rewritten = _rewritten(source, case)
    for line, (old, new) in enumerate(zip(source.lines, song.lines, strict=False), start=1):
        if line not in rewritten or case.task == "tune":
            kept.append(source.words[line - 1] == song.words[line - 1])
        if line not in rewritten or case.task in ("words", "lyrics"):
            shifts |= {one.pitch - other.pitch for one, other in zip(old, new, strict=False)}
            kept.append([(n.start, n.duration) for n in old] == [(n.start, n.duration) for n in new])
        kept.append(old[0].start <= new[0].start and new[-1].end == old[-1].end)
    return all(kept) and same_chords and len(shifts if "key" in case.options else shifts | {0}) <= 1


def reads_back_from_every_file(song: Song, case: Case) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"song{extension}") for extension in formats.WRITABLE]
        for path in paths:
            song.save(path)
        kept = [song if path.suffix == ".json" else without_brief(song) for path in paths]
        try:
            return [*map(slmg_hf.read_songs, paths)] == [[each] for each in kept]
        except slmg_hf.SlmgError:
            return False


def renders(song: Song, case: Case) -> bool:
    """As SVG and PDF, and unsung as WAV and MP3 of the song's length."""
    sounds = [soundfile.read(io.BytesIO(song.to_bytes(kind, instrumental=True))) for kind in ("wav", "mp3")]
    return (
        ElementTree.fromstring(song.to_bytes("svg")).tag.endswith("svg")
        and song.to_bytes("pdf").startswith(b"%PDF")
        and all(
            abs(len(each) / rate - audio.length(song)) < 0.2 and each.std() > 0.01 for each, rate in sounds
        )
    )


def comes_again_from_its_seed(song: Song, case: Case) -> bool:
    return write(replace(case, options=case.options | {"seed": song.origin["seed"]}), 1) == [song]


def originality(corpus: Path) -> Callable[[Song, Case], bool]:
    """Against the training songs themselves, and not the filter that guided the search."""
    songs = [song_of(row) for row in read_rows(corpus, "songs", "train")]
    songs += [tune.song for tune in read_tunes(corpus, "train")]
    lyrics = [plain_words(song.lyrics) for song in songs]
    known = {hash(tuple(words[at : at + WORD_RUN])) for words in lyrics for at in range(len(words))}
    known |= {hash(tuple(run)) for song in songs for run in distinctive_runs(song, NOTE_RUN)}

    def copies_no_training_song(song: Song, case: Case) -> bool:
        runs: list[Sequence[Any]] = [run for _, run in _runs(song, case, WORD_RUN)]
        runs += distinctive_runs(song, NOTE_RUN) if case.task not in ("words", "lyrics") else ()
        return known.isdisjoint(hash(tuple(run)) for run in runs)

    return copies_no_training_song


PROMISES = [
    *(keeps_the_typed_words, has_a_note_for_each_syllable, has_the_length_asked_for),
    *(includes_the_words_asked_for, has_real_and_clean_words, repeats_no_three_words),
    *(ends_no_line_on_a_clinging_word, has_its_style_key_tempo_and_metre, stays_in_range),
    *(has_no_rest_inside_a_word, has_no_dead_bar, ends_on_the_tonic),
    *(has_the_chords_asked_for, has_a_chorus_that_returns, has_a_chorus_above_its_verses),
    *(has_verses_that_share_a_tune, keeps_what_is_not_rewritten, reads_back_from_every_file),
]
