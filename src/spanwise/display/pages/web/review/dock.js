// The bar at the bottom, which shows the draft and what each key would do now.

import { showAction, showKey, toSentence } from "./buttons.js";
import { findDraftToLabel } from "./editing.js";
import { areSiblings, nameField } from "./slots.js";
import { getFocused, isKept } from "./state.js";

/** @import { Action } from "./actions.js" */
/** @import { Dispatch } from "./buttons.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Slot } from "./slots.js" */
/** @import { State } from "./state.js" */
/** @import { Entry, Mention, Part } from "./types.js" */

const EXAMPLES = new Map([
  ["number", "0.5"],
  ["quantity", "0.5 g"],
  ["money", "20 EUR"],
  ["date", "2020-05-04"],
]);

export class Dock {
  #notice = h("p.notice", { role: "alert" });
  #above = h("div");
  #below = h("div");
  #boxId = Symbol();
  #dispatch;
  /** It is never drawn anew, since that would lose what is being typed. */
  input = /** @type {HTMLInputElement} */ (h("input", { dir: "auto", hidden: true }));
  element = h("footer", null, this.#notice, this.#above, this.input, this.#below);

  /** @param {Dispatch} dispatch */
  constructor(dispatch) {
    this.#dispatch = dispatch;
    this.input.oninput = () => dispatch({ type: "typing", text: this.input.value });
  }

  /**
   * @param {State} state
   * @param {Action[]} actions
   */
  render(state, actions) {
    const at = (/** @type {Action["place"]} */ place) =>
      actions.filter((each) => each.place === place);
    const show = (/** @type {Action} */ action) => showAction(action, this.#dispatch);
    this.#notice.textContent = toSentence(state.notice);
    this.#above.replaceChildren(
      h(
        "div.sides",
        null,
        at("sides").map((action) => this.#showSide(state, action)),
      ),
      h("div.line.slots", null, state.draft && this.#showSlots(state.draft, at("slots"))),
    );
    this.#renderInput(state);
    const labels = at("labels").filter(
      ({ keys }) => !state.digits || keys[0].startsWith(state.digits),
    );
    const concepts = at("concepts").map((action) =>
      showAction(action, this.#dispatch, [
        h("bdi", null, action.name),
        " ",
        h("small", null, action.detail),
      ]),
    );
    const right = at("right").sort(
      (a, b) => Number(a.keys[0] === "Enter") - Number(b.keys[0] === "Enter"),
    );
    this.#below.replaceChildren(
      h(
        "div.line.choices",
        null,
        labels.length > 0 && describeLabelTarget(state),
        labels.map(show),
        concepts,
      ),
      h("p.faint.hint", null, describeSelecting(state, at("moves"))),
      h(
        "div.line.actions",
        null,
        at("left").map(show),
        at("moves").some(isJump) && this.#showSnapping(state),
        h("span.gap"),
        right.map(show),
      ),
    );
    this.renderArming(state);
    this.element.querySelector(".choices .chosen")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {State} state */
  renderArming({ shown, isArmed, draft, box }) {
    const isWaiting = Boolean(shown) && !isArmed && !draft && !box;
    this.element.querySelector(".primary")?.setAttribute("aria-disabled", String(isWaiting));
  }

  /** @param {State} state */
  #renderInput({ box, draft }) {
    const { input } = this;
    input.hidden = !box;
    if (box) input.focus();
    else input.blur();
    if (!box || box.id === this.#boxId) return;
    const slot = draft?.active;
    const isOfMention = slot?.kind === "concept" || slot?.kind === "value";
    input.ariaLabel = slot ? (isOfMention ? slot.kind : nameField(slot.path)) : "note";
    const example = slot?.kind === "value" && EXAMPLES.get(slot.field.valueKind ?? "");
    input.placeholder = example ? `The value, as in ${example}` : slot ? "" : "A note";
    [this.#boxId, input.value] = [box.id, box.text];
    if (!box.isTyped) input.select();
  }

  /**
   * Show one side of the disagreement in focus as a column, with the records that it has.
   * @param {State} state
   * @param {Action} action
   */
  #showSide(state, action) {
    const dispute = getFocused(state)?.dispute;
    const rivals = state.shown?.records.filter((entry) => entry.dispute === dispute) ?? [];
    const own = rivals.filter(({ holders }) => holders?.includes(action.detail ?? ""));
    const hasWon = rivals.every(
      (entry) => entry.is_settled && isKept(entry) === own.includes(entry),
    );
    return h(
      "div",
      null,
      showAction({ ...action, isChosen: hasWon }, this.#dispatch),
      own.map((entry) => h("p", null, partsView(dropSharedMembers(entry, rivals)))),
      !own.length && h("p.faint", null, "no record"),
    );
  }

  /**
   * Show a draft's slots, with those of one member of a list together.
   * @param {Draft} draft
   * @param {Action[]} actions
   */
  #showSlots(draft, actions) {
    const given = draft.task.given.map((name) => draft.record[name]?.text ?? draft.record[name]);
    const target = draft.mentionSlot?.id;
    /** @type {HTMLElement[]} */
    const groups = [];
    draft.slots.forEach((slot, index, slots) => {
      const button = showAction(actions[index], this.#dispatch, describeSlot(slot));
      button.classList.add("slot");
      button.classList.toggle("missing", slot.isMissing);
      button.classList.toggle("target", slot.id === target);
      const joins = index > 0 && slot.path.length > 1 && areSiblings(slot, slots[index - 1]);
      if (!joins) groups.push(h("span.member"));
      groups.at(-1)?.append(button);
    });
    const title = [draft.row === null ? "New record" : "Changing", ...given].join(" · ");
    return [h("bdi.faint", null, title), groups];
  }

  /** @param {State} state */
  #showSnapping({ snaps }) {
    const onchange = (/** @type {{ target: HTMLElement }} */ { target }) => {
      target.blur();
      this.#dispatch({ type: "setting", changes: { snaps: !snaps } });
    };
    return h(
      "label.faint",
      null,
      h("input", { type: "checkbox", checked: snaps, onchange }),
      " Whole words",
    );
  }
}

/**
 * Return an entry's parts without the members of lists, such as arguments, that all its rivals have.
 * @param {Entry} entry
 * @param {Entry[]} rivals
 */
function dropSharedMembers(entry, rivals) {
  /**
   * @param {Entry} owner
   * @param {Part} part
   */
  const describeMember = ({ parts }, { path }) => {
    const member = parts.filter(
      (part) => String(part.path.slice(0, 2)) === String(path.slice(0, 2)),
    );
    return JSON.stringify([
      path[0],
      member.map(({ text, spans, meaning }) => [text, spans, meaning]),
    ]);
  };
  const isShared = (/** @type {Part} */ part) =>
    typeof part.path[1] === "number" &&
    rivals.every((rival) =>
      rival.parts.some((other) => describeMember(rival, other) === describeMember(entry, part)),
    );
  return entry.parts.filter((part) => rivals.length < 2 || !isShared(part));
}

/** @param {Action} action */
const isJump = ({ name }) => name === "Jump to a word";

/** @param {Slot} slot */
function describeSlot({ kind, value, adds, path }) {
  const isOfMention = kind === "concept" || kind === "value";
  const name = adds ? `+ ${adds}` : isOfMention ? kind : nameOf(path);
  const words = isOfMention
    ? describeMeaning(value)
    : (value?.text ?? [value ?? []].flat().join(", "));
  return [h("small", null, spaced(name)), h("bdi", null, words || (adds ? "" : "…"))];
}

/** @param {Mention} mention */
function describeMeaning({ typed, value, low, high, unit, ids, link }) {
  const ends = [value, low, high].filter((end) => end != null).join(" to ");
  if (typed || ends) return typed || `${ends} ${unit ?? ""}`;
  return (link?.names ?? ids)?.join("|") || (link || typed === "" ? "none" : "automatic");
}

/**
 * Say what a label's key would go to, as in: role of “Acme”.
 * @param {State} state
 */
function describeLabelTarget(state) {
  const draft = findDraftToLabel(state);
  const slot = draft?.labelSlot;
  if (!draft || !slot) return null;
  const position = draft.slots.findIndex(({ id }) => id === slot.id);
  const mentions = draft.slots.filter(
    (each) => each.kind === "mention" && each.value && areSiblings(each, slot),
  );
  const before = mentions.filter(
    (each) => draft.slots.findIndex(({ id }) => id === each.id) < position,
  );
  const words = (before.length ? before : mentions).map(
    ({ value }) => `“${value.text.slice(0, 30)}”`,
  );
  const name = spaced(nameOf(slot.path)) + (words.length ? ` of ${words.join(" and ")}` : "");
  return h("bdi.faint.target", null, name);
}

/**
 * Say how words are selected, and where they would go.
 * @param {State} state
 * @param {Action[]} moves
 */
function describeSelecting({ jump, isSelected, draft, box }, moves) {
  if (!moves.some(isJump) || box) return null;
  const refine = [
    showKey("⇧→"),
    "a word more ",
    showKey("<"),
    showKey(">"),
    "move the end ",
    showKey("("),
    showKey(")"),
    "move the start",
  ];
  if (jump)
    return ["Jumping to ", h("bdi.letters", null, `${jump.letters}…`), " ", isSelected && refine];
  if (isSelected) return refine;
  const slot = draft?.mentionSlot;
  const wanted = slot ? `The next words go to ${spaced(slot.adds ?? nameField(slot.path))}. ` : "";
  return [
    wanted,
    "Select words with the mouse, with ",
    showKey("→"),
    "or by their first letters: ",
    showKey("A–Z"),
  ];
}
