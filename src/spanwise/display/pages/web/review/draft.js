// The record that is being made or changed. Nothing else knows of it until it is saved.

import {
  allows,
  areSiblings,
  getValue,
  listSlots,
  nameField,
  withContainers,
  withValue,
} from "./slots.js";

/** @import { Slot } from "./slots.js" */
/** @import { Mention, Task, Values } from "./types.js" */

/** A draft never changes: each step gives a new one, which remembers the one before it. */
export class Draft {
  /** The slot that the person is on. */
  activeId = "";
  /** The slots that were last given words and a label, which a second try mends. */
  lastIds = { mention: "", label: "" };
  /** @type {string[]} The required fields that are newer than the record. */
  newFields = [];
  /** @type {Draft | null} */
  earlier = null;

  /**
   * @param {Task} task
   * @param {Values} record
   * @param {number | null} row The row that it will replace, if any.
   * @param {boolean} waits Whether it waits for Enter, or is saved as soon as it is complete.
   */
  constructor(task, record, row, waits) {
    this.task = task;
    this.record = record;
    this.original = record;
    this.row = row;
    this.waits = waits;
    this.activeId = (this.missing ?? this.slots[0]).id;
  }

  get slots() {
    return listSlots(this.task, this.record);
  }

  get missing() {
    return this.slots.find((slot) => slot.isMissing);
  }

  get active() {
    return this.#find(this.activeId) ?? this.missing ?? this.slots[0];
  }

  /** The record as it would be saved. */
  get whole() {
    return withContainers(this.task.fields, this.record);
  }

  get isChanged() {
    return JSON.stringify(this.record) !== JSON.stringify(this.original);
  }

  /** The slot that the next words go to. */
  get mentionSlot() {
    const slots = this.slots.filter((slot) => slot.kind === "mention");
    return (
      slots.find((slot) => slot.id === this.active.id) ??
      slots.find((slot) => slot.isMissing) ??
      slots.find((slot) => slot.adds && this.#isNew(slot)) ??
      slots.find((slot) => slot.adds && slot.id === this.lastIds.mention) ??
      slots.find((slot) => slot.adds) ??
      this.#find(this.lastIds.mention) ??
      slots.at(0)
    );
  }

  /** The slot that the next label goes to. */
  get labelSlot() {
    const slots = this.slots.filter((slot) => slot.kind === "label");
    const { active } = this;
    const isOnMember = active.path.length > 1 && !active.adds;
    return (
      slots.find((slot) => slot.id === active.id) ??
      slots.find((slot) => slot.isMissing) ??
      slots.find((slot) => slot.field.isList && this.#isNew(slot)) ??
      slots.find((slot) => isOnMember && areSiblings(slot, active)) ??
      this.#find(this.lastIds.label) ??
      slots.find((slot) => !slot.adds) ??
      slots.at(0)
    );
  }

  /** @param {string} id */
  activate(id) {
    return this.#copy({ activeId: id });
  }

  /** @param {number} step */
  moveOn(step) {
    const ids = this.slots.map((slot) => slot.id);
    return this.activate(ids[(ids.indexOf(this.active.id) + step + ids.length) % ids.length]);
  }

  /**
   * Put words in the slot for them. The same words again change nothing, and so keep their concept.
   * @param {Mention} mention
   */
  takeMention(mention) {
    const slot = this.mentionSlot;
    if (!slot) return this;
    const isPlainList = slot.adds && typeof slot.path.at(-1) === "number";
    /** @type {Mention[]} */
    const present =
      (isPlainList ? getValue(this.record, slot.path.slice(0, -1)) : [slot.value]) ?? [];
    const isSame = present.some(
      (each) => each?.start === mention.start && each.end === mention.end,
    );
    return isSame ? this : this.fill(slot, mention);
  }

  /**
   * Take words that are about to get a label, and go to the slot for it: the one after them.
   * @param {Mention} mention
   */
  takeMentionToLabel(mention) {
    const [target, taken] = [this.mentionSlot, this.takeMention(mention)];
    if (!target) return this;
    const { slots } = taken;
    const position = slots.findIndex((slot) => String(slot.path) === String(target.path));
    const labels = [...slots.slice(position), ...slots.slice(0, position)].filter(
      (slot) => slot.kind === "label" && areSiblings(slot, target),
    );
    const own = labels.find((slot) => slot.isMissing || this.#isNew(slot)) ?? labels.at(0);
    return own ? taken.activate(own.id) : taken;
  }

  /**
   * Give a label to the slot for one. A list of labels gains it, or loses it.
   * @param {string} label
   */
  takeLabel(label) {
    const slot = this.labelSlot;
    if (!slot) return this;
    if (!Array.isArray(slot.value)) return this.fill(slot, label);
    const others = slot.value.filter((each) => each !== label && allows(slot.field, each));
    const labels = slot.value.includes(label) ? others : [...others, label];
    return this.fill(slot, labels).activate(slot.id);
  }

  /**
   * Put a value in a slot. Then go to what is missing, or else to where a list grows.
   * @param {Slot} slot
   * @param {unknown} value
   */
  fill(slot, value) {
    const filled = this.#copy({
      record: withValue(this.record, slot.path, value) ?? {},
      lastIds: { ...this.lastIds, [slot.kind]: slot.id },
      earlier: this,
    });
    const growing = filled.slots.filter((each) => each.adds && each.kind === "mention");
    const further =
      growing.find((each) => each.id === filled.lastIds.mention) ??
      (this.row === null ? growing.at(0) : undefined);
    return filled.activate((filled.missing ?? further ?? slot).id);
  }

  /** @param {Slot} slot */
  remove(slot) {
    const record = withValue(this.record, slot.removal ?? slot.path, undefined) ?? {};
    const removed = this.#copy({ record, lastIds: { mention: "", label: "" }, earlier: this });
    // Another member may have moved into the slot, and is not to be overwritten unasked.
    const adding = removed.slots.find((each) => each.adds === slot.path[0]);
    return removed.activate((removed.missing ?? adding ?? slot).id);
  }

  /**
   * Ask first for the fields that are newer than the record. A list among them waits for Enter.
   * @param {string[]} newFields
   */
  ask(newFields) {
    const asking = this.#copy({ newFields });
    const slots = this.slots.filter((slot) => asking.#isNew(slot));
    const waits = this.waits || slots.some((slot) => slot.adds || slot.field.isList);
    return asking.#copy({ waits, activeId: (this.missing ?? slots[0] ?? this.active).id });
  }

  /** @param {Slot} slot */
  #isNew({ path }) {
    return this.newFields.some((name) => `${nameField(path)}.`.startsWith(`${name}.`));
  }

  /** Return this draft as one that waits for Enter. */
  hold() {
    return this.#copy({ waits: true });
  }

  /** @param {string} id */
  #find(id) {
    return this.slots.find((slot) => slot.id === id);
  }

  /**
   * @param {Partial<Draft>} changes
   * @returns {Draft}
   */
  #copy(changes) {
    return Object.assign(new Draft(this.task, this.record, this.row, this.waits), this, changes);
  }
}
