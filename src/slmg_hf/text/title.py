"""A song's title: the one that it is given, or one from its words."""

import re

from slmg_hf.errors import SlmgError
from slmg_hf.files import one_line
from slmg_hf.text.word import CLINGING_WORDS

UNTITLED = "Untitled"
MAX_TITLE = 200  # characters
_USUAL_LENGTH, _LONGEST, _SHORTEST_CLAUSE = 8, 14, 3  # words
_JOINING = "and|but|or|so|yet|when|while|where|till|until|because|['’]cause|though|if|as"
_SUBJECT = "I|you|he|she|we|they"
_SENTENCE_END = re.compile(r"(?<=[a-z]{4}\.) |(?<=[!?;]) ")
# A comma or an "and" alone does not end a clause: it may stand between two adjectives or two nouns.
_CLAUSE_END = re.compile(
    rf"(?i), (?=(?:{_JOINING}|{_SUBJECT})\b)| (?=(?:{_JOINING}) (?:{_SUBJECT})\b)|: | ?[—–(]"
)


def checked_title(title: object) -> str:
    """A title that a user gave, on one line."""
    if not isinstance(title, str) or not 0 < len(line := " ".join(one_line(title).split())) <= MAX_TITLE:
        raise SlmgError(f"title must be text of 1 to {MAX_TITLE} characters")
    return line.encode(errors="replace").decode()  # a shell may pass bytes that are no text


def title_of(lyrics: str) -> str:
    """The first line, or if that is long its first whole sentence or clause, or else a later line's."""
    lines = [" ".join(line.split()) for line in lyrics.splitlines() if line.strip()]
    openings = [_openings(line) for line in lines]
    for longest in (_USUAL_LENGTH, _LONGEST):
        for opening in openings[0] if openings else ():
            if len(opening.split()) <= longest and not _runs_on(opening):
                return opening
    short = [opening for each in openings for opening in each if len(opening.split()) <= _USUAL_LENGTH]
    return next((opening for opening in short if not _runs_on(opening)), short[0] if short else UNTITLED)


def _openings(line: str) -> list[str]:
    """The line, its first sentence and its first clause."""
    sentence = _SENTENCE_END.split(line, maxsplit=1)[0]
    clauses = [sentence[: end.start()] for end in _CLAUSE_END.finditer(sentence[:1000])]
    long_enough = [clause for clause in clauses if len(clause.split()) >= _SHORTEST_CLAUSE]
    return [opening.rstrip(",;: ") for opening in (line, sentence, *long_enough[:1])]


def _runs_on(text: str) -> bool:
    """Whether it ends on a word such as "the", which leans on the next."""
    return text.lower().rpartition(" ")[2].replace("’", "'") in CLINGING_WORDS
