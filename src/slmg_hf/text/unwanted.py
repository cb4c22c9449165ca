"""Words and phrases that a song does not have unless its user asks."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """For whole words; for the ends of phrases; and for the last words of those."""
    text = files(__package__).joinpath("unwanted.txt").read_text("utf-8")
    entries = re.sub("#.*", "", text).split()
    phrases = [entry for entry in entries if "_" in entry]
    return (
        re.compile(f"(?:{'|'.join(entry for entry in entries if '_' not in entry)})(?:'s?)?"),
        re.compile(f"(?:^|_)(?:{'|'.join(phrases)})$"),
        re.compile("|".join(re.split(r"_(?:\)\?)?", phrase)[-1] for phrase in phrases)),
    )


def is_unwanted(word: str) -> bool:
    return bool(_patterns()[0].fullmatch(word))


def may_end_unwanted_phrase(word: str) -> bool:
    return bool(_patterns()[2].fullmatch(word))


def ends_unwanted_phrase(words: Sequence[str]) -> bool:
    return bool(_patterns()[1].search("_".join(words[-4:])))
