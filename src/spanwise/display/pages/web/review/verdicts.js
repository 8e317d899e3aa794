// The page on which facts are judged. The server holds all of its state but an open box.

import { makeButton, showKey, toSentence } from "./buttons.js";
import { inTurn, post } from "./connection.js";
import { highlight } from "./selection.js";
import { Words } from "./words.js";

/** @import { Concept, Part, Span } from "./types.js" */

/**
 * @typedef {object} Evidence
 * @property {number} number
 * @property {string} document
 * @property {string} sentence
 * @property {Span[]} spans
 * @property {(string | number)[]} notes
 * @property {object[]} cutouts
 * @property {boolean} isRejected
 */

/**
 * @typedef {object} Fact
 * @property {string} key
 * @property {string[]} fields
 * @property {{ text: string, note?: string, unlinked?: boolean }[][]} cells
 * @property {[string, string][]} linked Each field whose concept can be corrected, with its words.
 * @property {number} documents
 * @property {number} near
 * @property {string | null} conflict
 * @property {string | null} verdict
 * @property {boolean} hasGained
 * @property {string} note
 * @property {Evidence[]} evidence
 * @property {object[]} pictures
 * @property {number} chosen
 * @property {{ text: string, records: { parts: Part[] }[], start: number }} document Its best
 *   sentence has a mention at `start`.
 */

/** @typedef {[key: string, name: string, run: () => unknown, kind?: string]} Action */

/** A second press of a key comes sooner than this, and must not judge the next fact. */
const ARMING_MS = 250;

const [header, stage, choices] = [h("header"), h("div.stage"), h("div.line.choices")];
const [notice, buttons] = [h("p.notice", { role: "alert" }), h("div.line.actions")];
const input = /** @type {HTMLInputElement} */ (h("input", { dir: "auto", hidden: true }));

/** @type {{ fact?: Fact, findings?: string[], counts: Record<string, number>, canUndo?: boolean }} */
let screen = { counts: {} };
/** @type {{ field?: string, concepts: Concept[], choice: number } | null} A note, or a search. */
let box = null;
let shownAt = 0;

/**
 * @param {string} action
 * @param {object} [more]
 */
async function send(action, more) {
  const { fact } = screen;
  const answer = await post({ action, fact: fact?.key, evidence: fact?.chosen, ...more });
  notice.textContent = toSentence(answer.error ?? answer.notice ?? "");
  if (answer.error) return;
  if (answer.concepts) return void (box &&= { ...box, concepts: answer.concepts, choice: 0 });
  if (answer.fact?.key !== fact?.key) shownAt = performance.now();
  [screen, box] = [answer, null];
  address.write({ fact: answer.fact?.key }, { replace: true });
  stage.replaceChildren(answer.fact ? showFact(answer.fact) : showEnd());
  reveal(stage.querySelector(".side ol") ?? stage, stage.querySelector(".focused") ?? undefined);
  const pane = stage.querySelector(".document > .text");
  if (!(pane instanceof HTMLElement) || !screen.fact) return;
  const { text, start } = screen.fact.document;
  reveal(pane, highlight(pane, "evidence", [new Words(text).toSpan([start, start])])[0]);
}

/**
 * @param {string} text
 * @param {string} [field]
 */
function openBox(text, field) {
  box = { field, concepts: [], choice: 0 };
  Object.assign(input, { value: text, hidden: false, ariaLabel: field ? "concept" : "note" });
  input.focus();
  input.select();
  return field && send("concepts", { field, text });
}

/** @returns {Action[]} */
function listActions() {
  const { fact, counts } = screen;
  if (box) {
    const { field, concepts, choice } = box;
    const move = (/** @type {number} */ step) => () =>
      (box &&= { ...box, choice: (choice + step + concepts.length) % concepts.length || 0 });
    const take = () =>
      field
        ? concepts[choice] && send("correct", { field, text: concepts[choice].id })
        : send("note", { text: input.value });
    return [
      ["ArrowDown", "", move(1)],
      ["ArrowUp", "", move(-1)],
      ["Escape", "Cancel", () => (box = null)],
      ["Enter", field ? "Choose" : "Save the note", take, "primary"],
    ];
  }
  if (!fact) return counts.open ? [["Enter", "Go on", () => send("open"), "primary"]] : [];
  const position = fact.evidence.findIndex(({ number }) => number === fact.chosen);
  const go = (/** @type {number} */ step) => () =>
    send("open", { evidence: fact.evidence.at((position + step) % fact.evidence.length)?.number });
  const judge = (/** @type {string} */ action) => () =>
    performance.now() - shownAt > ARMING_MS && send(action);
  return [
    ["ArrowDown", "", go(1)],
    ["ArrowUp", "", go(-1)],
    ["j", "", go(1)],
    ["k", "", go(-1)],
    ["[", "Previous", () => send("previous")],
    ["]", "Next", () => send("next")],
    [
      "x",
      fact.evidence[position].isRejected ? "Take this evidence back" : "Reject this evidence",
      () => send("toggle"),
    ],
    ...fact.linked.map(
      ([field, words], index) =>
        /** @type {Action} */ ([
          String(index + 1),
          `Correct ${spaced(field)}`,
          () => openBox(words, field),
        ]),
    ),
    ["n", "Note", () => openBox(fact.note)],
    ["s", "Skip", judge("skip"), "apart"],
    ["r", "Reject", judge("reject")],
    ["a", "Accept", judge("accept"), "primary"],
  ];
}

/** @returns {Action[]} */
const listLinks = () => [
  ...(screen.canUndo && !box ? [/** @type {Action} */ (["u", "Undo", () => send("undo")])] : []),
  ["", "Finish", () => send("finish")],
];

/**
 * Do one thing at a time. What was meant for a fact that has since gone is dropped.
 * @param {() => unknown} work
 */
function act(work) {
  const meant = screen.fact?.key;
  inTurn(async () => {
    if (screen.fact?.key === meant) await work();
    renderControls();
  });
}

function renderControls() {
  const show = (/** @type {Action} */ [key, name, run, kind = ""]) =>
    name && makeButton(kind, () => act(run), [showKey(key), name]);
  const { accepted = 0, rejected = 0, open = 0 } = screen.counts;
  const progress = `${number(accepted)} accepted · ${number(rejected)} rejected · ${number(open)} left`;
  header.replaceChildren(
    h("h1", null, data.title),
    h("span.faint", { role: "status" }, progress),
    h("nav", null, listLinks().map(show)),
    h("progress", { max: accepted + rejected + open || 1, value: accepted + rejected }),
  );
  buttons.replaceChildren(...listActions().map(show).filter(Boolean));
  input.hidden = !box;
  if (!box) input.blur();
  const { field, concepts = [], choice } = box ?? {};
  choices.replaceChildren(
    ...concepts.map(({ id, name }, index) =>
      makeButton(
        index === choice ? "chosen" : "",
        () => act(() => send("correct", { field, text: id })),
        [h("bdi", null, name), " ", h("small", null, id)],
      ),
    ),
  );
}

/** @param {Fact} fact */
function showFact(fact) {
  const cells = fact.cells.map((values, index) =>
    values.map(({ text, note, unlinked }) =>
      h(
        "span.part",
        null,
        h("small", null, spaced(fact.fields[index])),
        h("bdi", null, text),
        h(`bdi.meaning.${unlinked ? "bad" : ""}`, null, note),
      ),
    ),
  );
  const badges = [
    h(
      "span.badge",
      null,
      `${number(fact.documents)} ${fact.documents === 1 ? "document" : "documents"}`,
    ),
    fact.verdict &&
      h(`span.badge.${fact.verdict === "accepted" ? "confirmed" : "flagged"}`, null, fact.verdict),
    fact.hasGained && h("span.badge.flagged", null, "but it has new evidence"),
    fact.near > 0 && h("span.badge.flagged", null, `${number(fact.near)} by a near name`),
    fact.conflict && h("bdi.badge.flagged", null, `conflict: ${fact.conflict}`),
    fact.note && h("bdi.badge", null, fact.note),
  ];
  const rows = fact.evidence.map((each) =>
    h(
      `li.${each.number === fact.chosen ? "focused" : ""}.${each.isRejected ? "refuted" : ""}`,
      { onclick: () => act(() => send("open", { evidence: each.number })) },
      h(
        "p.faint",
        null,
        [each.document, ...each.notes, each.isRejected && "rejected"].filter(Boolean).join(" · "),
      ),
      highlighted(each.sentence, [{ parts: [{ spans: each.spans }] }]).element,
      each.cutouts.map((cutout) => cutoutView(cutout, fact.pictures)),
    ),
  );
  return h(
    "div.document.judging",
    null,
    h("div.claim", null, h("h2", null, cells), h("div.line", null, badges)),
    highlighted(fact.document.text, fact.document.records).element,
    h("div.side", null, h("ol.records", null, rows)),
  );
}

function showEnd() {
  return h(
    "div.card.end",
    null,
    h("h2", null, screen.counts.open ? "So far" : "All done"),
    screen.findings?.map((line) => h("p", null, line)),
    h("p.faint", null, "Stop the command with Ctrl-C. It then counts again, with your verdicts."),
  );
}

input.oninput = () =>
  act(() => box?.field && send("concepts", { field: box.field, text: input.value }));
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isTyping = target === input && !/^(Enter|Escape|Arrow(Up|Down))$/.test(key);
  const isPressing = target instanceof HTMLButtonElement && ["Enter", " "].includes(key);
  if (isTyping || isPressing || event.ctrlKey || event.metaKey || event.isComposing) return;
  if (event.repeat && !key.startsWith("Arrow")) return;
  if (key.length === 1 || key.startsWith("Arrow")) event.preventDefault();
  act(() => {
    // A key that had to wait may have been meant for a box that has opened since.
    if (box && key.length === 1) {
      input.setRangeText(key, input.selectionStart ?? 0, input.selectionEnd ?? 0, "end");
      return box.field && send("concepts", { field: box.field, text: input.value });
    }
    return [...listActions(), ...listLinks()].find(([own]) => own === key)?.[2]();
  });
});
main.classList.add("review");
main.append(header, stage, h("footer", null, notice, input, choices, buttons));
act(() => send("open", { fact: address.read().fact }));
