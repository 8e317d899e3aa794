// The view of one document: its text, with its records beside it. Every page uses it.

const VERDICTS = { right: "✓", false: "✗ wrong", missed: "✗ missed" };
const SIDES = { gold: "gold", model: "model", both: "agreed", person: "added" };
const MANY_RECORDS = 10;
const LONGEST_QUOTE = 400;

const nameOf = (path) => path.findLast((step) => typeof step === "string");
const spansOf = (record) => record.parts.flatMap((part) => part.spans ?? []);
const wordsOf = (record) =>
  record.parts.map((part) => `${part.text} ${part.meaning ?? ""}`).join(" ");

/** Tell whether each word of a search is in one of some texts, in any order. */
function hasWords(texts, search) {
  const all = texts.join("\n").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}

/** Our offsets count code points, while those of JavaScript count UTF-16 units. */
function offsetsOf(text) {
  if (!/[\ud800-\udfff]/.test(text)) return { toUnits: (n) => n, toPoints: (n) => n };
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  return { toUnits: (n) => units[n], toPoints: (n) => units.findIndex((each) => each >= n) };
}

/** Each label takes the next of these hues, which lie as far from the earlier ones as they can. */
const HUES = [245, 50, 150, 335, 95, 195, 295, 20];
const colouredLabels = [...(data.labels ?? [])];

/** A record's colour follows from its first label. */
function hueOf(record) {
  const label = record.parts.find((part) => !part.spans && part.path?.[0] !== "section")?.text;
  if (!label) return HUES[0];
  if (!colouredLabels.includes(label)) colouredLabels.push(label);
  const position = colouredLabels.indexOf(label);
  return HUES[position % HUES.length] + 22 * Math.floor(position / HUES.length);
}

/** The text, cut wherever a mention starts or ends, so that mentions may nest and overlap. */
function highlighted(text, records) {
  const { toUnits } = offsetsOf(text);
  const spans = records
    .flatMap((record) =>
      record.parts.flatMap((part) =>
        (part.spans ?? []).map(([a, b]) => ({ start: toUnits(a), end: toUnits(b), record, part })),
      ),
    )
    .sort((a, b) => a.start - b.start);
  const edges = new Set([0, text.length, ...spans.flatMap((span) => [span.start, span.end])]);
  const cuts = [...edges].sort((a, b) => a - b);
  const marks = new Map(records.map((record) => [record, []]));
  let [open, next] = [[], 0];
  const pieces = cuts.slice(1).map((end, position) => {
    const start = cuts[position];
    while (next < spans.length && spans[next].start <= start) open.push(spans[next++]);
    open = open.filter((span) => span.end > start);
    if (!open.length) return text.slice(start, end);
    const mark = Object.assign(h("mark", null, text.slice(start, end)), { end, all: [...open] });
    for (const owner of new Set(open.map((span) => span.record))) marks.get(owner).push(mark);
    return dress(mark);
  });
  return { element: h("div.text", { dir: "auto" }, pieces), marks };
}

/** Give a mark the look of its records. One that was dropped in a review leaves no trace. */
function dress(mark) {
  const spans = mark.all.filter(({ record }) => record.is_kept !== false || record.dispute != null);
  const ending = spans.filter((span) => span.end === mark.end).map((span) => span.record);
  const tags = [...new Set(ending.sort((a, b) => a.number - b.number).map(tagOf))].filter(Boolean);
  const isNested = spans.some((span) => span.start !== spans[0].start || span.end !== spans[0].end);
  mark.classList.toggle("nested", isNested);
  mark.classList.toggle(
    "doubted",
    spans.every(({ record }) => isDoubted(record)),
  );
  mark.classList.toggle("unmarked", !spans.length);
  if (tags.length) mark.dataset.tag = tags.slice(0, 6).join(",");
  else delete mark.dataset.tag;
  if (spans.length) mark.style.setProperty("--hue", hueOf(spans.at(-1).record));
  return Object.assign(mark, { spans: spans.length ? spans : null });
}

const isDoubted = (record) =>
  record.is_kept === false || ["false", "missed"].includes(record.verdict);

/** A lone name carries its label in the text. A mention of any other record carries its number. */
function tagOf({ parts, number }) {
  const labels = parts.filter((part) => !part.spans && part.path?.[0] !== "section");
  return labels.length === 1 && parts.filter((part) => part.spans).length === 1
    ? labels[0].text.slice(0, 20)
    : number;
}

function partView(part, onclick) {
  const [name, outer] = [nameOf(part.path), part.path[0]];
  return h(
    `span.part.${part.spans ? "mention" : ""}`,
    { onclick, title: part.path.filter((step) => typeof step === "string").join(".") },
    h("small", null, spaced(name === "text" ? outer : name)),
    h("bdi", null, part.text),
    part.meaning && h("bdi.meaning", null, part.meaning),
    part.spans?.length === 0 && h("small.bad", null, " not in the text"),
  );
}

/** The parts of one member of a list, such as an argument and its role, stay together. */
function partsView(parts, onclick) {
  const memberOf = ({ path }) => String(path.length > 2 ? path.slice(0, 2) : path);
  return [...Map.groupBy(parts, memberOf).values()].map((member) =>
    h(
      `span.${member.length > 1 ? "member" : ""}`,
      null,
      member.map((part) => partView(part, onclick && ((event) => onclick(event, part)))),
    ),
  );
}

function notesOf(record, { showSides }) {
  const others =
    record.otherPlaces > 1 ? `${record.otherPlaces} other sentences` : "another sentence";
  return [
    record.side === "annotators"
      ? record.by.map((name) => h("bdi.badge.gold", null, name))
      : showSides && record.side && h(`span.badge.${record.side}`, null, SIDES[record.side]),
    record.verdict && h(`span.${record.verdict}`, null, VERDICTS[record.verdict]),
    [...new Set(record.errors)].map((type) => h("span.bad", null, spaced(type))),
    record.page && h("span", null, `page ${record.page}${record.isOcr ? ", by OCR" : ""}`),
    record.confidence != null && h("span", null, `confidence ${record.confidence.toFixed(2)}`),
    record.otherPlaces && h("span", null, `or in ${others}`),
  ];
}

/** The part of a PDF's page around some boxes. A click shows the whole page, and hides it again. */
function cutoutView({ picture, boxes }, pictures = data.pictures) {
  const { source, width, height } = pictures[picture];
  const [left, top, right, bottom] = [0, 1, 2, 3].map((edge) =>
    (edge < 2 ? Math.min : Math.max)(...boxes.map((box) => box[edge])),
  );
  const wide = Math.min(Math.max(right - left + 0.1, 0.5), 1);
  const x = Math.min(Math.max((left + right - wide) / 2, 0), 1 - wide);
  const y = Math.max(top - 0.04, 0);
  const high = Math.min(bottom + 0.04, 1) - y;
  const scale = (...edges) => edges.map((edge, index) => edge * (index % 2 ? height : width));
  const views = [scale(x, y, wide, high).join(" "), scale(0, 0, 1, 1).join(" ")];
  const marks = boxes.map(([l, t, r, b]) => {
    const [x, y, width, height] = scale(l, t, r - l, b - t);
    return h("rect", { x, y, width, height });
  });
  const onclick = (event) => {
    event.stopPropagation();
    figure.setAttribute("viewBox", views.reverse()[0]);
  };
  const figure = h(
    "svg.cutout",
    { viewBox: views[0], role: "img", "aria-label": "its place on the page", onclick },
    h("image", { href: source, width, height }),
    marks,
  );
  return figure;
}

/** Scroll one pane, and not the whole page, unless the element is already in sight. */
function reveal(pane, element) {
  if (!element) return;
  const [outer, inner] = [pane, element].map((each) => each.getBoundingClientRect());
  if (inner.top < outer.top || inner.bottom > outer.bottom)
    pane.scrollTop += inner.top - outer.top - Math.max(outer.height - inner.height, 0) / 3;
}

/**
 * Build the view. A record and its mentions light up together, and each leads to the other.
 *
 * `filter` narrows the records until the reader asks for all. The review also gives `controls` for
 * each row, words for an `empty` list, and listeners that take the place of a click's usual effect.
 */
function documentView(shown, options = {}) {
  const { filter, controls, onrow = focus, onmark = focus } = options;
  const { records } = shown;
  records.forEach((record, index) => (record.number = index + 1));
  const { element: text, marks } = highlighted(shown.text, records);
  const showSides = records.some((record) => ["gold", "both"].includes(record.side));
  const quote = h("blockquote", { dir: "auto" });
  const cutouts = h("div.cutouts");
  const view = { records, text, focused: null, focus, setKept, rows: new Map() };

  function setKept(record, isKept) {
    const row = view.rows.get(record);
    record.is_kept = isKept;
    row.classList.toggle("dropped", !isKept);
    row.querySelector(".content").nextSibling.replaceWith(controls(record));
    marks.get(record).forEach(dress);
  }

  function focus(record, { scroll = true } = {}) {
    const light = (each, on) => {
      view.rows.get(each)?.classList.toggle("focused", on);
      for (const mark of marks.get(each) ?? []) mark.classList.toggle("lit", on);
    };
    light(view.focused, false);
    light((view.focused = record), true);
    quote.remove();
    cutouts.remove();
    if (!record) return;
    const row = view.rows.get(record);
    row.hidden = false;
    if (record.sentences && shown.text.length > LONGEST_QUOTE) {
      const { toUnits } = offsetsOf(shown.text);
      const sentences = record.sentences.map((span) => shown.text.slice(...span.map(toUnits)));
      quote.textContent = sentences.join(" … ").slice(0, LONGEST_QUOTE);
      row.append(quote);
    }
    if (record.cutouts) {
      cutouts.replaceChildren(...record.cutouts.map((each) => cutoutView(each, shown.pictures)));
      row.append(cutouts);
    }
    if (scroll) (reveal(text, marks.get(record)?.[0]), reveal(list, row));
  }

  records.forEach((record, index) => {
    const joins = record.dispute != null && record.dispute === records[index - 1]?.dispute;
    const kinds = [
      record.dispute != null && "disputed",
      joins && "joined",
      record.is_kept === false && "dropped",
      record.is_settled && "settled",
    ];
    const row = h(
      ["li", ...kinds.filter(Boolean)].join("."),
      { tabindex: controls ? null : 0, onclick: () => onrow(record), onfocus: () => focus(record) },
      h("span.number", null, record.number),
      h(
        "div.content",
        null,
        partsView(record.parts, (event, part) => (event.stopPropagation(), onrow(record, part))),
        h("div.notes", null, notesOf(record, { showSides })),
      ),
      controls?.(record),
    );
    row.style.setProperty("--hue", hueOf(record));
    view.rows.set(record, row);
  });
  const list = h("ol.records", null, [...view.rows.values()]);
  const empty = options.empty ?? (shown.status === "ok" && "No records");
  if (!records.length && empty) list.append(h("li.faint", null, empty));

  let wasSelecting = false; // A drag within one mention ends in a click too.
  text.addEventListener("mouseup", () => (wasSelecting = !getSelection().isCollapsed));
  text.addEventListener("click", ({ target }) => {
    if (!target.spans || wasSelecting) return;
    const owners = [...new Set(target.spans.map((span) => span.record))];
    const shortest = target.spans.reduce((a, b) => (b.end - b.start < a.end - a.start ? b : a));
    onmark(owners[(owners.indexOf(view.focused) + 1) % owners.length], shortest);
  });

  const all = h("button.quiet", { hidden: true, onclick: () => narrow(null) });
  function narrow(wanted) {
    for (const [record, row] of view.rows) row.hidden = Boolean(wanted) && !wanted(record);
    const left = records.filter((record) => !view.rows.get(record).hidden);
    all.hidden = left.length === records.length;
    all.textContent = `${number(left.length)} of ${number(records.length)} records. Show all`;
    if (!wanted) find.value = "";
    return left;
  }
  const find = h("input", {
    type: "search",
    placeholder: "Find a record",
    "aria-label": "find a record",
    value: options.find,
    hidden: records.length <= MANY_RECORDS,
    oninput: () => narrow((record) => hasWords([wordsOf(record)], find.value)),
  });
  if (options.find) find.dispatchEvent(new Event("input"));
  else if (filter) {
    const [first] = narrow(filter);
    if (!controls) requestAnimationFrame(() => focus(first));
  }

  const failure = `The model's answer is ${shown.status === "failed" ? "missing" : "incomplete"}`;
  const aside = (title, content) => h("details", null, h("summary", null, title), content);
  view.element = h(
    "div.document",
    null,
    shown.status !== "ok" && h("p.banner", null, `${failure}: ${shown.reason}`),
    text,
    h(
      "div.side",
      null,
      find,
      all,
      list,
      shown.context && aside("Context", h("p", { dir: "auto" }, shown.context)),
      shown.rejected.length > 0 &&
        aside(
          `${shown.rejected.length} rejected`,
          shown.rejected.map((reason) => h("p.faint", null, reason)),
        ),
    ),
  );
  return Object.assign(view, { list, find });
}
