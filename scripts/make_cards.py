"""Write hub_cards/ and demo/ from the package, after measuring the shipped models if asked.

python scripts/make_cards.py --corpus corpus --data data     # measure them all first
python scripts/make_cards.py slmg-gru --corpus corpus --data data
python scripts/make_cards.py --results slmg-gru=runs/gru     # take what `slmg evaluate -o` wrote
python scripts/make_cards.py                                 # keep the results that the package has

A card joins its template in hub/templates, the README.md that training wrote beside the weights, the figures
in hub/results, and the credits in hub/cards.py. A test fails if the cards are out of date.
"""

import argparse
import json
import re
import sys
import tempfile
import tomllib
from pathlib import Path

from slmg_hf.checkpoints.names import SONGWRITER
from slmg_hf.checkpoints.shipped import shipped_names
from slmg_hf.cli import main as slmg
from slmg_hf.corpus.release import write_dataset
from slmg_hf.hub import cards
from slmg_hf.hub.trees import write_space_sources

ROOT = Path(__file__).parent.parent
COMPOSER_TABLES = "realism guidance prediction"
MEASURES = {  # the arguments of `slmg evaluate`, up to the model's name
    "slmg-transformer": f"{COMPOSER_TABLES} mood whole-songs distributions --model",
    "slmg-gru": f"{COMPOSER_TABLES} --model",
    "slmg-lyricist": "subjects prediction --model",
    SONGWRITER: "briefs --model",
    "slmg-classifier": "classifier --classifier",
    "slmg-annotator": "annotator --annotator",
    "slmg-abc": "abc --model",
    cards.DATASET: "3.5",
}


def keep_results(name: str, folder: Path) -> None:
    """results.json has the figures, and results.md says what was measured."""
    tables = json.loads((folder / "results.json").read_text("utf-8"))
    summary, *sections = (folder / "results.md").read_text("utf-8").split("\n## ")
    captions = dict(each.partition("\n\n|")[0].split("\n\n", 1) for each in sections)
    is_composer = MEASURES[name].endswith("--model")
    given = [line for line in re.findall("(?m)^- .*", summary) if is_composer or line.startswith("- Limit")]
    captions = {title: captions[title] for title in tables}
    results = {"given": "\n".join(given), "captions": captions, "tables": tables}
    (cards.RESULTS / f"{name}.json").write_text(json.dumps(results, indent=1) + "\n", "utf-8")


def measure(name: str, options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "results")
        arguments = MEASURES[name].split() + [name] * (name != cards.DATASET)
        if code := slmg(["evaluate", *arguments, *options, "-o", str(output)]):
            sys.exit(code)
        keep_results(name, output)


def requirements() -> str:
    """What the demo needs, at the versions that the tests pass with."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lines = (ROOT / "constraints.txt").read_text("utf-8").lower().replace("_", "-").splitlines()
    pins = {line.partition("==")[0]: line for line in lines}
    needs = [*project["dependencies"], *project["optional-dependencies"]["demo"]]
    pinned = sorted(pins.get(re.split(r"[^\w-]", each)[0], each) for each in needs)
    return "# The package itself is the wheel that app.py unpacks.\n" + "".join(
        f"{each}\n" for each in pinned
    )


def write_cards(root: Path) -> None:
    texts = {name: cards.model_card(name) for name in shipped_names()}
    texts |= {cards.PACKAGE: cards.package_card(), cards.SPACE: cards.space_card()}
    with tempfile.TemporaryDirectory() as scratch:
        texts[cards.DATASET] = cards.dataset_card(write_dataset(Path(scratch), None), has_lyrics=False)
    for folder in ("hub_cards", "demo"):
        (root / folder).mkdir(exist_ok=True)
    for name, text in texts.items():
        (root / "hub_cards" / f"{name}.md").write_text(text, "utf-8")
    (root / "demo/README.md").write_text(texts[cards.SPACE], "utf-8")
    write_space_sources(root / "demo")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="to measure (default: all without --results)"
    )
    parser.add_argument("--results", action="append", default=[], metavar="NAME=DIR")
    passed_on = ("corpus", "data", "limit", "device")
    for option in passed_on:
        parser.add_argument(f"--{option}", help="as for `slmg evaluate`")
    args = parser.parse_args()
    names, taken = [*shipped_names(), cards.DATASET], dict(each.partition("=")[::2] for each in args.results)
    if unknown := {*args.names, *taken} - {*names, SONGWRITER}:  # it is measured only if it is named
        parser.error(f"{min(unknown)} is not one of {', '.join(names)} or {SONGWRITER}")
    if (args.names or args.corpus or args.data) and not (args.corpus and args.data):
        parser.error("measuring needs both --corpus and --data")
    for name, path in taken.items():
        keep_results(name, Path(path).parent if path.endswith(".json") else Path(path))
    options = [f"--{option}={value}" for option in passed_on if (value := getattr(args, option))]
    for name in args.names or [name for name in names if args.corpus and name not in taken]:
        measure(name, options)
    cards.REQUIREMENTS.write_text(requirements(), "utf-8")
    write_cards(ROOT)


if __name__ == "__main__":
    main()
