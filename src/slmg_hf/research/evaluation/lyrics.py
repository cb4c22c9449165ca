"""Tables on the words that the models write."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from tqdm import tqdm

from slmg_hf.corpus.dataset import read_rows
from slmg_hf.lyrics.lyricist import SlmgLyricist
from slmg_hf.lyrics.page import heading
from slmg_hf.models.features import lyric_features, text_lines
from slmg_hf.models.modeling import SlmgForSongGeneration
from slmg_hf.research.evaluation.bench import Bench, NothingToMeasureError, together
from slmg_hf.research.evaluation.intervals import pooled_percentage, ratio
from slmg_hf.research.evaluation.judges import Judges
from slmg_hf.research.evaluation.prompts import ASKED, listed
from slmg_hf.research.evaluation.steering import agreement, fluency
from slmg_hf.song import Song
from slmg_hf.songwriting.pipeline import SongPipeline
from slmg_hf.tables import Table, by_row, share
from slmg_hf.text import parse_lyric, plain_words, read_word
from slmg_hf.text.lexicon import UNKNOWN_ID, UNKNOWN_OPEN_ID
from slmg_hf.training.lyricist import encode_excerpt

_LETTER = math.log(28)  # nats to spell a letter, an apostrophe or the end of an unknown syllable


def whole_lines(row: Mapping[str, Any]) -> list[str]:
    """The different lines of a corpus song, less the broken ones."""
    lines = enumerate(row["lyrics"].split("\n"))
    return list(dict.fromkeys(line for at, line in lines if at not in row["broken_lines"]))


def _rhymes(song: Song) -> list[bool]:
    ends = [read_word(plain_words(line)[-1]) for line in song.lyrics.split("\n")]
    return [
        first.rhyme == second.rhyme and first.plain != second.plain for first, second in (ends[:2], ends[2:])
    ]


def _syllable_counts(song: Song) -> list[int]:
    return [sum(bool(note.syllable) for note in line) for line in song.lines]


def _on_subjects(write: SongPipeline, judges: Judges, topics: Sequence[str]) -> Table:
    columns, lengths = {}, [8, 6, 8, 6]
    for asked in ASKED.values():
        options = {"sentiment": asked, "rhyme": "AABB"} if asked else {"rhyme": "none", "strength": 0}
        numbered = enumerate(tqdm(topics, asked or "plain", unit="song", leave=False, disable=None))
        songs = [
            write(about=topic, seed=seed, lines=len(lengths), line_syllables=lengths * (seed % 2), **options)
            for seed, topic in numbered
        ]
        texts = [song.lyrics for song in songs]
        column = (agreement(judges, texts, asked) if asked else {}) | {
            "Lines rhyme, %": pooled_percentage(list(map(_rhymes, songs))),
            "Syllable counts exact, %": share([_syllable_counts(song) == lengths for song in songs[1::2]]),
        }
        if judges.has_outsiders:
            closeness, places = judges.meanings(texts) @ judges.meanings(topics).T, torch.arange(len(topics))
            nearest = closeness.masked_fill(places[:, None] // 10 != places // 10, -1).argmax(1)
            column["Matched to its subject among 10, %"] = share((nearest == places).tolist())
        columns[asked or "no rhyme or guidance"] = column | fluency(judges, texts)
    return by_row(columns)


def subjects(bench: Bench) -> Table:
    """Four lines on a subject: guided and rhymed AABB, or neither. Half ask for 8, 6, 8, 6 syllables."""
    lyricists = {name: model.write for name, model in bench.models.items() if model.write.writer}
    if not lyricists:
        raise NothingToMeasureError("it needs --model slmg-lyricist")
    topics = listed("subjects", bench.limit)
    return together({name: _on_subjects(write, bench.judges, topics) for name, write in lyricists.items()})


@torch.no_grad()
def lyric_nats(model: SlmgForSongGeneration, text: str) -> float:
    """What a text costs, with its line breaks. A syllable outside the vocabulary is also spelt out."""
    lines = parse_lyric(text)
    batch = {
        name: torch.from_numpy(ids)[None].to(model.device)
        for name, ids in lyric_features(text_lines(lines, model.bundle.lexicon)).items()
    }
    syllables = (syllable for line in lines for word in line.words for syllable in word.syllables)
    unknown = (
        each
        for each, token in zip(syllables, batch["input_ids"][0].tolist(), strict=True)
        if token in (UNKNOWN_ID, UNKNOWN_OPEN_ID)
    )
    spelling = _LETTER * sum(len(each) + 1 for each in unknown)
    return float(model(**batch, labels=batch["input_ids"]).lyric_losses.sum()) + spelling


@torch.no_grad()
def _lyricist_nats(lyricist: SlmgLyricist, lines: Sequence[str]) -> float:
    row = encode_excerpt(lyricist, heading(None, None), [line.split() for line in lines])
    batch = {name: torch.from_numpy(ids)[None].to(lyricist.model.device) for name, ids in row.items()}
    return float(lyricist.model(**batch).loss) * int((row["labels"] != -100).sum())


def prediction(bench: Bench) -> Table:
    """The first 8 different whole lines of each test song, in lower case, with line breaks, with no hints."""
    rows = read_rows(bench.corpus, "songs", "test")[: bench.limit]
    passages = [lines for row in rows if (lines := whole_lines(row)[:8])]
    words, tables = [sum(len(line.split()) for line in lines) for lines in passages], {}
    for name, model in bench.models.items():
        nats = {"composer": [lyric_nats(model.write.model, "\n".join(lines)) for lines in passages]}
        if (writer := model.write.writer) and isinstance(writer.lyricist, SlmgLyricist):
            reading = tqdm(passages, "Reading", unit="song", leave=False, disable=None)
            nats["lyricist"] = [_lyricist_nats(writer.lyricist, lines) for lines in reading]
        bits = {part: ratio([each / math.log(2) for each in costs], words) for part, costs in nats.items()}
        tables[name] = {f"Bits per word, {len(passages)} songs": bits}
    return together(tables)
