"""What a user calls a model. Nothing here imports torch, so a wrong name is refused at once."""

import re
from os import PathLike
from pathlib import Path

from slmg_hf.checkpoints.shipped import resolve, shipped_names
from slmg_hf.checks import check_path
from slmg_hf.errors import SlmgError
from slmg_hf.files import naming

COMPOSER, LYRICIST, SONGWRITER = "slmg-transformer", "slmg-lyricist", "slmg-songwriter"


# The Hub's oldest models also go by a name with no owner. Any other such name is a typo, and is not sent.
_WITHOUT_OWNER = re.compile(
    r"(distil)?gpt2(-medium|-large|-xl)?|openai-gpt|ctrl"
    r"|(albert|bert|camembert|distilbert|distilroberta|roberta|t5|xlm|xlnet)-[a-z0-9-]+"
)


def is_hub_id(name: str) -> bool:
    """By its form alone."""
    has_owner = name.count("/") == 1 and not (name.startswith((".", "/", "~")) or name.endswith("/"))
    return has_owner or bool(_WITHOUT_OWNER.fullmatch(name))


def locate(name: str | PathLike[str]) -> str:
    """The folder or Hub id of a model. A name that can be neither is an error."""
    if name == SONGWRITER:  # it has no files of its own
        return SONGWRITER
    with naming(check_path("a model", name)):
        found = resolve(name)
        if not (Path(found).is_dir() or is_hub_id(found)):
            raise SlmgError(
                f"is not a folder, a Hub id, or one of {', '.join([SONGWRITER, *shipped_names()])}"
            )
    return found


def public_name(name: str | PathLike[str]) -> str:
    """What a song or a card calls a model: never the path to it."""
    return Path(name).resolve().name if Path(name).is_dir() else str(name)
