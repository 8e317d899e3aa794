// The shapes that the review's server sends and takes. `apps/review/page_data.py` makes them.

/**
 * @typedef {(string | number)[]} Path The keys and indexes that lead to a value in a record.
 * @typedef {[number, number]} Span A start and an end. In the editor they count UTF-16 units.
 * @typedef {Record<string, any>} Values A record, or one of its groups.
 * @typedef {{ id: string, name: string }} Concept
 */

/**
 * @typedef {object} Mention Its offsets count code points.
 * @property {string} text
 * @property {number} start
 * @property {number} end
 * @property {Mention[]} [fragments]
 * @property {string[]} [ids]
 * @property {{ method?: string, names?: string[], score?: number }} [link]
 * @property {string | number} [value]
 * @property {number} [low]
 * @property {number} [high]
 * @property {string} [unit]
 * @property {string} [typed] The value as a person typed it.
 */

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {"mention" | "label" | "number" | "text" | "group"} kind
 * @property {boolean} isList
 * @property {boolean} isOptional
 * @property {number} minItems
 * @property {string | null} vocabulary A name that the fields with the same concepts share.
 * @property {string | null} valueKind
 * @property {[string, string][]} labels Each label, with its description.
 * @property {Field[]} fields
 */

/**
 * @typedef {object} Task
 * @property {string} instruction
 * @property {Field[]} fields
 * @property {string[]} given
 * @property {boolean} many
 * @property {boolean} needsAnswers
 * @property {string | null} limitingField The field whose label limits others, as a type does roles.
 * @property {[string, Field[]][]} fieldsByLabel The fields as each of its labels leaves them.
 */

/** @typedef {{ path: Path, text: string, spans?: Span[], meaning?: string }} Part */

/**
 * @typedef {object} Entry A line beside the text: a stored row, or an item without an answer.
 * @property {string} id
 * @property {number} [row]
 * @property {number} [item]
 * @property {Values} record
 * @property {Part[]} parts
 * @property {string} [side]
 * @property {string[]} [holders] The sides that have the record.
 * @property {string[]} [lacks] The required fields that are newer than the record.
 * @property {number} [dispute]
 * @property {boolean} [is_kept] It is left out if it is true.
 * @property {boolean} [is_settled]
 */

/**
 * @typedef {object} Shown The document on the page.
 * @property {string} key
 * @property {string} revision
 * @property {string} id
 * @property {string} title
 * @property {string} text
 * @property {Entry[]} records
 * @property {Values[]} items
 * @property {"open" | "skipped" | "confirmed"} state
 * @property {string | null} note
 * @property {boolean} isHeldOut
 * @property {boolean} isUnread Whether the model failed on some of it.
 * @property {string[]} newFields The required fields that it was confirmed without.
 * @property {string[]} sides
 * @property {string | null} defaultSide
 */

/**
 * @typedef {object} Listed A document in the list.
 * @property {string} key
 * @property {string} title
 * @property {string} text
 * @property {string} state
 * @property {string} status
 * @property {string | null} note
 */

/**
 * @typedef {object} Answer
 * @property {string} [error] Why the request was refused.
 * @property {string} [notice]
 * @property {Shown} [document]
 * @property {string | null} [focus]
 * @property {Concept[]} [concepts]
 * @property {Listed[]} [documents]
 * @property {number} [found]
 * @property {string[]} [findings]
 * @property {string[]} [commands]
 * @property {Record<string, number>} [counts]
 * @property {number | null} [seconds]
 * @property {boolean} [canUndo]
 */

/** @typedef {{ action: string } & Record<string, unknown>} Request */

export {};
