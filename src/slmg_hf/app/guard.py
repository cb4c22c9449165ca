"""What the server refuses before Gradio sees it."""

import re

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_UPLOAD_BYTES = 2 * 2**20
_FILE_ROUTES = re.compile("/(file[=/]|proxy=)")


def guard(app: ASGIApp) -> ASGIApp:
    """Gradio would serve an upload to anyone who knows its name. Songs travel inside the page instead."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        if scope["type"] == "http":
            if _FILE_ROUTES.search(scope["path"]):
                answer = PlainTextResponse("This server gives out no files.", 403)
            elif int(dict(scope["headers"]).get(b"content-length", 0)) > 2 * MAX_UPLOAD_BYTES:
                answer = PlainTextResponse("The request is too large.", 413)
        await answer(scope, receive, send)

    return guarded
