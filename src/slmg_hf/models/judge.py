"""The classifier as the searches ask it. It has a vocabulary of its own, and meets theirs through text."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from slmg_hf.models.classifier import SlmgForSentimentClassification
from slmg_hf.models.tokenization import note_ids
from slmg_hf.runtime.cache import Cache
from slmg_hf.runtime.engines import Engine, engine_for
from slmg_hf.runtime.runners import Cached, Uncached, for_each_candidate, only_output
from slmg_hf.runtime.scores import log_sigmoid
from slmg_hf.search.beams import Beams
from slmg_hf.search.offers import Survivors
from slmg_hf.song import SENTIMENT_SIGNS
from slmg_hf.text import read_word
from slmg_hf.text.lexicon import PAD_ID, Lexicon, Syllable

_Ids = tuple[int, int]  # a syllable's token and word
_AT_ONCE = 64  # texts
_LONGEST_WORD = 40  # letters that are read of a word


def _as_tree(rows: Sequence[list[_Ids]]) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Rows as one tree, so that an opening that they share is read once.

    Gives the nodes' ids as [2, nodes], each node's distances to its ancestors, and where each row ends.
    """
    nodes: dict[tuple[int, _Ids], int] = {}  # by parent and ids
    ends = []
    for row in rows:
        node = -1
        for ids in row:
            node = nodes.setdefault((node, ids), len(nodes))
        ends.append(node)
    distances = np.full((len(nodes), len(nodes)), np.inf, np.float32)
    for node, (parent, _) in enumerate(nodes):
        if parent >= 0:
            distances[node] = distances[parent] + 1
        distances[node, node] = 0
    return np.array([ids for _, ids in nodes]).T.copy(), distances, ends


class SentimentJudge:
    """Judges whole texts for a lyricist. After `start`, it is also the `Judge` of a search."""

    def __init__(self, classifier: SlmgForSentimentClassification) -> None:
        self.classifier, self.window = classifier, classifier.config.window
        self._word_ids = lru_cache(4096)(self._spell)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Its cache cannot be pickled, as `datasets.map` would need."""
        return SentimentJudge, (self.classifier,)

    def _spell(self, word: str) -> list[_Ids]:
        syllables = self.classifier.lexicon.spell(read_word(word[:_LONGEST_WORD]))
        return [(each.token, each.word) for each in syllables]

    def _read_texts(self, rows: Sequence[list[_Ids]], engine: Engine) -> np.ndarray:
        classifier = self.classifier
        if not classifier.is_causal:
            padded = pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(classifier.device)
            tokens, words = padded.unbind(-1)
            negative, positive = classifier(tokens, (tokens != PAD_ID).long(), words).logits.float().T
            return (positive - negative).cpu().numpy()

        def read(distances: Tensor, *inputs: Tensor) -> list[Tensor]:
            return [classifier.reader(*inputs, Cache(distances, {}, {}))]

        (tokens, words), distances, ends = _as_tree(rows)
        no_notes = np.zeros((1, len(tokens), 3), np.int64)
        [odds] = engine(SentimentJudge, read, distances[None], tokens[None], words[None], no_notes)
        return engine.numpy(odds)[0, ends]

    @torch.no_grad()
    def log_probabilities(self, texts: Sequence[Sequence[str]], sentiment: str) -> np.ndarray:
        """log p(sentiment | the latest words), for each list of plain words."""
        rows, engine = [], engine_for(self.classifier)
        for words in texts:
            ids = [each for word in words[-self.window :] for each in self._word_ids(word)]
            rows.append(ids[-self.window :] or [(PAD_ID, 0)])
        odds = [self._read_texts(rows[at : at + _AT_ONCE], engine) for at in range(0, len(rows), _AT_ONCE)]
        return log_sigmoid(SENTIMENT_SIGNS[sentiment] * np.concatenate(odds))

    def start(self, beams: Beams, lexicon: Lexicon, engine: Engine, use_cache: bool) -> None:
        """`lexicon` is that of the beams' syllables. A bidirectional reader can keep no cache."""
        self.beams_lexicon, reader = lexicon, self.classifier.reader
        self.runner: Cached | Uncached
        if not self.classifier.is_causal:
            self.runner = Uncached(only_output, reader, latest=self.window)
        elif use_cache:
            self.runner = Cached(engine, only_output, reader, self.window, beams.songs, beams.width)
        else:
            self.runner = Uncached(only_output, reader)

    def log_odds(self, syllables: Sequence[Sequence[Syllable]], notes: np.ndarray) -> np.ndarray:
        rows, b1, self.b2, parts = notes.shape
        own, tokens = self.classifier.lexicon, self.beams_lexicon.tokens
        ids = np.array(
            [
                [(own.token_id(tokens[each.token]), own.word_ids.get(each.plain, 0)) for each in row]
                for row in syllables
            ]
        )
        pairs = note_ids(notes).reshape(rows, b1 * self.b2, parts)
        [odds] = self.runner(*for_each_candidate(b1 * self.b2, ids[..., 0], ids[..., 1], pairs))
        return odds.reshape(rows, b1, self.b2)

    def reorder(self, parents: np.ndarray) -> None:
        self.runner.reorder(parents)

    def keep(self, survivors: Survivors) -> None:
        self.runner.keep(survivors.parents, survivors.syllables * self.b2 + survivors.notes)
