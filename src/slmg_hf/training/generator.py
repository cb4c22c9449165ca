"""Train a generator from scratch."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from slmg_hf.models.configuration import SlmgConfig
from slmg_hf.models.modeling import SlmgForSongGeneration
from slmg_hf.models.processing import SlmgProcessor
from slmg_hf.models.tokenization import SlmgNoteTokenizer, SlmgSyllableTokenizer
from slmg_hf.training.examples import TrainingSong, common_words, generator_task
from slmg_hf.training.loop import CHECKPOINT_NAME, Progress, Schedule, fit
from slmg_hf.training.skipgram import start_from_skipgram


def _start_embeddings(
    model: SlmgForSongGeneration, processor: SlmgProcessor, songs: Sequence[TrainingSong], seed: int
) -> None:
    rows = [processor.encode_song(each.song, each.has_bars) for each in songs]
    encoder = model.encoder
    start_from_skipgram(encoder.syllables, [row["input_ids"].tolist() for row in rows], seed)
    start_from_skipgram(encoder.words, [row["word_ids"][row["word_ids"] > 0].tolist() for row in rows], seed)
    tunes = [
        row["note_ids"].ravel().tolist() for row, each in zip(rows, songs, strict=True) if each.has_melody
    ]
    start_from_skipgram(model.decoder.notes, tunes, seed, epochs=1)
    tokens = torch.cat([torch.from_numpy(row["input_ids"]) for row in rows])
    counts = 1 + tokens.bincount(minlength=model.config.vocab_size)
    encoder.priors.weight.data[:, 0] = counts.log() - counts.log().mean()


def train_generator(
    train: Sequence[TrainingSong],
    held_out: Sequence[TrainingSong],
    schedule: Schedule,
    folder: Path,
    sizes: Mapping[str, Any],
) -> tuple[SlmgForSongGeneration, SlmgProcessor, Progress]:
    corpus = [each for each in train if not each.has_bars]  # lead sheets and hymns are there for their metre
    lexicon = common_words(((word.plain for word in each.words()) for each in corpus), at_least=2)
    processor = SlmgProcessor(SlmgSyllableTokenizer(lexicon=lexicon), SlmgNoteTokenizer())
    with torch.random.fork_rng():
        torch.manual_seed(schedule.seed)
        model = SlmgForSongGeneration(
            SlmgConfig(vocab_size=len(lexicon.tokens), word_count=len(lexicon.words), **sizes)
        )
    if not (folder / CHECKPOINT_NAME).exists():
        _start_embeddings(model, processor, corpus, schedule.seed)
    task = generator_task(model, processor, train, held_out, schedule, model.config.window)
    return model, processor, fit(task, schedule, folder)
