"""The study's one page. It shows the listener's next question, so going back or reloading changes nothing."""

import base64
import hashlib
import logging
import secrets
import socket
from contextlib import suppress
from importlib.resources import files
from urllib.parse import parse_qsl

import jinja2
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from slmg_hf.research.study.questions import PAGES, SONG_PAGES
from slmg_hf.research.study.store import Outcome, Position, Study, alias_of

_PAGE, _STYLE, _SCRIPT = (
    (files(__package__) / name).read_text("utf-8") for name in ("page.html", "style.css", "listen.js")
)
_TEMPLATE = jinja2.Template(_PAGE, autoescape=True, trim_blocks=True, lstrip_blocks=True)
_MAX_FORM_BYTES = 4096
_COOKIE_SECONDS = 30 * 24 * 3600
_NOTICES = {  # with the page's status
    Outcome.OUT_OF_DATE.name: ("That page was out of date. The answers that you gave before stand.", 409),
    Outcome.INCOMPLETE.name: ("Please answer every question.", 400),
}
_NO_COOKIE = "This study needs a cookie to keep your place. If you have refused it, please allow it."
_CLOSED = Position("", "closed", 0)  # shown in a tab whose listener is not the browser's present one

logger = logging.getLogger(__name__)


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; media-src data:; img-src data:; form-action 'self'; "
    f"frame-ancestors 'none'; style-src {_source(_STYLE)}; script-src {_source(_SCRIPT)}",
}


def make_app(study: Study) -> Starlette:
    """A listener is a random token in a cookie, and nothing else.

    A tab's address names its listener, since all of a browser's tabs send the newest cookie. Every form is
    answered by a redirect, so that the browser's history has no form to send again.
    """
    cookie = f"slmg-study-{study.name()}"  # studies on other ports get the same cookies

    def onward(token: str, query: str = "") -> Response:
        return RedirectResponse(f"/?listener={alias_of(token)}{query}", 303)

    def new_listener() -> Response:
        response = onward(token := secrets.token_hex(16))
        response.set_cookie(cookie, token, _COOKIE_SECONDS, httponly=True, samesite="lax")
        return response

    def page(request: Request) -> Response:
        token, asked = request.cookies.get(cookie), request.query_params
        if "listener" not in asked:
            return onward(token) if token else new_listener()
        if token and asked["listener"] == alias_of(token):
            position, (notice, status) = (
                study.position(token),
                _NOTICES.get(asked.get("notice", ""), ("", 200)),
            )
        else:
            position, (notice, status) = _CLOSED, ("", 409) if token else (_NO_COOKIE, 400)
        parts = {
            "questions": PAGES.get(position.page),
            "song_pages": SONG_PAGES,
            "style": _STYLE,
            "script": _SCRIPT,
        }
        html = _TEMPLATE.render(
            position=position, notice=notice, mp3=base64.b64encode(position.mp3).decode(), **parts
        )
        return HTMLResponse(html, status, _HEADERS)

    def take(request: Request, form: dict[str, str]) -> Response:
        if "next_listener" in form:
            return new_listener()
        token = request.cookies.get(cookie)
        if not token or (outcome := study.answer(token, form.get("ticket", ""), form)) is Outcome.ANOTHERS:
            return RedirectResponse("/?listener=another", 303)
        return onward(token, "" if outcome is Outcome.STORED else f"&notice={outcome.name}")

    async def post(request: Request) -> Response:
        own = f"http://{request.headers['host']}"
        if request.headers.get("origin", own) != own:
            return PlainTextResponse("This server takes answers only from its own page.", 403)
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        return await run_in_threadpool(take, request, form)

    def unsaved(_: Request, error: Exception) -> Response:
        logger.error("slmg: %s", error)
        return PlainTextResponse("The study cannot reach its file. Tell whoever runs it, then reload.", 503)

    return Starlette(
        routes=[Route("/", page), Route("/", post, methods=["POST"])],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
        exception_handlers={OSError: unsaved},
        max_body_size=_MAX_FORM_BYTES,
    )


def serve(study: Study, listening: socket.socket) -> None:
    """Serve until the process is stopped. No request is logged."""
    config = uvicorn.Config(make_app(study), log_level="error", access_log=False, timeout_graceful_shutdown=3)
    print(
        f"The study is at http://127.0.0.1:{listening.getsockname()[1]}/ until you press Ctrl+C", flush=True
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listening])
