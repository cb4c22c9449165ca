"""The table on songs written from descriptions. Its checks share no code with those that chose the lines."""

import csv
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import cycle
from typing import Any

import torch
from tqdm import tqdm
from transformers import AutoModelForCausalLM, AutoTokenizer

from slmg_hf.checkpoints import songwriter
from slmg_hf.checkpoints.base_models import fetch_base
from slmg_hf.checkpoints.loading import loading
from slmg_hf.checkpoints.names import SONGWRITER
from slmg_hf.checkpoints.weights_only import WEIGHTS_ONLY
from slmg_hf.errors import SlmgError
from slmg_hf.research.evaluation.bench import Bench, NothingToMeasureError
from slmg_hf.research.evaluation.intervals import pooled_percentage
from slmg_hf.research.evaluation.judges import Judges
from slmg_hf.song import SENTIMENTS, Song
from slmg_hf.songwriting.pipeline import SongPipeline
from slmg_hf.tables import Cell, Table, by_row, share
from slmg_hf.text import Word, parse_lyric

_LENGTHS = ((8, 6, 8, 6), (8, 8, 8, 8), (9, 7, 9, 7))
_SCHEMES = {"ABCB": [(1, 3)], "AABB": [(0, 1), (2, 3)], "ABAB": [(0, 2), (1, 3)]}  # and the lines that rhyme
_ASKING = re.compile(r"\b(song|lullaby|ballad|anthem|elegy|hymn|blues) (about|for)\b")
_ECHO = 6  # words of the brief in a row
_AT_ONCE, _MOST_TOKENS = 32, 130  # for the prompted model

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Order:
    brief: str
    sentiment: str  # that a reader of the brief would expect. No system is told it
    names: tuple[str, ...]
    facts: tuple[str, ...]  # regular expressions, each for how a word would begin
    lengths: tuple[int, ...] = ()
    scheme: str | None = None

    @property
    def options(self) -> dict[str, Any]:
        return {"about": self.brief, "line_syllables": self.lengths, "rhyme": self.scheme}

    @property
    def prompt(self) -> str:
        """What a user would type to a chat model."""
        counts = ", ".join(map(str, self.lengths))
        shape = f" The lines of each have exactly {counts} syllables, and rhyme {self.scheme}."
        return (
            f"Write song lyrics: {self.brief}\nWrite one verse and one chorus, of four lines each."
            f"{shape * bool(self.lengths)} The chorus sings the title. Give 'Title:' and the title, then "
            "'Verse:' and its lines, then 'Chorus:' and its lines, and nothing else."
        )


@dataclass(frozen=True)
class Lyric:
    title: str
    verse: Sequence[str]
    chorus: Sequence[str]

    @classmethod
    def of(cls, song: Song) -> "Lyric":
        lines, chorus = song.lyrics.split("\n"), song.sections[1].line
        return cls(song.title, lines[:chorus], lines[chorus:])

    def __str__(self) -> str:
        return "\n".join([self.title, "", *self.verse, "", *self.chorus])


def orders(limit: int | None = None) -> list[Order]:
    """Happy and sad briefs come in turn. Every other pair of them asks for syllable counts and rhymes."""
    rows = files(__package__).joinpath("briefs.tsv").read_text("utf-8").splitlines()
    shapes = zip(cycle(_LENGTHS), cycle([*_SCHEMES, "ABCB"]))
    return [
        Order(
            row["brief"],
            row["sentiment"],
            tuple(filter(None, row["names"].split("; "))),
            tuple(row["facts"].split("; ")),
            *(next(shapes) if at // 2 % 2 else ()),
        )
        for at, row in enumerate(csv.DictReader(rows, delimiter="\t"))
    ][:limit]


def written(write: SongPipeline, order: Order, seed: int) -> Lyric:
    lyric = Lyric.of(write(form="verse chorus", seed=seed, **order.options))
    logger.info("%s\n%s\n", order.brief, lyric)
    return lyric


def read_answer(answer: str) -> Lyric:
    """Leniently: a chat model adds bold type, brackets and syllable counts."""
    parts: dict[str, list[str]] = {"title": [], "verse": [], "chorus": []}
    current = parts["title"]
    for row in re.sub(r'[*#"“”\[\]]|\(\w( syllables)?\)', "", answer).splitlines():
        if label := re.match(r"(?i)\W*(title|verse|chorus)\b[ \d:)]*", row):
            current, row = parts[label[1].lower()], row[label.end() :]
        current += [row.strip()] * bool(row.strip())
    return Lyric("".join(parts["title"][-1:]), parts["verse"][:4], parts["chorus"][:4])


@torch.no_grad()
def prompted(name: str, asked: Sequence[Order], device: torch.device) -> list[Lyric]:
    """From Transformers' `generate`, with the model's own settings for sampling."""
    with loading(name):
        folder = fetch_base(name)
        tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="left")
        model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16, **WEIGHTS_ONLY).to(device)
    torch.manual_seed(0)
    answers = []
    for start in tqdm(range(0, len(asked), _AT_ONCE), "Prompting", leave=False, disable=None):
        chats = [[{"role": "user", "content": each.prompt}] for each in asked[start : start + _AT_ONCE]]
        batch = tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, enable_thinking=False, padding=True, return_tensors="pt"
        ).to(device)
        output = model.generate(**batch, max_new_tokens=_MOST_TOKENS, use_cache=True)
        answers += tokenizer.batch_decode(output[:, batch["input_ids"].shape[1] :], skip_special_tokens=True)
    return list(map(read_answer, answers))


def _words(text: str) -> list[Word]:
    try:
        return [word for line in parse_lyric(text) for word in line.words]
    except SlmgError:
        return []


def _plain(*texts: str) -> str:
    return f" {' '.join(word.plain for text in texts for word in _words(text))} "


def _sings_the_request(order: Order, lyric: Lyric) -> bool:
    brief = _plain(order.brief).split()
    echoes = [f" {' '.join(brief[at : at + _ECHO])} " for at in range(len(brief) - _ECHO + 1)]
    lines = list(map(_plain, [*lyric.verse, *lyric.chorus]))
    return any(_ASKING.search(line) or any(echo in line for echo in echoes) for line in lines)


def _stressed_vowel(word: Word) -> str:
    """The last one."""
    stressed = [phone for phone in word.phones if phone[-1] in "12"]
    return (stressed or [phone for phone in word.phones if phone[-1] == "0"])[-1][:-1]


def _rhyme_pairs(order: Order, lyric: Lyric) -> list[tuple[Word, Word] | None]:
    """None for a pair that lacks a line, or ends twice on one word."""
    pairs: list[tuple[Word, Word] | None] = []
    for stanza in (lyric.verse, lyric.chorus):
        ends = [words[-1] for line in stanza if (words := _words(line))]
        for first, second in _SCHEMES[order.scheme or ""]:
            is_pair = second < len(ends) and ends[first].plain != ends[second].plain
            pairs.append((ends[first], ends[second]) if is_pair else None)
    return pairs


def _are_exact(order: Order, lyric: Lyric) -> list[bool]:
    counts = [
        [sum(len(word.syllables) for word in _words(line)) for line in stanza]
        for stanza in (lyric.verse, lyric.chorus)
    ]
    return [each[at : at + 1] == [length] for each in counts for at, length in enumerate(order.lengths)]


def measures(asked: Sequence[Order], lyrics: Sequence[Lyric], judges: Judges) -> dict[str, Cell]:
    songs = list(zip(asked, lyrics, strict=True))
    texts = [_plain(*lyric.verse, *lyric.chorus) for lyric in lyrics]
    names = [
        [f" {name.lower()}" in text for name in order.names] for order, text in zip(asked, texts, strict=True)
    ]
    facts = [
        [bool(re.search(f" ({fact})", text)) for fact in order.facts]
        for order, text in zip(asked, texts, strict=True)
    ]
    column: dict[str, Cell] = {
        "Names and key facts in the lyric, %": pooled_percentage(list(map(list.__add__, names, facts))),
        "Names in the lyric, %": pooled_percentage(list(filter(None, names))),
        "Songs that sing the request back, %": share([_sings_the_request(*song) for song in songs]),
        "The chorus has the title, %": share([_plain(each.title) in _plain(*each.chorus) for each in lyrics]),
    }
    if shaped := [(order, lyric) for order, lyric in songs if order.lengths]:
        pairs = [_rhyme_pairs(*song) for song in shaped]
        same_end = [[bool(pair and pair[0].rhyme == pair[1].rhyme) for pair in each] for each in pairs]
        same_vowel = [
            [bool(pair and len(set(map(_stressed_vowel, pair))) == 1) for pair in each] for each in pairs
        ]
        either = [list(map(max, *each)) for each in zip(same_end, same_vowel, strict=True)]
        column["Asked syllable counts exact, %"] = pooled_percentage([_are_exact(*song) for song in shaped])
        column["Asked rhymes share their last sounds, %"] = pooled_percentage(same_end)
        column["Asked rhymes share those or their stressed vowel, %"] = pooled_percentage(either)
    if judges.has_outsiders:
        heard = judges.heard_as_happy(["\n".join([*each.verse, *each.chorus]) for each in lyrics])
        for is_positive, sentiment in enumerate(SENTIMENTS):
            own = [each for order, each in zip(asked, heard, strict=True) if order.sentiment == sentiment]
            if own:
                column[f"BART hears a {sentiment} brief's song so, %"] = share(
                    [each == is_positive for each in own]
                )
    return column


def briefs(bench: Bench) -> Table:
    """A verse and a chorus for each brief. Half of the briefs ask for syllable counts and a rhyme scheme."""
    writers = {name: model.write for name, model in bench.models.items() if model.write.writer}
    if not writers:
        raise NothingToMeasureError(f"it needs --model {SONGWRITER} or slmg-lyricist")
    asked, lyrics = orders(bench.limit), {}
    for name, write in writers.items():
        numbered = enumerate(tqdm(asked, name, unit="song", leave=False, disable=None))
        lyrics[name] = [written(write, order, seed) for seed, order in numbered]
    if SONGWRITER in writers:
        lyrics["Its base, prompted"] = prompted(songwriter.BASE, asked, bench.torch_device)
    return by_row({name: measures(asked, each, bench.judges) for name, each in lyrics.items()})
