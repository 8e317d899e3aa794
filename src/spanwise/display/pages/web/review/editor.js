// The editor: a state machine that takes a person's keys and clicks, one at a time.

import { identify, isForTyping, listActions, toggle } from "./actions.js";
import { changeSlot, edit, findMention, startNumber, takeMention } from "./editing.js";
import {
  canSelect,
  focusOn,
  leave,
  makeState,
  receive,
  searchConcepts,
  select,
  send,
  startJump,
} from "./state.js";

/** @import { State } from "./state.js" */
/** @import { Answer, Path, Request, Span, Task } from "./types.js" */

/**
 * @typedef {{ type: "key", key: string }
 *   | { type: "button", id: string }
 *   | { type: "typing", text: string }
 *   | { type: "drag", span: Span, isExact: boolean }
 *   | { type: "select", span: Span | null }
 *   | { type: "entry", id: string, path?: Path }
 *   | { type: "mark", id: string, path: Path }
 *   | { type: "toggle", id: string }
 *   | { type: "request", request: Request }
 *   | { type: "setting", changes: Partial<Pick<State, "snaps" | "hidden" | "isArmed">> }
 * } Event
 */

export class Editor {
  #ask;

  /**
   * @param {Task} task
   * @param {(request: Request) => Promise<Answer>} ask
   */
  constructor(task, ask) {
    this.state = makeState(task);
    this.#ask = ask;
  }

  /**
   * Take an event, and the answers to any requests that it leads to.
   * @param {Event} event
   */
  async handle(event) {
    const { focus } = this.state;
    this.state = step(this.state, event);
    while (this.state.request) {
      const { request, shown } = this.state;
      const answer = await this.#ask({
        key: shown?.key,
        revision: shown?.revision,
        focus,
        ...request,
      });
      this.state = receive(this.state, answer);
    }
  }
}

/**
 * @param {State} before
 * @param {Event} event
 * @returns {State}
 */
function step(before, event) {
  if (event.type === "setting") return { ...before, ...event.changes };
  if (event.type === "key") return press(before, event.key);
  const state = { ...before, jump: null, digits: "", notice: "" };
  switch (event.type) {
    case "button":
      return (
        listActions(before)
          .find((action) => identify(action) === event.id)
          ?.run() ?? before
      );
    case "typing":
      return type(state, event.text);
    case "request":
      return send(state, event.request);
    case "select":
      return select(
        state,
        canSelect(state) ? event.span && state.words.tidy(event.span, state.snaps) : null,
      );
    case "drag": {
      const span = state.words.tidy(event.span, state.snaps && !event.isExact);
      return span && canSelect(state) ? takeMention(state, state.words.toMention(span)) : state;
    }
    case "mark": {
      const mention = state.draft?.mentionSlot && findMention(state, event.id, event.path);
      return mention
        ? takeMention(state, mention)
        : leave(state, (left) => focusOn(left, event.id));
    }
    case "entry":
      return clickEntry(state, event.id, event.path);
    case "toggle": {
      const entry = state.shown?.records.find(({ id }) => id === event.id);
      return entry?.row == null ? state : toggle(state, entry);
    }
  }
}

/**
 * @param {State} state
 * @param {string} key
 * @returns {State}
 */
function press(state, key) {
  // A second Enter or s may be a bounce of the one before. No other key is.
  const armed = { ...state, isArmed: state.isArmed || !["Enter", "s"].includes(key) };
  if (isForTyping(state, key)) return state.jump ? typeJump(armed, key) : state;
  const actions = listActions(armed);
  const keys = /^\d$/.test(key) ? state.digits + key : key;
  const action = actions.find((each) => each.keys.includes(keys));
  if (action) return action.run();
  const plain = { ...armed, jump: null, digits: "", notice: "" };
  if (/^\d+$/.test(keys)) {
    const numbered = startNumber(plain, key);
    if (numbered) return numbered;
    const isBegun = actions.some((each) => each.keys[0]?.startsWith(keys));
    return isBegun
      ? { ...plain, digits: keys }
      : { ...plain, notice: `no label has the key ${keys} now` };
  }
  if (!/^\p{L}$/u.test(key) || !canSelect(state)) return state;
  if (/[a-z]/.test(key))
    return { ...plain, notice: "to jump to a word, type its first letter as a capital" };
  return typeJump(startJump(plain), key);
}

/**
 * Select the next word that starts with the letters so far. The same letter again goes on.
 * @param {State} state
 * @param {string} key
 * @returns {State}
 */
function typeJump(state, key) {
  const { words, caret } = state;
  const { letters: before, from } = state.jump ?? { letters: "", from: 0 };
  const letters = key === "Backspace" ? [...before].slice(0, -1).join("") : before + key;
  const isRepeat = before.toLowerCase() === key.toLowerCase();
  const goesOn = isRepeat && !words.findStartingWith(letters, from);
  const jump = goesOn ? { letters: before, from: caret[1] } : { letters, from };
  const span = jump.letters ? words.findStartingWith(jump.letters, jump.from) : null;
  const notice = jump.letters && !span ? `no word starts with “${jump.letters}”` : "";
  return { ...select(state, span), jump, notice };
}

/**
 * @param {State} state
 * @param {string} text
 */
function type(state, text) {
  if (!state.box) return state;
  const typed = { ...state, box: { ...state.box, text, isTyped: true } };
  return state.draft?.active.kind === "concept" ? searchConcepts(typed) : typed;
}

/**
 * The first click on an entry only goes to it. Another, on one of its values, edits that.
 * @param {State} state
 * @param {string} id
 * @param {Path} [path]
 */
function clickEntry(state, id, path) {
  if (id !== state.focus || !path) return leave(state, (left) => focusOn(left, id));
  /** @param {{ path: Path }} slot */
  const isClicked = (slot) => slot.path.every((each, index) => each === path[index]);
  const { draft } = state;
  if (!draft) return edit(state, true, isClicked);
  const slot = draft.slots.find(isClicked);
  return slot ? changeSlot(state, (typed) => typed.activate(slot.id)) : state;
}
