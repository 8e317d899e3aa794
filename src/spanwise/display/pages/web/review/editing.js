// What a person's selections, clicks and number keys do to the records.

async function fill(slot, value, { staysOpen = false } = {}) {
  if (!draft) return;
  draft.fill(slot, value);
  draft.isDone &&= !staysOpen;
  getSelection().removeAllRanges();
  tell();
  if (draft.missing) return render();
  const record = withLists(data.task.fields, draft.record);
  const isSaved = await send({ action: "write", row: draft.row, record });
  if (draft) draft.isRefused = !isSaved;
  if (!isSaved) render();
}

/** Take what has been typed for a number or a text, before the person leaves its box. */
async function takeTyped() {
  const slot = draft?.active;
  const typed = ["number", "text"].includes(slot?.kind) && dock.querySelector(".choices input");
  const value = typed && (typed.value.trim() || undefined);
  if (!typed || value === slot.value?.toString() || (!value && !slot.removal)) return;
  await fill(slot, value, { staysOpen: true });
  draft?.activate(slot);
}

/** Start a record. If the task has items, it answers the item that is in focus. */
function startDraft() {
  return (draft = new Draft(shown.items[view.focused?.item ?? 0]?.record ?? {}));
}

function edit(record, wanted = () => false) {
  if (!record || record.row == null) startDraft();
  else draft = new Draft(record.record, record.row);
  draft.activate(draft.slots.find(wanted) ?? draft.at);
}

function takeMention(mention) {
  if (!mention) return;
  const wasOpen = draft;
  const slot = (draft ?? startDraft()).slotFor("mention");
  if (slot) return fill(slot, mention);
  draft = wasOpen;
}

function takeSelection(whole) {
  const range = selector.read(view.text);
  if (range) selector.cursor = range;
  return takeMention(range && selector.toMention(range, whole));
}

/** A click on marked words puts that mention into the open record. */
function takeMarked(spans) {
  if (!draft?.slotFor("mention")) return false;
  const { record, start } = spans.reduce((a, b) => (b.end - b.start < a.end - a.start ? b : a));
  const at = offsetsOf(shown.text).toPoints(start);
  const part = record.parts.find((each) => each.spans?.some(([first]) => first === at));
  const { text, start: first, end } = valueAt(record.record ?? draft.record, part.path);
  act(() => takeMention({ text, start: first, end }));
  return (tookMarked = true);
}

/** Return the labels that the number keys give now, and the record and slot that they go to. */
function currentLabels() {
  const focused = view.focused;
  if (!draft && !focused && !data.needsAnswers) return {};
  const target = draft ?? new Draft(focused?.record ?? {}, focused?.row ?? null);
  const slot = target.slotFor("label");
  return slot ? { target, slot, labels: labelsFor(slot, target.record) } : {};
}

function chooseLabel(label) {
  const { target, slot } = currentLabels();
  draft = target;
  return fill(slot, label);
}

function typeDigit(digit) {
  const { labels = [] } = currentLabels();
  if ((digits += digit).length < String(labels.length).length) return;
  const label = labels[Number(digits) - 1];
  digits = "";
  if (label !== undefined) return chooseLabel(label);
}

function moveFocus(step) {
  const visible = view.records.filter((record) => !view.rows.get(record).hidden);
  const position = visible.indexOf(view.focused);
  view.focus(visible.at(position < 0 ? Math.min(step, 0) : (position + step) % visible.length));
}

const toggle = (record) =>
  send({ action: record.is_kept === false ? "keep" : "drop", row: record.row });

async function closeDraft({ abandon }) {
  if (!abandon) await takeTyped();
  if (draft.isRefused && !draft.missing && !abandon) return;
  if (draft.missing && !abandon)
    return tell(
      `this record still needs its ${spaced(nameOf(draft.missing.path))}. Esc gives it up`,
    );
  draft = null;
  tell();
  render();
}
