// The header, the list of keys, the list of documents and the last screen.

import { makeButton, showAction, showKey } from "./buttons.js";

/** @import { Action } from "./actions.js" */
/** @import { Dispatch } from "./buttons.js" */
/** @import { Answer, Listed } from "./types.js" */
/** @typedef {Record<string, string | null | undefined>} Place The state in the page's address. */

const ORDERS = [
  ["file", "In the file's order"],
  ["random", "At random"],
  ["confidence", "Least confident first"],
];
const STATES = [
  ["", "Any state"],
  ["open", "Open"],
  ["confirmed", "Confirmed"],
  ["skipped", "Skipped"],
  ["flagged", "Flagged"],
];
const KEYS = [
  ["Enter", "Save the record that is open, or else confirm the document"],
  ["Esc", "Deselect, or give up the record that is open"],
  [
    "A–Z",
    "Select the next word with this first letter. Type on to narrow it, or repeat it to go on",
  ],
  [".", "The same for a word that starts with a digit or a sign"],
  ["← →", "Select the word before or after. Shift moves only the end"],
  ["< > ( )", "Move the selection's end, or its start, by a character"],
  ["1 2 3", "Give a label to the selected words, or else to the record"],
  ["Space", "Use the selected words without a label"],
  ["Alt", "Hold it while you select with the mouse, to mark part of a word"],
  ["↑ ↓ or k j", "Go to another record"],
  ["x", "Drop the record, or take it back"],
  ["e", "Edit it. Tab goes to its next field, and Delete removes a value"],
  ["c v", "Choose its concept, or type its value"],
  ["n", "Make a record. Click marked words to use them"],
  ["s f", "Skip the document, or flag it with a note"],
  ["[ ]", "Go to the document before, or after"],
  ["l /", "List the documents, or find a record"],
  ["u", "Undo"],
];

export const help = /** @type {HTMLDialogElement} */ (
  h(
    "dialog",
    { onclick: () => help.close() },
    h("h2", null, "Keys"),
    h("p", { dir: "auto" }, data.task.instruction),
    h(
      "table",
      null,
      KEYS.map(([key, what]) =>
        h("tr", null, h("td", null, h("kbd", null, key)), h("td", null, what)),
      ),
    ),
  )
);

/**
 * @param {Answer} answer
 * @param {Action[]} actions
 * @param {Dispatch} dispatch
 */
export function showHeader({ counts = {}, seconds }, actions, dispatch) {
  const { confirmed = 0, skipped = 0, open = 0 } = counts;
  const minutes = Math.ceil((open * (seconds ?? 0)) / 60);
  const time = minutes > 90 ? `${number(Math.round(minutes / 60))} hours` : `${minutes} min`;
  const progress = [
    `${number(confirmed)} confirmed`,
    skipped && `${number(skipped)} skipped`,
    `${number(open)} left`,
    seconds && open && `${Math.max(Math.round(seconds), 1)} s each, about ${time}`,
  ];
  const links = actions.filter(({ place }) => place === "header");
  return [
    h("h1", null, [data.title, data.annotator].filter(Boolean).join(" · ")),
    h("span.faint", { role: "status" }, progress.filter(Boolean).join(" · ")),
    h(
      "nav",
      null,
      links.map((action) => showAction(action, dispatch)),
      makeButton("", () => help.showModal(), [showKey("?"), "Keys"]),
    ),
    h("progress", { max: confirmed + skipped + open || 1, value: confirmed + skipped }),
  ];
}

/**
 * Show the list of documents. Its filters are drawn only once, so that typing in them goes on.
 * @param {HTMLElement} stage
 * @param {Answer} answer
 * @param {Place} place
 * @param {(changes: Place) => void} filter
 * @param {Dispatch} dispatch
 */
export function renderList(stage, { documents = [], found = 0 }, place, filter, dispatch) {
  const more = found > documents.length ? `The first ${documents.length} of ` : "";
  const filters = stage.querySelector(".filters:has(input:focus)") ?? showFilters(place, filter);
  for (const child of [...stage.children]) if (child !== filters) child.remove();
  if (!filters.isConnected) stage.append(filters);
  stage.append(
    h("p.faint", null, `${more}${number(found)} ${found === 1 ? "document" : "documents"}`),
    h(
      "div.listing",
      null,
      documents.map((listed) => showListed(listed, dispatch)),
    ),
  );
}

/**
 * @param {Place} place
 * @param {(changes: Place) => void} filter
 */
function showFilters({ search, status, label, order }, filter) {
  /**
   * @param {string} name
   * @param {string[][]} options
   * @param {string} value
   */
  const choose = (name, options, value, key = name) => {
    const onchange = (/** @type {{ target: HTMLSelectElement }} */ { target }) => {
      target.blur();
      filter({ [key]: key === "label" ? target.value : target.value || null });
    };
    const choices = options.map(([each, words]) =>
      h("option", { value: each, selected: each === value }, words),
    );
    return h("select", { "aria-label": name, onchange }, choices);
  };
  const oninput = (/** @type {{ target: HTMLInputElement }} */ { target }) =>
    filter({ search: target.value || null });
  const labels = [["", "Any label"], ...data.labels.map((each) => [each, each])];
  return h(
    "div.line.filters",
    null,
    h("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "search",
      value: search,
      oninput,
    }),
    choose("state", STATES, status ?? "", "status"),
    data.labels.length > 0 && choose("label", labels, label ?? data.label ?? ""),
    choose("order", ORDERS, order ?? data.order),
  );
}

/**
 * @param {Listed} listed
 * @param {Dispatch} dispatch
 */
function showListed({ key, title, text, state, note, status }, dispatch) {
  const badges = [
    status !== "ok" && h("span.badge.flagged", null, status),
    note != null && h("bdi.badge.flagged", null, note || "flagged"),
    h(`span.badge.${state}`, null, state),
  ];
  const content = [h("strong", null, title), h("bdi", null, text), h("span.line", null, badges)];
  return makeButton(
    "",
    () => dispatch({ type: "request", request: { action: "open", key } }),
    content,
  );
}

/**
 * @param {Answer} answer
 * @param {(changes: Place) => void} filter
 */
export function showEnd({ counts = {}, findings = [], commands = [] }, filter) {
  return h(
    "div.card.end",
    null,
    h("h2", null, counts.open ? "So far" : "All done"),
    findings.map((line) => h("p", null, line)),
    commands.length > 0 && [
      h("h3", null, "Train a small model on these labels"),
      h("pre", null, commands.join("\n")),
    ],
    h(
      "p.faint",
      null,
      "Everything is saved. Stop the command with Ctrl-C, and run it again to go on.",
    ),
    counts.skipped > 0 &&
      makeButton("", () => filter({ status: "skipped" }), "See the skipped documents"),
  );
}
