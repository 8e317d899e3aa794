// The places in a record that can take a value, as its task declares them.

/** @import { Field, Path, Task, Values } from "./types.js" */

/**
 * @typedef {object} Slot
 * @property {string} id
 * @property {Path} path
 * @property {Field} field
 * @property {"mention" | "label" | "number" | "text" | "concept" | "value"} kind A mention's
 *   concept and its value have slots of their own, which hold the mention too.
 * @property {any} value
 * @property {boolean} isMissing Whether the record cannot be saved with the slot as it is.
 * @property {Path} [removal] What goes with the value: itself, or the member or group around it.
 * @property {string} [adds] The name of the list to which this slot adds a member.
 */

/**
 * @param {Values} record
 * @param {Path} path
 * @returns {any}
 */
export const getValue = (record, path) => path.reduce((value, step) => value?.[step], record);

/**
 * Copy a record with a value set, or removed. Groups are made on the way, and go when emptied.
 * @param {any} holder
 * @param {Path} path
 * @param {unknown} value
 * @returns {any}
 */
export function withValue(holder, [step, ...rest], value) {
  const inner = rest.length ? withValue(holder?.[step], rest, value) : value;
  if (typeof step === "number")
    return (holder ?? []).toSpliced(step, 1, ...(inner === undefined ? [] : [inner]));
  const copy = { ...holder, [step]: inner };
  if (inner === undefined) delete copy[step];
  return Object.keys(copy).length ? copy : undefined;
}

/**
 * Return the names in a path, as in "arguments.role".
 * @param {Path} path
 */
export const nameField = (path) => path.filter((step) => typeof step === "string").join(".");

/**
 * @param {Slot} slot
 * @param {Slot} other
 */
export const areSiblings = (slot, other) =>
  String(slot.path.slice(0, -1)) === String(other.path.slice(0, -1));

/**
 * List a record's slots. A list has those of each member, and one that adds a member.
 * @param {Task} task
 * @param {Values} record
 */
export function listSlots(task, record) {
  const limited = task.fieldsByLabel.find(([label]) => label === record[task.limitingField ?? ""]);
  const fields = limited?.[1] ?? task.fields;
  return fields.flatMap((field) => listSlotsOfField(field, record, [field.name], true));
}

/**
 * @param {Field} field
 * @param {Values} record
 * @param {Path} path
 * @param {boolean} isInUse Whether the group around the field is there, or has to be.
 * @param {Path} [removal]
 * @returns {Slot[]}
 */
function listSlotsOfField(field, record, path, isInUse, removal) {
  const value = getValue(record, path);
  const isNeeded = value != null || (isInUse && !field.isOptional);
  if (!field.isList)
    return listSlotsOfValue(field, record, path, isNeeded, field.isOptional ? path : removal);

  /** @type {unknown[]} */
  const members = value ?? [];
  const id = JSON.stringify(path);
  const isMissing = isNeeded && members.length < field.minItems;
  if (field.kind === "label") {
    const isStale = members.some((label) => !allows(field, label));
    return [{ id, path, field, kind: "label", value: members, isMissing: isMissing || isStale }];
  }
  const fresh = listSlotsOfValue(field, record, [...path, members.length], false);
  const adding = fresh.find((slot) => slot.kind === "mention") ?? fresh[0];
  const isBarred = fresh.some((slot) => slot.kind === "label" && !slot.field.labels.length);
  return [
    ...members.flatMap((_, n) => listSlotsOfValue(field, record, [...path, n], true, [...path, n])),
    ...(isBarred ? [] : [{ ...adding, id, adds: field.name, isMissing, removal: undefined }]),
  ];
}

/**
 * @param {Field} field
 * @param {Values} record
 * @param {Path} path
 * @param {boolean} isNeeded
 * @param {Path} [removal]
 * @returns {Slot[]}
 */
function listSlotsOfValue(field, record, path, isNeeded, removal) {
  if (field.kind === "group")
    return field.fields.flatMap((inner) =>
      listSlotsOfField(inner, record, [...path, inner.name], isNeeded, removal),
    );
  const value = getValue(record, path);
  const isUnplaced = field.kind === "mention" && value?.start == null;
  const isWrong = isUnplaced || (field.kind === "label" && !allows(field, value));
  const isMissing = isNeeded && (value == null || isWrong);
  /** @type {Slot} */
  const slot = {
    id: JSON.stringify(path),
    path,
    field,
    kind: field.kind,
    value,
    isMissing,
    removal,
  };
  const kind = field.vocabulary ? "concept" : field.valueKind && "value";
  if (!kind || isUnplaced) return [slot];
  return [slot, { id: `${slot.id} ${kind}`, path, field, kind, value, isMissing: false }];
}

/**
 * @param {Field} field
 * @param {unknown} label
 */
export const allows = (field, label) => field.labels.some(([name]) => name === label);

/**
 * Copy a record with each required list and group present, and without empty optional lists.
 * @param {Field[]} fields
 * @param {Values} record
 * @returns {Values}
 */
export function withContainers(fields, record) {
  const copy = { ...record };
  for (const { name, kind, isList, isOptional, fields: inner } of fields) {
    if (isList && isOptional && !copy[name]?.length) delete copy[name];
    if (!isOptional && (isList || kind === "group")) copy[name] ??= isList ? [] : {};
    if (kind !== "group" || !copy[name]) continue;
    const complete = (/** @type {Values} */ group) => withContainers(inner, group);
    copy[name] = isList ? copy[name].map(complete) : complete(copy[name]);
  }
  return copy;
}
