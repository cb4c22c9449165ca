"""How each of our own models is trained. This needs no torch, so a wrong request is refused at once."""

from collections.abc import Mapping
from pathlib import Path

from slmg_hf.errors import SlmgError
from slmg_hf.models.sizes import ClassifierSizes, GeneratorSizes
from slmg_hf.training.folders import check_run
from slmg_hf.training.recipe import CORPUS, GOEMOTIONS, NOTATED, Job, Recipe, sizes_of, trainer
from slmg_hf.training.schedule import Schedule

RECIPES = {
    "slmg-annotator": Recipe(
        "An adapter for a text encoder, which labels lyrics as positive or negative.",
        f"{GOEMOTIONS}; then Edmonds Dance (Edmonds and Sedoc 2021), and model-labelled lyrics from the "
        "training songs of Yu, Srivastava and Canales's corpus, OpenEWLD and the Open Hymnal Project",
        trainer("training.annotator", "train_annotator"),
        # Its accuracy still rises once its held-out loss has stopped falling, so the last weights are kept.
        Schedule(1125, 24, 9e-4, warmup=4 / 75, fall=0.75, validate_every=375, keep="last"),
        settings={"backbone": "intfloat/e5-small-v2", "rank": 16},
    ),
    "slmg-classifier": Recipe(
        "A small causal Transformer that judges the sentiment of words and notes, and guides the search.",
        f"{CORPUS}, in segments of 20 notes; {GOEMOTIONS}; and the modes and valence ratings of {NOTATED}",
        trainer("training.classifier", "train_classifier"),
        Schedule(1000, 192, 6e-3, 0.15, "muon", validate_every=100),
        settings=sizes_of(ClassifierSizes),
    ),
    "slmg-transformer": Recipe(
        "A Transformer that writes a lyric and its melody, a syllable and a note at a time.",
        f"{CORPUS}; and {NOTATED}",
        trainer("training.generator", "train_generator"),
        Schedule(5500, 48, 5e-3, 1.0, "muon", warmup=0.02, validate_every=250),
        ("corpus",),
        settings=sizes_of(GeneratorSizes, classifier="slmg-classifier"),
    ),
    "slmg-gru": Recipe(
        "A GRU with attention that writes a lyric and its melody, a syllable and a note at a time.",
        f"{CORPUS}; and {NOTATED}",
        trainer("training.generator", "train_generator"),
        Schedule(4500, 48, 5e-3, 1.0, "muon", warmup=0.02, validate_every=250),
        ("corpus",),
        settings=sizes_of(
            GeneratorSizes,
            classifier="slmg-classifier",
            architecture="gru",
            melody_layers=4,
            melody_width=256,
            melody_heads=4,
        ),
    ),
    "tunes": Recipe(
        "A generator that writes a lyric and its melody, a syllable at a time, and has learnt real tunes.",
        f"{CORPUS}; and then, for its melody decoder, {NOTATED}",
        trainer("training.tunes", "train_on_tunes"),
        Schedule(600, 32, 4e-3, 0.5, "muon", warmup=0.03, validate_every=200, keep="last"),
        ("corpus",),
        {"base": "slmg-transformer", "dropout": 0.15},
    ),
    "slmg-lyricist": Recipe(
        "An adapter that makes a pretrained language model write lyrics.",
        f"the best-kept passages of {CORPUS}",
        trainer("training.lyricist", "train_lyricist"),
        Schedule(140, 8, 1e-3, warmup=0.08, validate_every=70),
        ("corpus",),
        {"backbone": "HuggingFaceTB/SmolLM2-135M", "rank": 16},
    ),
    "harmony": Recipe(
        "Two small networks: one writes progressions, and the other finds the chords for a tune.",
        "the training songs of CoCoPops, POP909, OpenEWLD and the Open Hymnal Project",
        trainer("training.harmony.chord_model", "train_harmony"),
        Schedule(1500, 32, 5e-3, 0.3, validate_every=250),
        ("corpus",),
        {"leader_width": 128, "follower_width": 96, "dropout": 0.3},
    ),
}


def prepare(
    name: str,
    output: Path,
    corpus: Path | None = None,
    data: Path | None = None,
    changes: Mapping[str, str] | None = None,
    resume: bool = False,
    force: bool = False,
    *,
    recipes: Mapping[str, Recipe],
) -> Job:
    """The job for the recipe `name`. What can be seen to be wrong is refused before anything is loaded."""
    if name not in recipes:
        raise SlmgError(f"there is no recipe {name[:40]!r}: choose from {', '.join(recipes)}")
    recipe, folders, changes = recipes[name], {"corpus": corpus, "data": data}, changes or {}
    schedule, settings = recipe.changed(changes)
    for needed in recipe.needs:
        if not (folder := folders[needed]) or not folder.is_dir():
            raise SlmgError(f"{name} needs --{needed}, a folder that exists")
    run = check_run(output, resume, force)
    return Job(name, recipe, changes, schedule, settings, corpus or Path(), data or Path(), run)
