"""The Gradio server: our page, the stream of events that answers each of its requests, and an API."""

import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.staticfiles import StaticFiles

from slmg_hf.app.guard import guard
from slmg_hf.app.queues import Event
from slmg_hf.app.studio import TASKS, Studio

PAGE = Path(__file__).with_name("page")
_API = {"compose": "words", "melody": "words", "rewrite": "song", "edit": "song"}  # what each starts from


async def _arguments(request: Request) -> dict[str, Any] | None:
    """The request's JSON object, or None.

    The content type is checked because a browser lets another site's page send any other type unasked.
    """
    if request.headers.get("content-type") != "application/json":
        return None
    try:
        arguments = await request.json()
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


async def _stream(events: AsyncGenerator[Event]) -> AsyncIterator[str]:
    """Starlette drops this when the visitor hangs up, which stops the work."""
    async with aclosing(events):
        async for event in events:
            yield f"data: {json.dumps(event)}\n\n"


def _for_scripts(studio: Studio, task: str) -> Callable[..., Any]:
    async def endpoint(text: str = "", options: dict | None = None) -> AsyncIterator[dict]:
        songs, notices = [], []
        async with aclosing(studio.perform(task, {**(options or {}), _API[task]: text})) as events:
            async for event in events:
                if "error" in event:
                    raise gr.Error(event["error"], print_exception=False)
                songs += [event["sheet"]["song"]] if "sheet" in event else []
                notices += [event["notice"]] if "notice" in event else []
                yield {"songs": list(songs), "notices": list(notices)}

    return endpoint


def build_app(studio: Studio) -> gr.Server:
    app = gr.Server(openapi_url=None, middleware=[Middleware(guard)])
    app.mount("/page", StaticFiles(directory=PAGE))

    @app.get("/")
    async def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @app.get("/studio/setup")
    def setup() -> Response:
        return JSONResponse(studio.setup())

    @app.post("/studio/upgrade")
    async def upgrade(request: Request) -> Response:
        if not studio.upgrade or await _arguments(request) is None:
            return PlainTextResponse("The large lyricist is not on offer.", 400)
        studio.upgrade.start()
        return Response(status_code=202)

    @app.post("/studio/{task}")
    async def perform(task: str, request: Request) -> Response:
        if task not in TASKS or (arguments := await _arguments(request)) is None:
            return PlainTextResponse("This is no request of the studio's.", 400)
        return StreamingResponse(_stream(studio.perform(task, arguments)), media_type="text/event-stream")

    for task in _API:
        app.api(_for_scripts(studio, task), name=task, concurrency_limit=None)  # our own queues limit them
    return app
