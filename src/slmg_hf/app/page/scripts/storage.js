// The browser's own storage. Versions are in IndexedDB, one record each, so that two tabs never overwrite
// each other's. Typed text is in localStorage, which is written at once.
import { complain } from "./messages.js";

const PREFIX = "slmg:";
const NOT_KEPT = "This browser cannot keep your work, so download a song or copy its link before you leave.";
let [database, persistence, hasWarned] = [null, null, false];

function warn() {
  if (!hasWarned) setTimeout(complain, 0, new Error(NOT_KEPT));
  hasWarned = true;
}

const openDatabase = () =>
  new Promise((resolve, reject) => {
    const opening = indexedDB.open("slmg-studio", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("versions", { keyPath: "id" });
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });

async function transact(mode, work) {
  try {
    const transaction = (await (database ??= openDatabase())).transaction("versions", mode);
    const request = work(transaction.objectStore("versions"));
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = reject;
    });
    return request?.result;
  } catch {
    return warn();
  }
}

export const loadVersions = async () => (await transact("readonly", (store) => store.getAll())) ?? [];
export function saveVersions(versions) {
  // Unless it is asked to keep them, a browser may delete a site's data when the disk runs low.
  persistence ??= navigator.storage?.persist().catch(() => false);
  return transact("readwrite", (store) => versions.forEach((each) => store.put(each)));
}
export const deleteVersions = (versions) =>
  transact("readwrite", (store) => versions.forEach((each) => store.delete(each.id)));

// A tab recalls what it remembered itself, and a new tab what any remembered last.
const remembered = new Map();

export function recall(name) {
  try {
    if (!remembered.has(name))
      remembered.set(
        name,
        JSON.parse(sessionStorage.getItem(PREFIX + name) ?? localStorage.getItem(PREFIX + name)),
      );
  } catch {
    warn();
  }
  return remembered.get(name) ?? null;
}

// A value of null is forgotten.
export function remember(name, value) {
  remembered.set(name, value);
  try {
    for (const storage of [sessionStorage, localStorage]) {
      if (value === null) storage.removeItem(PREFIX + name);
      else storage.setItem(PREFIX + name, JSON.stringify(value));
    }
  } catch {
    warn();
  }
}
