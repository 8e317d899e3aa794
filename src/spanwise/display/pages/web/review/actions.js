// Everything that can be done in a state. The page shows this list, and a key does only what it says.

import {
  changeSlot,
  chooseConcept,
  edit,
  findDraftToLabel,
  takeBox,
  takeLabel,
  takeMention,
} from "./editing.js";
import { nameField } from "./slots.js";
import {
  draftEntry,
  focusOn,
  getFocused,
  hasUnsaved,
  isKept,
  isUndecided,
  leave,
  moveFocus,
  open,
  save,
  select,
  send,
  startDraft,
  startJump,
} from "./state.js";

/** @import { Draft } from "./draft.js" */
/** @import { State } from "./state.js" */
/** @import { Entry, Shown, Span } from "./types.js" */

/**
 * @typedef {object} Action
 * @property {"header" | "title" | "sides" | "slots" | "labels" | "concepts" | "left" | "right" | "moves"} place
 *   Where the page shows it. The moves are in its list of keys.
 * @property {string} name
 * @property {string[]} keys
 * @property {() => State} run
 * @property {string} [detail]
 * @property {boolean} [isChosen]
 */

const KEYS_OF_SIDES = new Map([
  ["gold", "g"],
  ["model", "m"],
]);
const KEYS_OF_PEOPLE = "qwrtyiop";

/**
 * @param {Action["place"]} place
 * @param {string} keys The keys, with spaces between them.
 * @param {string} name
 * @param {() => State} run
 * @param {Partial<Action>} more
 * @returns {Action}
 */
const offer = (place, keys, name, run, more = {}) => ({
  place,
  keys: keys ? keys.split(" ") : [],
  name,
  run,
  ...more,
});

/** @param {Action} action */
export const identify = ({ place, name, detail }) => `${place}: ${name} ${detail ?? ""}`;

/**
 * List what can be done. While a box or a jump takes what is typed, those keys do nothing else.
 * @param {State} state
 */
export function listActions(state) {
  const plain = { ...state, jump: null, digits: "", notice: "" };
  const actions = [...offerCancelling(state, plain), ...offerAll(plain)];
  const taken = new Set();
  for (const action of actions) {
    action.keys = action.keys.filter((key) => !taken.has(key) && !isForTyping(state, key));
    action.keys.forEach((key) => taken.add(key));
  }
  return actions;
}

/**
 * @param {State} state
 * @param {string} key
 */
export function isForTyping({ box, jump }, key) {
  const isCharacter = [...key].length === 1 || /^\d+$/.test(key);
  if (box) return isCharacter || /^(Space|Backspace|Delete|(Shift\+)?Arrow(Left|Right))$/.test(key);
  if (!jump) return false;
  return key === "Backspace" || (jump.letters ? /^[\p{L}\p{M}]$/u.test(key) : isCharacter);
}

/**
 * @param {State} state
 * @param {State} plain
 */
function* offerCancelling({ jump, digits, isSelected }, plain) {
  if (digits) {
    const notice = "a label's key has two digits here. Type the second, or press Esc";
    yield offer("left", "Escape", "Another label", () => plain);
    yield offer("moves", "Enter", "Wait for a digit", () => ({ ...plain, digits, notice }));
  } else if (jump || isSelected)
    yield offer("left", "Escape", "Deselect", () => select(plain, null));
}

/** @param {State} state */
function* offerAll(state) {
  const { shown, draft, box, answer } = state;
  const ask = (/** @type {string} */ action) => () => send(state, { action });
  const { earlier } = draft ?? {};
  if (earlier) yield offer("header", "u", "Undo", () => open(select(state, null), earlier));
  else if (answer.canUndo) yield offer("header", "u", "Undo", ask("undo"));
  yield offer("header", "l", "Documents", ask("list"));
  yield offer("header", "", "Finish", ask("finish"));
  if (!shown) {
    if (answer.counts?.open) yield offer("right", "Enter", "Go on", ask("open"));
    return;
  }
  yield offer("title", "[", "‹", ask("previous"), { detail: "The previous document" });
  yield offer("title", "]", "›", ask("next"), { detail: "The next document" });
  if (box && !draft) return yield* offerFlagging(state, shown, box.text);
  yield* offerSelecting(state);
  yield* offerLabels(state);
  if (draft) yield* offerDrafting(state, draft);
  const move = (/** @type {number} */ step) => () => leave(state, (left) => moveFocus(left, step));
  yield offer("moves", "ArrowDown j", "Next record", move(1));
  yield offer("moves", "ArrowUp k", "Previous record", move(-1));
  const focused = getFocused(state);
  if (focused && !hasUnsaved(state)) yield* offerForEntry(state, shown, focused);
  if (!hasUnsaved(state)) yield* offerForDocument(state, shown);
}

/** @param {State} state */
function* offerSelecting(state) {
  const { words, caret, isSelected, draft } = state;
  const slot = (draft ?? startDraft(state)).mentionSlot;
  if (!slot) return;
  const to = (/** @type {() => Span | null} */ find) => () =>
    select(state, find() ?? (isSelected ? caret : null));
  for (const [key, step] of /** @type {const} */ ([
    ["ArrowRight", 1],
    ["ArrowLeft", -1],
  ])) {
    const neighbour = () => words.findNeighbour(caret, step);
    const extended = () => (caret[1] ? words.extend(caret, step) : neighbour());
    yield offer("moves", key, step > 0 ? "Next word" : "Previous word", to(neighbour));
    yield offer("moves", `Shift+${key}`, step > 0 ? "A word more" : "A word less", to(extended));
  }
  if (isSelected) {
    for (const [key, edge, step, name] of /** @type {const} */ ([
      ["(", 0, -1, "Start earlier"],
      [")", 0, 1, "Start later"],
      ["<", 1, -1, "End earlier"],
      [">", 1, 1, "End later"],
    ]))
      yield offer(
        "moves",
        key,
        name,
        to(() => words.nudge(caret, edge, step)),
      );
    const take = () => takeMention(state, words.toMention(caret));
    yield offer("left", "Space", `Use as ${slot.adds ?? nameField(slot.path)}`, take);
  }
  yield offer("moves", ".", "Jump to a word", () => startJump(state));
}

/**
 * A label's key is its number. With ten labels or more, every number has two digits.
 * @param {State} state
 */
function* offerLabels(state) {
  const focused = getFocused(state);
  if (state.box || (!state.draft && focused && isUndecided(focused))) return;
  const slot = findDraftToLabel(state)?.labelSlot;
  const labels = slot?.field.labels ?? [];
  // If a record is only a label, a text has any number of them, and a key turns one on or off.
  const { many, fields, given } = state.task;
  const isSwitch = many && fields.length === 1 && !given.length && !state.draft;
  const name = isSwitch && fields[0].kind === "label" && !fields[0].isList ? fields[0].name : null;
  for (const [index, [label, detail]] of labels.entries()) {
    const key = String(index + 1).padStart(String(labels.length).length, "0");
    const own = state.shown?.records.find(
      (each) => isKept(each) && each.record[name ?? ""] === label,
    );
    const isChosen = name ? Boolean(own) : [slot?.value].flat().includes(label);
    const target = name ? focusOn(state, null) : state;
    const run = () => (own ? toggle(state, own) : takeLabel(target, label));
    yield offer("labels", key, label, run, { detail, isChosen });
  }
}

/**
 * @param {State} state
 * @param {Draft} draft
 */
function* offerDrafting(state, draft) {
  const { active } = draft;
  for (const { id } of draft.slots) {
    const activate = () => changeSlot(state, (typed) => typed.activate(id));
    yield offer("slots", "", id, activate, { isChosen: id === active.id });
  }
  yield offer("moves", "Tab", "Next field", () => changeSlot(state, (each) => each.moveOn(1)));
  yield offer("moves", "Shift+Tab", "Previous field", () =>
    changeSlot(state, (each) => each.moveOn(-1)),
  );
  if (active.kind === "concept") yield* offerConcepts(state);
  if (active.removal && (active.value != null || active.isMissing))
    yield offer("left", "Delete Backspace", "Remove", () =>
      open(state, draft.hold().remove(active)),
    );
  const close = () => ({ ...state, draft: null, box: null });
  yield offer("right", "Escape", hasUnsaved(state) ? "Give up" : "Close", close);
  // A second Enter may be a bounce, and must not confirm the document.
  const finish = () => save(takeBox({ ...state, isArmed: false }));
  yield offer("right", "Enter", "Save", unlessSelected(state, finish));
}

/** @param {State} state */
function* offerConcepts(state) {
  const { box, draft } = state;
  if (!box || !draft) return;
  const { concepts = [], choice = 0 } = box;
  const back = () => open(state, draft.activate(JSON.stringify(draft.active.path)));
  const choices = [
    offer("concepts", "", "As it is", back),
    ...concepts.map((concept) =>
      offer("concepts", "", concept.name, () => chooseConcept(state, draft, concept), {
        detail: concept.id,
      }),
    ),
    offer("concepts", "", "No concept", () => chooseConcept(state, draft, null)),
  ];
  choices[choice].isChosen = true;
  yield* choices;
  const move = (/** @type {number} */ step) => () => ({
    ...state,
    box: { ...box, choice: (choice + step + choices.length) % choices.length },
  });
  yield offer("moves", "ArrowDown", "Next concept", move(1));
  yield offer("moves", "ArrowUp", "Previous concept", move(-1));
}

/**
 * @param {State} state
 * @param {Shown} shown
 * @param {Entry} entry
 */
function* offerForEntry(state, shown, entry) {
  if (entry.row != null)
    yield offer("left", "x", isKept(entry) ? "Drop" : "Keep", () => toggle(state, entry));
  if (state.draft) return;
  yield offer("left", "e", "Edit", () => edit(state, true));
  for (const [kind, key, name] of [
    ["concept", "c", "Concept"],
    ["value", "v", "Value"],
  ]) {
    const slots = draftEntry(state, entry).slots.filter((slot) => slot.kind === kind);
    const slot =
      slots.find(({ value }) => (value.ids ?? value.value ?? value.low) == null) ?? slots.at(0);
    if (slot) yield offer("left", key, name, () => edit(state, false, ({ id }) => id === slot.id));
  }
  if (entry.dispute == null) return;
  const settle = (/** @type {string[]} */ sides) => () =>
    send(state, { action: "settle", row: entry.row, sides });
  for (const [index, side] of shown.sides.entries()) {
    const key = (shown.defaultSide ? KEYS_OF_SIDES.get(side) : KEYS_OF_PEOPLE[index]) ?? "";
    const name = shown.defaultSide ? `The ${side} is right` : `${side} is right`;
    yield offer("sides", key, name, settle([side]), { detail: side });
  }
  const rivals = shown.records.filter(({ dispute }) => dispute === entry.dispute);
  const holders = new Set(rivals.map((each) => String(each.holders)));
  const isPair = shown.sides.length === 2;
  if (holders.size > 1 && state.task.many)
    yield offer("left", "b", isPair ? "Both are right" : "All are right", settle(shown.sides));
  yield offer("left", "z", isPair ? "Neither is" : "None is", settle([]));
}

/**
 * @param {State} state
 * @param {Entry} entry
 */
export const toggle = (state, entry) =>
  send(state, { action: isKept(entry) ? "drop" : "keep", row: entry.row });

/**
 * @param {State} state
 * @param {Shown} shown
 */
function* offerForDocument(state, shown) {
  const conclude =
    (/** @type {string} */ action, insist = false) =>
    () =>
      state.isArmed ? send(state, { action, insist }) : state;
  if (!state.draft) yield offer("left", "n", "New record", () => open(state, startDraft(state)));
  const box = { id: Symbol("note"), text: shown.note ?? "" };
  yield offer("right", "f", "Flag", () => ({ ...select(state, null), draft: null, box }));
  const isDone = shown.state === "confirmed" && !shown.newFields.length;
  if (isDone) yield offer("right", "", "Reopen", () => send(state, { action: "reopen" }));
  else yield offer("right", "s", "Skip", conclude("skip"));
  if (state.draft) return;
  if (shown.isUnread) yield offer("right", "!", "Confirm anyway", conclude("confirm", true));
  const hasDefault = shown.defaultSide && shown.records.some(isUndecided);
  const name = hasDefault ? `The ${shown.defaultSide} is right for the rest` : "Confirm";
  yield offer("right", "Enter", name, unlessSelected(state, conclude("confirm")));
}

/**
 * Words that are only selected must not seem to have been saved.
 * @param {State} state
 * @param {() => State} run
 */
function unlessSelected(state, run) {
  const notice = "the selected words are in no record yet. Use them, or press Esc";
  return state.isSelected ? () => ({ ...state, notice }) : run;
}

/**
 * @param {State} state
 * @param {Shown} shown
 * @param {string} note
 */
function* offerFlagging(state, shown, note) {
  const closed = { ...state, box: null };
  if (shown.note != null)
    yield offer("left", "", "Remove the flag", () => send(closed, { action: "flag" }));
  yield offer("right", "Escape", "Cancel", () => closed);
  yield offer("right", "Enter", "Flag", () => send(closed, { action: "flag", note }));
}
