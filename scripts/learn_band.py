"""Remake the band's grooves, fills and piano patterns: python scripts/learn_band.py GROOVE POP909

Each of the two is the data set's folder or archive. docs/research/data.md says where to get them.
"""

import argparse
import json
from pathlib import Path, PurePosixPath

from slmg_hf.arranging.learnt import LEARNT
from slmg_hf.corpus.archives import all_files
from slmg_hf.training.grooves import learn_drums
from slmg_hf.training.piano_patterns import learn_piano

CREDITS = [
    "The grooves and fills are averages and excerpts of the Groove MIDI Dataset by Google LLC (Gillick,"
    " Roberts, Engel, Eck and Bamman 2019), https://magenta.tensorflow.org/datasets/groove, under CC BY 4.0,"
    " https://creativecommons.org/licenses/by/4.0/.",
    "The piano patterns are learnt from POP909 (Wang et al. 2020), copyright 2020 Music X Lab, under the MIT"
    " licence.",
]


def is_wanted(path: PurePosixPath) -> bool:
    return path.suffix == ".mid" or path.name in ("info.csv", "beat_midi.txt", "chord_midi.txt")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groove", type=Path)
    parser.add_argument("pop909", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=LEARNT)
    options = parser.parse_args()
    groove, pop909 = (dict(all_files(path, is_wanted)) for path in (options.groove, options.pop909))
    learnt = learn_drums(groove) | {"piano": learn_piano(pop909)}
    options.output.write_text(json.dumps({"credits": CREDITS, **learnt}, separators=(",", ":")) + "\n")
    print(", ".join(f"{name}: {len(patterns)}" for name, patterns in learnt.items()))


if __name__ == "__main__":
    main()
