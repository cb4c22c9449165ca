"""The cards of the shipped models, the data set and the Space.

Each joins a template, the card that training wrote, and what `slmg evaluate` measured.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import CardData, ModelCard, RepoCard

from slmg_hf.checkpoints import songwriter
from slmg_hf.checkpoints.contents import ADAPTER_CONFIG, CARD, CONFIG, read_json
from slmg_hf.checkpoints.names import SONGWRITER
from slmg_hf.checkpoints.shipped import PRETRAINED, shipped_names
from slmg_hf.tables import Estimate, as_markdown

DATASET, SPACE = "slmg-corpus", "slmg-demo"
PACKAGE = "slmg-hf"  # a model repository that holds the wheel: not every account may have a Space
RESULTS = Path(__file__).with_name("results")
REQUIREMENTS = Path(__file__).with_name("space_requirements.txt")
NO_LYRICS = "no-lyrics"  # the tag of the data set that has only the labels
_LYRICS_TERMS = {"license": "other", "license_name": "lyrics-and-tunes-are-their-owners"}

# For each source: the words by which a card mentions it, its citation, and its terms.
_SOURCES = {
    "Yu, Srivastava": (
        'Y. Yu, A. Srivastava and S. Canales, "Conditional LSTM-GAN for melody generation from lyrics", 2021',
        "The data set is under an MIT-style licence. Its songs are commercial, and are their owners'",
    ),
    "CoCoPops": (
        "CoCoPops (Arthur and Condit-Schultz 2023)",
        "None are stated for its commercial melodies. The McGill Billboard chords are CC0",
    ),
    "POP909": ("POP909 (Wang and others 2020)", "MIT, but the tunes are commercial"),
    "OpenEWLD": ("OpenEWLD", "Meant to be in the public domain, though some of its songs are not"),
    "Open Hymnal": ("The Open Hymnal Project", "Each hymn states that it is in the public domain"),
    "GoEmotions": (
        'D. Demszky and others, "GoEmotions: a dataset of fine-grained emotions", 2020',
        "Released by Google Research. The copy that was used states no terms",
    ),
    "Edmonds Dance": (
        'D. Edmonds and J. Sedoc, "Multi-emotion classification for song lyrics", 2021',
        "None are stated, and the lyrics are commercial",
    ),
    "Groove MIDI": ("The Groove MIDI Dataset (Gillick and others 2019), by Google LLC", "CC BY 4.0"),
    "poem_sentiment": ("poem_sentiment (Sheng and Uthus 2020), only for testing", "CC BY 4.0"),
    "SmolLM2": ("HuggingFaceTB/SmolLM2-135M", "Apache-2.0"),
    "SmolLM3": ("HuggingFaceTB/SmolLM3-3B", "Apache-2.0"),
    "e5-small": ("intfloat/e5-small-v2", "MIT"),
}
_THESIS = (
    "Chunhui Bao, [Generating music with sentiments](https://ink.library.smu.edu.sg/etd_coll/374), "
    "a master's thesis at Singapore Management University, 2021"
)


def _cell(value: Any) -> Any:
    return Estimate(**value) if isinstance(value, Mapping) else value


def _results(name: str) -> str:
    path = RESULTS / f"{name}.json"
    if not path.exists():
        return "## Results\n\nNone has been measured."
    results = read_json(path)
    parts = ["## Results", "From `slmg evaluate`. A 95% interval follows a figure in brackets."]
    parts.append(results["given"])
    for title, rows in results["tables"].items():
        table = {row: {column: _cell(each) for column, each in cells.items()} for row, cells in rows.items()}
        parts += [f"### {title}", results["captions"].get(title), as_markdown(table)]
    return "\n\n".join(filter(None, parts))


def _credit(text: str) -> str:
    rows = [f"| {source} | {terms} |" for word, (source, terms) in _SOURCES.items() if word in text]
    return "\n".join(["| Source | Terms |", "|---|---|", *rows]) if rows else ""


def _install(namespace: str | None, has_package: bool) -> str:
    if not namespace:
        return "It comes with the slmg-hf package."
    wheel = f', or get its wheel with `hf download {namespace}/{PACKAGE} --include "*.whl" --local-dir .`'
    needs = "It needs the slmg-hf package, which is not on PyPI. Install that from a checkout"
    return needs + (wheel if has_package else ".")


def _render(
    template: str, namespace: str | None, metadata: dict[str, Any], has_package: bool = False, **values: Any
) -> str:
    """Without a namespace, the examples use the shipped models. `has_package` says that it has the wheel."""
    source = (Path(__file__).with_name("templates") / f"{template}.md").read_text("utf-8")
    values |= {"namespace": namespace, "install": _install(namespace, has_package), "thesis": _THESIS}
    text = str(RepoCard.from_template(CardData(**metadata), template_str=source, **values)).rstrip()
    return f"{text}\n\n{_credit(text)}".rstrip() + "\n"


def _id(name: str, namespace: str | None) -> str:
    return f"{namespace}/{name}" if namespace else name


def model_card(name: str, namespace: str | None = None, has_package: bool = False) -> str:
    folder = PRETRAINED / name
    trained = ModelCard.load(folder / CARD)
    introduction, _, training = trained.text.strip().partition("\n\n## ")
    metadata = trained.data.to_dict() | {"license": "apache-2.0"}
    if (folder / ADAPTER_CONFIG).exists():
        base = read_json(folder / ADAPTER_CONFIG)["base_model_name_or_path"]
        template, metadata = name, metadata | {"base_model": base, "base_model_relation": "adapter"}
    else:
        template = read_json(folder / CONFIG)["model_type"]
    if namespace and "Yu, Srivastava" in training:
        metadata["datasets"] = [_id(DATASET, namespace)]
    sections = {"introduction": introduction, "training": f"## {training}", "results": _results(name)}
    return _render(template, namespace, metadata, has_package, model=_id(name, namespace), **sections)


def songwriter_card(namespace: str | None = None, has_package: bool = False) -> str:
    """For the base model's weights at four bits."""
    metadata = {"license": "apache-2.0", "base_model": songwriter.BASE, "base_model_relation": "quantized"}
    model = _id(SONGWRITER, namespace)
    return _render(SONGWRITER, namespace, metadata, has_package, model=model, results=_results(SONGWRITER))


def dataset_card(configs: list[dict[str, Any]], has_lyrics: bool, namespace: str | None = None) -> str:
    tags = ["music", "lyrics", "sentiment", *[NO_LYRICS] * (not has_lyrics)]
    terms = _LYRICS_TERMS if has_lyrics else {"license": "apache-2.0"}
    metadata = {**terms, "tags": tags, "configs": configs}
    return _render(DATASET, namespace, metadata, has_lyrics=has_lyrics, results=_results(DATASET))


def package_card(namespace: str | None = None) -> str:
    return _render(PACKAGE, namespace, {"license": "apache-2.0"}, package=_id(PACKAGE, namespace))


def space_card(namespace: str | None = None) -> str:
    [gradio] = re.findall(r"(?m)^gradio==(.+)$", REQUIREMENTS.read_text("utf-8"))
    metadata: dict[str, Any] = {"sdk": "gradio", "sdk_version": gradio}
    if namespace:
        metadata["models"] = [_id(name, namespace) for name in shipped_names()]
    return _render(SPACE, namespace, metadata)
