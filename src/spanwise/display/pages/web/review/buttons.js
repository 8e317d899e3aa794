// Show actions as buttons, each with its key, and messages as sentences.

import { identify } from "./actions.js";

/** @import { Action } from "./actions.js" */
/** @import { Event } from "./editor.js" */
/** @typedef {(event: Event) => void} Dispatch */

/**
 * A click leaves the keyboard where it is, and the second half of a double click does nothing.
 * @param {string} kind
 * @param {() => void} click
 * @param {Parameters<typeof h>[2]} content
 */
export function makeButton(kind, click, content) {
  const onclick = (/** @type {MouseEvent} */ event) => {
    event.stopPropagation();
    if (event.detail < 2) click();
  };
  const onmousedown = (/** @type {MouseEvent} */ event) => event.preventDefault();
  return h(`button.${kind}`, { onclick, onmousedown }, content);
}

/** @param {string | undefined} key */
export const showKey = (key) =>
  key && h("kbd", { "aria-hidden": "true" }, key.replace("Escape", "Esc"));

/**
 * @param {Action} action
 * @param {Dispatch} dispatch
 * @param {Parameters<typeof h>[2]} content
 */
export function showAction(action, dispatch, content = h("bdi", null, action.name)) {
  const kind = `${action.isChosen ? "chosen" : ""}.${action.keys[0] === "Enter" ? "primary" : ""}`;
  const click = () => dispatch({ type: "button", id: identify(action) });
  const button = makeButton(kind, click, [showKey(action.keys[0]), content]);
  return Object.assign(button, { title: action.detail ?? "" });
}

/**
 * Give a message a capital and a full stop, unless it starts with a name such as a file's.
 * @param {string} message
 */
export function toSentence(message) {
  const capital = message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  return capital && capital.replace(/\.?$/, ".");
}
