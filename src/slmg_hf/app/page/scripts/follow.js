// Marks the line, syllable and note that the player has reached, and keeps them in view. Each has data-start
// and data-end, in seconds: between repeat signs, one for each time that it is sung.
import { $, $$, isTyping } from "./dom.js";

const LEFT_ALONE = 4000; // milliseconds for which the page stays put after the visitor scrolls or types
const SCROLL_TAKES = 500; // milliseconds
const MARGIN = 70; // pixels
let [marked, busyAt, scrolledAt] = [null, -Infinity, -Infinity];

const playerTop = () => $("#player").getBoundingClientRect().top;

// Beside the score, a lyric that fits the window stays in it. Otherwise the page follows what is being read.
function followed() {
  const coversMiddle = (pane) => {
    const { top, bottom } = pane.getBoundingClientRect();
    return top < playerTop() / 2 && bottom > playerTop() / 2;
  };
  const [line, note] = [$("#lyric .words.now"), $("#score .note.now")];
  if (getComputedStyle($("#lyric")).position === "sticky") return [line, note];
  return coversMiddle($("#score")) && !coversMiddle($("#lyric")) ? [note] : [line];
}

function keepInView() {
  const now = performance.now();
  if (isTyping() || now - busyAt < LEFT_ALONE || now - scrolledAt < SCROLL_TAKES) return;
  const boxes = followed()
    .filter(Boolean)
    .map((element) => element.getBoundingClientRect());
  const [top, bottom] = [
    Math.min(...boxes.map((box) => box.top)),
    Math.max(...boxes.map((box) => box.bottom)),
  ];
  const by = top < 0 ? top - MARGIN : bottom > playerTop() ? bottom - playerTop() + 2 * MARGIN : 0;
  if (!by) return;
  scrolledAt = now;
  scrollBy({ top: by, behavior: matchMedia("(prefers-reduced-motion)").matches ? "instant" : "smooth" });
}

export function mark(time, follows) {
  const state = [time, $("#lyric").lastChild, $("#score").lastChild];
  if (marked?.every((each, at) => each === state[at])) return;
  marked = state;
  for (const element of $$("#panes [data-start]")) {
    const [starts, ends] = [element.dataset.start.split(" "), element.dataset.end.split(" ")];
    element.classList.toggle(
      "now",
      time > 0 && starts.some((start, pass) => start <= time && time < ends[pass]),
    );
    element.classList.toggle("sung", ends.at(-1) <= time);
  }
  if (follows) keepInView();
}

export function setUpFollowing() {
  const measure = () =>
    $("#lyric").classList.toggle("fits", $("#lyric").offsetHeight < innerHeight - $("#player").offsetHeight);
  new ResizeObserver(measure).observe($("#lyric"));
  addEventListener("resize", measure);
  for (const type of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    addEventListener(
      type,
      (event) => (busyAt = event.target.closest?.("#player") ? -Infinity : performance.now()),
      { passive: true },
    );
  }
}
