"use strict";
// What the report and the review share. Data only ever becomes text nodes, never markup.

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

/** An element from "tag.class", its attributes (or listeners, as `onclick`) and its children. */
function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = ["svg", "line", "circle", "text"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const spaced = (name) => name.replaceAll("_", " ");
const VERDICTS = { right: "✓", false: "✗ wrong", missed: "✗ missed" };

/** The text, cut wherever a mention starts or ends, so that mentions may nest and overlap. */
function highlighted(text, records) {
  const characters = Array.from(text); // Offsets count code points.
  const spans = records.flatMap((record, index) =>
    record.parts.flatMap((part) =>
      (part.spans ?? []).map(([start, end]) => ({ start, end, index })),
    ),
  );
  spans.sort((a, b) => a.start - b.start);
  const edges = new Set([0, characters.length, ...spans.flatMap((span) => [span.start, span.end])]);
  const cuts = [...edges].sort((a, b) => a - b);
  let open = [];
  let next = 0;
  const pieces = cuts.slice(1).map((end, position) => {
    const start = cuts[position];
    while (next < spans.length && spans[next].start <= start) open.push(spans[next++]);
    open = open.filter((span) => span.end > start);
    const words = characters.slice(start, end).join("");
    if (!open.length) return words;
    const owners = [...new Set(open.map((span) => span.index))];
    const ending = [
      ...new Set(open.filter((span) => span.end === end).map((span) => span.index + 1)),
    ];
    const nested = new Set(open.map((span) => `${span.start}-${span.end}`)).size > 1;
    const faults = owners.map((index) => records[index].verdict);
    const fault = faults.every((verdict) => verdict && verdict !== "right") ? faults[0] : "";
    const links = ending.sort((a, b) => a - b).join(",") || null;
    const attributes = { "data-records": owners.join(" "), "data-links": links };
    return h(`mark.${nested ? "nested" : ""}.${fault}`, attributes, words);
  });
  return h("div.text", { dir: "auto" }, pieces);
}

/** A text with its records. A record and its mentions share a number, and light up together. */
function annotated(title, text, records) {
  const body = highlighted(text, records);
  const light = (indexes) => () => {
    for (const mark of body.querySelectorAll("mark")) {
      mark.classList.toggle(
        "lit",
        mark.dataset.records.split(" ").some((n) => indexes.includes(+n)),
      );
    }
    rows.forEach((row, index) => row.classList.toggle("lit", indexes.includes(index)));
  };
  const rows = records.map((record, index) => {
    const [on, off] = [light([index]), light([])];
    const parts = record.parts.map((part, position) => [
      position > 0 && h("span.link", null, "—"),
      h("small", null, part.field),
      h("bdi", null, part.text),
      part.meaning && h("small", null, " ", h("bdi", null, part.meaning)),
      part.spans?.length === 0 && h("small", null, " (not in the text)"),
    ]);
    const verdict =
      record.verdict && h(`span.${record.verdict}`, null, ` ${VERDICTS[record.verdict]}`);
    const events = { tabindex: 0, onmouseenter: on, onfocus: on, onmouseleave: off, onblur: off };
    const others = record.otherPlaces > 1 ? `${record.otherPlaces} other sentences` : "another sentence";
    const doubt = record.otherPlaces > 0 && h("small", null, ` (or in ${others})`);
    return h("li", events, h("span.number", null, index + 1), parts, doubt, verdict);
  });
  body.addEventListener("mouseover", ({ target }) =>
    light(target.dataset.records?.split(" ").map(Number) ?? [])(),
  );
  body.addEventListener("mouseleave", light([]));
  const list = rows.length ? h("ol.records", null, rows) : h("p.faint", null, "No records");
  return h("div", null, title && h("h4", null, title), body, list);
}
