// The facts: a table to search, in which each row opens its evidence.

const PAGE = 100;
const EVIDENCE_PAGE = 20;
const state = {};
const FILTERS = {
  all: ["All facts", () => true],
  repeated: ["In several documents", (fact) => fact.documents > 1],
  accepted: ["Accepted", (fact) => fact.verdict],
  open: ["Without a verdict", (fact) => hasVerdicts && !fact.verdict],
  conflict: ["In conflict", (fact) => fact.conflicts.length > 0],
  near: ["With a link to check", (fact) => fact.near > 0],
  unlinked: ["With an unlinked name", (fact) => fact.cells.flat().some((cell) => cell.unlinked)],
};
const hasConfidence = data.facts.some((fact) => fact.confidence !== null);
const hasYears = data.facts.some((fact) => fact.years.length > 0);
const hasVerdicts = data.facts.some((fact) => fact.verdict);
const hasSums = data.facts.some((fact) => fact.sums.length > 0);
const hasEstimates = data.facts.some((fact) => fact.estimate);
const headings = [
  ...data.fields,
  hasYears && "years",
  hasConfidence && "confidence",
  hasSums && "sum",
  hasEstimates && "estimate (95% interval)",
  "documents",
];
const body = h("tbody");
const count = h("span.faint", { role: "status" });
const more = h("button", null, "Show more");

// A fact is found by its names, its ids, the words of any of its records, and its documents.
for (const fact of data.facts) {
  const own = fact.cells.flat().map((cell) => [cell.text, cell.unlinked ? "" : cell.note]);
  const stated = fact.evidence.map((each) => [each.words, each.document]);
  fact.words = [own, stated].flat(Infinity).join("\n").toLowerCase();
}

function statement({ document, pmid, sentence, spans, notes, cutouts }) {
  const href = `https://pubmed.ncbi.nlm.nih.gov/${pmid}/`;
  const name = pmid ? h("a", { href, target: "_blank", rel: "noreferrer" }, document) : document;
  const source = h(
    "p.faint",
    null,
    name,
    notes.map((note) => ` · ${note}`),
  );
  const places = cutouts.map((each) => cutoutView(each));
  return h("li", null, source, highlighted(sentence, [{ parts: [{ spans }] }]).element, places);
}

function evidence(fact, title) {
  const [list, button] = [h("ol"), h("button", null, "Show more evidence")];
  paged(fact.evidence, EVIDENCE_PAGE, button, (page) => list.append(...page.map(statement)));
  return [title && h("h4", null, title), fact.note && h("p", null, fact.note), list, button];
}

function row(fact) {
  const cells = fact.cells.map((values) =>
    values.map(({ text, note, unlinked }) =>
      h("div", null, h("bdi", null, text), " ", h(`small.${unlinked ? "bad" : ""}`, null, note)),
    ),
  );
  const years = [...new Set([fact.years[0], fact.years.at(-1)])].join("–");
  const total = number(fact.documents);
  const [estimate, low, high] = (fact.estimate ?? []).map(number);
  const button = h("button", { "aria-expanded": "false", title: "Show the evidence" }, total);
  const conflict = fact.conflict && h("div.bad", null, `conflict: ${fact.conflict}`);
  const near = fact.near > 0 && h("div.bad", null, `${number(fact.near)} by a near name`);
  const line = h(
    "tr.fact",
    { onclick: toggle },
    cells.map((cell) => h("td", null, cell)),
    hasYears && h("td.figure", null, years),
    hasConfidence && h("td.figure", null, fact.confidence?.toFixed(2)),
    hasSums &&
      h(
        "td.figure",
        null,
        fact.sums.map((sum) => h("div", null, sum)),
      ),
    hasEstimates && h("td.figure", null, estimate, h("small", null, ` (${low}–${high})`)),
    h("td.figure", null, button, fact.verdict && h("div.good", null, "✓ accepted"), conflict, near),
  );
  let opened;
  function toggle() {
    if (opened) opened = opened.remove();
    else {
      const others = fact.conflicts.map((index) => data.facts[index]);
      const words = (other) =>
        other.cells
          .flat()
          .map((cell) => cell.text)
          .join(" · ");
      const against = others.map((other) => evidence(other, `In conflict: ${words(other)}`));
      const colspan = headings.filter(Boolean).length;
      line.after((opened = h("tr.evidence", null, h("td", { colspan }, evidence(fact), against))));
    }
    button.setAttribute("aria-expanded", Boolean(opened));
  }
  return line;
}

function render() {
  const words = state.search.toLowerCase().split(/\s+/);
  const [, wanted] = FILTERS[state.show];
  const found = data.facts.filter((f) => wanted(f) && words.every((w) => f.words.includes(w)));
  count.textContent = `${number(found.length)} of ${number(data.facts.length)} facts`;
  body.replaceChildren();
  paged(found, PAGE, more, (page) => body.append(...page.map(row)));
}

function change(changes, how) {
  address.write(Object.assign(state, changes), how);
  render();
}

function restore() {
  Object.assign(state, { search: "", show: "all" }, address.read());
  if (!Object.hasOwn(FILTERS, state.show)) state.show = "all";
  [search.value, filter.value] = [state.search, state.show];
  render();
}

const search = h("input", {
  type: "search",
  placeholder: "Search names, ids and documents",
  "aria-label": "search",
  oninput: ({ target }) => change({ search: target.value }, { replace: Boolean(state.search) }),
});
const filter = h(
  "select",
  { "aria-label": "show", onchange: ({ target }) => change({ show: target.value }) },
  Object.entries(FILTERS)
    .filter(([name, [, wanted]]) => name === "all" || data.facts.some(wanted))
    .map(([value, [name]]) => h("option", { value }, name)),
);
const head = headings.map(
  (name, index) =>
    name && h(`th.${index < data.fields.length ? "" : "figure"}`, { scope: "col" }, name),
);
const table = h("table.facts", null, h("thead", null, h("tr", null, head)), body);
main.append(
  h("h1", null, data.title),
  ...data.notes.map((note) => h("p.faint", null, note)),
  h("div.line", null, search, filter, count),
  h("div.card.scroll", null, table),
  more,
);
addEventListener("popstate", restore);
restore();
