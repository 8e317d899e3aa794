// The editor's state, and the steps from one state to the next. None of this knows the DOM.
//
// The server holds every decision. A step that needs it leaves a `request` in the state, and
// `receive` takes its answer.

import { Draft } from "./draft.js";
import { listSlots, nameField } from "./slots.js";
import { Words } from "./words.js";

/** @import { Slot } from "./slots.js" */
/** @import { Answer, Concept, Entry, Request, Shown, Span, Task } from "./types.js" */

/**
 * @typedef {object} Box What is being typed, for a slot of the draft or as a note.
 * @property {symbol} id It is new each time that a box is opened.
 * @property {string} text
 * @property {boolean} [isTyped]
 * @property {Concept[]} [concepts] Those that were found for the text.
 * @property {number} [choice] The concept that Enter would choose, where 0 leaves it as it is.
 */

/**
 * @typedef {object} State
 * @property {Task} task
 * @property {Answer} answer The server's last screen.
 * @property {Shown | null} shown
 * @property {Words} words
 * @property {string | null} focus The entry that the person is on. There is none while she selects.
 * @property {string} labelId The slot of that entry which she last gave a label.
 * @property {number} item The item that a new record answers.
 * @property {Span} caret The words from which the arrows and a jump start.
 * @property {boolean} isSelected Whether those words are selected.
 * @property {{ letters: string, from: number } | null} jump
 * @property {string} digits The first digits of a label's key.
 * @property {Draft | null} draft
 * @property {Box | null} box
 * @property {string[]} hidden The entries that a search hides.
 * @property {boolean} snaps Whether the mouse selects whole words.
 * @property {boolean} isArmed Whether the document was shown for long enough to be confirmed.
 * @property {string} notice
 * @property {Request | null} request
 */

/**
 * @param {Task} task
 * @returns {State}
 */
export const makeState = (task) => ({
  task,
  answer: {},
  shown: null,
  words: new Words(""),
  focus: null,
  labelId: "",
  item: 0,
  caret: [0, 0],
  isSelected: false,
  jump: null,
  digits: "",
  draft: null,
  box: null,
  hidden: [],
  snaps: true,
  isArmed: false,
  notice: "",
  request: null,
});

/** @param {State} state */
export const getFocused = ({ shown, focus }) => shown?.records.find(({ id }) => id === focus);

/** @param {Entry} entry */
export const isKept = (entry) => entry.row != null && entry.is_kept !== false;

/** @param {Entry} entry */
export const isUndecided = (entry) => entry.dispute != null && !entry.is_settled;

/** @param {Entry} entry */
const isIncomplete = (entry) => isKept(entry) && !isUndecided(entry) && Boolean(entry.lacks);

/** @param {Entry} entry */
const findFirstSpan = (entry) => entry.parts.flatMap((part) => part.spans ?? []).at(0);

/**
 * Tell whether leaving would lose something that the person has done.
 * @param {State} state
 */
export const hasUnsaved = ({ draft, box }) => Boolean(draft?.isChanged || box?.isTyped);

/**
 * Take a step out of the open record, unless that would lose it.
 * @param {State} state
 * @param {(closed: State) => State} step
 * @returns {State}
 */
export function leave(state, step) {
  if (!hasUnsaved(state)) return step({ ...state, draft: null, box: null });
  return { ...state, notice: "first save what is open with Enter, or give it up with Esc" };
}

/**
 * @param {State} state
 * @param {Request} request
 */
export const send = (state, request) => leave(state, (closed) => ({ ...closed, request }));

/**
 * @param {State} state
 * @param {string | null} id
 * @returns {State}
 */
export function focusOn(state, id) {
  const entry = state.shown?.records.find((each) => each.id === id);
  const span = entry && findFirstSpan(entry);
  return {
    ...state,
    focus: entry?.id ?? null,
    labelId: id === state.focus ? state.labelId : "",
    item: entry?.item ?? state.item,
    caret: span ? state.words.toSpan(span) : state.caret,
    isSelected: false,
  };
}

/**
 * Go to the next entry, or the one before. From selected words, go to the nearest.
 * @param {State} state
 * @param {number} step
 */
export function moveFocus(state, step) {
  const entries = state.shown?.records.filter(({ id }) => !state.hidden.includes(id)) ?? [];
  let position = entries.findIndex(({ id }) => id === state.focus);
  if (position >= 0) position += step;
  else {
    const { start } = state.words.toMention(state.caret);
    const before = entries.filter((entry) => (findFirstSpan(entry)?.[0] ?? start) < start);
    position = before.length - Number(step < 0);
  }
  return focusOn(state, entries.at(position % entries.length)?.id ?? null);
}

/**
 * Select words, or with null select nothing.
 * @param {State} state
 * @param {Span | null} span
 * @returns {State}
 */
export const select = (state, span) => ({
  ...state,
  caret: span ?? state.caret,
  isSelected: Boolean(span),
  focus: span && !state.draft ? null : state.focus,
});

/**
 * Begin to jump to a word. Until one is found, a label's key must go to no record.
 * @param {State} state
 * @returns {State}
 */
export const startJump = (state) => ({
  ...select(state, null),
  focus: state.draft ? state.focus : null,
  jump: { letters: "", from: state.caret[1] },
});

/**
 * Return a draft of a new record. One with a list waits, as only the person knows when it is full.
 * @param {State} state
 */
export function startDraft({ task, shown, item }) {
  const given = shown?.items[item] ?? {};
  const grows = (/** @type {Slot} */ slot) => slot.adds || (slot.field.isList && task.many);
  return new Draft(task, given, null, listSlots(task, given).some(grows));
}

/**
 * Tell whether there is a field for words to go to.
 * @param {State} state
 */
export const canSelect = (state) =>
  Boolean(state.shown && (state.draft ?? (state.box ? null : startDraft(state)))?.mentionSlot);

/**
 * Return a draft of an entry's record, which is saved as soon as it is complete.
 * @param {State} state
 * @param {Entry} entry
 */
export const draftEntry = (state, { record, row, lacks = [] }) =>
  row == null ? startDraft(state) : new Draft(state.task, record, row, false).ask(lacks);

/**
 * Open a draft, with a box if its active slot is one to type in.
 * @param {State} state
 * @param {Draft} draft
 * @returns {State}
 */
export function open(state, draft) {
  const { id, kind, value } = draft.active;
  const isElsewhere = (getFocused(state)?.row ?? null) !== draft.row;
  const own = state.shown?.records.find(({ row }) => row === draft.row);
  const opened = { ...state, draft, focus: isElsewhere ? (own?.id ?? null) : state.focus };
  if (kind === "mention" || kind === "label") return { ...opened, box: null };
  const text = { concept: value?.text, value: value?.typed, number: value, text: value }[kind];
  const box = { id: Symbol(id), text: String(text ?? "") };
  return kind === "concept" ? searchConcepts({ ...opened, box }) : { ...opened, box };
}

/**
 * Go on with a changed draft, and save it if it is complete and does not wait.
 * @param {State} state
 * @param {Draft} draft
 */
export const advance = (state, draft) =>
  draft.waits || draft.missing ? open(state, draft) : save({ ...state, draft, box: null });

/**
 * @param {State} state
 * @returns {State}
 */
export function save(state) {
  const { draft } = state;
  if (!draft) return state;
  if (draft.missing) {
    const name = draft.missing.adds ?? nameField(draft.missing.path);
    const notice = `this record still needs its ${name}. Esc gives it up`;
    return { ...open(state, draft.activate(draft.missing.id)), notice };
  }
  const entry = state.shown?.records.find(({ row }) => row === draft.row);
  const isWhole = JSON.stringify(draft.whole) === JSON.stringify(draft.original);
  if (entry && isKept(entry) && isWhole) return finishDraft(state);
  return { ...state, request: { action: "write", row: draft.row, record: draft.whole } };
}

/**
 * @param {State} state
 * @returns {State}
 */
export function searchConcepts(state) {
  const { draft, box } = state;
  if (!draft || !box) return state;
  const { path } = draft.active;
  const holder = path.slice(0, -1).reduce((value, step) => value[step], draft.record);
  const record = Array.isArray(holder) ? {} : holder;
  const request = { action: "concepts", field: nameField(path), search: box.text, record };
  return { ...state, request };
}

/**
 * Take the server's answer to the state's request.
 * @param {State} asking
 * @param {Answer} answer
 * @returns {State}
 */
export function receive(asking, answer) {
  const action = asking.request?.action;
  const state = {
    ...asking,
    request: null,
    notice: answer.error ?? answer.notice ?? asking.notice,
  };
  if (answer.error) {
    return state.draft && action === "write" ? open(state, state.draft) : state;
  }
  if (answer.concepts) {
    const { box } = state;
    const choice = Number(Boolean(box?.isTyped) && answer.concepts.length > 0);
    return { ...state, box: box && { ...box, concepts: answer.concepts, choice } };
  }
  const shown = answer.document ?? null;
  if (shown?.key !== state.shown?.key) {
    const { snaps, notice } = state;
    const words = new Words(shown?.text ?? "");
    const arrived = { ...makeState(state.task), answer, shown, words, snaps, notice };
    if (answer.focus !== undefined) return focusOn(arrived, answer.focus);
    const first = state.task.many ? undefined : shown?.records.find(isKept);
    return goToWork(focusOn(arrived, first?.id ?? null));
  }
  const { focus = state.focus } = answer;
  const focused = focusOn({ ...state, answer, shown }, focus);
  const isSaved = action === "write" && "focus" in answer;
  // The selection goes on from the words that were last taken.
  if (isSaved) return finishDraft({ ...focused, caret: state.caret });
  const closed = { ...focused, draft: null, box: null };
  return action === "settle" ? goToWork(closed) : closed;
}

/**
 * Close a draft that is saved. If it answered a question, go to the next.
 * @param {State} state
 */
function finishDraft(state) {
  const { draft, task } = state;
  const labelId = draft?.lastIds.label ?? "";
  const closed = { ...state, draft: null, box: null, labelId, isSelected: false };
  const mayGrow = draft?.slots.some((slot) => slot.id === labelId && slot.field.isList);
  const goesOn = (!task.many && !mayGrow) || state.shown?.records.some(isIncomplete);
  return goesOn ? goToWork(closed) : closed;
}

/**
 * Go to the next entry that awaits an answer, a decision or a field, if there is one.
 * @param {State} state
 */
function goToWork(state) {
  const entries = state.shown?.records ?? [];
  const position = entries.findIndex(({ id }) => id === state.focus);
  const next = [...entries.slice(position + 1), ...entries].find(
    (entry) => entry.row == null || isUndecided(entry) || isIncomplete(entry),
  );
  const focused = next ? focusOn(state, next.id) : state;
  if (!next || !isIncomplete(next)) return focused;
  return open(focused, draftEntry(focused, next));
}
