"""The parts of benchmark.py that write songs, from Python and from the command line."""

import argparse
import runpy
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmark_tools import Cost, Rows, command, measure, row, slmg

import slmg_hf
from slmg_hf.checkpoints.names import COMPOSER, LYRICIST
from slmg_hf.tables import Cell

# Four syllables each, as the baseline's opening has. Nothing was tuned on them.
OPENINGS = ["the ferry leaves", "nobody saw", "along the wall", "we counted ten", "a cup of tea"]
SIZES = (4, 40)  # lines


def write_inputs() -> None:
    """A song and its lyric, at each size."""
    write = slmg_hf.pipeline(COMPOSER)
    for lines in SIZES:
        song = write(sentiment="positive", lines=lines, line_syllables=[8, 7], tempo=110, seed=lines)
        Path(f"{lines}.txt").write_text(song.lyrics)
        for format in ("json", "mid", "musicxml", "abc"):
            song.save(f"{lines}.{format}")


def composing(write: Any, **options: Any) -> Callable[[int], object]:
    return lambda run: write(
        OPENINGS[run % 5], sentiment=("positive", "negative")[run % 2], seed=run, **options
    )


def thesis_pipeline(vocabulary: int, device: str) -> Any:
    """The thesis's Transformers with random weights. Syllables that are in no word fill the vocabulary."""
    from slmg_hf.research.thesis import RECIPES
    from slmg_hf.text.lexicon import Lexicon

    shipped = slmg_hf.SlmgForSongGeneration.from_pretrained(COMPOSER).bundle
    spare = map(str, range(vocabulary - len(shipped.lexicon.tokens)))
    lexicon = Lexicon([*shipped.lexicon.tokens, *spare], shipped.lexicon.entries)
    processor = slmg_hf.SlmgProcessor(
        slmg_hf.SlmgSyllableTokenizer(lexicon=lexicon), slmg_hf.SlmgNoteTokenizer()
    )
    common = {"vocab_size": vocabulary, "word_count": len(lexicon.words), "window": 96}
    sizes = RECIPES["thesis-transformer"].settings
    vectors = dict.fromkeys(("syllable_size", "word_size"), sizes["skipgram_size"])
    model = slmg_hf.SlmgForSongGeneration(slmg_hf.SlmgConfig(**sizes, **vectors, **common))
    config = slmg_hf.SlmgClassifierConfig(**RECIPES["thesis-transformer-classifier"].settings, **common)
    shipped.classifier = slmg_hf.SlmgForSentimentClassification(config).eval()
    shipped.processor = shipped.classifier.processor = processor
    model.bundle = shipped
    return slmg_hf.SongPipeline(model=model.eval(), device=device)


def search(args: argparse.Namespace) -> Rows:
    """The search, warm, against the thesis's own on the CPU."""

    def beside(ours: Cost, theirs: float | None) -> dict[str, Cell]:
        return row(ours) | ({"Against": theirs, "Times as fast": theirs / ours.seconds} if theirs else {})

    write = slmg_hf.pipeline(COMPOSER, device=args.device)
    write("warm up", sentiment="positive")
    short, long = measure(composing(write, syllables=25), 15), measure(composing(write, syllables=100), 5)
    calls = measure(lambda _: [composing(write, syllables=25)(run) for run in range(64)])
    batch = measure(composing(write, syllables=25, count=64), 3)
    write = thesis_pipeline(20_934, args.device)
    write("warm up", sentiment="positive", syllables=6)
    thesis = measure(composing(write, syllables=25, b1=3, b2=3, b3=5, thesis_rule=True), 5)
    baseline = runpy.run_path(args.baseline)["seconds_per_song"] if args.baseline else lambda _: 0.0
    theirs = median(baseline(25) for _ in range(3))
    yield "25 syllables", beside(short, theirs)
    yield "100 syllables", beside(long, baseline(100))
    yield "25 syllables, at the thesis's sizes and rule", beside(thesis, theirs)
    yield "64 songs in one call, against 64 calls", beside(batch, calls.seconds)


def python(args: argparse.Namespace) -> Rows:
    """Python, warm, for 4 lines and for 40."""
    songs = {lines: slmg_hf.read_songs(f"{lines}.json")[0] for lines in SIZES}

    def sized(work: Callable[[int, int], object], runs: int = 3) -> dict[str, Cell]:
        work(SIZES[0], runs)
        return row(
            measure(partial(work, SIZES[0]), runs), measure(partial(work, SIZES[1]), min(runs, 1 + runs // 4))
        )

    for format in ("json", "mid", "musicxml", "abc"):
        yield f"Read {format}", sized(lambda n, _, f=format: slmg_hf.read_songs(f"{n}.{f}"), 9)
        yield f"Write {format}", sized(lambda n, _, f=format: songs[n].to_bytes(f), 9)
    for format in ("svg", "pdf"):
        yield f"Write {format}", sized(lambda n, _, f=format: songs[n].to_bytes(f))
    yield "Write mp3, instrumental", sized(lambda n, _: songs[n].to_bytes("mp3", instrumental=True), 1)
    yield "Write mp3, sung", sized(lambda n, _: songs[n].to_bytes("mp3"), 1)
    write = slmg_hf.pipeline(COMPOSER, device=args.device)
    yield "Classify", sized(lambda n, _: write.bundle.classifier.positive_probability([songs[n]]), 9)
    yield "Melody", sized(lambda n, run: write.melody(songs[n].lyrics, seed=run), 5)
    yield "Lyrics for a tune", sized(lambda n, run: write.lyrics(songs[n], seed=run), 5)
    yield "Rewrite half", sized(lambda n, run: write.rewrite(songs[n], range(1, n, 2), "both", seed=run), 5)
    for name in (COMPOSER, "slmg-gru"):
        write = slmg_hf.pipeline(name, device=args.device)
        yield (
            f"Compose, {name}",
            sized(lambda n, run, w=write: composing(w, lines=n, line_syllables=[8, 7])(run), 5),
        )
    write = slmg_hf.pipeline("slmg-abc", device=args.device)
    yield "Melody, slmg-abc", sized(lambda n, run: write.melody(songs[n].lyrics, seed=run))
    write = slmg_hf.pipeline(LYRICIST, device=args.device)
    write("warm up", sentiment="positive", lines=1)
    costs = measure(composing(write, lines=8), 3), measure(composing(write, lines=80))
    yield f"Compose, {LYRICIST}: 8 lines and 80", row(*costs)


def commands(args: argparse.Namespace) -> Rows:
    """Whole processes, for 4 lines and for 40."""
    options = ["--json", "--seed", 0, "--device", args.device, "--model"]
    compose = ["compose", OPENINGS[0], "--sentiment", "positive", *options]
    yield "slmg --help", row(slmg("--help", runs=3))
    for source, target in (("mid", "musicxml"), ("musicxml", "abc"), ("abc", "mid"), ("json", "pdf")):
        costs = (slmg("convert", f"{n}.{source}", "-o", f"out.{target}", "--force") for n in SIZES)
        yield f"slmg convert, {source} to {target}", row(*costs)
    for name, arguments in {
        "edit": ["edit", "--line", 1, "We counted the boats in the bay", "-o", "out.json"],
        "harmonize": ["harmonize", "-o", "out.json"],
        "convert, to a chord sheet": ["convert", "--chord-sheet", "-o", "out.pdf"],
    }.items():
        costs = (slmg(arguments[0], f"{n}.json", *arguments[1:], "--force", runs=3) for n in SIZES)
        yield f"slmg {name}", row(*costs)
    importing = partial(command, "-c", "from transformers import PreTrainedModel")
    pairs = [(importing(), slmg(*compose, COMPOSER)) for _ in range(3)]
    imported, composed = (sorted(costs)[1] for costs in zip(*pairs, strict=True))
    yield "Import transformers.PreTrainedModel", row(imported)
    cells = row(composed, slmg(*compose, COMPOSER, "--lines", SIZES[1]))
    yield f"slmg compose, {COMPOSER}", cells | {"Times the import": composed.seconds / imported.seconds}
    yield f"slmg compose, {LYRICIST}", row(*(slmg(*compose, LYRICIST, "--lines", n) for n in SIZES))
    yield "slmg melody", row(*(slmg("melody", f"{n}.txt", *options, COMPOSER) for n in SIZES))
    yield "slmg lyrics", row(*(slmg("lyrics", f"{n}.mid", *options, COMPOSER) for n in SIZES))
    costs = (slmg("rewrite", f"{n}.mid", "--lines", f"1-{n // 2}", *options, COMPOSER) for n in SIZES)
    yield "slmg rewrite, half", row(*costs)
    yield "slmg classify", row(*(slmg("classify", "--file", f"{n}.txt") for n in SIZES))
