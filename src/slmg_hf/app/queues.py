"""A queue for one kind of work. Each visitor learns their place in it, and one who leaves gives it up."""

import asyncio
import logging
import re
import threading
import time
import warnings
from collections.abc import AsyncGenerator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

from slmg_hf.errors import SlmgError, SlmgWarning
from slmg_hf.stopping import Stopped, check_stop, stopped_by

Event = dict[str, Any]  # one thing that a visitor is told, such as {"line": "The rain came down"}

MOST_WAITING = 32
_HEARTBEAT = 0.5  # seconds between events at most, so that each end can tell when the other has gone
_UNREAD, _PATIENCE = 32, 60  # work pauses with so many events unread, and is given up after so many seconds

_log = logging.getLogger(__name__)
_current: ContextVar["_Job | None"] = ContextVar("job", default=None)


def sentence(message: str) -> str:
    """An error's or a warning's message, as the page shows it."""
    message = re.sub(r"^(line \d+): (?=has |must |would )", r"\1 ", message)
    return f"{message[0].upper()}{message[1:].rstrip('.')}."


def tell(event: Event) -> None:
    """Send an event to the visitor whose request this thread is working on."""
    if job := _current.get():
        job.tell(event)


def forward_warnings() -> None:
    """Send each warning to the visitor whose work raised it. It may quote them, so it is not logged."""
    show_as_before = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *details: Any, **more: Any) -> None:
        if issubclass(category, SlmgWarning) and _current.get():
            tell({"notice": sentence(str(message))})
        else:
            show_as_before(message, category, *details, **more)

    warnings.showwarning = show
    warnings.simplefilter("always", SlmgWarning)


class _Job:
    """One request. It runs on a worker's thread, and its events are read on the server's loop."""

    def __init__(self, work: Callable[[], Iterable[Event]]) -> None:
        self.work, self.stop, self.events = work, threading.Event(), asyncio.Queue[Event]()
        self.unread_slots, self._loop = threading.Semaphore(_UNREAD), asyncio.get_running_loop()
        self.has_started = False

    def tell(self, event: Event) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not self.unread_slots.acquire(timeout=_HEARTBEAT) and not self.stop.is_set():
            if time.monotonic() > deadline:
                self.stop.set()
        check_stop()
        self._loop.call_soon_threadsafe(self.events.put_nowait, event)

    def _outcome(self) -> Event:
        try:
            for event in self.work():
                self.tell(event)
        except SlmgError as error:
            return {"error": sentence(str(error))}
        except Exception:
            _log.exception("a request failed")
            return {"error": "Something went wrong on the server. Please try again."}
        return {"done": True}

    def run(self) -> None:
        self.has_started, token = True, _current.set(self)
        try:
            with stopped_by(self.stop):
                self.tell({"place": 0})
                self.tell(self._outcome())
        except Stopped:
            pass
        finally:
            _current.reset(token)


class Queue:
    """First come, first served, so many at a time."""

    def __init__(self, at_once: int) -> None:
        self._workers, self._at_once = ThreadPoolExecutor(at_once), at_once
        self._jobs: list[_Job] = []

    def _place(self, job: _Job) -> int:
        """1 is next, and 0 has its turn."""
        ahead = self._jobs[: self._jobs.index(job)]
        return 0 if job.has_started else 1 + sum(not other.has_started for other in ahead)

    async def run(self, work: Callable[[], Iterable[Event]]) -> AsyncGenerator[Event]:
        """The events of `work`, until "done" or "error". Closing this stops it."""
        if len(self._jobs) >= self._at_once + MOST_WAITING:
            yield {"error": "The queue is full. Please try again in a few minutes."}
            return
        job = _Job(work)
        self._jobs.append(job)
        future, event = self._workers.submit(job.run), Event()
        try:
            while not (event.keys() & {"done", "error"} or job.stop.is_set()):
                try:
                    async with asyncio.timeout(_HEARTBEAT):
                        event = await job.events.get()
                    job.unread_slots.release()
                except TimeoutError:
                    event = {"place": self._place(job)}
                yield event
        finally:
            job.stop.set()
            future.cancel()
            self._jobs.remove(job)

    def stop_all(self) -> None:
        for job in list(self._jobs):
            job.stop.set()
