"""Transformers' own `Trainer` trains our models."""

import datasets
import pytest
import torch
import transformers
from hub_stand_in import USER
from huggingface_hub import ModelCard
from made_songs import made_song
from tiny_models import COMPOSER, RELEASED, logits, tiny

from slmg_hf import SlmgAbcConfig, SlmgForAbcGeneration, SlmgForSongGeneration, SlmgProcessor

pytestmark = [
    pytest.mark.filterwarnings("ignore:this model's copy filter"),
    pytest.mark.usefixtures("seeded"),
]


def trainer(model, rows, collate, folder, **options):
    options = {"max_steps": 12, "per_device_train_batch_size": 4, "learning_rate": 0.02} | options
    arguments = transformers.TrainingArguments(folder, use_cpu=True, disable_tqdm=True, **options)
    rows = datasets.Dataset.from_list(rows)
    return transformers.Trainer(model, arguments, collate, rows, rows)


@pytest.mark.parametrize("kind", ["generator", "classifier"])
def test_the_stock_trainer_fine_tunes(kind, tmp_path):
    model, songs = tiny(), [made_song(seed, 1 + seed % 3) for seed in range(8)]
    processor = model.bundle.processor
    rows = [processor.encode_song(song) for song in songs]
    if kind == "classifier":
        model = model.bundle.classifier
        rows = [row | {"labels": seed % 2} for seed, row in enumerate(rows)]
    training = trainer(model, rows, processor.collate, tmp_path)
    before = training.evaluate()["eval_loss"]
    training.train()
    assert training.evaluate()["eval_loss"] < 0.9 * before
    again = transformers.AutoModel.from_pretrained(tmp_path / "checkpoint-12")
    assert torch.equal(logits(again), logits(model.eval()))


def test_label_smoothing_in_the_stock_trainer_still_trains_the_melody(tmp_path):
    processor = SlmgProcessor.from_pretrained(RELEASED)
    rows = [processor.encode_song(made_song(seed, 1 + seed % 2)) for seed in range(4)]

    def gradients(factor):
        model = tiny(dropout=0.0).train()
        training = trainer(model, rows, processor.collate, tmp_path, label_smoothing_factor=factor)
        training.compute_loss(model, dict(processor.collate(rows))).backward()
        return [each.grad for each in (model.decoder.gap_head.weight, model.encoder.priors.weight)]

    (melody, lyric), barely, smoothed = map(gradients, (0, 1e-6, 0.3))
    torch.testing.assert_close(barely, [melody, lyric], rtol=0.01, atol=1e-3)
    torch.testing.assert_close(smoothed[0], melody, rtol=0.05, atol=1e-3)
    assert (smoothed[1] - lyric).norm() > 0.05 * lyric.norm()


@pytest.mark.parametrize("is_training", [True, False])
def test_label_smoothing_teaches_the_abc_writer_the_next_character(is_training, tmp_path):
    model = SlmgForAbcGeneration(SlmgAbcConfig(width=16, first_dropout=0.0, second_dropout=0.0))
    tunes = {"Over the hill": "C2 D2 E2 G2 |]", "Sing": "c8 |]"}
    rows = [model.encode(lyric, f"M:4/4\nL:1/8\nK:C\n{tune}") for lyric, tune in tunes.items()]
    training = trainer(model, rows, model.batch, tmp_path, label_smoothing_factor=1e-6)
    smoothed = training.compute_loss(model.train(is_training), model.batch(rows))
    assert smoothed.item() == pytest.approx(model(**model.batch(rows)).loss.item(), abs=1e-4)


def test_the_stock_trainer_trains_the_abc_writer(tmp_path):
    model, tune = SlmgForAbcGeneration(SlmgAbcConfig(width=32)), "M:4/4\nL:1/8\nK:C\nC2 D2 E2 G2 |]"
    rows = [model.encode("Over the hill", tune)] * 4
    trainer(model, rows, model.batch, tmp_path, max_steps=60, label_smoothing_factor=0.1).train()
    [written] = model.eval().generate("Over the hill", seed=0, temperature=0.1)
    assert written.startswith("M:4/4\nL:1/8\nK:C\n")


def test_label_smoothing_trains_the_classifier(tmp_path):
    model = tiny().bundle.classifier
    rows = [model.processor.encode_song(made_song(seed, 1)) | {"labels": seed % 2} for seed in range(4)]
    training = trainer(model, rows, model.processor.collate, tmp_path, label_smoothing_factor=0.1)
    before = training.evaluate()["eval_loss"]
    training.train()
    assert training.evaluate()["eval_loss"] < 0.9 * before


@pytest.mark.parametrize("base", ["slmg-transformer", RELEASED, COMPOSER])
def test_the_stock_trainer_pushes_a_model_with_a_valid_card_and_no_readable_filter(base, stand_in, tmp_path):
    tiny().push_to_hub("composer")
    model = SlmgForSongGeneration.from_pretrained(base)
    options = {"hub_model_id": f"{USER}/tuned", "hub_private_repo": True}
    rows = [model.bundle.processor.encode_song(made_song(0, 1))]
    trainer(model, rows, model.bundle.processor.collate, tmp_path / "run", **options).push_to_hub()
    assert ModelCard.load(f"{USER}/tuned").data.base_model == (base if base == COMPOSER else None)
    again = SlmgForSongGeneration.from_pretrained(f"{USER}/tuned")
    assert torch.equal(logits(again), logits(model))
    assert not again.bundle.copy_filter.is_readable


def test_accumulation_in_the_stock_trainer_does_not_scale_the_loss(tmp_path):
    processor, losses = SlmgProcessor.from_pretrained(RELEASED), []
    for size, steps in ((4, 1), (2, 2)):
        options = {"per_device_train_batch_size": size, "gradient_accumulation_steps": steps, "max_steps": 1}
        rows = [processor.encode_song(made_song(0, 1))] * 4
        losses.append(trainer(tiny(dropout=0.0), rows, processor.collate, tmp_path, **options).train()[1])
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)
