"""Tables on the words that the models write."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import torch
from tqdm import tqdm

from slmg_hf.corpus.dataset import read_rows
from slmg_hf.corpus.labels import confident_label
from slmg_hf.decoding.lexicon import UNKNOWN_ID, UNKNOWN_OPEN_ID
from slmg_hf.evaluation import judges
from slmg_hf.evaluation.bench import Bench, Table
from slmg_hf.models.features import lyric_features, text_lines
from slmg_hf.models.lyricist import heading
from slmg_hf.models.modeling import SlmgForSongGeneration
from slmg_hf.song import Song
from slmg_hf.text import parse_lyric, plain_words, read_word
from slmg_hf.text.word import CLINGING_WORDS, FUNCTION_WORDS
from slmg_hf.training.lyricist import encode_passage

_ASKED = ("positive", "negative")
_LETTER = math.log(28)  # nats to spell a letter, an apostrophe or the end of an unknown syllable
_NOT_CONTENT = (
    FUNCTION_WORDS | CLINGING_WORDS | {"not", "no", "don't", "can't", "won't", "this", "what", "all"}
)


def _bits_per_word(songs: Sequence[Song]) -> float:
    return sum(judges.bits([song.lyrics for song in songs])) / sum(len(song.lyrics.split()) for song in songs)


def variety(prompts: Sequence[str], songs: Sequence[Song]) -> dict[str, float | str]:
    """Of the words that the model chose."""
    chosen = [
        plain_words(song.lyrics)[len(plain_words(prompt)) :]
        for prompt, song in zip(prompts, songs, strict=True)
    ]
    trigrams = [each for words in chosen for each in zip(words, words[1:], words[2:], strict=False)]
    [(word, count)] = Counter(
        word for words in chosen for word in sorted(set(words) - _NOT_CONTENT)
    ).most_common(1)
    return {
        "Different trigrams, %": 100 * len(set(trigrams)) / len(trigrams),
        "Commonest content word": word,
        "Songs that have it, %": 100 * count / len(songs),
    }


def _agreement(bench: Bench, songs: Sequence[Song], asked: str) -> dict[str, float | str]:
    texts = [song.lyrics for song in songs]
    labels = [confident_label(each) for each in bench.annotator.positive_probability(texts)]
    return {
        "Annotator over 95% sure, %": 100 * fmean(label == asked for label in labels),
        "SST-2 judge agrees, %": 100
        * fmean(each == (asked == "positive") for each in judges.heard_as_positive(texts)),
    }


def _by_row(columns: dict[str, dict[str, float | str]]) -> Table:
    rows = dict.fromkeys(row for column in columns.values() for row in column)
    return {row: {name: column[row] for name, column in columns.items() if row in column} for row in rows}


def guidance(bench: Bench) -> Table:
    """Songs of 25 syllables, with the default settings."""
    phrases, columns = bench.prompts("phrases"), {}
    for asked in (*_ASKED, None):
        numbered = enumerate(tqdm(phrases, asked or "unguided", unit="song", leave=False, disable=None))
        songs = [bench.write(phrase, sentiment=asked, syllables=25, seed=seed) for seed, phrase in numbered]
        agreement = _agreement(bench, songs, asked) if asked else {}
        columns[asked or "unguided"] = (
            agreement | variety(phrases, songs) | {"Bits per word, GPT-2": _bits_per_word(songs)}
        )
    return _by_row(columns)


def _rhymes(song: Song) -> list[bool]:
    ends = [read_word(plain_words(line)[-1]) for line in song.lyrics.split("\n")]
    return [
        first.rhyme == second.rhyme and first.plain != second.plain for first, second in (ends[:2], ends[2:])
    ]


def subjects(bench: Bench) -> Table:
    """Four lines on a subject: guided and rhymed AABB, or neither. Half ask for 8, 6, 8, 6 syllables."""
    topics, columns, lengths = bench.prompts("subjects"), {}, [8, 6, 8, 6]
    for asked in (*_ASKED, None):
        options = {"sentiment": asked, "rhyme": "AABB"} if asked else {"rhyme": "none", "strength": 0}
        numbered = enumerate(tqdm(topics, asked or "plain", unit="song", leave=False, disable=None))
        songs = [
            bench.write(about=topic, seed=seed, line_syllables=lengths * (seed % 2), **options)
            for seed, topic in numbered
        ]
        closeness = judges.meanings([song.lyrics for song in songs]) @ judges.meanings(topics).T
        tens = torch.arange(len(topics)) // 10
        matched = closeness.masked_fill(tens[:, None] != tens, -1).argmax(1) == torch.arange(len(topics))
        columns[asked or "no rhyme or guidance"] = (_agreement(bench, songs, asked) if asked else {}) | {
            "Lines rhyme, %": 100 * fmean(each for song in songs for each in _rhymes(song)),
            "Syllable counts exact, %": 100
            * fmean([len(line) for line in song.lines] == lengths for song in songs[1::2]),
            "Matched to its subject among 10, %": 100 * float(matched.float().mean()),
            "Bits per word, GPT-2": _bits_per_word(songs),
        }
    return _by_row(columns)


@torch.no_grad()
def lyric_nats(model: SlmgForSongGeneration, text: str) -> float:
    """What a text costs, with its line breaks. A syllable outside the vocabulary is also spelt out."""
    lines = parse_lyric(text)
    batch = {
        name: torch.from_numpy(ids)[None]
        for name, ids in lyric_features(text_lines(lines, model.companions.lexicon)).items()
    }
    syllables = (syllable for line in lines for word in line.words for syllable in word.syllables)
    unknown = (
        each
        for each, token in zip(syllables, batch["input_ids"][0].tolist(), strict=True)
        if token in (UNKNOWN_ID, UNKNOWN_OPEN_ID)
    )
    return float(model(**batch, labels=batch["input_ids"]).lyric_losses.sum()) + _LETTER * sum(
        len(each) + 1 for each in unknown
    )


@torch.no_grad()
def prediction(bench: Bench) -> Table:
    """The first 8 different whole lines of each test song, in lower case, with line breaks, with no hints."""
    passages = []
    for row in read_rows(bench.corpus, "songs", "test")[: bench.limit]:
        lines = (line for at, line in enumerate(row["lyrics"].split("\n")) if at not in row["broken_lines"])
        passages.append(list(dict.fromkeys(lines))[:8])
    words = sum(len(line.split()) for lines in passages for line in lines)
    nats = {"composer": sum(lyric_nats(bench.write.model, "\n".join(lines)) for lines in passages)}
    if writer := bench.write.writer:
        nats["lyricist"] = 0
        for lines in tqdm(passages, "Reading", unit="song", leave=False, disable=None):
            row = encode_passage(writer.lyricist, heading(None, None), [line.split() for line in lines])
            loss = writer.lyricist.model(
                **{name: torch.from_numpy(ids)[None] for name, ids in row.items()}
            ).loss
            nats["lyricist"] += float(loss) * int((row["labels"] != -100).sum())
    return {
        f"Bits per word, {len(passages)} songs": {
            name: total / math.log(2) / words for name, total in nats.items()
        }
    }
