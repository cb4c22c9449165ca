"""The fields of Transformers' GenerationConfig. Each is honoured, or else refused by name.

A token is a syllable. Options come in layers: the model's generation config, one that is given, and keywords.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import torch
from transformers import GenerationConfig

from slmg_hf.checks import check_flag
from slmg_hf.errors import SlmgError
from slmg_hf.request import LOWEST_TEMPERATURE, OPTION_NAMES, SEEDS, Request, SearchSettings, split_options
from slmg_hf.search.stock_processors import STOCK_FIELDS, stock_fields

LENGTHS = ("max_new_tokens", "max_length", "min_new_tokens", "min_length")
STOPS = ("max_time", "stop_strings", "eos_token_id")
WATCHING = ("stopping_criteria", "streamer")  # only keywords can give these
SHAPES = ("syllables", "line_syllables", "form", "lines")  # our own ways to give a length
_OUR_NAMES = {"num_beams": "b3", "num_return_sequences": "count"}
_OF_THE_CALL = ("use_cache", "return_dict_in_generate")  # they do not change the song
_HONOURED = {*LENGTHS, *STOPS, *STOCK_FIELDS, *_OUR_NAMES, *_OF_THE_CALL, "do_sample", "temperature"}
# These do nothing at 1, as the others do nothing at 0 or False.
_IDLE_AT_ONE = "length_penalty encoder_repetition_penalty guidance_scale num_beam_groups bos_token_id".split()


@cache
def _standard_names() -> set[str]:
    return {name for name in vars(GenerationConfig()) if not name.startswith(("_", "transformers_"))}


def drawn_seed() -> int:
    """From torch's generator, so that `transformers.set_seed` makes a song repeat."""
    return int(torch.randint(SEEDS, (), device="cpu"))


def in_our_names(options: Mapping[str, Any]) -> dict[str, Any]:
    """An option that is None counts as left out."""
    given = {name: value for name, value in options.items() if value is not None}
    for theirs, ours in _OUR_NAMES.items():
        if theirs in given and given.setdefault(ours, given[theirs]) != given.pop(theirs):
            raise SlmgError(f"{theirs} is another name for {ours}: give only one")
    return given


def _over(defaults: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """A length that is given in our way or in Transformers' replaces a default that is given in the other."""
    replaced: tuple[str, ...] = ()
    if not options.keys().isdisjoint(LENGTHS):
        replaced = (*SHAPES, *LENGTHS)
    elif not options.keys().isdisjoint(SHAPES):
        replaced = LENGTHS
    return {name: value for name, value in defaults.items() if name not in replaced} | options


def with_defaults(options: Mapping[str, Any], *configs: GenerationConfig | None) -> dict[str, Any]:
    """`options` over the configs, the last of which is the weakest. What is not honoured is refused here."""
    merged: dict[str, Any] = {}
    known = _standard_names() | {*OPTION_NAMES}  # a config may hold anything else besides
    for config in reversed([each for each in configs if each is not None]):
        merged = _over(merged, in_our_names({name: getattr(config, name, None) for name in known}))
    merged = _over(merged, in_our_names(options))
    for name in sorted(merged.keys() & _standard_names() - _HONOURED):
        if merged.pop(name) not in ((1,) if name in _IDLE_AT_ONE else (0, [])):
            raise SlmgError(f"{name} has no meaning in Sentimental Beam Search: leave it out")
    return merged


def read_request(options: Mapping[str, Any]) -> tuple[Request, SearchSettings]:
    """From what `with_defaults` gave. The count, the lengths and the stops are the caller's to read."""
    read_elsewhere = {*_HONOURED, *WATCHING, "count"} - {"temperature"}
    ours = {name: value for name, value in options.items() if name not in read_elsewhere}
    check_flag("do_sample", samples := options.get("do_sample", True))
    if not samples:  # the key and the tune still come from a seed, since the likeliest tune is a drone
        ours = {"seed": 0} | ours | {"temperature": LOWEST_TEMPERATURE}
    request, settings = split_options(ours, {} if "seed" in ours else {"seed": drawn_seed()})
    return request, replace(settings, stock=stock_fields(options))


def check_savable(config: GenerationConfig) -> None:
    """Before anything is written. Unless `do_sample` is set, Transformers refuses a temperature."""
    config._from_model_config = False  # or our options in it are lost on loading
    config.do_sample = config.do_sample is not False
    try:
        config.validate(strict=True)
        config.to_json_string()
    except (ValueError, TypeError) as error:
        raise SlmgError(f"generation_config cannot be saved: {' '.join(str(error).split())}") from error
