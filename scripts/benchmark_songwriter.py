"""The part of benchmark.py that times slmg-songwriter. It downloads 6.2 GB the first time."""

import argparse
import os
import pty
import subprocess
import sys
import time
from functools import partial
from statistics import median

from benchmark_tools import Cost, Rows, apart, command, measure, row

import slmg_hf
from slmg_hf.checkpoints.names import SONGWRITER
from slmg_hf.checkpoints.songwriter import BASE
from slmg_hf.tables import Cell

# Nothing was tuned on them.
BRIEFS = [
    "a leaving song for Noor, our nurse, who is moving to Perth",
    "a sad song about selling my late father's boat",
    "a funny song about a sourdough starter called Gerald",
]


def ours(device: str) -> tuple[list[Cost], list[float], list[str], Cost, float]:
    """Each verse and chorus, the seconds to its first line, and its words. Then an MP3, and its length."""
    import soundfile

    write = slmg_hf.pipeline(SONGWRITER, device=device)
    write(about="a song to warm up", lines=1, seed=0).save("warm.mp3")
    firsts, lyrics = [], []

    def verse_and_chorus(at: int, _: int) -> None:
        times = [time.perf_counter()]
        song = write(
            about=BRIEFS[at],
            form="verse chorus",
            seed=at,
            on_line=lambda _: times.append(time.perf_counter()),
        )
        firsts.append(times[1] - times[0])
        lyrics.append(f"{song.title}\n{song.lyrics}")

    costs = [measure(partial(verse_and_chorus, at)) for at in range(len(BRIEFS))]
    sung = measure(
        lambda _: write(about=BRIEFS[0], form="verse chorus verse chorus", seed=0).save("song.mp3")
    )
    return costs, firsts, lyrics, sung, soundfile.info("song.mp3").duration


def at_two_sizes(device: str) -> tuple[Cost, Cost]:
    """A song of 8 lines and one of 80, none of which comes again."""
    write = slmg_hf.pipeline(SONGWRITER, device=device)
    write(about="a song to warm up", lines=1, seed=0)

    def verses(count: int) -> Cost:
        return measure(lambda _: write(about=BRIEFS[1], form=" ".join(["verse"] * count), seed=0))

    return verses(2), verses(20)


def theirs(lyrics: list[str], device: str) -> float:
    """Seconds for `generate` to write as many tokens as the lyrics have on average, from a plain request."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from slmg_hf.checkpoints.base_models import fetch_base

    def product_seconds(dtype: torch.dtype) -> float:
        """A step is mostly such products, and a whole model in float32 would need 12 GB to try."""
        weights = torch.ones(128_000, 2048, dtype=dtype, device=device)
        return measure(lambda _: torch.nn.functional.linear(weights[:1], weights).cpu(), 5).seconds

    folder, dtype = fetch_base(BASE), min(torch.bfloat16, torch.float32, key=product_seconds)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).to(device)
    chat = [{"role": "user", "content": f"Write a verse and a chorus: {BRIEFS[0]}"}]
    prompt = tokenizer.apply_chat_template(
        chat, add_generation_prompt=True, enable_thinking=False, return_tensors="pt"
    ).to(device)
    tokens = sum(len(tokenizer.encode(lyric)) for lyric in lyrics) // len(lyrics)
    generate = partial(model.generate, **prompt, use_cache=True)
    generate(max_new_tokens=1)
    return measure(lambda _: generate(min_new_tokens=tokens, max_new_tokens=tokens)).seconds


def seconds_to_first_line(brief: str, device: str) -> float:
    """Of the command, which shows its lines only at a terminal."""
    screen, terminal = pty.openpty()
    options = ["--model", SONGWRITER, "--about", brief, "--device", device, "--seed", "0", "--json"]
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "slmg_hf", "compose", *options], stderr=terminal) as process:
        os.close(terminal)
        with os.fdopen(screen) as shown:
            line, seconds = shown.readline(), time.perf_counter() - start
            process.kill()
    print(f"The first line was: {line.strip()}", file=sys.stderr)
    return seconds


def songwriter(args: argparse.Namespace) -> Rows:
    """Songs from briefs. All but the command are warm."""

    def beside(seconds: float, other: float) -> dict[str, Cell]:
        return {"Seconds": seconds, "Against": other, "Times as long": seconds / other}

    costs, firsts, lyrics, sung, length = apart(ours, args.device)
    mean, generating = sum(cost.seconds for cost in costs) / len(costs), apart(theirs, lyrics, args.device)
    usual = row(Cost(mean, max(cost.megabytes for cost in costs)))
    yield (
        "A verse and a chorus, against `generate`",
        usual | {"Against": generating, "Times as fast": generating / mean},
    )
    yield "Its first line, against all of it", beside(sum(firsts) / len(firsts), mean)
    yield "An MP3 of two verses and choruses, against its length", row(sung) | beside(sung.seconds, length)
    yield "Two verses, and twenty", row(*apart(at_two_sizes, args.device))
    starting = median(seconds_to_first_line(brief, args.device) for brief in BRIEFS)
    importing = command("-c", "from transformers import PreTrainedModel", runs=3).seconds
    yield "`slmg compose` to its first line, against importing `PreTrainedModel`", beside(starting, importing)
