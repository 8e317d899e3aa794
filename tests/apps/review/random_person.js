// Press keys and click at random in a running review, and check the editor after each step.
//
//     node random_person.js URL GOLD SEED STEPS
//
// It prints how often each thing that it checks came about.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";

import { identify, listActions } from "../../../src/spanwise/display/pages/web/review/actions.js";
import { findDraftToLabel } from "../../../src/spanwise/display/pages/web/review/editing.js";
import { Editor } from "../../../src/spanwise/display/pages/web/review/editor.js";
import { getValue, listSlots } from "../../../src/spanwise/display/pages/web/review/slots.js";
import { isKept } from "../../../src/spanwise/display/pages/web/review/state.js";

const KEYS = `Enter Enter Enter Escape Space Space Tab Tab Shift+Tab Delete ArrowRight ArrowRight
  ArrowLeft Shift+ArrowRight ArrowDown ArrowUp j k x e e n c v u u s [ ] 1 1 2 2 3 0 A R N . a < > ( )
  q w b z g m`.split(/\s+/);
const TYPED = ["", "2", "7", "x", "0.5 g", "as", "ra"];

const [url, goldFile, seed, steps] = process.argv.slice(2);
const page = await (await fetch(url)).text();
const { task, token } = JSON.parse(page.match(/id="data">(.*?)<\/script>/)[1]);
const marksCopies = process.env.MARKS_ALL_OCCURRENCES === "True";
const seen = { saved: 0, undone: 0, finished: 0, gold: 0 };
const history = [];
const undoable = [];
let exchanges = [];

let random = Number(seed) + 1;
const below = (limit) => (random = (random * 48271) % 2147483647) % limit;
const pick = (choices) => choices[below(choices.length)];

const editor = new Editor(task, async (request) => {
  const body = JSON.stringify(request);
  const options = { method: "POST", headers: { Authorization: token }, body };
  const answer = await (await fetch(new URL("/decide", url), options)).json();
  exchanges.push({ request, answer });
  return answer;
});

const readLines = (file) =>
  existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1).map(JSON.parse) : [];
const countDecisions = () =>
  readLines(goldFile.replace(/jsonl$/, "decisions.jsonl")).filter((line) => line.key).length;
const listRows = ({ shown }) => shown.records.filter((entry) => entry.row != null);
const summarise = (entry) => entry && { record: entry.record, isKept: isKept(entry) };
const snapshot = (state) => ({
  key: state.shown.key,
  status: state.shown.state,
  rows: listRows(state).map(summarise),
  focus: state.focus,
});

/** Return what the bar shows of a record: each slot's words, label or number. */
const describe = (record) =>
  listSlots(task, record)
    .filter(({ value, kind }) => value != null && kind !== "concept" && kind !== "value")
    .map(({ id, kind, value }) => `${id} ${kind === "mention" ? [value.start, value.end] : value}`);

const findAction = (state, { type, key, id }) =>
  listActions(state).find((each) =>
    type === "key" ? each.keys.includes(key) : identify(each) === id,
  );

function drag({ words }) {
  const start = below(words.text.length);
  const span = [start, Math.min(start + 1 + below(8), words.text.length)];
  return { type: "drag", span, isExact: !below(5) };
}

function chooseEvent(state) {
  const entry = state.shown?.records.length && pick(state.shown.records);
  const path = entry && entry.parts.length ? pick(entry.parts).path : undefined;
  if (!state.shown) return { type: "request", request: { action: "open", key: pick(keys) } };
  const dice = below(100);
  if (state.box && dice < 35) return { type: "typing", text: pick(TYPED) };
  if (dice < 60) return { type: "key", key: pick(KEYS) };
  if (dice < 75) return drag(state);
  if (dice < 88 || !entry) return { type: "button", id: identify(pick(listActions(state))) };
  return { type: path ? pick(["entry", "mark", "toggle"]) : "entry", id: entry.id, path };
}

async function take(event) {
  const [before, decisions] = [editor.state, countDecisions()];
  history.push(event);
  exchanges = [];
  await editor.handle({ type: "setting", changes: { isArmed: true } });
  await editor.handle(event);
  const after = editor.state;
  const [{ request, answer } = {}] = exchanges;
  if (countDecisions() > decisions) undoable.push(snapshot(before));
  if (request?.action === "undo" && !answer.error) {
    assert.deepEqual(snapshot(after), undoable.pop(), "undo restores the records and the focus");
    seen.undone++;
  } else if (before.shown && before.shown.key === after.shown?.key) {
    checkBystanders(before, event, after, request?.action);
    checkLabel(before, event, after, request);
    if (request?.action === "write" && !answer.error) checkSaved(before, event, request, answer);
  }
  if (answer?.error) assert.equal(after.notice, answer.error, "a refusal is shown");
  checkNothingIsLost(before, event, after, request);
  if (after.shown?.state === "confirmed") checkGold(after);
}

/** No record changes but the one that the person is on, and none while she only drafts. */
function checkBystanders(before, event, after, action) {
  const isEdit = ["write", "keep", "drop", "settle"].includes(action);
  const marked = before.isSelected && !before.draft && `row ${findDraftToLabel(before)?.row}`;
  const id = event.type === "toggle" ? event.id : marked || before.focus;
  const own = before.shown.records.find((entry) => entry.id === id);
  const { request, answer } = exchanges[0] ?? {};
  const written = answer?.document?.records.find((entry) => entry.id === answer.focus);
  const getWords = (entry) => entry?.parts.find((part) => part.spans)?.text;
  for (const entry of listRows(before)) {
    const now = after.shown.records.find((each) => each.id === entry.id);
    const isOwn = entry === own && (request?.row === entry.row || action === "settle");
    const isRemade = request?.row === null && now === written && !isKept(entry);
    const isRival = !task.many && entry.item === written?.item && !isKept(now);
    const isInDispute =
      entry.dispute != null && [own, written].some((e) => e?.dispute === entry.dispute);
    const isCopy = marksCopies && action === "write" && getWords(entry) === getWords(own);
    if (!isEdit || !(isOwn || isRemade || isRival || isInDispute || isCopy))
      assert.deepEqual(summarise(now), summarise(entry), `${entry.id} is left alone`);
  }
  const added = listRows(after).length - listRows(before).length;
  assert.ok(marksCopies || added <= Number(action === "write"), "no record comes unasked");
}

/** A label's key gives its label to the slot that the bar named, and to no other. */
function checkLabel(before, event, after, request) {
  const pressed = findAction(before, event);
  if (pressed?.place !== "labels" || before.digits) return;
  const draft = findDraftToLabel(before);
  const { id, path, field, adds } = draft.labelSlot;
  const record = request?.record ?? after.draft?.record ?? draft.original;
  if (!field.isList) assert.equal(getValue(record, path), pressed.name);
  const others = (values) => describe(values).filter((line) => !line.startsWith(id));
  if (!adds) assert.deepEqual(others(record), others(draft.record));
}

/** What is stored is what the bar showed, with any concept or value that the person gave. */
function checkSaved(before, event, request, answer) {
  if (answer.notice?.includes("there already")) return;
  const { record } = answer.document.records.find(({ id }) => id === answer.focus);
  const isAsShown = event.key === "Enter" && !before.box?.isTyped;
  assert.deepEqual(describe(record), describe(isAsShown ? before.draft.whole : request.record));
  for (const { kind, path, value } of listSlots(task, request.record)) {
    if (kind === "concept" && value.link) assert.deepEqual(getValue(record, path).ids, value.ids);
    if (kind === "value") assert.equal(getValue(record, path).typed, value.typed);
  }
  seen.saved++;
}

/** A changed draft ends only by being saved or given up, or if it is back to what is stored. */
function checkNothingIsLost(before, event, after, request) {
  if (!before.draft?.isChanged || after.draft || request?.action === "write") return;
  const action = findAction(before, event);
  const mayRestore = action?.place === "labels" || action?.name === "Save" || event.type === "drag";
  assert.ok(action?.name === "Give up" || (mayRestore && before.draft.row != null), "it is lost");
}

function checkGold(state) {
  const gold = readLines(goldFile).find(({ text }) => text === state.shown.text);
  const shown = listRows(state).filter(isKept);
  const sort = (records) => records.map((record) => String(describe(record))).sort();
  assert.deepEqual(sort(gold.records), sort(shown.map(({ record }) => record)));
  seen.gold++;
}

/** There is always a way on: what the bar offers is enough to complete any draft. */
async function finishDraft() {
  for (let tries = 0; editor.state.draft?.missing; tries++) {
    assert.ok(tries < 60, "the draft cannot be completed");
    const { draft, box } = editor.state;
    const label = listActions(editor.state).filter(({ place }) => place === "labels");
    if (draft.active.id !== draft.missing.id || editor.state.isSelected || editor.state.jump) {
      const isBusy = editor.state.isSelected || editor.state.jump || editor.state.digits;
      await take({ type: "key", key: isBusy ? "Escape" : "Enter" });
    } else if (box) {
      await take({ type: "typing", text: "3" });
      await take({ type: "key", key: "Enter" });
    } else if (draft.active.kind === "mention") await take(drag(editor.state));
    else if (label.length) await take({ type: "button", id: identify(pick(label)) });
    else await take({ type: "key", key: "Delete" });
  }
  if (editor.state.draft) await take({ type: "key", key: "Enter" });
  assert.ok(!editor.state.draft || editor.state.notice, "a draft that stays open says why");
  const { key } = editor.state.shown;
  for (let times = 0; times < 3; times++) await take({ type: "key", key: "Escape" });
  assert.deepEqual(
    [editor.state.draft, editor.state.box, editor.state.shown.key],
    [null, null, key],
  );
  seen.finished++;
}

await editor.handle({ type: "request", request: { action: "list" } });
const keys = editor.state.answer.documents.map(({ key }) => key);
try {
  while (history.length < Number(steps)) {
    if (editor.state.draft && !below(8)) await finishDraft();
    else await take(chooseEvent(editor.state));
  }
} catch (error) {
  console.error(
    "The last events:",
    ...history.slice(-12).map((each) => `\n${JSON.stringify(each)}`),
  );
  throw error;
}
console.log(JSON.stringify(seen));
