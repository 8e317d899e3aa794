// The screen of one document: the shared view, with what a person can do in it.

let drawn; // This describes what was last drawn, apart from which rows are kept.

/** Return the rows, and a blank one for each item that has no answer. */
function rowsToShow() {
  const rows = shown.records.map((record, row) => ({ ...record, row }));
  const answered = new Set(rows.filter((row) => row.is_kept !== false).map((row) => row.item));
  const blanks = shown.items.map((item, number) => ({
    ...item,
    item: number,
    errors: ["no answer"],
  }));
  return [...rows, ...blanks.filter((blank) => !answered.has(blank.item))];
}

function keepButton(record) {
  if (record.row == null) return null;
  const isKept = record.is_kept !== false;
  const made = button(null, isKept ? "✓" : "+", () => toggle(record), isKept ? "keep" : "keep.off");
  made.title = made.ariaLabel = isKept ? "Drop this record (x)" : "Keep this record (x)";
  return made;
}

/** The first click on a record only goes to it. Another, on one of its values, edits that. */
function editPart(record, { path }) {
  if (view.focused !== record || draft?.missing || !(path[0] in data.task.fields)) return;
  const isIt = (slot) => samePath(slot.path, path.slice(0, slot.path.length));
  act(() => (edit(record, isIt), render(record.row)));
}

function followFocus(record) {
  const [span] = spansOf(record);
  if (span) selector.cursor = span.map(offsetsOf(shown.text).toUnits);
  if (draft && !draft.missing && draft.row !== record.row) draft = null;
  if (!isFlagging) renderDock();
}

function takeDragged({ altKey, detail }) {
  const range = selector.read(view.text);
  if (detail === 1) tookMarked = false;
  // The second half of a double click on marked words must not fill the next field too.
  if (!range || tookMarked) return;
  selector.cursor = range;
  act(() => takeMention(selector.toMention(range, snaps && !altKey)));
}

function titleLine() {
  const step = (sign, action, key) => {
    const made = button(null, sign, () => send({ action }));
    return Object.assign(made, { title: `The ${action} document (${key})` });
  };
  return h(
    "div.line.title",
    null,
    step("‹", "previous", "["),
    step("›", "next", "]"),
    h("h2", { title: shown.id }, shown.title),
    shown.state !== "open" && h(`span.badge.${shown.state}`, null, shown.state),
    shown.isHeldOut && h("span.badge", null, "kept apart for measuring"),
    shown.note != null && h("bdi.badge.flagged", null, `flagged${shown.note && ": "}${shown.note}`),
  );
}

/** If rows were only kept or dropped, show that in place, as a long paper is slow to draw anew. */
function updateInPlace(row) {
  const rows = rowsToShow();
  const fixed = rows.map(({ is_kept, is_settled, ...rest }) =>
    rest.dispute == null ? rest : [rest, is_kept, is_settled],
  );
  const outline = JSON.stringify([{ ...shown, revision: null, records: fixed }, draft?.view]);
  const isSame = view && !draft && outline === drawn && view.focused?.row === row;
  drawn = outline;
  if (!isSame) return false;
  for (const record of view.records) {
    const isKept = rows[record.row]?.is_kept !== false;
    if (isKept !== (record.is_kept !== false)) view.setKept(record, isKept);
  }
  renderDock();
  return true;
}

/** Draw the document with this `row` in focus or, if we `moveOn`, the next that awaits a decision. */
function renderDocument(row, { moveOn }) {
  if (updateInPlace(moveOn ? null : row)) return;
  const earlier = view && {
    scrolled: [view.text.scrollTop, view.list.scrollTop],
    focused: view.focused,
    find: view.find.value,
  };
  const options = {
    draft: draft?.view,
    find: earlier?.find,
    empty: "There are no records. Press n, or select words in the text, to make one.",
    controls: keepButton,
    onmark: takeMarked,
    onpart: editPart,
    onfocus: followFocus,
  };
  view = documentView({ ...shown, records: rowsToShow() }, options);
  view.text.addEventListener("mouseup", takeDragged);
  stage.replaceChildren(titleLine(), view.element);
  renderDock();
  if (earlier) [view.text.scrollTop, view.list.scrollTop] = earlier.scrolled;

  const { records } = view;
  const isSame = (each) =>
    each.row === earlier?.focused?.row && each.item === earlier?.focused?.item;
  const current = records.find((each) => row != null && each.row === row) ?? records.find(isSame);
  const awaits = (each) => each.row == null || (each.dispute != null && !each.is_settled);
  const inTurn = [...records.slice(records.indexOf(current) + 1), ...records];
  const next = (moveOn || !earlier) && !draft && inTurn.find(awaits);
  if (next || !earlier) return view.focus(next || (data.task.many ? null : records[0]));
  const { cursor } = selector; // The text and the selection stay where the person was working.
  view.focus(current, { scroll: false });
  reveal(view.list, view.rows.get(current));
  selector.cursor = cursor;
}
