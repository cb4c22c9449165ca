"""A song as a notebook shows it. The pieces are embedded, so a saved notebook keeps them."""

from base64 import b64encode
from html import escape

from slmg_hf.song import Song


def display(song: Song) -> str:
    recording = b64encode(song.to_bytes("mp3")).decode()
    player = f'<audio controls src="data:audio/mpeg;base64,{recording}"></audio>'
    drawing = song.to_bytes("svg").decode().replace("<svg ", '<svg style="max-width:100%;height:auto" ', 1)
    return f'<div title="{escape(song.title)}">{player}<div>{drawing}</div></div>'
