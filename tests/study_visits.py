"""Visits to a listening study. The answers are scripted to check the bookkeeping: nobody's opinion."""

import base64
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

from starlette.testclient import TestClient

from slmg_hf.research.study import server

MARKUP = '<img src=x onerror="alert(1)"> & {{ 7 * 7 }}'
RATINGS = {"agreeable": "4", "meaningful": "2", "fit": "5"}
ANYTHING = {"musicianship": "3", "melody": "positive", "words": "negative", **RATINGS}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(study, port):
    """It ends as a crash would."""
    command = [sys.executable, "-m", "slmg_hf", "study", study.path.parent, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert f"http://127.0.0.1:{port}/" in process.stdout.readline()
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def visitor(study):
    return TestClient(server.make_app(study), "http://127.0.0.1")


def ticket(page):
    return re.search('name="ticket" value="(.*?)"', page.text)[1]


def recording(page):
    return base64.b64decode(re.search('base64,(.*?)"', page.text)[1])


def send(client, page, **answers):
    return client.post("/", data={"ticket": ticket(page), **ANYTHING, **answers}, follow_redirects=True)


def take(client, pieces, answer=lambda piece: {}):
    """Answer every page, and return the pieces that were played."""
    page, heard = send(client, client.get("/")), []
    while "Thank you" not in page.text:
        heard += [next(piece for piece in pieces if piece.mp3 == recording(page))]
        page = send(client, page, **answer(heard[-1]))
        assert page.status_code == 200
    return heard[::3]
