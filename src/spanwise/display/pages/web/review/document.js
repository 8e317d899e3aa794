// The screen of one document: the view that all pages share, with what a person can do in it.

import { makeButton, showAction } from "./buttons.js";
import { highlight, readSelection } from "./selection.js";
import { canSelect, isKept } from "./state.js";

/** @import { Action } from "./actions.js" */
/** @import { Dispatch } from "./buttons.js" */
/** @import { State } from "./state.js" */
/** @import { Entry, Shown } from "./types.js" */

export class DocumentScreen {
  #title = h("div.line.title");
  #dispatch;
  /** @type {DocumentView | null} */
  #view = null;
  /** @type {Shown | null} */
  #drawn = null;
  #outline = "";
  #isDrafting = false;
  /** Whether a field can take words. If none can, they are left selected, to be copied. */
  #takesWords = false;
  /** Whether the last click put marked words in the draft. Its second half must not do so again. */
  #tookMark = false;

  /** @param {Dispatch} dispatch */
  constructor(dispatch) {
    this.#dispatch = dispatch;
    // A finger selects with handles, and not by a drag that ends.
    let isTouch = false;
    addEventListener("pointerdown", ({ pointerType }) => (isTouch = pointerType === "touch"));
    document.addEventListener("selectionchange", () => {
      const span = isTouch && this.#view && readSelection(this.#view.text);
      if (span) dispatch({ type: "select", span });
    });
    // A drag may end outside the text.
    addEventListener("mouseup", (event) => isTouch || this.#takeDrag(event));
  }

  /** The entries that a search hides. */
  get hidden() {
    return [...(this.#view?.rows ?? [])].filter(([, row]) => row.hidden).map(([{ id }]) => id);
  }

  startFinding() {
    this.#view?.find.focus();
  }

  /**
   * @param {HTMLElement} stage
   * @param {State} state
   * @param {Shown} shown
   * @param {Action[]} actions
   */
  render(stage, state, shown, actions) {
    const isNew = !this.#view?.element.isConnected || shown.key !== this.#drawn?.key;
    const focused = this.#view?.focused?.id;
    const view = this.#draw(stage, shown, isNew);
    const entry = view.records.find(({ id }) => id === state.focus);
    // The text stays where the person was working.
    const scroll = isNew || (focused !== entry?.id && !this.#isDrafting);
    if (entry !== (view.focused ?? undefined)) view.focus(entry, { scroll });
    if (entry && focused !== entry.id) reveal(view.list, view.rows.get(entry));
    this.#isDrafting = Boolean(state.draft) || state.isSelected;
    view.list.classList.toggle("editing", state.draft?.row != null);

    const mentions = state.draft?.slots.filter(
      ({ kind, value }) => kind === "mention" && value?.end,
    );
    const spans = (mentions ?? []).map(({ value }) => state.words.toSpan([value.start, value.end]));
    highlight(view.text, "draft", spans);
    reveal(view.text, highlight(view.text, "selected", state.isSelected ? [state.caret] : [])[0]);
    this.#takesWords = canSelect(state);
    if (this.#takesWords && !state.isSelected && readSelection(view.text))
      getSelection()?.removeAllRanges();
    this.#renderTitle(shown, actions);
  }

  /**
   * Draw a document. If rows were only kept or dropped, show that in place, as a paper is slow to draw.
   * @param {HTMLElement} stage
   * @param {Shown} shown
   * @param {boolean} isNew
   */
  #draw(stage, shown, isNew) {
    const earlier = isNew ? null : this.#view;
    if (earlier && shown === this.#drawn) return earlier;
    const outline = JSON.stringify(
      shown.records.map((each) =>
        each.dispute == null ? { ...each, is_kept: 0, is_settled: 0 } : each,
      ),
    );
    const isAlike = outline === this.#outline;
    [this.#drawn, this.#outline] = [shown, outline];
    if (earlier && isAlike) {
      earlier.records.forEach((entry, index) => {
        const isNowKept = shown.records[index].is_kept !== false;
        if (isNowKept !== (entry.is_kept !== false)) earlier.setKept(entry, isNowKept);
      });
      return earlier;
    }
    const scrolled = [earlier?.text.scrollTop ?? 0, earlier?.list.scrollTop ?? 0];
    const isAdjudication = shown.sides.length > 0 && !shown.defaultSide;
    const view = documentView(
      { ...shown, records: shown.records.map((entry) => ({ ...entry })) },
      {
        find: earlier?.find.value,
        empty: "There are no records.",
        filter: isAdjudication && shown.records.some(isContested) && isContested,
        controls: (entry) => this.#showToggle(entry),
        onrow: ({ id }, part) => this.#dispatch({ type: "entry", id, path: part?.path }),
        onmark: ({ id }, { record, part }) => {
          this.#tookMark = this.#isDrafting;
          this.#dispatch(
            this.#isDrafting
              ? { type: "mark", id: record.id, path: part.path }
              : { type: "entry", id },
          );
        },
      },
    );
    stage.replaceChildren(this.#title, view.element);
    [view.text.scrollTop, view.list.scrollTop] = scrolled;
    return (this.#view = view);
  }

  /** @param {MouseEvent} event */
  #takeDrag({ altKey, detail, button }) {
    const span = this.#view?.element.isConnected && readSelection(this.#view.text);
    if (detail === 1) this.#tookMark = false;
    if (!span || button !== 0 || !this.#takesWords) return;
    getSelection()?.removeAllRanges();
    if (!this.#tookMark && detail < 3) this.#dispatch({ type: "drag", span, isExact: altKey });
  }

  /** @param {Entry} entry */
  #showToggle(entry) {
    if (entry.row == null) return null;
    const click = () => this.#dispatch({ type: "toggle", id: entry.id });
    const button = makeButton(
      isKept(entry) ? "keep" : "keep.off",
      click,
      isKept(entry) ? "✓" : "+",
    );
    button.title = button.ariaLabel = isKept(entry) ? "Drop this record" : "Keep this record";
    return button;
  }

  /**
   * @param {Shown} shown
   * @param {Action[]} actions
   */
  #renderTitle({ id, title, state, isHeldOut, note, newFields }, actions) {
    const steps = actions.filter(({ place }) => place === "title");
    this.#title.replaceChildren(
      ...h(
        "div",
        null,
        steps.map((action) => showAction({ ...action, keys: [] }, this.#dispatch)),
        h("h2", { title: id }, title),
        state !== "open" && h(`span.badge.${state}`, null, state),
        newFields.length > 0 &&
          h("span.badge.flagged", null, `but for ${spaced(newFields.join(", "))}`),
        isHeldOut && h("span.badge", null, "kept apart for measuring"),
        note != null && h("bdi.badge.flagged", null, `flagged${note && ": "}${note}`),
      ).childNodes,
    );
  }
}

/** @param {Entry} entry */
const isContested = (entry) => entry.side !== "both";
