"""The vocabularies of syllables and of notes."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from transformers import PreTrainedTokenizer

from slmg_hf.checkpoints.contents import read_json
from slmg_hf.checkpoints.pushing import PrivateByDefault
from slmg_hf.checkpoints.shipped import ShippedNames
from slmg_hf.music.steps import PITCHES, SPANS
from slmg_hf.text import parse_lyric
from slmg_hf.text.lexicon import BOS, LONGEST_WORD, PAD, SPECIAL_TOKENS, UNKNOWN, UNKNOWN_ID, Lexicon
from slmg_hf.text.tokens import ends_word, token_text

LEXICON_FILE = "lexicon.json"
NOTE_TOKENS = (
    PAD,
    *(f"gap:{span}" for span in SPANS),
    *(f"rest:{span}" for span in SPANS),
    *(f"pitch:{pitch}" for pitch in PITCHES),
)
FIRST_NOTE_IDS = (1, 1 + len(SPANS), 1 + 2 * len(SPANS))  # of the gaps, the rests and the pitches
FIRST_MELISMA_IDS = (FIRST_NOTE_IDS[0], FIRST_NOTE_IDS[2], FIRST_NOTE_IDS[0])  # a gap, a pitch and a length


def note_ids(notes: np.ndarray) -> np.ndarray:
    """The tokens of notes that are given as [..., 3] indices of gap, rest and pitch, with -1 for none."""
    return np.where(notes < 0, 0, notes + FIRST_NOTE_IDS)


class _ListTokenizer(ShippedNames, PrivateByDefault, PreTrainedTokenizer):
    model_input_names: ClassVar = ["input_ids", "attention_mask"]

    def __init__(self, tokens: Sequence[str], **kwargs: Any) -> None:
        self._tokens, self._ids = list(tokens), {token: number for number, token in enumerate(tokens)}
        super().__init__(**{**kwargs, "pad_token": PAD, "split_special_tokens": True})

    @property
    def vocab_size(self) -> int:
        return len(self._tokens)

    def get_vocab(self) -> dict[str, int]:
        return dict(self._ids)

    def _convert_token_to_id(self, token: str) -> int:
        return self._ids[token]

    def _convert_id_to_token(self, index: int) -> str:
        return self._tokens[index]


class SlmgSyllableTokenizer(_ListTokenizer):
    """A token for each sung syllable of a text."""

    vocab_files_names: ClassVar = {"vocab_file": LEXICON_FILE}

    def __init__(self, vocab_file: str | None = None, lexicon: Lexicon | None = None, **kwargs: Any) -> None:
        if vocab_file:
            lexicon = Lexicon(**read_json(Path(vocab_file)))
        self.lexicon = lexicon or Lexicon(SPECIAL_TOKENS, {})
        super().__init__(self.lexicon.tokens, **{**kwargs, "unk_token": UNKNOWN, "bos_token": BOS})

    def _tokenize(self, text: str, **kwargs: Any) -> list[str]:
        words = (word for line in parse_lyric(text) for word in line.words)
        return [self._tokens[syllable.token] for word in words for syllable in self.lexicon.spell(word)]

    def _convert_token_to_id(self, token: str) -> int:
        return self._ids.get(token, UNKNOWN_ID)

    def _pad(self, *args: Any, **kwargs: Any) -> Any:
        """Every encoding ends here. The models also read which word each syllable completes."""
        encoded = super()._pad(*args, **kwargs)
        ids, lexicon = encoded["input_ids"], self.lexicon
        encoded["word_ids"] = [
            lexicon.syllable(lexicon.begun(ids[max(0, at - LONGEST_WORD) : at]), token).word
            for at, token in enumerate(ids)
        ]
        return encoded

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        return "".join(token_text(token) + " " * ends_word(token) for token in tokens).strip()

    def save_vocabulary(self, save_directory: str, filename_prefix: str | None = None) -> tuple[str]:
        path = Path(save_directory, "-".join(filter(None, [filename_prefix, LEXICON_FILE])))
        lexicon = {"tokens": self.lexicon.tokens, "words": self.lexicon.entries}
        path.write_text(json.dumps(lexicon, ensure_ascii=False, separators=(",", ":")) + "\n", "utf-8")
        return (str(path),)


class SlmgNoteTokenizer(_ListTokenizer):
    """Three tokens for each note, such as "gap:12 rest:0 pitch:4". See `slmg_hf.music.steps.Step`."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(NOTE_TOKENS, **kwargs)

    def _tokenize(self, text: str, **kwargs: Any) -> list[str]:
        return text.split()
