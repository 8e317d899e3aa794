// The screens: a document, the list of documents, and the end.

const ORDERS = {
  file: "In the file's order",
  random: "At random",
  confidence: "Least confident first",
};
const STATES = {
  "": "Any state",
  open: "Open",
  confirmed: "Confirmed",
  skipped: "Skipped",
  flagged: "Flagged",
};
const KEYS = [
  ["Enter", "Confirm the document, or close the record that is open"],
  ["↑ ↓ or k j", "Go to another record"],
  ["x", "Drop the record, or take it back"],
  ["1 2 3", "Give it a label"],
  ["e", "Edit it. Tab goes to its next field, and Delete removes a value"],
  ["c", "Choose its concept"],
  ["n", "Make a record. Click marked words to link them"],
  ["← → Space", "Select words, and use them. Shift adds a word"],
  ["Alt", "Hold it while you select with the mouse, to mark part of a word"],
  ["g m b", "In a disagreement: the gold is right, the model is, or both are"],
  ["s f", "Skip the document, or flag it with a note"],
  ["[ ]", "Go to the document before, or after"],
  ["l /", "List the documents, or find a record"],
  ["u", "Undo"],
];

const help = h(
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
);

function select(name, options, value, onchange) {
  const choices = Object.entries(options).map(([each, words]) =>
    h("option", { value: each, selected: each === (value ?? "") }, words),
  );
  const change = ({ target }) => (target.blur(), act(() => onchange(target.value)));
  return h("select", { "aria-label": name, onchange: change }, choices);
}

function describeProgress() {
  const { confirmed = 0, skipped = 0, open = 0 } = answer.counts;
  const minutes = Math.ceil((open * answer.seconds) / 60);
  const time = minutes > 90 ? `${number(Math.round(minutes / 60))} hours` : `${minutes} min`;
  const parts = [
    `${number(confirmed)} confirmed`,
    skipped && `${number(skipped)} skipped`,
    `${number(open)} left`,
    answer.seconds && open && `${Math.max(Math.round(answer.seconds), 1)} s each, about ${time}`,
  ];
  const bar = h("progress", { max: confirmed + skipped + open || 1, value: confirmed + skipped });
  return [h("span.faint", { role: "status" }, parts.filter(Boolean).join(" · ")), bar];
}

function renderHeader() {
  const [status, bar] = describeProgress();
  const links = [
    answer.canUndo && button("u", "Undo", () => send({ action: "undo" })),
    button("l", "Documents", () => openList()),
    button(null, "Finish", () => send({ action: "finish" })),
    button("?", "Keys", () => help.showModal()),
  ];
  header.replaceChildren(h("h1", null, data.title), status, h("nav", null, links), bar);
}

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

function renderDocument(row, { moveOn }) {
  const earlier = view && [view.text.scrollTop, view.list.scrollTop, view.focused];
  const toggleButton = (record) => {
    const isKept = record.is_kept !== false;
    const made = button(
      null,
      isKept ? "✓" : "+",
      () => toggle(record),
      isKept ? "keep" : "keep.off",
    );
    made.title = isKept ? "Drop this record (x)" : "Keep this record (x)";
    made.ariaLabel = made.title;
    return record.row != null && made;
  };
  view = documentView(
    { ...shown, records: rowsToShow() },
    {
      draft: draft?.view,
      find: view?.find.value,
      empty: "There are no records. Select words in the text, or choose a label, to make one.",
      controls: toggleButton,
      onmark: takeMarked,
      onpart: (record, { path }) =>
        act(() => {
          const isIt = (slot) =>
            samePath(
              slot.path,
              slot.field.list && slot.kind === "label" ? path.slice(0, -1) : path,
            );
          if (draft?.missing || !(path[0] in data.task.fields)) return;
          edit(record, isIt);
          render(record.row);
        }),
      onfocus: (record) => {
        const [span] = spansOf(record);
        if (span) selector.cursor = span.map(offsetsOf(shown.text).toUnits);
        if (draft && !draft.missing && draft.row !== record.row) draft = null;
        renderDock();
      },
    },
  );
  view.text.addEventListener("mouseup", ({ altKey, detail }) => {
    const range = selector.read(view.text);
    if (detail === 1) tookMarked = false;
    // The second half of a double click on marked words must not fill the next field too.
    if (range && !tookMarked)
      act(() => takeMention(selector.toMention((selector.cursor = range), snaps && !altKey)));
  });

  const badges = [
    shown.state !== "open" && h(`span.badge.${shown.state}`, null, shown.state),
    shown.isHeldOut &&
      h("span.badge", { title: "It was drawn at random" }, "kept apart for measuring"),
    shown.note != null && h("bdi.badge.flagged", null, `flagged${shown.note && ": "}${shown.note}`),
  ];
  const steps = [
    ["‹", "previous", "["],
    ["›", "next", "]"],
  ].map(([sign, action, key]) =>
    Object.assign(
      button(null, sign, () => send({ action })),
      { title: `The ${action} document (${key})` },
    ),
  );
  const title = h("div.line.title", null, steps, h("h2", { title: shown.id }, shown.title), badges);
  stage.replaceChildren(title, view.element);
  if (earlier) [view.text.scrollTop, view.list.scrollTop] = earlier;

  const current = view.records.find((each) => row != null && each.row === row);
  const waits = (each) => each.row == null || (each.dispute != null && !each.is_settled);
  const after = view.records.slice(view.records.indexOf(current) + 1);
  const waiting = (moveOn || !earlier) && !draft && (after.find(waits) ?? view.records.find(waits));
  const same =
    earlier && view.records.find((e) => e.row === earlier[2]?.row && e.item === earlier[2]?.item);
  const cursor = selector.cursor;
  const wanted = waiting || current || same || (data.task.many ? null : view.records[0]);
  renderDock();
  if (wanted) view.focus(wanted, { scroll: Boolean(waiting) || !earlier });
  if (wanted && !waiting) ((selector.cursor = cursor), reveal(view.list, view.rows.get(wanted)));
}

function renderList() {
  const change = (name) => (value) => {
    place[name] = name === "label" ? value : value || null;
    return openList();
  };
  const labels = Object.fromEntries([
    ["", "Any label"],
    ...data.labels.map((each) => [each, each]),
  ]);
  const search =
    stage.querySelector(".filters input") ??
    h("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "search",
      oninput: ({ target }) => (
        (place.search = target.value || null),
        act(() => openList({ replace: true }))
      ),
    });
  const isTyping = document.activeElement === search;
  if (!isTyping) search.value = place.search ?? "";
  const rows = answer.documents.map(({ key, title, text, state, note, status }) =>
    button(
      null,
      [
        h("strong", null, title),
        h("bdi", null, text),
        h(
          "span.line",
          null,
          status !== "ok" && h("span.badge.flagged", null, status),
          note != null && h("bdi.badge.flagged", null, note || "flagged"),
          h(`span.badge.${state}`, null, state),
        ),
      ],
      () => send({ action: "open", key }),
    ),
  );
  const more = answer.found > rows.length ? `The first ${rows.length} of ` : "";
  stage.replaceChildren(
    h(
      "div.line.filters",
      null,
      search,
      select("state", STATES, place.status, change("status")),
      data.labels.length > 0 && select("label", labels, place.label ?? data.label, change("label")),
      select("order", ORDERS, place.order ?? data.order, change("order")),
    ),
    h(
      "p.faint",
      null,
      `${more}${number(answer.found)} ${answer.found === 1 ? "document" : "documents"}`,
    ),
    h("div.listing", null, rows),
  );
  if (isTyping) search.focus();
}

function renderEnd() {
  const { open = 0, skipped = 0 } = answer.counts;
  const seeSkipped = () => ((place.status = "skipped"), openList());
  stage.replaceChildren(
    h(
      "div.card.end",
      null,
      h("h2", null, open ? "So far" : "All done"),
      answer.findings.map((line) => h("p", null, line)),
      answer.commands.length > 0 && [
        h("h3", null, "Train a small model on these labels"),
        h("pre", null, answer.commands.join("\n")),
      ],
      h(
        "p.faint",
        null,
        "Everything is saved. Stop the command with Ctrl-C, and run it again to go on.",
      ),
      skipped > 0 && button(null, "See the skipped documents", seeSkipped),
    ),
  );
}

function render(row = view?.focused?.row, how = {}) {
  digits = "";
  if (shown) return renderDocument(row, how);
  keys = {};
  renderHeader();
  const resume =
    answer.counts.open > 0 && button("Enter", "Go on", () => send({ action: "open" }), "primary");
  dock.replaceChildren(notice, h("div.line.actions", null, h("span.gap"), resume));
  (answer.documents ? renderList : renderEnd)();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (help.open || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("input:not([type=checkbox])")) {
    const leaves = key === "Escape" || (key === "Enter" && !dock.contains(target));
    if (leaves) target.blur();
    if (!dock.contains(target) || !["Escape", "Tab"].includes(key)) return;
  }
  if (target.matches("button, summary, input") && [" ", "Enter"].includes(key)) return;
  if (target.matches("select") && key !== "Enter") return;
  if ((event.repeat && !key.startsWith("Arrow")) || (key === "Tab" && !draft)) return;
  if (Object.hasOwn(keys, key)) event.preventDefault();
  act(() => Object.hasOwn(keys, key) && keys[key](event));
});
addEventListener("popstate", () => act(restore));
main.classList.add("review");
main.append(header, stage, dock, help);
act(restore);
