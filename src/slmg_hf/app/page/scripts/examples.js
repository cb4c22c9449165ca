// Examples fill in the form and send it. What they replace can be had back.
import { $, button } from "./dom.js";
import { recall, remember } from "./storage.js";
import { fill } from "./typed.js";

const form = $("#start");
const TEXTS = { idea: ["about", "words"], lyric: ["lyric"], file: [] };
const POEM = `The kettle hums, the morning's slow
The cat has found the sun
I have no other place to go
Today has just begun`;
const EXAMPLES = [
  {
    label: "A lighthouse keeper",
    about: "A lighthouse keeper on his last night",
    sentiment: "negative",
    style: "folk",
  },
  { label: "First day of summer", about: "The first day of summer", sentiment: "positive", style: "pop" },
  { label: "The last train home…", words: "The last train home", sentiment: "negative", style: "ballad" },
  { label: "We danced all night…", words: "We danced all night", sentiment: "positive", style: "pop" },
  { label: "Try a short poem", lyric: POEM },
];

const source = () => form.elements.source.value;
const textsOf = (values) => Object.fromEntries(TEXTS[source()].map((name) => [name, values[name] ?? ""]));
const setAside = () => recall(`set-aside:${source()}`) ?? [];

// The texts in the form, as a list of one. It is empty if they are blank, or an example's.
function typed() {
  const texts = textsOf(Object.fromEntries(new FormData(form)));
  const isOurs = [{}, ...EXAMPLES].some(
    (example) => JSON.stringify(textsOf(example)) === JSON.stringify(texts),
  );
  return isOurs ? [] : [texts];
}

function tryExample(example) {
  remember(`set-aside:${source()}`, [...setAside(), ...typed()]);
  fill(form, { ...textsOf({}), ...example });
  form.requestSubmit();
}

function bringBack() {
  const [latest, older] = [setAside().at(-1), setAside().slice(0, -1)];
  remember(`set-aside:${source()}`, [...typed(), ...older]);
  fill(form, latest);
  form.elements[TEXTS[source()].findLast((name) => latest[name])].focus();
}

export function setUpExamples(setup) {
  const usable = EXAMPLES.filter((example) => setup.hasLyricist || !example.about);
  const buttons = usable.map((example) =>
    button({ class: "link", onclick: () => tryExample(example) }, example.label),
  );
  const update = () => {
    buttons.forEach((each, at) => (each.hidden = !TEXTS[source()].some((name) => name in usable[at])));
    $("#bring-back").hidden = !setAside().length;
  };
  $("#examples").append(...buttons);
  $("#bring-back").addEventListener("click", bringBack);
  form.addEventListener("input", update);
  update();
}
