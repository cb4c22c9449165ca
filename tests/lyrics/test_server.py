"""The lyricist on a server: what is sent to it, and what becomes of each way in which it can fail."""

import json
import traceback
from threading import Event

import pytest
from chat_stand_in import chatting, completion, failure

from slmg_hf import SlmgError
from slmg_hf.lyrics.server import KEY_VARIABLE, ChatServer

KEY = "sk-made-up-for-this-test"
MESSAGES = [{"role": "user", "content": "Write a line."}]


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)


def ask(url, model=None):
    return ChatServer(url, model).answer(MESSAGES, seed=7, temperature=0.5, max_tokens=20)


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/chat/completions"])
def test_a_request_is_in_the_openai_protocol(path):
    with chatting(lambda _: completion("<think>Hm.</think>\nThe boat is late")) as server:
        assert ask(server.url + path, "small") == "The boat is late"
    [request] = server.requests
    wanted = {"model": "small", "messages": MESSAGES, "seed": 7, "temperature": 0.5, "max_tokens": 20}
    assert request.path == "/v1/chat/completions"
    assert {name: request.body[name] for name in wanted} == wanted


def test_a_server_gets_its_own_key_and_never_the_hubs_token(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    with chatting(lambda _: completion("la")) as server:
        ask(server.url)
        monkeypatch.setenv(KEY_VARIABLE, KEY + "\n")
        ask(server.url)
    without, with_key = server.requests
    assert "hf_made_up" not in str(without.headers)
    assert with_key.headers["Authorization"] == f"Bearer {KEY}"


def test_a_key_that_the_server_quotes_goes_no_further(monkeypatch, caplog):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    caplog.set_level("INFO")
    with chatting(lambda _: completion(f"I sing of {KEY}")) as server:
        assert KEY not in ask(server.url)
    with chatting(lambda _: failure(401, f"Wrong key: {KEY}")) as server, pytest.raises(SlmgError) as caught:
        ask(server.url)
    assert KEY_VARIABLE in str(caught.value)
    assert KEY not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_a_thinking_model_gets_more_tokens_and_a_row_that_was_cut_short_is_dropped():
    def reply(request):
        text = (
            "<think>Hm.</think>The boat is late\nWe wait for"
            if request.body["max_tokens"] > 20
            else "<think>"
        )
        return completion(text, finish_reason="length")

    with chatting(reply) as server:
        assert ask(server.url) == "The boat is late"


def test_a_busy_server_is_asked_again_but_not_for_ever():
    busy = failure(429, "Slow down", Retry_After=0)
    answers = iter([busy, busy, completion("At last")])
    with chatting(lambda _: next(answers)) as server:
        assert ask(server.url) == "At last"
    with chatting(lambda _: busy) as server, pytest.raises(SlmgError, match=r"429.*busy"):
        ask(server.url)
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (completion(None, refusal="Not that subject"), "declined.*Not that subject"),
        (completion("", finish_reason="content_filter"), "declined"),
        (completion("<think>Let me see", finish_reason="length"), "thinking"),
        (failure(404, "no such model"), "404.*--lyricist-model.*no such model"),
        (failure(500, "out of\nmemory"), "500.*out of.*memory"),
        *(((200, {}, body), "protocol") for body in ("<html>", "", "[]", "7", "{}", '{"choices": []}')),
        ((200, {}, '{"choices": [{"message": "la"}]}'), "protocol"),
        ((200, {}, "[" * 100_000), "protocol"),
    ],
    ids=range(13),
)
def test_a_refusal_or_rubbish_is_one_line_that_names_the_cause(answer, cause):
    with chatting(lambda _: answer) as server, pytest.raises(SlmgError, match=cause) as caught:
        ask(server.url)
    assert "\n" not in str(caught.value)


def test_a_silent_server_times_out_and_a_closed_one_cannot_be_reached(monkeypatch):
    monkeypatch.setattr("slmg_hf.lyrics.server._TIMEOUT", 0.1)
    given_up = Event()
    with chatting(lambda _: given_up.wait() and completion("Too late")) as server:
        with pytest.raises(SlmgError, match="did not answer"):
            ask(server.url)
        given_up.set()
    with pytest.raises(SlmgError, match="cannot be reached"):
        ask(server.url)


@pytest.mark.parametrize(
    "url", ["http://", "http://localhost:port", "http://[", "http://ann:secret@localhost"]
)
def test_a_wrong_address_is_refused_without_its_password(url):
    with pytest.raises(SlmgError, match="address") as caught:
        ChatServer(url)
    assert "secret" not in str(caught.value)


def test_the_command_sings_a_servers_lines_and_records_neither_key_nor_address(slmg, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    lines = "This line has far too many syllables\nThe boat is late"
    with chatting(lambda _: completion(lines)) as server:
        options = "--lines 1 --line-syllables 4 --lyricist-model small --json".split()
        code, output, messages = slmg("compose", "--lyricist", server.url, *options)
    song = json.loads(output)
    assert (code, song["lyrics"]) == (0, "The boat is late")
    assert song["origin"]["model"] == "slmg-transformer with small"
    assert KEY not in output + messages and "127.0.0.1" not in output


def test_a_servers_model_needs_a_server(slmg):
    code, _, message = slmg("compose", "--lyricist-model", "small")
    assert (code, "--lyricist" in message) == (1, True)
