// What words, labels and typing do to the draft.

import { getValue, listSlots } from "./slots.js";
import { advance, draftEntry, focusOn, getFocused, isKept, open, startDraft } from "./state.js";

/** @import { Draft } from "./draft.js" */
/** @import { Slot } from "./slots.js" */
/** @import { State } from "./state.js" */
/** @import { Concept, Mention } from "./types.js" */

/**
 * Return the draft that a label would go to now, which holds any words that are selected.
 * @param {State} state
 */
export function findDraftToLabel(state) {
  const { task, shown, draft, isSelected, words, caret, labelId } = state;
  if (isSelected) {
    const marked = findSameName(state, words.toMention(caret));
    if (marked) return draftEntry(state, marked);
    const target = draft ?? startDraft(state);
    return target.takeMentionToLabel(recall(state, target, words.toMention(caret)));
  }
  if (draft) return draft;
  const focused = getFocused(state);
  if (!focused) {
    const fresh = startDraft(state);
    const isAsked = task.needsAnswers || !fresh.mentionSlot;
    return isAsked && (!task.given.length || shown?.items.length) ? fresh : null;
  }
  const own = draftEntry(state, focused);
  const slot = own.slots.find(({ id }) => id === labelId) ?? own.labelSlot;
  // A list of labels may pass through that of another record on its way.
  return slot ? (slot.field.isList && task.many ? own.hold() : own).activate(slot.id) : own;
}

/**
 * @param {State} state
 * @param {string} label
 */
export function takeLabel(state, label) {
  const typed = takeBox(state);
  const draft = findDraftToLabel(typed);
  return draft ? advance({ ...typed, isSelected: false }, draft.takeLabel(label)) : state;
}

/**
 * Find the record that is just these words with their labels. To select them is to go to it.
 * @param {State} state
 * @param {Mention} mention
 */
function findSameName(state, { start, end }) {
  const { slots } = startDraft(state);
  const [slot, ...others] = slots.filter(({ kind }) => kind === "mention");
  if (state.draft || !slot || slot.adds || others.length || state.task.given.length) return null;
  return state.shown?.records.find((entry) => {
    const own = getValue(entry.record, slot.path);
    return isKept(entry) && own?.start === start && own.end === end;
  });
}

/**
 * Begin to type a number, if that is what the record in focus asks for.
 * @param {State} state
 * @param {string} digit
 * @returns {State | null}
 */
export function startNumber(state, digit) {
  const draft = state.isSelected ? null : findDraftToLabel(state);
  const [slot, ...others] = draft?.slots.filter(({ kind }) => kind === "number") ?? [];
  if (!draft || draft.labelSlot || !slot || others.length) return null;
  const opened = open(state, draft.activate(slot.id));
  return { ...opened, box: opened.box && { ...opened.box, text: digit, isTyped: true } };
}

/**
 * Put words into the open record, or start one with them.
 * @param {State} state
 * @param {Mention} mention
 */
export function takeMention(state, mention) {
  const marked = findSameName(state, mention);
  if (marked) return focusOn(state, marked.id);
  const draft = takeBox(state).draft ?? startDraft(state);
  if (!draft.mentionSlot) return state;
  const caret = state.words.toSpan([mention.start, mention.end]);
  const taken = draft.takeMention(recall(state, draft, mention));
  return advance({ ...state, caret, isSelected: false }, taken);
}

/**
 * Give words the concept or the value that a person has given them in any record.
 * @param {State} state
 * @param {Draft} draft
 * @param {Mention} mention
 * @returns {Mention}
 */
function recall({ task, shown }, draft, mention) {
  const wanted = draft.mentionSlot?.field;
  if (!wanted?.vocabulary && !wanted?.valueKind) return mention;
  const near = (shown?.records ?? []).filter(({ parts }) =>
    parts.some((part) => part.spans?.[0]?.[0] === mention.start),
  );
  const known = [draft, ...near]
    .flatMap(({ record }) => listSlots(task, record))
    .filter(({ field }) => field.vocabulary === wanted.vocabulary)
    .filter(({ field }) => field.valueKind === wanted.valueKind)
    .map((slot) => slot.value)
    .filter((each) => each?.start === mention.start && each.end === mention.end);
  return known.find(isDecidedByPerson) ?? mention;
}

/** @param {Mention} mention */
const isDecidedByPerson = ({ typed, ids, link }) =>
  typed != null || (link?.score == null && (link?.method ? link.method === "no_concept" : !!ids));

/**
 * Move what is in the box into the draft: what was typed, or the concept that is highlighted.
 * @param {State} state
 * @returns {State}
 */
export function takeBox(state) {
  const { draft, box } = state;
  if (draft && box?.choice) {
    const chosen = withConcept(draft, box.concepts?.[box.choice - 1] ?? null);
    return { ...state, draft: chosen, box: null };
  }
  if (!draft || !box?.isTyped || draft.active.kind === "concept") return state;
  const [slot, text] = [draft.active, box.text.trim()];
  if (!text && slot.value == null) return { ...state, box: null };
  const value = slot.kind === "value" ? { ...keepPlace(slot.value), typed: text } : text;
  const taken = value ? draft.fill(slot, value).activate(slot.id) : draft.remove(slot);
  return { ...state, draft: taken, box: null };
}

/**
 * Give the active mention a concept, or with null say that it has none.
 * @param {Draft} draft
 * @param {Concept | null} concept
 */
function withConcept(draft, concept) {
  const link = concept ? { names: [concept.name] } : { method: "no_concept" };
  const slot = draft.active;
  const mention = { ...keepPlace(slot.value), ...(concept && { ids: [concept.id] }), link };
  return draft.fill(slot, mention).activate(slot.id);
}

/**
 * @param {State} state
 * @param {Draft} draft
 * @param {Concept | null} concept
 */
export const chooseConcept = (state, draft, concept) =>
  advance(state, withConcept(draft, concept).activate(JSON.stringify(draft.active.path)));

/**
 * Go to another slot of the draft.
 * @param {State} state
 * @param {(draft: Draft) => Draft} move
 */
export function changeSlot(state, move) {
  const { draft } = takeBox(state);
  return draft ? open(state, move(draft)) : state;
}

/**
 * Open the record in focus, on its first slot that is `wanted`.
 * @param {State} state
 * @param {boolean} waits
 * @param {(slot: Slot) => boolean} wanted
 */
export function edit(state, waits, wanted = () => false) {
  const focused = getFocused(state);
  if (!focused) return state;
  const draft = draftEntry(state, focused);
  const slot = draft.slots.find(wanted) ?? draft.active;
  return open(state, (waits ? draft.hold() : draft).activate(slot.id));
}

/**
 * Return the mention that an entry has at a path, without what was made of its words.
 * @param {State} state
 * @param {string} id
 * @param {import("./types.js").Path} path
 */
export function findMention({ shown }, id, path) {
  const entry = shown?.records.find((each) => each.id === id);
  const mention = entry && getValue(entry.record, path);
  return mention?.start == null ? null : keepPlace(mention);
}

/**
 * @param {Mention} mention
 * @returns {Mention}
 */
const keepPlace = ({ text, start, end, fragments }) => ({
  text,
  start,
  end,
  ...(fragments && { fragments }),
});
