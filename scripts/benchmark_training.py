"""The parts of benchmark.py that train."""

import argparse
import math
import os
from pathlib import Path
from statistics import fmean

from benchmark_tools import Rows, apart, measure, row, slmg

import slmg_hf
from slmg_hf.checkpoints.names import COMPOSER
from slmg_hf.tables import Cell


def training(args: argparse.Namespace) -> Rows:
    """Steps of the recipes on random rows of 72 syllables, against the device's peak for square matrices."""
    os.environ |= {"CUDA_VISIBLE_DEVICES": ""} if args.device == "cpu" else {}
    from dataclasses import replace

    import torch
    from torch.utils.flop_counter import FlopCounterMode

    from slmg_hf.models.tokenization import FIRST_NOTE_IDS
    from slmg_hf.runtime.precision import has_fast_bfloat16
    from slmg_hf.training.loop import Task, fit
    from slmg_hf.training.recipes import RECIPES

    side, steps = (2048, 4) if args.device == "cpu" else (8192, 100)
    square = torch.randn(
        side, side, device=args.device, dtype=torch.bfloat16 if has_fast_bfloat16() else None
    )
    peak = 2e-9 * side**3 / min(measure(lambda _: (square @ square)[0, 0].item()).seconds for _ in range(8))
    yield f"Matrix product, {square.dtype}", {"GFLOPS": peak}
    shipped = slmg_hf.SlmgConfig.from_pretrained(COMPOSER)
    for name in (COMPOSER, "slmg-gru"):
        recipe = RECIPES[name]
        config = slmg_hf.SlmgConfig(
            vocab_size=shipped.vocab_size, word_count=shipped.word_count, **recipe.settings
        )
        ids = torch.randint(config.vocab_size, (recipe.schedule.batch_size, 72))
        batch = dict.fromkeys(("input_ids", "word_ids", "labels"), ids) | {
            "attention_mask": torch.ones_like(ids)
        }
        batch["note_ids"] = torch.tensor(FIRST_NOTE_IDS) + ids[..., None] % 16
        task = Task(
            slmg_hf.SlmgForSongGeneration(config),
            lambda _, b=batch: b,
            [{k: v[:1] for k, v in batch.items()}],
        )
        with FlopCounterMode(display=False) as counter:  # the model's products, and not the optimizer's
            task.model(**batch).loss.backward()
        fit(task, replace(recipe.schedule, steps=1), Path("warm", name))
        taken: list[float] = []
        schedule = replace(recipe.schedule, steps=steps)
        cost = measure(lambda _: taken.append(fit(task, schedule, Path("timed", name)).seconds / steps))  # noqa: B023
        rate = counter.get_total_flops() / taken[0] / 1e9
        cells = {
            "GFLOPS": rate,
            "% of the peak": 100 * rate / peak,
            "Syllables a second": ids.numel() / taken[0],
        }
        yield name, cells | {"Peak MB": cost.megabytes}


def _hymns(corpus: Path) -> tuple[list[Path], list[slmg_hf.Song]]:
    """Fifty hymns that no shipped model saw, as files that name no style, and the others with other tunes."""
    from dataclasses import replace

    from slmg_hf.corpus.tunes import read_tunes
    from slmg_hf.corpus.versions import group_songs

    found = [
        replace(tune.song, style=None) for tune in read_tunes(corpus, "test") if tune.collection == "hymns"
    ]
    groups = group_songs(found, [True] * len(found))
    paths = [Path(f"hymn-{at}.json").absolute() for at in range(50)]
    for song, path in zip(found, paths, strict=False):
        song.save(path)
    return paths, [song for song, group in zip(found, groups, strict=True) if group not in groups[:50]]


def _off_beat(songs: list[slmg_hf.Song]) -> float:
    from slmg_hf.research.evaluation.melody_features import is_off_beat

    return 100 * fmean(is_off_beat(note, song) for song in songs for note in song.notes)


def _off_beat_of(name: str, unseen: list[slmg_hf.Song]) -> dict[str, Cell]:
    """In its settings of each hymn's first four lines, with no style asked for."""
    write = slmg_hf.pipeline(name)
    lyrics = ["\n".join(song.lyrics.split("\n")[:4]) for song in unseen]
    return {
        "Notes off the beat, %": _off_beat([write.melody(each, seed=at) for at, each in enumerate(lyrics)])
    }


def _perplexities(name: str, unseen: list[slmg_hf.Song]) -> dict[str, Cell]:
    """For each syllable and each note. A syllable outside a model's vocabulary is spelt out."""
    import torch

    from slmg_hf.research.evaluation.lyrics import lyric_nats
    from slmg_hf.text import parse_lyric

    model = slmg_hf.SlmgForSongGeneration.from_pretrained(name).requires_grad_(False)
    syllables = sum(line.syllables for song in unseen for line in parse_lyric(song.lyrics))
    lyric = sum(lyric_nats(model, song.lyrics) for song in unseen) / syllables
    losses = [
        model(**model.bundle.processor(songs=song, return_tensors="pt")).melody_losses for song in unseen
    ]
    return {"Perplexity of words": math.exp(lyric), "Of notes": math.exp(float(torch.cat(losses, 1).mean()))}


def finetune(args: argparse.Namespace) -> Rows:
    """`slmg finetune` of the composer alone on hymns, and the perplexity of hymns with other tunes."""
    paths, unseen = apart(_hymns, args.corpus)
    costs = {
        count: slmg("finetune", *paths[:count], "--model", COMPOSER, "-o", f"tuned-{count}")
        for count in (5, 50)
    }
    yield "The hymns themselves", {"Notes off the beat, %": _off_beat(unseen)}
    yield "Before", _perplexities(COMPOSER, unseen) | _off_beat_of(COMPOSER, unseen)
    for count, cost in costs.items():
        name = f"tuned-{count}"
        yield f"{count} hymns", row(cost) | _perplexities(name, unseen) | _off_beat_of(name, unseen)
