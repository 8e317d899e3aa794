// The bar at the bottom, which offers what can be done now. Each of its buttons has a key.

/** A button that also has a key. A click leaves the focus and the selected words as they are. */
function button(key, words, action, kind = "") {
  if (key) keys[key] = action;
  const attributes = {
    onclick: (event) => event.detail < 2 && act(action),
    onmousedown: (event) => event.preventDefault(),
  };
  const shownKey = { Escape: "Esc", " ": "Space" }[key] ?? key;
  return h(
    `button.${kind}`,
    attributes,
    key && h("kbd", { "aria-hidden": "true" }, shownKey),
    words,
  );
}

function conceptSearch(slot) {
  const results = h("div.choices");
  const choose = (concept) => {
    const { text, start, end, fragments } = slot.value;
    const link = concept ? { names: [concept.name] } : { method: "no_concept" };
    return fill(slot, { text, start, end, fragments, ids: concept ? [concept.id] : [], link });
  };
  async function look() {
    const [search, field] = [input.value, slot.path.filter((e) => typeof e === "string").join(".")];
    const record = valueAt(draft.record, slot.path.slice(0, -1));
    const got = await ask({
      action: "concepts",
      field,
      search,
      record: Array.isArray(record) ? {} : record,
    });
    if (!got || search !== input.value) return;
    const found = got.concepts.map((each) =>
      button(null, [h("bdi", null, each.name), " ", h("small", null, each.id)], () => choose(each)),
    );
    results.replaceChildren(
      ...found,
      button(null, "No concept", () => choose(null)),
    );
    results.firstChild.classList.add("chosen");
  }
  function onkeydown(event) {
    const chosen = results.querySelector(".chosen");
    const next = { ArrowDown: chosen?.nextSibling, ArrowUp: chosen?.previousSibling }[event.key];
    if (next) (chosen.classList.remove("chosen"), next.classList.add("chosen"));
    if (event.key === "Enter") chosen?.click();
    if (next || event.key === "Enter") event.preventDefault();
  }
  const value = slot.value.text;
  const input = h("input", {
    type: "search",
    "aria-label": "concept",
    value,
    oninput: look,
    onkeydown,
  });
  look();
  return [input, results];
}

function textInput(slot) {
  const onkeydown = ({ key, target: { value } }) => {
    if (key === "Enter" && (value.trim() || slot.removal))
      act(() => fill(slot, value.trim() || undefined));
  };
  return h("input", { value: slot.value, dir: "auto", "aria-label": nameOf(slot.path), onkeydown });
}

async function goTo(otherSlot) {
  await takeTyped();
  if (!draft.isRefused) otherSlot();
  renderDock();
}

function slotButton(slot) {
  const { kind, value, adds } = slot;
  const concept =
    kind === "concept" && (value.link?.names?.join("|") || value.ids?.join("|") || "none");
  const words = concept || (value?.text ?? [value ?? []].flat().join(", "));
  const isActive = kind === draft.at.kind && samePath(slot.path, draft.at.path);
  const name = adds ? `+ ${adds}` : kind === "concept" ? kind : nameOf(slot.path);
  const content = [h("small", null, spaced(name)), h("bdi", null, words || (adds ? "" : "…"))];
  const kinds = ["slot", isActive && "active", slot.isMissing && "missing"]
    .filter(Boolean)
    .join(".");
  return button(null, content, () => goTo(() => draft.activate(slot)), kinds);
}

function labelButtons() {
  const { slot, labels = [] } = currentLabels();
  return labels.map((label, index) => {
    const isChosen = [slot.value].flat().includes(label);
    const key = h("kbd", { "aria-hidden": "true" }, keyOfLabel(index, labels));
    const made = button(
      null,
      [key, h("bdi", null, label)],
      () => chooseLabel(label),
      isChosen ? "chosen" : "",
    );
    made.title = slot.field.labels[label].description;
    return made;
  });
}

function draftDock() {
  const slot = draft.active ?? draft.slots[0];
  const hint = `Select the ${spaced(slot.adds ?? nameOf(slot.path))} in the text, or click marked words.`;
  const inputs = {
    mention: () => [
      h("span.faint", null, hint),
      button(" ", "Use the selection", () => takeSelection(snaps)),
    ],
    label: labelButtons,
    concept: () => conceptSearch(slot),
  };
  const given = Object.keys(data.task.given).map((name) => draft.record[name]);
  const item = given.map((value) => value?.text ?? value).join(" · ");
  const canRemove = slot.removal && slot.value != null && slot.kind !== "concept";
  keys.Tab = (event) => goTo(() => draft.step(event.shiftKey ? -1 : 1));
  return [
    h("div.line", null, item && h("bdi.faint", null, item), draft.slots.map(slotButton)),
    h("div.line.choices", null, (inputs[slot.kind] ?? (() => textInput(slot)))()),
    h(
      "div.line.actions",
      null,
      button("Enter", "Done", () => closeDraft({ abandon: false })),
      button("Escape", draft.missing ? "Give up" : "Close", () => closeDraft({ abandon: true })),
      canRemove && button("Delete", "Remove", (keys.Backspace = () => fill(slot, undefined))),
      snapSwitch(),
    ),
  ];
}

function snapSwitch() {
  const onchange = ({ target }) => ((snaps = target.checked), target.blur());
  return h(
    "label.faint",
    null,
    h("input", { type: "checkbox", checked: snaps, onchange }),
    " Whole words",
  );
}

function flagDock() {
  const input = h("input", {
    value: shown.note,
    dir: "auto",
    placeholder: "A note",
    "aria-label": "note",
  });
  const flag = () => send({ action: "flag", note: input.value });
  input.addEventListener("keydown", ({ key }) => key === "Enter" && act(flag));
  const remove =
    shown.note != null && button(null, "Remove the flag", () => send({ action: "flag" }));
  const cancel = button("Escape", "Cancel", () => ((isFlagging = false), renderDock()));
  return [h("div.line", null, input, button("Enter", "Flag", flag), remove, cancel)];
}

function disputeButtons({ dispute, row }) {
  const sides = new Set(shown.records.filter((e) => e.dispute === dispute).map((e) => e.side));
  const settle = (side) => () => send({ action: "settle", row, side });
  return [
    button("g", "The gold is right", settle("gold")),
    button("m", "The model is right", settle("model")),
    sides.size > 1 && data.task.many && button("b", "Both are", settle("both")),
    h("span.gap"),
  ];
}

function documentDock() {
  const focused = view.focused;
  const isRow = focused?.row != null;
  const isConcept = (slot) => slot.kind === "concept";
  const concepts = isRow ? new Draft(focused.record, focused.row).slots.filter(isConcept) : [];
  const unlinked = concepts.find((slot) => !slot.value.ids) ?? concepts[0];
  const confirm = (insist) => () => isArmed && send({ action: "confirm", insist });
  const isUnread = shown.status !== "ok" && !data.isEvaluation && shown.state !== "confirmed";
  const isUndecided = shown.records.some((each) => each.dispute != null && !each.is_settled);
  const primary = button(
    "Enter",
    isUndecided ? "The gold is right for the rest" : "Confirm",
    confirm(false),
    "primary",
  );
  primary.setAttribute("aria-disabled", !isArmed);
  if (isRow) keys.x = () => toggle(focused);
  const choices = [focused?.dispute != null && disputeButtons(focused), labelButtons()]
    .flat()
    .filter(Boolean);
  return [
    choices.length > 0 && h("div.line.choices", null, choices),
    h(
      "div.line.actions",
      null,
      button("n", "New record", () => (startDraft(), render())),
      focused && button("e", "Edit", () => (edit(focused), render())),
      unlinked &&
        button("c", "Concept", () => {
          edit(focused, (slot) => isConcept(slot) && samePath(slot.path, unlinked.path));
          render();
        }),
      snapSwitch(),
      h("span.gap"),
      button("f", "Flag", () => ((isFlagging = true), renderDock())),
      shown.state === "confirmed"
        ? button(null, "Reopen", () => send({ action: "reopen" }))
        : button("s", "Skip", () => isArmed && send({ action: "skip" })),
      isUnread && button("!", "Confirm anyway", confirm(true)),
      primary,
    ),
  ];
}

function renderDock() {
  keys = { " ": () => takeSelection(snaps) };
  renderHeader();
  for (const [names, step] of [
    [["ArrowDown", "j"], 1],
    [["ArrowUp", "k"], -1],
  ])
    for (const name of names) keys[name] = () => draft || moveFocus(step);
  keys.ArrowRight = (event) => selector.move(view.text, 1, event.shiftKey);
  keys.ArrowLeft = (event) => selector.move(view.text, -1, event.shiftKey);
  for (const digit of "0123456789") keys[digit] = () => typeDigit(digit);
  keys["["] = () => send({ action: "previous" });
  keys["]"] = () => send({ action: "next" });
  keys["/"] = () => view.find.focus();
  const parts = isFlagging ? flagDock() : draft ? draftDock() : documentDock();
  dock.replaceChildren(notice, ...parts.filter(Boolean));
  const input = dock.querySelector("input:not([type=checkbox])");
  if (input) (input.focus(), input.select());
}
