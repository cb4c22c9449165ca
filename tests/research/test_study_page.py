"""The page of `slmg study`, as a listener meets it."""

import html
import io
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import soundfile
from playwright.sync_api import expect
from study_visits import ANYTHING, free_port, recording, send, serving, take, ticket, visitor


def test_the_melody_comes_first_and_nothing_gives_a_song_away(study, pieces):
    client = visitor(study)
    page, blank_pages = send(client, client.get("/")), set()
    for _ in range(4):
        [piece] = [each for each in pieces if each.mp3 == recording(page)]
        assert not soundfile.SoundFile(io.BytesIO(piece.mp3)).copy_metadata()
        for name in ("melody", "words", "fit"):
            assert f'name="{name}"' in page.text
            assert (piece.song.lyrics in html.unescape(page.text)) == (name != "melody")
            assert "<img" not in page.text.lower()
            own = r'base64,.*?"|"ticket" value=".*?"|Song \d|<progress.*?>|<p dir.*?</p>'
            headers = str([each for each in page.headers.items() if each[0] != "content-length"])
            blank_pages.add(re.sub(own, "", page.text) + headers)
            page = send(client, page)
    assert len(blank_pages) == 3  # but for the sound, the words and the place, all songs' pages are the same
    assert not re.search("alpha|beta", str(blank_pages))
    assert "Thank you" in page.text


def test_each_listener_has_a_balanced_share_in_an_order_of_their_own(study, pieces):
    hands = [take(visitor(study), pieces) for _ in range(6)]
    for hand in hands:
        assert len({(piece.system, piece.song.sentiment) for piece in hand}) == len(hand) == 4
    assert set(Counter(piece.mp3 for hand in hands for piece in hand).values()) == {3}
    assert len({tuple((piece.system, piece.song.sentiment) for piece in hand) for hand in hands}) > 1


def test_an_answer_cannot_be_changed_skipped_or_given_for_another(study):
    client, other = visitor(study), visitor(study)
    welcome, other_tab = client.get("/"), client.get("/")
    melody = send(client, welcome, musicianship="2")
    others_melody = send(other, other.get("/"))
    assert send(client, other_tab, musicianship="5").status_code == 409
    assert send(client, others_melody).status_code == 409
    for wrong in ("", "neutral"):
        refused = send(client, melody, melody=wrong)
        assert (refused.status_code, ticket(refused)) == (400, ticket(melody))
    words = send(client, melody, melody="negative")
    assert send(client, melody, melody="positive").status_code == 409
    assert ticket(again := send(client, melody, melody="negative")) == ticket(words)
    assert again.status_code == 200
    assert ticket(client.get("/")) == ticket(words)
    assert send(client, send(client, words), fit="6").status_code == 400
    _, listeners, answers = study.read()
    assert [each.musicianship for each in listeners] == [2, 3]
    assert [(each.question, each.answer) for each in answers] == [
        ("melody", "negative"),
        ("words", "negative"),
    ]


def test_a_welcome_page_that_was_left_open_does_not_join_whoever_has_begun(study):
    client = visitor(study)
    left_open = client.get("/")
    send(client, send(client, client.get("/")))
    assert "This page is closed" in send(client, left_open).text


def test_only_its_own_page_can_answer(study):
    client = visitor(study)
    form = {"ticket": ticket(client.get("/")), **ANYTHING}
    assert client.get("/", headers={"Host": "elsewhere.invalid"}).status_code == 400
    assert client.post("/", data=form, headers={"Origin": "http://elsewhere.invalid"}).status_code == 403
    assert client.post("/", data=form | {"more": "x" * 5000}).status_code == 413
    assert client.get("/study.sqlite").status_code == 404
    assert "needs a cookie" in visitor(study).post("/", data=form).text
    assert study.read()[1] == []


def test_answers_outlive_a_crash_and_simultaneous_listeners(study, pieces):
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    slow, *others = (
        httpx.Client(base_url=address, timeout=60, trust_env=False, verify=False, follow_redirects=True)
        for _ in range(7)
    )
    with serving(study, port), ThreadPoolExecutor(8) as pool:
        melody = send(slow, slow.get("/"))
        tabs = [pool.submit(send, slow, melody, melody=each) for each in ("positive", "negative") * 2]
        assert [len(hand) for hand in pool.map(lambda client: take(client, pieces), others)] == [4] * 6
        assert sorted(tab.result().status_code for tab in tabs) == [200, 200, 409, 409]
        before = slow.get("/").text
    with serving(study, port):
        assert slow.get("/").text == before
    assert len(study.read()[2]) == 6 * 4 * 5 + 1
    assert b"127.0.0.1" not in study.path.read_bytes()


def test_a_listener_on_a_phone_needs_only_a_keyboard(study, browser):
    page, surprises = browser.new_page(viewport={"width": 320, "height": 640}), []
    page.on("console", lambda message: surprises.append(message.text))
    page.on("pageerror", surprises.append)

    def answer(*keys):
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)

    with serving(study, free_port()) as address:
        page.goto(address)
        answer("Tab", "ArrowDown", "Enter")
        page.get_by_label("Negative").press("Space")
        page.keyboard.press("Enter")  # refused, as the melody has not been played
        page.wait_for_function("() => document.querySelector('audio').duration > 1")
        page.get_by_label("The melody", exact=True).press("Space")
        page.wait_for_function("() => document.querySelector('.onward').validity.valid")
        assert study.read()[2] == []
        page.get_by_label("Negative").focus()
        answer("Enter")
        page.go_back()
        expect(page.locator(".lyric")).to_be_visible()
        page.get_by_label("Positive").focus()
        answer("Space", "Enter")
        page.get_by_label("Very bad").first.focus()
        answer("Space", "Tab", "ArrowRight", "Tab", "ArrowRight", "ArrowRight", "Enter")
        expect(page.get_by_role("heading")).to_have_text("Song 2 of 4")
        page.get_by_text("someone else").focus()
        answer("Enter", "Tab", "Enter")
        expect(page.get_by_role("heading")).to_have_text("A listening study")
    given = {each.question: each.answer for each in study.read()[2]}
    assert given == {
        "melody": "negative",
        "words": "positive",
        "agreeable": "1",
        "meaningful": "2",
        "fit": "3",
    }
    assert surprises == []


def answer_in(tab, choice):
    tab.evaluate("document.querySelector('audio')?.dispatchEvent(new Event('play'))")
    tab.get_by_role("radio").nth(choice).check()
    with tab.expect_navigation():
        tab.get_by_role("button", name=re.compile("Begin|Go on")).click()


def hand_over(tab):
    tab.locator("details").evaluate("details => details.open = true")
    with tab.expect_navigation():
        tab.get_by_role("button", name="Start for a new listener").click()


def test_no_tab_of_a_shared_browser_leads_into_another_listeners_study(study, browser):
    with serving(study, free_port()) as address, browser.new_context() as device:
        first, outdated, reloaded = (device.new_page() for _ in range(3))
        first.goto(address)
        answer_in(first, 0)
        for tab in (outdated, reloaded):
            tab.goto(address)
        answer_in(first, 0)
        hand_over(outdated)
        expect(outdated.get_by_role("heading")).to_have_text("A listening study")
        answer_in(outdated, 4)
        answer_in(first, 1)
        reloaded.reload()
        outdated.go_back()
        outdated.go_back()
        for tab in (first, reloaded, outdated):
            expect(tab.get_by_role("heading")).to_have_text("This page is closed")
        hand_over(first)
        answer_in(first, 2)
    _, listeners, answers = study.read()
    assert [each.musicianship for each in listeners] == [1, 5, 3]
    assert [(each.listener, each.question) for each in answers] == [(1, "melody")]


def test_a_double_click_gives_no_warning_and_back_no_error(study, browser):
    with serving(study, free_port()) as address, browser.new_context() as device:
        tab, outdated = device.new_page(), device.new_page()
        tab.goto(address)
        tab.get_by_role("radio").first.check()
        # The first click of two reaches the server, and the browser drops the reply.
        form = tab.evaluate("Object.fromEntries(new FormData(document.forms[0]))")
        device.request.post(address, form=form, max_redirects=0)
        answer_in(tab, 0)
        expect(tab.get_by_role("heading")).to_have_text("Song 1 of 4")
        expect(tab.get_by_role("alert")).to_have_count(0)
        outdated.goto(address)
        answer_in(tab, 0)
        answer_in(outdated, 1)
        expect(outdated.get_by_role("alert")).to_contain_text("out of date")
        answer_in(outdated, 0)
        for _ in range(2):
            outdated.go_back()
            expect(outdated.get_by_role("heading")).to_have_text("Song 1 of 4")
            expect(outdated.get_by_role("alert")).to_have_count(0)
    assert len(study.read()[1]) == 1
