"""The checkpoints that come with the package."""

from os import PathLike
from pathlib import Path
from typing import Any

PRETRAINED = Path(__file__).parent.parent / "pretrained"
SHIPPED_COPY_FILTER = PRETRAINED / "slmg-transformer" / "copy_filter.safetensors"


def shipped_names() -> list[str]:
    return sorted(folder.name for folder in PRETRAINED.glob("slmg-*") if folder.suffix != ".checkpoints")


def resolve(name: str | PathLike[str]) -> str:
    """The folder of a shipped model. Any other name, or the user's own model, is returned as it is."""
    is_shipped = name in shipped_names() and not any(Path(name).glob("*config.json"))
    return str(PRETRAINED / name if is_shipped else name)


class InstalledCode:
    """For a class whose code is in this package, and is never copied into a checkpoint."""

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Transformers calls this after `trust_remote_code`, and would then save copies of our modules."""


class ShippedNames(InstalledCode):
    """Lets a Hugging Face class's `from_pretrained` take the name of a shipped model."""

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: str | PathLike[str], *args: Any, **kwargs: Any
    ) -> Any:
        return super().from_pretrained(resolve(pretrained_model_name_or_path), *args, **kwargs)  # type: ignore[misc]
