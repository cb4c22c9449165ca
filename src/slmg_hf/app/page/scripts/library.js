// Every version of every song, and the one that is on the screen.
//
// A version is { id, work, number, parent, label, time, sheet, notices, locked }. `work` is shared by a
// song's versions, `parent` is the version that Undo goes back to, `sheet` is the song as the server gave it,
// and `locked` has line numbers from 1. One of several takes also has { group, take, confidence }.
import { deleteVersions, loadVersions, recall, remember, saveVersions } from "./storage.js";

const versions = new Map();
const listeners = [];
const otherTabs = new BroadcastChannel("slmg-studio");

export let current = null;

export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");
export const all = () =>
  [...versions.values()].sort((one, other) => one.time - other.time || one.number - other.number);
const versionsOf = (work) => all().filter((version) => version.work === work);
export const previous = () => versions.get(current?.parent);
export const next = () =>
  current && (versions.get(current.undone) ?? all().findLast((each) => each.parent === current.id));

// The listener is told whether another version has come on the screen, and which was there before.
export function watch(listener) {
  listeners.push(listener);
}

export function show(version) {
  const before = current;
  current = versions.get(version?.id) ?? null;
  for (const listener of listeners) listener({ isAnother: before?.id !== current?.id, before });
  if (before?.id !== current?.id) remember("current", current?.id ?? null);
}

// Has the listeners draw the same version again.
export const refresh = () => show(current);

export function undo() {
  const parent = previous();
  if (!parent) return;
  parent.undone = current.id; // so that Redo comes back to this take
  show(parent);
}

export function redo() {
  if (next()) show(next());
}

function apply({ saved = [], deleted = [] }) {
  for (const version of saved) versions.set(version.id, version);
  for (const version of deleted) versions.delete(version.id);
  show(versions.get(current?.id) ?? (current && all().at(-1)));
}

export async function save(saved) {
  apply({ saved });
  otherTabs.postMessage({ saved });
  await saveVersions(saved);
}

export async function add(fields) {
  const number = 1 + Math.max(0, ...versionsOf(fields.work).map((each) => each.number));
  const version = { id: newId(), number, time: Date.now(), notices: [], locked: [], ...fields };
  delete versions.get(version.parent)?.undone;
  await save([version]);
  return version;
}

export async function remove(work) {
  const deleted = versionsOf(work);
  await deleteVersions(deleted);
  apply({ deleted });
  otherTabs.postMessage({ deleted });
  return deleted;
}

export async function load() {
  for (const version of await loadVersions()) versions.set(version.id, version);
  otherTabs.onmessage = ({ data }) => apply(data);
  show(versions.get(recall("current")) ?? all().at(-1));
}
