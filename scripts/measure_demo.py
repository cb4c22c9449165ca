"""Time the demo in Chromium, from the click on "Write a song" to the score and to the player.

    python scripts/measure_demo.py [--model NAME] [--songs N] [--screenshot FILE]

The first song, which loads the voice, is not counted.
"""

import argparse
import shutil
import subprocess
import sys
from statistics import median

import psutil
from playwright.sync_api import Page, sync_playwright

_SECONDS_TO_SCORE = """seed => new Promise(resolve => {
  const started = performance.now();
  const look = () => document.querySelector(".facts")?.textContent.endsWith(`seed ${seed}`)
    ? requestAnimationFrame(() => resolve((performance.now() - started) / 1000))
    : requestAnimationFrame(look);
  document.querySelector("button.primary").click();
  look();
})"""


def time_song(page: Page, server: psutil.Process, seed: int) -> tuple[float, float, float]:
    """The seconds to the score, the server's CPU seconds until then, and the seconds to the player."""
    page.get_by_role("textbox", name="Seed").fill(str(seed))
    now = "performance.now() / 1000"
    cpu, started = sum(server.cpu_times()[:2]), page.evaluate(now)
    to_score = page.evaluate(_SECONDS_TO_SCORE, seed)
    cpu = sum(server.cpu_times()[:2]) - cpu
    page.wait_for_selector("audio", timeout=300_000)
    to_player = page.evaluate(now) - started
    page.wait_for_timeout(500)
    return to_score, cpu, to_player


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="slmg-transformer")
    parser.add_argument("--songs", type=int, default=9)
    parser.add_argument("--screenshot", help="a picture of the last song")
    args = parser.parse_args()
    command = [sys.executable, "-m", "slmg_hf", "demo", "--model", args.model]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            )
            page = browser.new_page(viewport={"width": 1100, "height": 820})
            page.goto(next(word for word in server.stdout.readline().split() if word.startswith("http")))
            page.get_by_role("textbox", name="First words").fill("Open the window")
            page.get_by_role("button", name="Settings").click()
            _, *rows = [time_song(page, server, seed) for seed in range(args.songs + 1)]
            if args.screenshot:
                page.get_by_role("button", name="Settings").click()
                page.evaluate("document.querySelector('audio').currentTime = 5; scrollTo(0, 0)")
                page.wait_for_timeout(500)
                page.screenshot(path=args.screenshot)
        finally:
            server.terminate()
    names = ("Click to score", "Server CPU until then", "Click to player")
    for name, seconds in zip(names, zip(*rows, strict=True), strict=True):
        print(f"{name}: median {median(seconds):.2f} s, {min(seconds):.2f} to {max(seconds):.2f}")


if __name__ == "__main__":
    main()
