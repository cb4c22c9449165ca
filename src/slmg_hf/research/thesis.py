"""The recipes of the thesis's systems, with its sizes and settings.

Our networks differ from the thesis's. Blocks are normalised and residual, GRU layers included. The decoder
attends only to the lyric so far, because the search has no later syllables to give it. The Transformer
classifier is causal. The generators also learn from the songs with true bars.

The manual's figures come from runs with larger batches, given with `--set`:

- Generators: `batch_size=256 learning_rate=0.0004 steps=6000 validate_every=200`, which is as many tokens.
- Skip-gram vectors: `skipgram_size=V learning_rate=0.001 steps=1600 validate_every=200`, with 5,120 notes a
  batch.
- Classifiers: `learning_rate=0.0002 patience=5`, with batches of 256, 128 and 64 for 20, 50 and 100 notes.
  The thesis has 64, 32 and 16, which `segment` does not set.
- The annotator: `batch_size=32` for GoEmotions.
- Kaur and Rahurkar's networks: `batch_size=128 steps=3500 validate_every=250`.
"""

from typing import Any

from slmg_hf.models.sizes import ClassifierSizes, GeneratorSizes
from slmg_hf.training.recipe import CORPUS, GOEMOTIONS, NOTATED, Recipe, sizes_of, trainer
from slmg_hf.training.schedule import Schedule

# Adam at 0.0001 for 30 epochs, which on the clean corpus's segments of 20 notes are about so many steps.
_GENERATOR_SCHEDULE = Schedule(24_000, 64, 1e-4, 0.0, warmup=0.0, validate_every=800)
_CLASSIFIER_SCHEDULE = Schedule(6_600, 64, 1e-4, 0.0, warmup=0.0, validate_every=220)
_GRU = {"architecture": "gru", "lyric_layers": 4, "melody_layers": 4, "initializer_range": 0.08}


def _settings(config: type, replaced: tuple[str, ...], **changes: Any) -> dict[str, Any]:
    return {name: value for name, value in sizes_of(config, **changes).items() if name not in replaced}


def _generator(summary: str, heads: int, **sizes: Any) -> Recipe:
    sizes |= {"melody_width": 256, "lyric_heads": heads, "melody_heads": heads}
    sizes |= {"segment": 20, "skipgram_size": 128, "classifier": "slmg-classifier"}
    settings = _settings(GeneratorSizes, ("window", "syllable_size", "word_size"), **sizes)
    trained_on, train = f"{CORPUS}, in segments; {NOTATED}", trainer("training.generator", "train_generator")
    return Recipe(summary, trained_on, train, _GENERATOR_SCHEDULE, ("corpus",), settings)


def _classifier(summary: str, **sizes: Any) -> Recipe:
    settings = _settings(ClassifierSizes, ("window",), layers=6, word_size=0, segment=20, folds=8, **sizes)
    trained_on = f"the surely labelled segments of {CORPUS}"
    train = trainer("training.classifier", "cross_validate")
    return Recipe(summary, trained_on, train, _CLASSIFIER_SCHEDULE, ("corpus",), settings)


RECIPES = {
    "thesis-gru": _generator("The thesis's GRU generator with attention: 4 + 4 layers of 256.", 1, **_GRU),
    "thesis-transformer": _generator(
        "The thesis's Transformer generator: 12 + 12 blocks, 16 heads, width 256.",
        16,
        lyric_layers=12,
        melody_layers=12,
        expansion=8,
    ),
    "autonlmc": _generator(
        "The thesis's baseline: one GRU encoder, and a decoder for each part of a note.",
        1,
        decoders=3,
        **_GRU,
    ),
    "thesis-lstm-classifier": _classifier(
        "The thesis's bidirectional LSTM classifier, 6 layers of 256, with cross-validation.",
        architecture="lstm",
        syllable_size=246,
        width=256,
    ),
    "thesis-transformer-classifier": _classifier(
        "The thesis's Transformer classifier: 6 blocks, 8 heads, width 128, with cross-validation.",
        syllable_size=118,
        width=128,
        heads=8,
        expansion=16,
    ),
    "thesis-annotator": Recipe(
        "The thesis's annotator: all of BERT-base, tuned on each data set of `stages` in turn.",
        f"{GOEMOTIONS}, Edmonds Dance (Edmonds and Sedoc 2021) or both, as the setting `stages` says",
        trainer("training.annotator", "train_whole_annotator"),
        Schedule(10**6, 16, 5e-5, 0.0, warmup=0.1),  # `epochs` ends a stage sooner
        ("data",),
        {"backbone": "google-bert/bert-base-uncased", "stages": "goemotions,edmonds", "epochs": 10},
    ),
}
