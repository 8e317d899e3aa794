// Convert between spans of a text and ranges of the pane that shows it.

/** @import { Span } from "./types.js" */

/**
 * Return the span that the browser has selected within a pane, if there is one.
 * @param {HTMLElement} pane
 * @returns {Span | null}
 */
export function readSelection(pane) {
  const selection = getSelection();
  if (!selection || selection.isCollapsed || !pane.contains(selection.anchorNode)) return null;
  /**
   * @param {Node} node
   * @param {number} offset
   */
  const measure = (node, offset) => {
    const before = document.createRange();
    before.selectNodeContents(pane);
    const side = before.comparePoint(node, offset);
    if (!side) before.setEnd(node, offset);
    return side < 0 ? 0 : before.toString().length;
  };
  const range = selection.getRangeAt(0);
  return [
    measure(range.startContainer, range.startOffset),
    measure(range.endContainer, range.endOffset),
  ];
}

/**
 * Paint spans of a pane's text as the style sheet's `::highlight(name)` says, and return them.
 * @param {HTMLElement} pane
 * @param {string} name
 * @param {Span[]} spans
 */
export function highlight(pane, name, spans) {
  const ranges = spans.map(([start, end]) => {
    const range = document.createRange();
    range.setStart(...findPoint(pane, start));
    range.setEnd(...findPoint(pane, end));
    return range;
  });
  CSS.highlights.set(name, new Highlight(...ranges));
  return ranges;
}

/**
 * @param {HTMLElement} pane
 * @param {number} position
 * @returns {[Node, number]}
 */
function findPoint(pane, position) {
  const nodes = document.createTreeWalker(pane, NodeFilter.SHOW_TEXT);
  const getLength = () => nodes.currentNode.nodeValue?.length ?? 0;
  while (nodes.nextNode() && position > getLength()) position -= getLength();
  return [nodes.currentNode, position];
}
