"""The card that goes with a checkpoint."""

import re
from collections.abc import Mapping
from pathlib import Path

from slmg_hf.checkpoints.shipped import shipped_names

_METADATA = "---\nlibrary_name: slmg-hf\nlanguage: en\ntags: [music, lyrics, sentiment]\n---\n"
PRIVACY = (
    "No song, title, file name or path is stored here. But the weights can reveal the songs, the vocabulary "
    "may list their words, and the copy filter can confirm a guess at a passage. "
    "Share this model only as widely as those songs."
)


def card_text(title: str, summary: str, sections: Mapping[str, str]) -> str:
    body = "".join(f"\n## {name}\n\n{text}\n" for name, text in sections.items())
    return f"{_METADATA}\n# {title}\n\n{summary}\n{body}"


def read_card(path: Path | None) -> str | None:
    """The text of a card of ours, even if its owner has edited it. Any other README is no part of a model."""
    text = path.read_text("utf-8-sig", errors="replace") if path and path.is_file() else ""
    return text if re.match(r"---\n(.+\n)*?library_name: slmg-hf\n", text) else None


def card_name(name: str) -> str:
    """What a card calls the model `name`. A folder's name may be private, so it is not given."""
    return name if name in shipped_names() or "/" in name else "another model of its owner's"


def card_without_history(kind: str, base: str) -> str:
    """For weights that came without a card, or have changed since their card was written."""
    summary = f"This is {kind} for the slmg-hf package."
    summary += f" It began as {card_name(base)}." if base else ""
    data = "Not recorded. Results for other weights do not hold for these."
    return card_text("A model with no record of its training", summary, {"Data": data, "Privacy": PRIVACY})
