"""What our models share as Hugging Face checkpoints."""

import zlib
from copy import deepcopy
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, Self

import torch
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from slmg_hf.checkpoints import contents
from slmg_hf.checkpoints.card import card_without_history, read_card
from slmg_hf.checkpoints.checksums import check_checksums, record_checksums
from slmg_hf.checkpoints.contents import ADAPTER_CONFIG, CARD, CONFIG, LYRICIST_FOLDER, REMOTE_MODULE
from slmg_hf.checkpoints.loading import loading, refuse_torch_dtype
from slmg_hf.checkpoints.names import is_hub_id, public_name
from slmg_hf.checkpoints.pushing import PrivateByDefault, withhold_readable_filter
from slmg_hf.checkpoints.shipped import InstalledCode
from slmg_hf.checkpoints.weights_only import WEIGHTS_ONLY
from slmg_hf.errors import SlmgError
from slmg_hf.files import naming
from slmg_hf.models.configuration import CHECKPOINT_FORMAT
from slmg_hf.models.sizes import check_sizes
from slmg_hf.models.standard_options import check_savable
from slmg_hf.song import SENTIMENTS

# What `transformers.pipeline` uses when it is given no task. The name differs from that of our registered
# task on purpose: with the same name, Transformers would ask for `trust_remote_code` every time.
_DEFAULT_PIPELINE = {"text-to-song": {"impl": f"{REMOTE_MODULE}.AutoSongPipeline", "pt": ["AutoModel"]}}


class _Card(NamedTuple):
    text: str
    checksum: int  # of the weights that it came with


def _what_opens(name: str | PathLike[str], saved: dict[str, Any], adapter: Path | None) -> str:
    """Advice on a checkpoint that is not one of our own models."""
    task = adapter and (contents.read_json(adapter).get("task_type") or "CAUSAL_LM")
    if task == "SEQ_CLS":
        return ": open an annotator with SlmgAnnotator.from_pretrained"
    if task == "CAUSAL_LM":
        return f": open a lyricist with slmg_hf.pipeline({str(name)!r})"
    if saved.get("model_type") in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES:
        return f": for it to write the words, give --lyricist, or slmg_hf.pipeline(lyricist={str(name)!r})"
    return ""


def _check_config(name: str | PathLike[str], saved: dict[str, Any]) -> None:
    if saved.get("checkpoint_format", 0) > CHECKPOINT_FORMAT:
        raise SlmgError(f"{name}: was saved by a newer version: upgrade slmg-hf")
    with naming(f"{name}: in {CONFIG}"):
        check_sizes(saved)


class SlmgPreTrainedModel(InstalledCode, PrivateByDefault, PreTrainedModel):
    """Loads as float32, with the files that go with its weights. The wrong checkpoint is an error."""

    accepts_loss_kwargs = False  # so `Trainer` divides the loss among its accumulation steps
    lyricist_folder: Path | None = None  # the files of the lyricist that is saved with it
    _replaces = contents.MODEL_FILES
    _loaded_card: _Card | None = None

    def __init__(self, config: PreTrainedConfig) -> None:
        super().__init__(config)
        config.checkpoint_format = CHECKPOINT_FORMAT  # in which it will be saved
        self._name_classes(config)

    def _name_classes(self, config: PreTrainedConfig) -> None:
        """Record in `config` what opens this model under `trust_remote_code=True`."""
        # A user's subclass is not in the package, so it goes by the name of the class that it extends.
        name = next(each.__name__ for each in type(self).__mro__ if each.__module__.startswith("slmg_hf."))
        classes = {"AutoConfig": self.config_class.__name__, "AutoModel": name}
        if name.endswith("Classification"):
            classes["AutoModelForSequenceClassification"] = name
            config.id2label = dict(enumerate(SENTIMENTS))
            config.label2id = {label: at for at, label in enumerate(SENTIMENTS)}
        config.auto_map = {auto: f"{REMOTE_MODULE}.{ours}" for auto, ours in classes.items()}
        config.custom_pipelines = deepcopy(_DEFAULT_PIPELINE) if name.endswith("Generation") else {}

    def _load_bundle(self, name: str, **where: Any) -> None:
        """Load the files that go with the weights, such as the lexicon."""
        raise NotImplementedError

    def _save_bundle(self, folder: Path) -> None:
        """Save those files, if it has any."""

    def _migrate(self, saved_format: int) -> None:
        """Supply the weights that an older format lacks."""

    def _checksum(self) -> int:
        """The same on any device, in float16 or float32."""
        checksum = 0
        for weight in self.parameters():
            if not weight.is_meta:
                checksum = zlib.crc32(weight.detach().half().contiguous().cpu().numpy(), checksum)
        return checksum

    def _check_weights(self, name: str | PathLike[str], report: dict[str, Any]) -> None:
        if report["missing_keys"]:
            raise SlmgError(f"{name}: lacks some of its weights, such as {min(report['missing_keys'])}")
        if misfits := [*report["unexpected_keys"], *(key for key, *_ in report["mismatched_keys"])]:
            raise SlmgError(f"{name}: has weights that do not fit its configuration, such as {min(misfits)}")
        for key, weight in self.named_parameters():
            if not (weight.is_meta or weight.detach().sum(dtype=torch.float32).isfinite()):
                raise SlmgError(f"{name}: is damaged: {key} is not finite")

    def _check_lexicon(self, name: str | PathLike[str]) -> None:
        holder = getattr(self, "bundle", self)  # a generator keeps its lexicon in its bundle
        lexicon = getattr(holder, "lexicon", None)
        sizes = lexicon and (len(lexicon.tokens), len(lexicon.words))
        if sizes and sizes != (self.config.vocab_size, self.config.word_count):
            raise SlmgError(f"{name}: its lexicon.json does not go with its weights")

    def _find_lyricist(self, name: str, where: dict[str, Any]) -> None:
        subfolder = str(PurePosixPath(where.get("subfolder", ""), LYRICIST_FOLDER))
        self.lyricist_folder = contents.fetch_lyricist(name, **where | {"subfolder": subfolder})

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: str | PathLike[str], *args: Any, **kwargs: Any
    ) -> Self:
        name = pretrained_model_name_or_path
        where = contents.take_hub_options(kwargs)
        wants_report = kwargs.pop("output_loading_info", False)
        refuse_torch_dtype(kwargs)
        if kwargs.get("dtype") in (None, "auto"):
            kwargs["dtype"] = torch.float32  # the files are float16, which is slow on a CPU
        # Weights that do not fit come back in the report, from which `_check_weights` makes one line.
        kwargs |= {"output_loading_info": True, "ignore_mismatched_sizes": True}
        kwargs |= {"use_safetensors": True, **WEIGHTS_ONLY}
        with loading(name, where) as found:
            saved, _ = cls.config_class.get_config_dict(found, **where)
            if saved.get("model_type") != (kind := cls.config_class.model_type):
                advice = _what_opens(name, saved, contents.find_file(found, ADAPTER_CONFIG, **where))
                raise SlmgError(f"{name}: is not a model of the kind {kind}{advice}")
            _check_config(name, saved)
            config = contents.find_file(found, CONFIG, **where) or Path()
            where = contents.at_same_commit(found, config, where)
            if defaults := contents.find_file(found, "generation_config.json", **where):
                contents.read_json(defaults)  # Transformers would pass over a damaged one
            model, report = super().from_pretrained(found, *args, **where, **kwargs)
            model._migrate(saved.get("checkpoint_format", CHECKPOINT_FORMAT))
            model._check_weights(name, report)
            model._load_bundle(found, **where)
            check_checksums(config.parent)
            model._check_lexicon(name)
            model._find_lyricist(found, where)
            if card := read_card(contents.find_file(found, CARD, **where)):
                model._loaded_card = _Card(card, model._checksum())
        model.name_or_path = public_name(name)
        # `Trainer` puts this in a card as the base model, where the Hub takes only one of its own ids.
        model.config.name_or_path = model.name_or_path if is_hub_id(model.name_or_path) else ""
        return (model, report) if wants_report else model  # type: ignore[return-value]

    def _card(self) -> str:
        """A card tells of the weights that it came with, so it does not outlive them."""
        if self._loaded_card and self._loaded_card.checksum == self._checksum():
            return self._loaded_card.text
        return card_without_history(f"a `{type(self).__name__}`", self.name_or_path)

    def _save(self, folder: Path, *args: Any, **kwargs: Any) -> None:
        if self.can_generate():
            check_savable(self.generation_config)
        super()._save(folder, *args, **kwargs)
        if kwargs.get("is_main_process", True):
            self._save_bundle(folder)
            if "state_dict" in kwargs:  # as from `Trainer`, which may upload whatever it saves
                withhold_readable_filter(folder)
            record_checksums(folder)
            contents.write_remote_code(folder)
            contents.copy_stock_model(self.lyricist_folder, folder / LYRICIST_FOLDER)
            if read_card(folder / CARD) or not (folder / CARD).exists():
                (folder / CARD).write_text(self._card(), "utf-8")
