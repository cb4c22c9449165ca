"""Words to syllables, stress and rhyme."""

from slmg_hf.text.lyric import Line, looks_foreign, parse_lyric
from slmg_hf.text.word import Word, plain_spelling, plain_words, read_word

__all__ = ["Line", "Word", "looks_foreign", "parse_lyric", "plain_spelling", "plain_words", "read_word"]
