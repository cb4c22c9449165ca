"""Who made a song, as <creator> and <rights> elements."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from slmg_hf.formats.notation.heading import read_credits
from slmg_hf.song import Credit

_TYPES = {"music": "composer", "words": "lyricist", "arranged": "arranger", "translated": "translator"}
_ROLES = {kind: role for role, kind in _TYPES.items()} | {
    "poet": "words",
    "": "author",
    "rights": "copyright",
}


def find_credits(score: Element) -> list[Credit]:
    """Those that the file lists, and if it lists none, those that its first page prints."""
    listed = [
        (each.get("type", "") if each.tag == "creator" else "rights", each.text or "")
        for each in score.iterfind("identification/*")
        if each.tag in ("creator", "rights")
    ]
    if credits := [_credit(kind, name) for kind, name in listed if name.strip()]:
        return credits
    for printed in score.iterfind("credit"):
        kind = printed.findtext("credit-type", "")
        texts = [words.text or "" for words in printed.iter("credit-words")]
        for row in filter(str.strip, "\n".join(texts).splitlines()):
            credits += read_credits(row) or ([_credit(kind, row)] if kind and kind in _ROLES else [])
    return credits


def _credit(kind: str, name: str) -> Credit:
    return Credit(_ROLES.get(kind.strip().lower(), kind.strip().lower()), " ".join(name.split()))


def write_credits(credits: Sequence[Credit]) -> list[Element]:
    """The schema wants the creators first. Whoever wrote both is a lyricist and a composer."""
    elements = []
    for credit in sorted(credits, key=lambda credit: credit.role == "copyright"):
        for role in ("words", "music") if credit.role == "words and music" else (credit.role,):
            kind = {} if role in ("copyright", "author") else {"type": _TYPES.get(role, role)}
            elements.append(Element("rights" if role == "copyright" else "creator", kind))
            elements[-1].text = credit.name
    return elements
