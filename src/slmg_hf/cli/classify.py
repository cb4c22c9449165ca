"""slmg classify"""

import argparse
import json
from contextlib import suppress
from pathlib import Path

from slmg_hf import formats
from slmg_hf.cli.inputs import read_text, report, source_name, typed_words
from slmg_hf.cli.models import check_models, import_models, quiet_loading
from slmg_hf.errors import SlmgError
from slmg_hf.files import naming
from slmg_hf.song import SENTIMENTS, Song
from slmg_hf.text import parse_lyric
from slmg_hf.text.sheet import read_sheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="*")
    parser.add_argument("--file", help="a song file, a lyric as plain text, or - for standard input")
    parser.add_argument("--model", default="slmg-classifier", help="a classifier's name, folder or Hub id")
    parser.add_argument("--json", action="store_true")


def _read(name: str) -> list[str] | list[Song]:
    if Path(name).suffix.lower() in formats.READABLE:
        with suppress(formats.LyricOnlyError):
            return formats.read_songs(name)
    text = read_text(name)
    with naming(source_name(name)):
        sheet = read_sheet(text)
    report(source_name(name), *sheet.notices)
    return [sheet.text]


def run(args: argparse.Namespace) -> None:
    if bool(args.text) == bool(args.file):
        raise SlmgError("give either a text or --file")
    items = _read(args.file) if args.file else [typed_words(args.text, "give it with --file")]
    if not all(parse_lyric(item) if isinstance(item, str) else item.lyrics for item in items):
        raise SlmgError("there are no words to classify")
    check_models(args.model)
    import_models()
    from slmg_hf import SlmgForSentimentClassification

    quiet_loading()
    for positive in SlmgForSentimentClassification.from_pretrained(args.model).positive_probability(items):
        sentiment, probability = SENTIMENTS[positive > 0.5], round(max(positive, 1 - positive), 3)
        print(
            json.dumps({"sentiment": sentiment, "probability": probability})
            if args.json
            else f"{sentiment} {probability:.3f}"
        )
