"""What a table is measured on, and what it gives."""

from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path

from slmg_hf.models.annotator import SlmgAnnotator
from slmg_hf.songwriting.loading import pipeline
from slmg_hf.songwriting.pipelines import SongPipeline

Table = dict[str, dict[str, float | str]]  # a row's name, then a column's


@dataclass
class Bench:
    model: str
    corpus: Path
    data: Path
    limit: int | None = None  # of the phrases, songs or samples in a table

    @cached_property
    def write(self) -> SongPipeline:
        return pipeline(self.model)

    @cached_property
    def annotator(self) -> SlmgAnnotator:
        return SlmgAnnotator.from_pretrained()

    def prompts(self, name: str) -> list[str]:
        """The "phrases" or the "subjects". Nothing is tuned on them."""
        return files(__package__).joinpath(f"{name}.txt").read_text("utf-8").splitlines()[: self.limit]


def as_markdown(table: Table) -> str:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    rows = [["", *columns], ["---"] * (len(columns) + 1)]
    for name, row in table.items():
        cells = [row.get(column, "") for column in columns]
        rows.append(
            [
                name,
                *(
                    cell if isinstance(cell, str) else f"{cell:.3g}" if cell < 100 else f"{cell:.0f}"
                    for cell in cells
                ),
            ]
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
