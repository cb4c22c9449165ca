"""Time the package through Python and the command line. Run it on an idle Linux machine.

python scripts/benchmark.py search --baseline baseline_search.py
python scripts/benchmark.py songs
python scripts/benchmark.py finetune --data DIR
"""

import argparse
import math
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

OPENINGS = [
    "the ferry leaves at",
    "nobody saw the",
    "all along the wall",
    "we counted to ten",
    "a cup of tea and",
]
POEM = """The lamplighter walks where the cobblestones end
And counts all the windows that wait for a friend
The harbour is quiet, the ferries are tied
A lantern still swings on the opposite side"""


def seconds(work: Callable[[int], object], runs: int = 5) -> float:
    """The median of some runs, each given its number."""
    times = []
    for run in range(runs):
        start = time.perf_counter()
        work(run)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(*arguments: object) -> str:
    """The time and peak memory of a whole process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1024:.0f} MB"


def search(args: argparse.Namespace) -> None:
    """Our default search beside the thesis's. The baseline file has `seconds_per_song(syllables)`."""
    from slmg_hf import pipeline

    baseline, write = runpy.run_path(args.baseline)["seconds_per_song"], pipeline("slmg-transformer")
    write("warm up", sentiment="positive")
    for length in (25, 100):
        ours = seconds(
            lambda run, n=length: write(OPENINGS[run], sentiment="positive", syllables=n, seed=run)
        )
        theirs = baseline(length)
        print(f"{length} syllables: {ours:.3f} s against {theirs:.1f} s, {theirs / ours:.0f} times as fast")


def songs(args: argparse.Namespace) -> None:
    print("slmg --help:", command("-m", "slmg_hf", "--help"))
    print("import transformers.PreTrainedModel:", command("-c", "from transformers import PreTrainedModel"))
    for model in ("slmg-transformer", "slmg-lyricist"):
        options = ["--sentiment", "positive", "--lines", 8, "--model", model, "--json"]
        print(f"slmg compose, 8 lines, {model}:", command("-m", "slmg_hf", "compose", OPENINGS[0], *options))
    from slmg_hf import pipeline

    write, lyricist = pipeline("slmg-transformer"), pipeline("slmg-lyricist")
    short = {"sentiment": "negative", "syllables": 25}
    print(f"64 songs in one call: {seconds(lambda _: write(OPENINGS[1], count=64, **short), 1):.2f} s")
    print(f"One such song: {seconds(lambda run: write(OPENINGS[run], **short)):.3f} s")
    for stanzas in (7, 70):
        lyric = "\n".join([POEM] * stanzas)
        taken = seconds(lambda run, text=lyric: write.melody(text, seed=run), 1)
        print(f"A melody for {44 * stanzas} syllables: {taken:.2f} s")
    taken = seconds(lambda run: lyricist(OPENINGS[run], sentiment="positive", lines=8, seed=run), 3)
    print(f"8 lines from slmg-lyricist: {taken:.2f} s")


def finetune(args: argparse.Namespace) -> None:
    """Fine-tune on 50 of the hymns that no shipped model saw, and measure on those with other tunes."""
    with tempfile.TemporaryDirectory() as scratch:
        # A child's peak memory starts at its parent's, so this runs before torch is loaded here.
        listed = subprocess.check_output([sys.executable, __file__, "hymns", "--data", args.data], text=True)
        print(
            "slmg finetune:",
            command("-m", "slmg_hf", "finetune", *listed.splitlines(), "-o", f"{scratch}/model"),
        )
        before, after = (
            perplexities(name, _hymns(args.data)[1]) for name in ("slmg-transformer", f"{scratch}/model")
        )
    for name, old in before.items():
        print(f"Perplexity, {name}: {old:.1f} to {after[name]:.1f}, {after[name] / old - 1:+.0%}")


def _hymns(data: Path) -> tuple[list[Path], list]:
    from slmg_hf.corpus.versions import group_songs
    from slmg_hf.training.data import notated_songs

    found = notated_songs(data, "hymns")["test"]
    groups = group_songs([song for _, song in found], [True] * len(found))
    others = [song for (_, song), group in zip(found, groups, strict=True) if group not in groups[:50]]
    return [path for path, _ in found[:50]], others


def hymns(args: argparse.Namespace) -> None:
    print("\n".join(map(str, _hymns(args.data)[0])))


def perplexities(name: str, unseen: list) -> dict[str, float]:
    """For each syllable and each note. A syllable outside a model's vocabulary is spelt out."""
    import torch

    from slmg_hf import SlmgForSongGeneration
    from slmg_hf.evaluation.lyrics import lyric_nats
    from slmg_hf.text import parse_lyric

    model = SlmgForSongGeneration.from_pretrained(name)
    syllables = sum(line.syllables for song in unseen for line in parse_lyric(song.lyrics))
    lyric = sum(lyric_nats(model, song.lyrics) for song in unseen) / syllables
    with torch.no_grad():
        losses = [
            model(**model.companions.processor(songs=song, return_tensors="pt")).melody_losses
            for song in unseen
        ]
    melody = float(torch.cat(losses, 1).mean())
    return {"words": math.exp(lyric), "notes": math.exp(melody), "two together": math.exp(lyric + melody)}


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (search, songs, finetune, hymns)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--baseline")
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    benchmarks[arguments.benchmark](arguments)
