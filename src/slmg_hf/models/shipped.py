"""The checkpoints that come with the package."""

from os import PathLike
from pathlib import Path
from typing import Any

PRETRAINED = Path(__file__).parent.parent / "pretrained"


def resolve(name: str | PathLike[str]) -> str:
    """The folder of a shipped model. Any other name, and a folder of the user's, is returned as it is."""
    shipped = {folder.name: str(folder) for folder in PRETRAINED.glob("slmg-*")}
    return str(name) if Path(name).is_dir() else shipped.get(str(name), str(name))


class ShippedNames:
    """Lets a Hugging Face class's `from_pretrained` take the name of a shipped model."""

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: str | PathLike[str], *args: Any, **kwargs: Any
    ) -> Any:
        return super().from_pretrained(resolve(pretrained_model_name_or_path), *args, **kwargs)  # type: ignore[misc]
