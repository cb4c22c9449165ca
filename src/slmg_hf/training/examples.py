"""Songs as the generator's training rows."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import torch

from slmg_hf.composing.analysis import notes_by_syllable
from slmg_hf.composing.cues import LANDING_CUES, MELISMA_CUES, SYLLABLE_CUES
from slmg_hf.composing.plan import MOOD_EDGES
from slmg_hf.models.classifier import SlmgForSentimentClassification
from slmg_hf.models.features import Features, pad, song_lines, sung_word
from slmg_hf.models.networks import SOURCES
from slmg_hf.models.processing import SlmgProcessor
from slmg_hf.models.tokenization import FIRST_NOTE_IDS
from slmg_hf.song import Song
from slmg_hf.text import Word, plain_words, read_word
from slmg_hf.text.lexicon import SPECIAL_TOKENS, Lexicon
from slmg_hf.training.loop import Batch, Task
from slmg_hf.training.sampling import batches_by_length, in_order
from slmg_hf.training.schedule import Schedule

# The encoder's hints, and the share of rows in which training gives each.
_HINTS = {"countdown_hints": 0.75, "rhyme_hints": 0.6, "mood_hints": 0.75, "source_hints": 0.9}
_NO_HINTS = 0.1  # share of rows
# Cues that are hidden together, and in what share of the rows. The words ahead are often not known.
_HIDDEN_CUES = {
    ("stresses_ahead",): 0.3,
    ("chord", "next_chord"): 0.1,
    ("style",): 0.1,
    ("tempo",): 0.2,
    ("section",): 0.2,
    ("compass",): 0.2,
}
CUE_TABLES = {"syllable_cues": SYLLABLE_CUES, "landing_cues": LANDING_CUES, "melisma_cues": MELISMA_CUES}
_RHYMES_BACK = 3  # lines
_SURE = 0.99  # the probability that stands for a label that a song came with
_CUTTINGS = (1.0, 0.8, 0.66)  # lengths of a row, beside the longest: the epochs take them in turn
_FULLEST = 0.9  # the share of the window that the longest rows aim at, since a row has whole lines
_SHORT_WORD, _MORE_FOR_A_SHORT_WORD = 3, 3  # letters, and texts


@dataclass(frozen=True)
class TrainingSong:
    """A song, and which parts of it can be trusted."""

    song: Song
    has_melody: bool = True
    has_bars: bool = True
    broken_lines: Collection[int] = ()
    positive: Sequence[tuple[int, int, float]] = ()  # for runs of notes: the first, how many, and the label
    source: str = SOURCES[0]
    is_segment: bool = False  # then it is one row, as it stands
    has_rests: bool = True  # False where only the starts of the notes were written down

    def words(self) -> Iterator[Word]:
        unbroken = (note for note in self.song.notes if note.line not in self.broken_lines)
        for _, notes in groupby(unbroken, lambda note: note.word):
            if word := sung_word(list(notes)):
                yield word


def common_words(texts: Iterable[Iterable[str]], at_least: int) -> Lexicon:
    """The lexicon of the words that `at_least` texts have. Short ones, often only pieces, need more."""
    counts = Counter(word for text in texts for word in dict.fromkeys(text))
    words = [
        read_word(word)
        for word, count in counts.most_common()
        if count >= at_least + _MORE_FOR_A_SHORT_WORD * (len(word) <= _SHORT_WORD)
    ]
    return Lexicon(SPECIAL_TOKENS, {}).extended([word for word in words if not word.is_guessed])


def with_moods(
    songs: Sequence[TrainingSong], classifier: SlmgForSentimentClassification
) -> list[TrainingSong]:
    """A song takes its own label, or else the classifier's probability."""
    unlabelled = [each.song for each in songs if not each.song.sentiment and plain_words(each.song.lyrics)]
    judged = dict(zip(map(id, unlabelled), classifier.positive_probability(unlabelled), strict=True))
    judged |= {
        id(each.song): _SURE if each.song.sentiment == "positive" else 1 - _SURE
        for each in songs
        if each.song.sentiment
    }
    return [
        replace(each, positive=[(0, len(each.song.notes), judged[id(each.song)])])
        if id(each.song) in judged
        else each
        for each in songs
    ]


def _features(each: TrainingSong, processor: SlmgProcessor) -> Features:
    """A whole song's, with the encoder's hints, and without what the song cannot teach."""
    features = processor.encode_song(each.song, each.has_bars)
    moods = np.zeros(len(each.song.notes), np.int64)
    for first, count, positive in each.positive:
        moods[first : first + count] = 1 + np.searchsorted(MOOD_EDGES, positive)
    sizes = [len(notes) for line in each.song.lines for notes in notes_by_syllable(line)]
    moods = moods[np.cumsum(sizes) - sizes]
    features["note_ids"] *= each.has_melody
    features["melisma_ids"] *= each.has_melody
    features["note_ids"][:, 1] *= each.has_rests
    features["melisma_ids"][..., 2] *= each.has_rests
    return features | {
        "countdown_hints": features["countdown_ids"],
        "mood_hints": moods,
        "source_hints": np.full_like(moods, SOURCES.index(each.source)),
    }


def _lines(each: TrainingSong, processor: SlmgProcessor) -> list[Features]:
    """The features of each line. The words of one that is broken, or repeats another, are not learnt.

    A song in bars keeps such a line for its notes. Any other song leaves it out.
    """
    features, lexicon = _features(each, processor), processor.tokenizer.lexicon
    lines, seen, end = [], set(), 0
    endings: list[tuple[int, str]] = []
    for notes, syllables in zip(each.song.lines, song_lines(each.song, lexicon), strict=True):
        start, end = end, end + len(syllables)
        line = {name: values[start:end] for name, values in features.items()}
        words = [syllable for syllable in syllables if syllable.plain]
        text = tuple(word.plain for word in words) or start  # a wordless line repeats no other
        if not each.is_segment and (text in seen or notes[0].line in each.broken_lines):
            if not (each.has_bars and each.has_melody):
                continue
            line["labels"] = np.full(len(syllables), -100)
        seen.add(text)
        rhyme, word = (words[-1].rhyme, words[-1].plain) if words else (0, "")
        answers = any(rhyme == earlier and word != other for earlier, other in endings[-_RHYMES_BACK:])
        endings.append((rhyme, word))
        lines.append(line | {"rhyme_hints": np.full(len(syllables), rhyme * answers)})
    return [_row(lines, end)] if each.is_segment else lines


def _row(lines: Sequence[Features], longest: int) -> Features:
    """Lines joined. In free rhythm, the first note has no gap and no rest, as a song's first has none."""
    row = {name: np.concatenate([line[name] for line in lines])[:longest] for name in lines[0]}
    if row["note_ids"][0, 0] and not row["place_ids"][0]:
        row["note_ids"][0, :2] = FIRST_NOTE_IDS[:2]
    return row


def _cut(lines: Sequence[Features], window: int, share: float = 1.0) -> Iterator[Features]:
    """Rows of whole lines and of even length, each filling up to about `share` of the window."""
    lengths = np.array([len(line["labels"]) for line in lines])
    count = np.ceil(lengths.sum() / (share * _FULLEST * window))
    numbers = (lengths.cumsum() - lengths / 2) * count // max(1, lengths.sum())
    for _, row in groupby(zip(numbers, lines, strict=True), lambda pair: pair[0]):
        yield _row([line for _, line in row], window)


def song_rows(each: TrainingSong, processor: SlmgProcessor, window: int) -> Iterator[Features]:
    return _cut(_lines(each, processor), window)


def with_cues_hidden(batch: Batch, rng: np.random.Generator) -> Batch:
    for names, share in _HIDDEN_CUES.items():
        rows = rng.random(len(batch["input_ids"])) < share
        for name, table in CUE_TABLES.items():
            table.hide(batch[name].numpy(), rows, names)
    return batch


def as_batch(rows: Sequence[Features]) -> Batch:
    return {name: torch.from_numpy(values) for name, values in pad(rows).items()}


def held_out_batches(songs: Sequence[TrainingSong], processor: SlmgProcessor, window: int) -> list[Batch]:
    """Batches with no hints, as `forward` sees a song that it is told nothing about."""
    rows = [row for each in songs for row in song_rows(each, processor, window)]
    rows = [{name: values for name, values in row.items() if name not in _HINTS} for row in rows]
    rows.sort(key=lambda row: len(row["labels"]))
    return list(map(as_batch, in_order(rows, 32)))


def generator_task(
    model: torch.nn.Module,
    processor: SlmgProcessor,
    train: Sequence[TrainingSong],
    held_out: Sequence[TrainingSong],
    schedule: Schedule,
    window: int,
) -> Task:
    songs = [_lines(each, processor) for each in train]
    cuttings = [[row for lines in songs for row in _cut(lines, window, share)] for share in _CUTTINGS]
    lengths = [[len(row["labels"]) for row in rows] for rows in cuttings]
    samplers = [batches_by_length(each, schedule.batch_size, schedule.seed) for each in lengths]
    epochs = [math.ceil(len(rows) / schedule.batch_size) for rows in cuttings]  # in steps
    turns = [(cutting, step) for cutting, steps in enumerate(epochs) for step in range(steps)]

    def batch_at(step: int) -> Batch:
        cutting, within = turns[step % len(turns)]
        indices = samplers[cutting](step // len(turns) * epochs[cutting] + within)
        rng = np.random.default_rng([schedule.seed, step])
        batch = as_batch([cuttings[cutting][index] for index in indices])
        hinted = rng.random(len(indices)) > _NO_HINTS
        for name, kept in _HINTS.items():
            batch[name] *= torch.from_numpy(hinted & (rng.random(len(indices)) < kept))[:, None]
        return with_cues_hidden(batch, rng)

    return Task(model, batch_at, held_out_batches(held_out, processor, window))
