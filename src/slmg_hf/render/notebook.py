"""A song as a notebook shows it. The pieces are embedded, so a saved notebook keeps them."""

from base64 import b64encode
from html import escape

from slmg_hf.song import Song


def data_url(data: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(data).decode()}"


def display(song: Song) -> str:
    player = f'<audio controls src="{data_url(song.to_bytes("mp3"), "audio/mpeg")}"></audio>'
    drawing = song.to_bytes("svg").decode().replace("<svg ", '<svg style="max-width:100%;height:auto" ', 1)
    return f'<div title="{escape(song.title)}">{player}<div>{drawing}</div></div>'
