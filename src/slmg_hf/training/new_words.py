"""Making room in a trained generator for the words of a user's songs."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import nn

from slmg_hf.models.bundle import Bundle
from slmg_hf.models.modeling import SlmgForSongGeneration
from slmg_hf.models.processing import SlmgProcessor
from slmg_hf.models.tokenization import SlmgSyllableTokenizer
from slmg_hf.text.lexicon import UNKNOWN_ID, UNKNOWN_OPEN_ID, Lexicon
from slmg_hf.training.examples import TrainingSong


def _grow(embedding: nn.Embedding, like: Sequence[int]) -> None:
    """Add a copy of each of these rows."""
    embedding.weight = nn.Parameter(torch.cat([embedding.weight.data, embedding.weight.data[list(like)]]))
    embedding.num_embeddings = len(embedding.weight)


def _learn_words(model: SlmgForSongGeneration, bundle: Bundle, lexicon: Lexicon) -> Bundle:
    """A new syllable or word starts as the unknown one, whose probability the new syllables share."""
    old, encoder = bundle.lexicon, model.encoder
    unknowns = [UNKNOWN_ID if closes else UNKNOWN_OPEN_ID for closes in lexicon.closes[len(old.tokens) :]]
    for embedding in filter(None, (encoder.syllables, encoder.vectors, encoder.priors)):
        _grow(embedding, unknowns)
    encoder.priors.weight.data[len(old.tokens) :] -= math.log(1 + len(unknowns))
    _grow(encoder.words, [0] * (len(lexicon.words) - len(old.words)))
    model.config.vocab_size, model.config.word_count = len(lexicon.tokens), len(lexicon.words)
    processor = SlmgProcessor(SlmgSyllableTokenizer(lexicon=lexicon), bundle.processor.note_tokenizer)
    return replace(bundle, processor=processor)


def add_to_vocabulary_and_filter(composer: SlmgForSongGeneration, songs: Sequence[TrainingSong]) -> int:
    """Add the songs' words to the vocabulary, and the songs to the copy filter. Returns how many were new."""
    old = composer.bundle
    # Sorted, because a vocabulary in the order of singing would quote the songs.
    words = sorted((word for each in songs for word in each.words()), key=lambda word: word.plain)
    new = _learn_words(composer, old, old.lexicon.extended(words))
    new.copy_filter = new.copy_filter.covering([each.song for each in songs])
    composer.bundle = new
    return len(new.lexicon.words) - len(old.lexicon.words)
