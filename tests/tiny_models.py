"""A tiny model, and the ways in which a user opens one."""

import json
from pathlib import Path

import torch
import transformers
from hub_stand_in import USER

import slmg_hf
from slmg_hf import SlmgForSongGeneration

RELEASED = Path(__file__).parent / "released_checkpoint"  # tiny and random, as version 0.1.0 saved it
SHORT = {"syllables": 6, "seed": 0, "sentiment": "positive", "b3": 2}
COMPOSER, BASE = f"{USER}/composer", f"{USER}/base"
LOADERS = {
    "class": SlmgForSongGeneration.from_pretrained,
    "auto": transformers.AutoModel.from_pretrained,
    "pipeline": lambda name, **options: slmg_hf.pipeline(name, **options).model,
}


def tiny(**changes):
    return SlmgForSongGeneration.from_pretrained(RELEASED, **changes)


def logits(model):
    return model(torch.tensor([[7, 8, 9]])).logits


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
