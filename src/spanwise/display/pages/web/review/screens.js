// The header, the list of documents, the last screen, and the keyboard.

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
  act(() => {
    // A key that had to wait may have been meant for a box that has opened since.
    const box = dock.querySelector("input:focus:not([type=checkbox])");
    if (box && key.length === 1)
      return box.setRangeText(key, box.selectionStart, box.selectionEnd, "end");
    if (shown && !["Enter", "s"].includes(key)) arm(shown.key);
    if (Object.hasOwn(keys, key)) return keys[key](event);
  });
});
addEventListener("popstate", () => act(restore));
main.classList.add("review");
main.append(header, stage, dock, help);
act(restore);
