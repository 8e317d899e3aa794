// Editing one record: the slots that the task gives it, and the words that a person selects.

const valueAt = (record, path) => path.reduce((value, step) => value?.[step], record);
const samePath = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** Set or remove a value in a record. Groups and lists are made on the way, and go when emptied. */
function setAt(holder, [step, ...rest], value) {
  if (rest.length) {
    const inner = (holder[step] ??= typeof rest[0] === "number" ? [] : {});
    setAt(inner, rest, value);
    if (!Array.isArray(inner) && !Object.keys(inner).length) setAt(holder, [step], undefined);
  } else if (value !== undefined) holder[step] = value;
  else if (Array.isArray(holder)) holder.splice(step, 1);
  else delete holder[step];
}

/**
 * List the places in a record that can take a value.
 *
 * A list has slots for each member, and one that adds a member. `removal` is what Delete removes:
 * the value itself if it is optional, or else the member or the optional group around it.
 */
function slotsOf(fields, record, path = [], around = { isPresent: true }) {
  return Object.entries(fields).flatMap(([name, field]) => {
    const at = [...path, name];
    const isRequired = around.isPresent && !field.optional;
    const within = (inner, removal, isPresent) => {
      if (field.kind === "group")
        return slotsOf(field.fields, record, inner, { removal, isPresent });
      const slot = { path: inner, field, kind: field.kind, removal, value: valueAt(record, inner) };
      const concept = field.vocabulary.length && slot.value && { ...slot, kind: "concept" };
      return [
        { ...slot, isMissing: isPresent && slot.value == null },
        ...(concept ? [concept] : []),
      ];
    };
    if (!field.list) {
      const isPresent = isRequired || valueAt(record, at) != null;
      return within(at, field.optional ? at : around.removal, isPresent);
    }
    const members = valueAt(record, at) ?? [];
    const isMissing = isRequired && members.length < field.min_items;
    if (field.kind === "label")
      return [{ path: at, field, kind: "label", value: members, isMissing }];
    const fresh = within([...at, members.length], null, false);
    const adding = fresh.find((slot) => slot.kind === "mention") ?? fresh[0];
    return [
      ...members.flatMap((_, n) => within([...at, n], [...at, n], true)),
      { ...adding, adds: name, isMissing },
    ];
  });
}

/** Give a record an empty list wherever the task requires one. */
function withLists(fields, record) {
  for (const [name, field] of Object.entries(fields)) {
    if (field.list && !field.optional) record[name] ??= [];
    if (field.kind === "group")
      for (const group of [record[name] ?? []].flat()) withLists(field.fields, group);
  }
  return record;
}

/** List a slot's labels. Within a group, the record's own label may allow only some. */
function labelsFor(slot, record) {
  const labels = Object.keys(slot.field.labels);
  const allowed = Object.entries(data.task.fields)
    .map(([name, field]) => field.labels[record[name]]?.allows)
    .find(Boolean);
  const kept = slot.path.length > 1 && allowed ? labels.filter((e) => allowed.includes(e)) : [];
  return kept.length ? kept : labels;
}

/** A label's key is its number. With ten labels or more, every number has two digits. */
const keyOfLabel = (index, labels) => String(index + 1).padStart(String(labels.length).length, "0");

/** This selects words of one text, by mouse or by keyboard. Its ranges count UTF-16 units. */
class Selector {
  constructor(text) {
    this.text = text;
    this.segments = new Intl.Segmenter(undefined, { granularity: "word" }).segment(text);
    this.cursor = null;
  }

  /** Return the range that the browser has selected within `pane`, if there is one. */
  read(pane) {
    const selection = getSelection();
    if (selection.isCollapsed || !pane.contains(selection.anchorNode)) return null;
    const range = selection.getRangeAt(0);
    const offset = (node, within) => {
      const before = document.createRange();
      before.selectNodeContents(pane);
      const side = before.comparePoint(node, within);
      if (!side) before.setEnd(node, within);
      return side < 0 ? 0 : before.toString().length;
    };
    return [
      offset(range.startContainer, range.startOffset),
      offset(range.endContainer, range.endOffset),
    ];
  }

  /** Return the mention of a range, without spaces at its edges, and of whole words if it `snaps`. */
  toMention([start, end], snaps) {
    const words = this.text.slice(start, end);
    if (!words.trim()) return null;
    start += words.length - words.trimStart().length;
    end -= words.length - words.trimEnd().length;
    if (snaps) [start, end] = [this.wordAt(start)[0], this.wordAt(end - 1)[1]];
    const { toPoints } = offsetsOf(this.text);
    return { text: this.text.slice(start, end), start: toPoints(start), end: toPoints(end) };
  }

  wordAt(position) {
    const { index, segment } = this.segments.containing(position);
    return [index, index + segment.length];
  }

  /** Return the first word from a position on, or back from it, or null at the text's end. */
  wordFrom(position, step) {
    while (this.text[position]?.trim() === "") position += step;
    return position in Object(this.text) ? this.wordAt(position) : null;
  }

  /** Move the selection by a word, or with `extend` move only its end. */
  move(pane, step, extend) {
    const [start, end] = this.cursor ?? [0, 0];
    if (extend && this.cursor) {
      const last =
        step > 0 ? this.wordFrom(end, 1) : this.wordFrom(this.wordAt(end - 1)[0] - 1, -1);
      if (last && last[1] > start) this.cursor = [start, last[1]];
    } else this.cursor = this.wordFrom(step > 0 ? end : start - 1, step) ?? this.cursor;
    if (this.cursor) this.show(pane);
  }

  show(pane) {
    const point = (position) => {
      const nodes = document.createTreeWalker(pane, NodeFilter.SHOW_TEXT);
      while (nodes.nextNode() && position > nodes.currentNode.length)
        position -= nodes.currentNode.length;
      return [nodes.currentNode, position];
    };
    getSelection().setBaseAndExtent(...point(this.cursor[0]), ...point(this.cursor[1]));
    reveal(pane, getSelection().getRangeAt(0));
  }
}

/** A draft is the record that is being made or changed, with the slot that gets the next value. */
class Draft {
  constructor(record, row = null) {
    this.record = structuredClone(record);
    this.row = row;
    this.isNew = row === null;
    this.activate(this.missing ?? this.slots[0]);
  }

  get slots() {
    return slotsOf(data.task.fields, this.record);
  }

  get missing() {
    return this.slots.find((slot) => slot.isMissing);
  }

  get active() {
    return this.slots.find(
      (each) => each.kind === this.at.kind && samePath(each.path, this.at.path),
    );
  }

  activate(slot) {
    this.at = slot;
  }

  step(by) {
    const slots = this.slots;
    const position = slots.findIndex(
      (e) => e.kind === this.at.kind && samePath(e.path, this.at.path),
    );
    this.activate(slots.at((position + by) % slots.length));
  }

  /** Return the slot for a mention or a label: the active one, or else the first that lacks one. */
  slotFor(kind) {
    const fitting = this.slots.filter((slot) => slot.kind === kind);
    if (this.active?.kind === kind) return this.active;
    const isLast = (slot) => kind === "mention" && samePath(slot.path, this.lastMention);
    const lacking = fitting.find((slot) => slot.isMissing) ?? fitting.find(isLast);
    return lacking ?? (kind === "label" ? fitting.find((slot) => !slot.adds) : undefined);
  }

  /** Put a value in a slot, or remove it. A list of labels gains the label, or loses it. */
  fill(slot, value) {
    if (slot.kind === "label" && slot.field.list) {
      const others = slot.value.filter((each) => each !== value);
      value = others.length < slot.value.length ? others : [...others, value];
    }
    const members =
      slot.adds && typeof slot.path.at(-1) === "number"
        ? valueAt(this.record, slot.path.slice(0, -1))
        : [];
    if (
      slot.kind === "mention" &&
      members?.some((e) => e.start === value?.start && e.end === value.end)
    )
      return;
    if (slot.kind === "mention") this.lastMention = slot.path;
    setAt(this.record, value === undefined ? slot.removal : slot.path, value);
    // A new record, or one that gains a member, stays open for further members.
    this.isAdding ||= this.isNew || Boolean(slot.adds);
    const further =
      this.isAdding && this.slots.find((each) => each.adds && each.kind === "mention");
    const next = this.missing ?? (further || null);
    if (next) this.activate(next);
    this.isDone = !next;
  }

  /** Describe the mentions that are marked so far, as the document's view takes them. */
  get view() {
    const mentions = this.slots.filter(
      (slot) => slot.kind === "mention" && slot.value?.start != null,
    );
    return {
      parts: mentions.map(({ path, value }) => ({ path, spans: [[value.start, value.end]] })),
    };
  }
}
