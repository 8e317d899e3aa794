// The review's page: it passes keys and clicks to the editor, and draws each state.

import { isForTyping, listActions } from "./actions.js";
import { inTurn, post } from "./connection.js";
import { Dock } from "./dock.js";
import { DocumentScreen } from "./document.js";
import { Editor } from "./editor.js";
import { help, renderList, showEnd, showHeader } from "./screens.js";
import { hasUnsaved } from "./state.js";

/** @import { Event } from "./editor.js" */
/** @import { Place } from "./screens.js" */
/** @import { Answer, Request } from "./types.js" */

/** A second Enter or click comes sooner than this, and must not confirm a document. */
const ARMING_MS = 250;
const KEYS_OF_THE_PAGE = /^(Space|Enter|Backspace|(Shift\+)?Arrow\w+|[/'.])$/;

const editor = new Editor(data.task, ask);
const [header, stage] = [h("header"), h("div.stage")];
const [dock, screen] = [new Dock(dispatch), new DocumentScreen(dispatch)];
/** @type {Place} */
let place = {};
let arming = 0;

/**
 * @param {Request} request
 * @returns {Promise<Answer>}
 */
function ask(request) {
  const { order, label, status, search } = place;
  return post({ order, label, status, search: search ?? "", ...request });
}

/**
 * Do one thing at a time. What was meant for a document that has since gone is dropped.
 * @param {() => Event | null} makeEvent
 */
function enqueue(makeEvent, { replace = false } = {}) {
  const meant = editor.state.shown?.key;
  inTurn(async () => {
    const event = editor.state.shown?.key === meant ? makeEvent() : null;
    if (!event) return;
    await editor.handle({ type: "setting", changes: { hidden: screen.hidden } });
    await editor.handle(event);
    render(replace);
    clearTimeout(arming);
    if (!editor.state.isArmed) arming = setTimeout(() => inTurn(arm), ARMING_MS);
  });
}

/** @param {Event} event */
function dispatch(event) {
  enqueue(() => event);
}

async function arm() {
  await editor.handle({ type: "setting", changes: { isArmed: true } });
  dock.renderArming(editor.state);
}

/** @param {Place} changes */
function filter(changes) {
  Object.assign(place, changes);
  enqueue(() => ({ type: "request", request: { action: "list" } }), {
    replace: "search" in changes,
  });
}

/** @param {boolean} replace Whether the address takes the place of the last in the history. */
function render(replace) {
  const { state } = editor;
  const { answer, shown } = state;
  const actions = listActions(state);
  header.replaceChildren(...showHeader(answer, actions, dispatch));
  dock.render(state, actions);
  if (shown) screen.render(stage, state, shown, actions);
  else if (answer.documents) renderList(stage, answer, place, filter, dispatch);
  else if (answer.findings) stage.replaceChildren(showEnd(answer, filter));
  const name = answer.documents ? "list" : answer.findings && "end";
  address.write(Object.assign(place, { screen: name, document: shown?.key }), { replace });
}

function followAddress() {
  place = address.read();
  const action = place.screen === "list" ? "list" : place.screen === "end" ? "finish" : "open";
  const request = { action, key: place.document ?? null };
  enqueue(() => ({ type: "request", request }), { replace: true });
}

/** @param {KeyboardEvent} event */
function nameKey({ key, shiftKey }) {
  if (key === " ") return "Space";
  return shiftKey && /^(Tab|Arrow\w+)$/.test(key) ? `Shift+${key}` : key;
}

/** @param {KeyboardEvent} event */
function takeKey(event) {
  const [key, target] = [nameKey(event), /** @type {HTMLElement} */ (event.target)];
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (help.open || event.isComposing || (hasModifier && !event.getModifierState("AltGraph")))
    return;
  if (target === dock.input) {
    if (isForTyping(editor.state, key)) return;
  } else if (target.matches("input:not([type=checkbox])")) {
    return void (["Escape", "Enter"].includes(key) && target.blur());
  } else if (target.matches("button, summary, input") && ["Space", "Enter"].includes(key)) return;
  if (target.matches("select") && key !== "Enter") return;
  if (key.endsWith("Tab") && !editor.state.draft) return;
  if (key.endsWith("Tab") || KEYS_OF_THE_PAGE.test(key)) event.preventDefault();
  if (event.repeat && !/Arrow|^[<>()]$/.test(key)) return;
  if (event.key.length === 1) event.preventDefault(); // It may open a box, and is not for that.
  enqueue(() => readKey(key, event.key));
}

/**
 * @param {string} key
 * @param {string} character
 * @returns {Event | null}
 */
function readKey(key, character) {
  const { state } = editor;
  // A key that had to wait may have been meant for a box that has opened since.
  if (state.box && character.length === 1) {
    const { input } = dock;
    input.setRangeText(character, input.selectionStart ?? 0, input.selectionEnd ?? 0, "end");
    return { type: "typing", text: input.value };
  }
  if (isForTyping(state, key) || !["?", "/"].includes(key)) return { type: "key", key };
  if (key === "?") help.showModal();
  else screen.startFinding();
  return null;
}

document.addEventListener("keydown", takeKey);
addEventListener("popstate", followAddress);
addEventListener("beforeunload", (event) => hasUnsaved(editor.state) && event.preventDefault());
main.classList.add("review");
main.append(header, stage, dock.element, help);
followAddress();
