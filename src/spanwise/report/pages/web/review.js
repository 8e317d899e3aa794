// The review: one question at a time. The server holds all the state, and answers with the next.

const KEYS = { gold: "g", model: "m", both: "b", accept: "a", reject: "r", complete: "c" };
const notice = h("p.bad", { role: "alert" });
let state;
let editing = false;
let actions = {};
let waiting = false;
let lastMention = null;

async function send(body) {
  if (waiting) return;
  waiting = true;
  try {
    const headers = { "Content-Type": "application/json", Authorization: data.token };
    const response = await fetch("/decide", {
      method: "POST",
      headers,
      body: JSON.stringify({ ...body, step: state?.step }),
    });
    const answer = await response.json();
    notice.textContent = answer.error ?? "";
    if (!answer.error) [state, editing] = [answer, false];
    if (!editing) render();
  } catch {
    notice.textContent = "The review has stopped. Your decisions are saved; run the command again.";
  } finally {
    waiting = false;
  }
}

/** The inputs for a field, and a function that reads its value from them. */
function editor(name, field, value) {
  if (field.list) {
    const members = [];
    const holder = h("div");
    const add = (member) => {
      members.push(editor(name, { ...field, list: false }, member));
      holder.append(members.at(-1).element);
    };
    (value ?? []).forEach((member) => add(member));
    const more = h("button", { type: "button", onclick: () => add() }, `Another of ${name}`);
    return {
      element: h("div", null, holder, more),
      read: () => members.map((each) => each.read()).filter(Boolean),
    };
  }
  if (field.kind === "group") {
    const inner = Object.entries(field.fields).map(([key, each]) => [
      key,
      editor(key, each, value?.[key]),
    ]);
    const read = () => {
      const found = inner.map(([key, each]) => [key, each.read()]);
      const emptied = found.every(
        ([key, one]) => one == null || (field.fields[key].kind === "label" && name),
      );
      return emptied ? null : Object.fromEntries(found);
    };
    return {
      element: h(
        name ? "fieldset" : "div",
        null,
        name && h("legend", null, name),
        inner.map(([, each]) => each.element),
      ),
      read,
    };
  }
  const labels = ["", ...Object.keys(field.labels ?? {})];
  const input =
    field.kind === "label"
      ? h(
          "select",
          null,
          labels.map((label) => h("option", { value: label, selected: label === value }, label)),
        )
      : h("input", { value: value?.text ?? value ?? "", dir: "auto" });
  if (field.kind === "mention") {
    input.mention = value;
    input.addEventListener("focus", () => (lastMention = input));
  }
  const read = () => (input.mention?.text === input.value ? input.mention : input.value || null);
  return { element: h("label", null, h("span", null, name), input), read };
}

/** Words that are selected in the text go, with their offsets, into the last mention in focus. */
function takeSelection(body) {
  const selection = getSelection();
  if (!lastMention || selection.isCollapsed) return;
  const range = selection.getRangeAt(0);
  if (!body.contains(range.commonAncestorContainer)) return;
  const before = range.cloneRange();
  before.selectNodeContents(body);
  before.setEnd(range.startContainer, range.startOffset);
  const [raw, length] = [range.toString(), (words) => Array.from(words).length];
  const start = length(before.toString()) + length(raw) - length(raw.trimStart());
  lastMention.mention = { text: raw.trim(), start, end: start + length(raw.trim()) };
  lastMention.value = raw.trim();
}

function edit(verdict, record) {
  editing = true;
  const { element, read } = editor("", { kind: "group", fields: data.fields }, record);
  const onsubmit = (event) => (event.preventDefault(), send({ verdict, record: read() ?? {} }));
  const cancel = () => ((editing = false), render());
  actions = { Escape: cancel };
  const buttons = [
    h("button", null, h("kbd", null, "Enter"), "Save"),
    h("button", { type: "button", onclick: cancel }, h("kbd", null, "Esc"), "Cancel"),
  ];
  const hint = h("p.faint", null, "Type a mention's words, or select them in the text.");
  const form = h("form", { onsubmit }, element, hint, h("div.line", null, buttons));
  main.querySelector(".choices").replaceChildren(form);
  for (const body of main.querySelectorAll(".text"))
    body.addEventListener("mouseup", () => takeSelection(body));
  form.querySelector("input, select")?.focus();
}

function render() {
  const { item } = state;
  const choices = Object.entries(item?.choices ?? {}).map(([verdict, words]) => [
    KEYS[verdict],
    words,
    () => send({ verdict }),
  ]);
  if (item?.record) choices.push(["f", "Fix it", () => edit("fix", item.record)]);
  if (item) choices.push(["n", "Add a record", () => edit("add")]);
  if (state.step) choices.push(["u", "Undo", () => send({ verdict: "undo" })]);
  actions = Object.fromEntries(choices.map(([key, , act]) => [key, act]));
  const buttons = choices.map(([key, words, onclick]) =>
    h("button", { onclick }, h("kbd", null, key), words),
  );
  const question = item
    ? [
        h(
          "div.line",
          null,
          h("h3", null, item.question),
          h("span.badge", null, item.id),
          item.type && h("span.badge", null, spaced(item.type)),
        ),
        h(
          "div.grid",
          null,
          item.sides.map(([title, records]) => annotated(title, item.text, records)),
        ),
        item.context &&
          h("details", null, h("summary", null, "Context"), h("p", { dir: "auto" }, item.context)),
      ]
    : h("h3", null, "All done. You can close this page, and stop the command.");
  main.replaceChildren(
    h("h1", null, data.title),
    h("progress", { max: state.total || 1, value: state.done, "aria-label": "progress" }),
    h("p.faint", { role: "status" }, `${state.done} of ${state.total} decided`),
    h("div.card", null, question),
    h("div.choices.line", null, buttons),
    notice,
    h(
      "div.card",
      null,
      state.findings.map((line) => h("p", null, line)),
    ),
  );
  main
    .querySelectorAll(".text")
    .forEach(
      (body) =>
        (body.scrollTop = (body.querySelector("mark")?.offsetTop ?? 0) - body.offsetTop - 100),
    );
}

document.addEventListener("keydown", (event) => {
  if (
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.repeat ||
    !Object.hasOwn(actions, event.key)
  )
    return;
  event.preventDefault();
  actions[event.key]();
});
send({});
