"""Tables on how well songs follow the sentiment that was asked for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from slmg_hf.research.evaluation import prompts
from slmg_hf.research.evaluation.bench import Bench, together
from slmg_hf.research.evaluation.intervals import count_of, divided, jackknife, left_out, ratio
from slmg_hf.research.evaluation.judges import Judges
from slmg_hf.research.evaluation.prompts import Written
from slmg_hf.research.evaluation.systems import VERDICT
from slmg_hf.song import SENTIMENTS
from slmg_hf.tables import Cell, Table, by_row, share
from slmg_hf.text import plain_words
from slmg_hf.text.word import CLINGING_WORDS, FUNCTION_WORDS

_NOT_CONTENT = (
    FUNCTION_WORDS | CLINGING_WORDS | {"not", "no", "don't", "can't", "won't", "this", "what", "all"}
)

# What lies between no guidance and the default: for each, its folder among saved songs, and its options.
_SEARCHES: dict[str, tuple[str, Mapping[str, Any]]] = {
    "The sentiment input alone": ("phrases-input-alone", {"strength": 0, "tell_generator": True}),
    "The thesis's rule": ("phrases-thesis-rule", {"thesis_rule": True, "tell_generator": False}),
    "Our rule": ("phrases-our-rule", {"tell_generator": False}),
}


def _asked_for(sentiment: str | None, written: Written) -> Written:
    return {prompt: song for prompt, song in written.items() if prompt.sentiment == sentiment}


def agreement(judges: Judges, texts: Sequence[str], asked: str) -> dict[str, Cell]:
    cells: dict[str, Cell] = {
        f"{name} over 95% sure, %": share([label == asked for label in labels])
        for name, labels in judges.labels(texts).items()
    }
    if judges.has_outsiders:
        cells["SST-2 judge agrees, %"] = share(
            [SENTIMENTS[each] == asked for each in judges.heard_as_positive(texts)]
        )
    return cells


def fluency(judges: Judges, texts: Sequence[str]) -> dict[str, Cell]:
    if not judges.has_outsiders:
        return {}
    return {"Bits per word, GPT-2": ratio(judges.bits(texts), [len(text.split()) for text in texts])}


def variety(lyrics: Sequence[Sequence[str]]) -> dict[str, Cell]:
    """Of the words that a system chose for each song."""
    trigrams = [list(zip(words, words[1:], words[2:], strict=False)) for words in lyrics]
    songs_with = Counter(each for own in trigrams for each in set(own))
    only_in_song = [sum(songs_with[each] == 1 for each in set(own)) for own in trigrams]
    kept = len(songs_with) - np.array([0, *only_in_song])  # of all songs, and then without each in turn
    totals = left_out(np.array([[len(own)] for own in trigrams]))[:, 0]
    content = Counter(word for words in lyrics for word in sorted(set(words) - _NOT_CONTENT))
    word = max(content, key=content.__getitem__, default="")
    return {
        "Different trigrams, %": jackknife(100 * divided(kept, totals), 0, 100),
        "Commonest content word": word,
        "Songs that have it, %": share([word in words for words in lyrics]),
    }


def _judged(judges: Judges, written: Written, asked: str | None) -> dict[str, Cell]:
    texts = [song.lyrics for song in written.values()]
    chosen = [plain_words(song.lyrics)[len(plain_words(prompt.text)) :] for prompt, song in written.items()]
    agreed = agreement(judges, texts, asked) if asked else {}
    return {"Songs": len(texts)} | agreed | variety(chosen) | fluency(judges, texts)


def guidance(bench: Bench) -> Table:
    """Songs of 25 syllables, with the default settings."""
    judges, tables = bench.judges, {}
    for name, written in bench.written(prompts.phrases(bench.limit)).items():
        kinds = ((kind, asked, _asked_for(asked, written)) for kind, asked in prompts.ASKED.items())
        tables[name] = by_row({kind: _judged(judges, songs, asked) for kind, asked, songs in kinds if songs})
    return together(tables)


def search(bench: Bench) -> Table:
    """Songs of 25 syllables for the same phrases, with each part of the guidance, and the default beams."""
    judges, phrases, tables = bench.judges, prompts.phrases(bench.limit), {}
    guided = [prompt for prompt in phrases.prompts if prompt.sentiment]
    for name, default in bench.written(phrases).items():
        ways = {
            way: bench.systems[name].songs(replace(phrases, folder=folder, prompts=guided, options=options))
            for way, (folder, options) in _SEARCHES.items()
        }
        # Another system has only its own way.
        ways["Our rule with the sentiment input" if any(ways.values()) else "Guided"] = default
        rows = {(f"No guidance, {asked}", asked): _asked_for(None, default) for asked in SENTIMENTS[::-1]}
        rows |= {
            (f"{way}, {asked}", asked): _asked_for(asked, written)
            for way, written in ways.items()
            for asked in SENTIMENTS[::-1]
        }
        tables[name] = {row: _judged(judges, songs, asked) for (row, asked), songs in rows.items() if songs}
    return together(tables)


def _verdicts(judges: Judges, written: Written) -> dict[str, Cell]:
    texts = [song.lyrics for song in written.values()]
    cells: dict[str, Cell] = {
        "Songs": len(texts),
        "Different lyrics": len({tuple(plain_words(text)) for text in texts}),
    }
    for name, labels in judges.labels(texts).items():
        for letter, wanted in zip("PNU", ("positive", "negative", None), strict=True):
            cells[f"{name} {letter}"] = count_of([label == wanted for label in labels])
    two_way = {"SST-2 judge {}": judges.heard_as_positive(texts)} if judges.has_outsiders else {}
    if all(isinstance(song.origin.get(VERDICT), bool) for song in written.values()):
        two_way["Guiding classifier {} (not independent)"] = [
            song.origin[VERDICT] for song in written.values()
        ]
    for column, verdicts in two_way.items():
        cells[column.format("P")] = count_of(verdicts)
        cells[column.format("N")] = count_of([not each for each in verdicts])
    return cells


def table_5_4(bench: Bench) -> Table:
    """Songs judged positive (P), negative (N) or unlabelled (U), from the thesis's seed lyrics and search.

    That search is deterministic, so each seed lyric first gets two more words, sampled without guidance.
    """
    judges = bench.judges
    return {
        f"{name}, {kind}": _verdicts(judges, songs)
        for name, written in bench.written(prompts.seed_lyrics(bench.limit)).items()
        for kind, asked in prompts.ASKED.items()
        if (songs := _asked_for(asked, written))
    }
