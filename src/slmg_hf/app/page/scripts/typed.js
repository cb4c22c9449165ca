// Typed text outlives the page: the forms' fields, and drafts of a change to a song.
import { recall, remember } from "./storage.js";

const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);

export function fill(form, values) {
  for (const [name, value] of Object.entries(values)) {
    const field = form.elements[name];
    if (field) field[field.type === "checkbox" ? "checked" : "value"] = value;
  }
  form.dispatchEvent(new Event("input"));
}

export function keepForm(form) {
  fill(form, recall(form.id) ?? {});
  form.addEventListener("input", () => {
    const names = [...form.elements].map((field) => field.name).filter(Boolean);
    remember(form.id, Object.fromEntries(names.map((name) => [name, valueOf(form.elements[name])])));
  });
}

// A draft belongs to one field of one song, and is shown for as long as the field still has the value `was`.
export function draftOf(version, field, was) {
  const draft = recall(`drafts:${version.work}`)?.[field];
  return draft?.was === was ? draft.text : null;
}

export function setDraft(version, field, was, text) {
  const { [field]: _, ...drafts } = recall(`drafts:${version.work}`) ?? {};
  if (text !== was) drafts[field] = { was, text };
  remember(`drafts:${version.work}`, Object.keys(drafts).length ? drafts : null);
}

export const dropDraft = (version, field) => setDraft(version, field, "", "");
export const dropDrafts = (work) => remember(`drafts:${work}`, null);
