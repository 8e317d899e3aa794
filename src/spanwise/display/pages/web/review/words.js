// Move a selection through a text: by words, by characters, and to a word by its first letters.

/** @import { Mention, Span } from "./types.js" */

export class Words {
  #words;
  #characters;

  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.#words = new Intl.Segmenter("en", { granularity: "word" }).segment(text);
    this.#characters = new Intl.Segmenter("en", { granularity: "grapheme" }).segment(text);
  }

  /**
   * Return the word after a span, or the one before it.
   * @param {Span} span
   * @param {number} step
   */
  findNeighbour([start, end], step) {
    let position = step > 0 ? end : start - 1;
    while (this.text[position]?.trim() === "") position += step;
    return findSegment(this.#words, position);
  }

  /**
   * Move a span's end by a word.
   * @param {Span} span
   * @param {number} step
   * @returns {Span}
   */
  extend(span, step) {
    const last = step > 0 ? span : (findSegment(this.#words, span[1] - 1) ?? span);
    const end = this.findNeighbour(last, step)?.[1] ?? 0;
    return end > span[0] ? [span[0], end] : span;
  }

  /**
   * Move a span's start (edge 0) or its end (edge 1) by a character, and past any space.
   * @param {Span} span
   * @param {0 | 1} edge
   * @param {number} step
   * @returns {Span}
   */
  nudge(span, edge, step) {
    const moved = /** @type {Span} */ ([...span]);
    do {
      const character = findSegment(this.#characters, moved[edge] - Number(step < 0));
      if (!character) return span;
      moved[edge] = character[Number(step > 0)];
    } while (this.text[moved[edge] - edge]?.trim() === "");
    return moved[0] < moved[1] ? moved : span;
  }

  /**
   * Return the first word from a position on that starts with some letters, wrapping round.
   * @param {string} letters
   * @param {number} from
   */
  findStartingWith(letters, from) {
    const pattern = new RegExp(letters.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "giu");
    for (const first of [from, 0]) {
      pattern.lastIndex = first;
      for (const { index } of this.text.matchAll(pattern)) {
        const word = findSegment(this.#words, index);
        if (word?.[0] === index) return word;
      }
    }
    return null;
  }

  /**
   * Return a span without spaces at its edges, and of whole words if it `snaps`.
   * @param {Span} span
   * @param {boolean} snaps
   * @returns {Span | null}
   */
  tidy([start, end], snaps) {
    const words = this.text.slice(start, end);
    const segments = snaps ? this.#words : this.#characters;
    const first = findSegment(segments, end - words.trimStart().length);
    const last = findSegment(segments, start + words.trimEnd().length - 1);
    return words.trim() && first && last ? [first[0], last[1]] : null;
  }

  /**
   * @param {Span} span
   * @returns {Mention}
   */
  toMention([first, last]) {
    const text = this.text.slice(first, last);
    const start = [...this.text.slice(0, first)].length;
    return { text, start, end: start + [...text].length };
  }

  /**
   * Convert offsets that count code points.
   * @param {Span} offsets
   */
  toSpan(offsets) {
    if (!/[\ud800-\udfff]/.test(this.text)) return offsets;
    const characters = [...this.text];
    return /** @type {Span} */ (offsets.map((each) => characters.slice(0, each).join("").length));
  }
}

/**
 * @param {Intl.Segments} segments
 * @param {number} position
 * @returns {Span | null}
 */
function findSegment(segments, position) {
  const found = segments.containing(position);
  return found ? [found.index, found.index + found.segment.length] : null;
}
