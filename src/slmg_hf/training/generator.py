"""Train a generator from scratch."""

from collections.abc import Sequence
from itertools import chain

import torch
from torch import nn

from slmg_hf.copy_filter import CopyFilter
from slmg_hf.models.bundle import Bundle
from slmg_hf.models.classifier import SlmgForSentimentClassification
from slmg_hf.models.configuration import SlmgConfig
from slmg_hf.models.modeling import SlmgForSongGeneration
from slmg_hf.models.processing import SlmgProcessor
from slmg_hf.models.tokenization import SlmgNoteTokenizer, SlmgSyllableTokenizer
from slmg_hf.training.data import barred_songs, corpus_segments, corpus_songs
from slmg_hf.training.examples import TrainingSong, common_words, generator_task, with_moods
from slmg_hf.training.folders import CHECKPOINT_NAME
from slmg_hf.training.loop import Progress, fit
from slmg_hf.training.recipe import Job
from slmg_hf.training.skipgram import start_from_skipgram


def _start_embeddings(model: SlmgForSongGeneration, songs: Sequence[TrainingSong], seed: int) -> None:
    rows = [model.bundle.processor.encode_song(each.song, each.has_bars) for each in songs]
    encoder = model.encoder
    start_from_skipgram(
        [encoder.vectors or encoder.syllables], [row["input_ids"].tolist() for row in rows], seed
    )
    start_from_skipgram(
        [encoder.words], [row["word_ids"][row["word_ids"] > 0].tolist() for row in rows], seed
    )
    melodies = [
        row["note_ids"].ravel().tolist() for row, each in zip(rows, songs, strict=True) if each.has_melody
    ]
    notes: list[nn.Embedding] = [each.notes for each in model.decoder.modules() if hasattr(each, "notes")]  # type: ignore[misc]
    start_from_skipgram(notes, melodies, seed, epochs=1)
    tokens = torch.cat([torch.from_numpy(row["input_ids"]) for row in rows])
    counts = 1 + tokens.bincount(minlength=model.config.vocab_size)
    encoder.priors.weight.data[:, 0] = counts.log() - counts.log().mean()


def train_generator(job: Job) -> tuple[SlmgForSongGeneration, Progress]:
    """On whole songs or, with the setting `segment`, on the corpus's segments of that many notes."""
    sizes = dict(job.settings)
    classifier = SlmgForSentimentClassification.from_pretrained(sizes.pop("classifier"))
    tunes, songs = barred_songs(job.corpus, job.data), corpus_songs(job.corpus, "train")
    if segment := sizes.pop("segment", 0):
        sizes["window"] = segment
        train, held_out = (corpus_segments(job.corpus, split, segment) for split in ("train", "validation"))
    else:
        train, held_out = list(songs), corpus_songs(job.corpus, "validation")
    if size := sizes.pop("skipgram_size", 0):
        sizes |= {"syllable_size": size, "word_size": size}
    lexicon = common_words(((word.plain for word in each.words()) for each in songs), at_least=2)
    sizes |= {"vocab_size": len(lexicon.tokens), "word_count": len(lexicon.words)}
    model = SlmgForSongGeneration(SlmgConfig(**sizes))
    train += with_moods(tunes["train"], classifier)
    held_out += tunes["validation"]
    known = [each.song for each in chain(songs, *tunes.values())]
    copy_filter = CopyFilter().covering(known, published=True)
    processor = SlmgProcessor(SlmgSyllableTokenizer(lexicon=lexicon), SlmgNoteTokenizer())
    model.bundle = Bundle(processor, copy_filter, classifier.half())
    if not (job.work / CHECKPOINT_NAME).exists():
        _start_embeddings(model, songs, job.schedule.seed)
    task = generator_task(model, processor, train, held_out, job.schedule, model.config.window)
    return model, fit(task, job.schedule, job.work)
