"""What our models share as Hugging Face checkpoints."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from transformers import PreTrainedModel

from slmg_hf.errors import SlmgError
from slmg_hf.models.configuration import CHECKPOINT_FORMAT
from slmg_hf.models.shipped import resolve, shipped_names

_WHERE = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")


def public_name(name: str | PathLike[str]) -> str:
    """What a song or a card calls a model: never the path to it."""
    return Path(name).resolve().name if Path(name).is_dir() else str(name)


@contextmanager
def loading(name: str | PathLike[str]) -> Iterator[str]:
    """Yield where the model `name` is, and turn a failure to load it into one line."""
    found = resolve(name)
    if not Path(found).is_dir() and (
        found.count("/") != 1 or found.startswith((".", "/", "~")) or found.endswith("/")
    ):
        raise SlmgError(f"{name}: is not a folder, a Hub id, or one of {', '.join(shipped_names())}")
    try:
        yield found
    except SlmgError:
        raise
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise SlmgError(f"{name}: cannot be loaded: {str(error).strip().splitlines()[0]}") from error


class SlmgPreTrainedModel(PreTrainedModel):
    """Loads as float32, with the files that go with its weights. The wrong checkpoint is an error."""

    def _load_companions(self, name: str, **where: Any) -> None:
        raise NotImplementedError

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: str | PathLike[str], *args: Any, **kwargs: Any
    ) -> Self:
        name, kind = pretrained_model_name_or_path, cls.config_class.model_type
        where = {option: kwargs[option] for option in _WHERE if kwargs.get(option) is not None}
        wants_report = kwargs.pop("output_loading_info", False)
        with loading(name) as found:
            saved, _ = cls.config_class.get_config_dict(found, **where)
            if saved.get("model_type") != kind:
                raise SlmgError(f"{name}: is not a model of the kind {kind}")
            if saved.get("checkpoint_format", 0) > CHECKPOINT_FORMAT:
                raise SlmgError(f"{name}: was saved by a newer version: upgrade slmg-hf")
            if kwargs.get("dtype") in (None, "auto"):
                kwargs["dtype"] = torch.float32
            kwargs |= {"output_loading_info": True, "use_safetensors": True}
            model, report = super().from_pretrained(found, *args, **kwargs)
            if report["missing_keys"]:
                raise SlmgError(f"{name}: lacks some of its weights, such as {min(report['missing_keys'])}")
            model._load_companions(found, **where)
        model.name_or_path = model.config.name_or_path = public_name(name)
        return (model, report) if wants_report else model  # type: ignore[return-value]
