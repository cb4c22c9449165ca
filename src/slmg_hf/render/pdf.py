"""The lead sheet on A4 pages. Typst turns their SVG into PDF, and has fonts of its own."""

import json

import typst

from slmg_hf.render import score
from slmg_hf.render.titles import printable
from slmg_hf.song import Song

# The song reaches Typst as data, never as source.
_DOCUMENT = b"""
#set document(title: sys.inputs.title, date: none)
#set page(paper: "a4", margin: 0pt)
#for drawing in json(bytes(sys.inputs.pages)) { page(image(bytes(drawing), format: "svg", width: 100%)) }
"""


def write(song: Song) -> bytes:
    inputs = {"title": printable(song.title), "pages": json.dumps(score.pages(song))}
    return typst.compile(_DOCUMENT, sys_inputs=inputs)
