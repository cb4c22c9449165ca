"""A chat model on a server that speaks the OpenAI chat protocol, such as Ollama, llama.cpp or vLLM."""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from slmg_hf.checks import check_text, refusal
from slmg_hf.errors import SlmgError
from slmg_hf.files import one_line

KEY_VARIABLE = "SLMG_API_KEY"
_NO_KEY = "none"  # given no key at all, the client would send the user's Hub token to any server
_HUB_DOMAINS = (".huggingface.co", ".endpoints.huggingface.cloud")
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_WAITS = (1, 4, 15)  # seconds before each further try at a busy server, unless it names its own
_LONGEST_WAIT = 60  # seconds
_TIMEOUT = 300  # seconds, in which a server on a laptop may have to load its model
_LONGEST_NAME, _LONGEST_REASON = 2000, 200  # characters
_THINKING = 2000  # tokens
_THOUGHTS = re.compile(r"<think>.*?(</think>|\Z)", re.DOTALL)


def is_server(lyricist: object) -> bool:
    return isinstance(lyricist, str) and lyricist.startswith(("http://", "https://"))


@dataclass(frozen=True)
class ChatServer:
    """It holds no key: that is read from the environment for each request."""

    url: str
    model: str | None = None

    def __post_init__(self) -> None:
        check_text("the lyricist's address", self.url, _LONGEST_NAME)
        if self.model is not None:
            check_text("lyricist_model", self.model, _LONGEST_NAME)
        if "@" in self.url.partition("?")[0]:
            raise SlmgError(f"the lyricist's address must hold no name or password: set {KEY_VARIABLE}")
        try:
            address = urlsplit(self.url)
            is_valid = bool(address.hostname) and address.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            raise refusal("the lyricist's address", "like http://localhost:11434", self.url.partition("?")[0])

    @property
    def name(self) -> str:
        """What a song records. A song is shared, so this says nothing of where the server is."""
        return self.model or "a chat server"

    def answer(
        self, messages: Sequence[dict[str, str]], seed: int, temperature: float, max_tokens: int
    ) -> str:
        """The text of the reply. A model that runs out of tokens as it thinks is asked again, with more."""
        for limit in (max_tokens, max_tokens + _THINKING):
            if (text := self._text_of(self._completion(messages, seed, temperature, limit))) is not None:
                return text
        raise self._error("spent its whole answer on thinking: turn the model's thinking off")

    def _completion(
        self, messages: Sequence[dict[str, str]], seed: int, temperature: float, max_tokens: int
    ) -> Any:
        """A busy server is asked again, a few times."""
        from huggingface_hub.errors import HfHubHTTPError

        waits = list(_WAITS)
        while True:
            try:
                return self._request(messages, seed, temperature, max_tokens)
            except HfHubHTTPError as error:
                if error.response.status_code not in _BUSY or not waits:
                    raise self._refusal(error.response.status_code, error.server_message) from None
                usual, asked = waits.pop(0), error.response.headers.get("Retry-After", "")
                time.sleep(min(int(asked), _LONGEST_WAIT) if asked.isdecimal() else usual)

    def _key(self) -> str | None:
        """None leaves it to the client to send the user's Hub token, which only the Hub's servers get."""
        address, key = urlsplit(self.url), os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise SlmgError(f"{KEY_VARIABLE} holds characters that no key has")
        is_the_hubs = address.scheme == "https" and f".{address.hostname}".endswith(_HUB_DOMAINS)
        return key or (None if is_the_hubs else _NO_KEY)

    def _request(
        self, messages: Sequence[dict[str, str]], seed: int, temperature: float, max_tokens: int
    ) -> Any:
        from huggingface_hub import InferenceClient
        from huggingface_hub.errors import InferenceTimeoutError, OfflineModeIsEnabled
        from huggingface_hub.utils import httpx

        from slmg_hf.downloads.availability import cause_of

        with InferenceClient(self.url, api_key=self._key(), timeout=_TIMEOUT) as client:
            try:
                return client.chat_completion(
                    list(messages),
                    model=self.model,
                    seed=seed % 2**31,  # some servers keep it in 32 bits
                    temperature=temperature,
                    max_tokens=max_tokens,
                )
            except InferenceTimeoutError:
                raise self._error(f"did not answer within {_TIMEOUT:g} seconds") from None
            except OfflineModeIsEnabled:
                raise self._error("cannot be asked while HF_HUB_OFFLINE is set") from None
            except ImportError as error:
                raise self._error(f"cannot be reached: {cause_of(error)}") from None
            except (httpx.RequestError, httpx.InvalidURL) as error:
                raise self._error(f"cannot be reached: {error}") from None
            except (ValueError, TypeError, AttributeError, RecursionError):  # from reading the answer
                raise self._error("does not speak the OpenAI chat protocol") from None

    def _text_of(self, completion: Any) -> str | None:
        """Without a last row that was cut short. None, if it was cut short before it began."""
        try:
            choice = completion.choices[0]
            text, declined = choice.message.content, getattr(choice.message, "refusal", None)
        except (LookupError, TypeError, AttributeError):
            raise self._error("does not speak the OpenAI chat protocol") from None
        if declined or choice.finish_reason == "content_filter":
            raise self._error(f"declined to write this song: {declined or 'its content filter stopped it'}")
        text = _THOUGHTS.sub("", text).strip() if isinstance(text, str) else ""
        if choice.finish_reason != "length":
            return _without_key(text)
        return _without_key(text.rpartition("\n")[0] or text) or None

    def _refusal(self, status: int, reason: str | None) -> SlmgError:
        advice = ""
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            advice = f" (check the key in {KEY_VARIABLE})"
        elif status in _BUSY:
            advice = " (it is busy: try again later)"
        elif status in (HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_FOUND) and not self.model:
            advice = " (name its model with --lyricist-model)"
        return self._error(f"answered {status}{advice}" + (f": {reason}" if reason else ""))

    def _error(self, cause: str) -> SlmgError:
        """Raise it `from None`: a library's error may quote the key, or an address that holds one."""
        shown = one_line(_without_key(cause))[:_LONGEST_REASON]
        return SlmgError(f"the lyricist at {urlsplit(self.url).netloc} {shown}")


def _without_key(text: str) -> str:
    """A server may quote the key back."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    return text.replace(key, "…") if key else text
