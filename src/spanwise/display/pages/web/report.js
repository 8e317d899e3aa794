// The report: the verdict, charts that lead to their examples, and the documents.

const PAGE = 40;
const FILTERS = { label: "Any label", status: "Any status", error: "All documents" };
const [verdictPart, chartsPart, documentsPart, list] = [0, 1, 2, 3].map(() => h("section"));
const count = h("span.faint", { role: "status" });
let state; // It has the run, the words that are searched for, and a tag of each kind.

function restore() {
  const { run, search = "", ...tags } = address.read();
  const named = Object.entries(tags).map(([kind, value]) => [kind, `${kind}:${value}`]);
  state = { run: data.runs[run] ?? data.runs[0], search, tags: Object.fromEntries(named) };
  renderRun();
}

function change(changes, how) {
  Object.assign(state, changes);
  const tags = Object.entries(state.tags).map(([kind, tag]) => [
    kind,
    tag ? tag.slice(kind.length + 1) : null,
  ]);
  const run = data.runs.indexOf(state.run) || null;
  address.write({ run, search: state.search || null, ...Object.fromEntries(tags) }, how);
}

function showExamples(tag) {
  change({ search: "", tags: { [tag.split(":")[0]]: tag } });
  renderDocuments();
  documentsPart.querySelector("h2").focus();
  documentsPart.scrollIntoView();
}

function choose(index) {
  change({ run: data.runs[index], search: "", tags: {} });
  renderRun();
}

const CHARTS = {
  bars: ({ rows, most }) =>
    rows.map((row) => {
      const at = (value) => `${(100 * Math.max(value, 0)) / most}%`;
      const [low, high] = row.interval ?? [];
      const track = h(
        "span.track",
        { "aria-hidden": "true" },
        h("span.fill", { style: `width:${at(row.value ?? 0)}` }),
        row.interval &&
          h("span.whisker", { style: `left:${at(low)};width:${at(high - Math.max(low, 0))}` }),
        (row.marks ?? []).map((mark) => h("span.diamond", { style: `left:${at(mark)}` })),
      );
      const onclick = row.tag
        ? () => showExamples(row.tag)
        : "run" in row
          ? () => choose(row.run)
          : null;
      const cells = [h("bdi", null, row.label), track, h("span", null, row.text)];
      return onclick
        ? h("button.bar", { onclick, title: row.hint }, cells)
        : h("div.bar", { title: row.hint }, cells);
    }),

  matrix: ({ labels, cells }) => {
    const most = Math.max(...cells.flat().map((cell) => cell.count));
    const rows = cells.map((row, y) =>
      h(
        "tr",
        null,
        h("th", { scope: "row" }, labels[y]),
        row.map(({ count, tag }, x) => {
          const style = `background:color-mix(in srgb, var(--accent) ${8 + 42 * Math.sqrt(count / most)}%, transparent)`;
          const attributes = { style, title: tag, onclick: () => showExamples(tag) };
          return h(
            "td",
            null,
            count > 0 && h(`button.${x === y ? "same" : ""}`, attributes, count),
          );
        }),
      ),
    );
    const head = h(
      "tr",
      null,
      h("td"),
      labels.map((label) => h("th", { scope: "col" }, h("span", null, label))),
    );
    return h("div.scroll", null, h("table.matrix", null, head, rows));
  },

  points: ({ points }) => {
    const widest = Math.max(...points.map((point) => point.x));
    const x = (value) => 34 + (290 * value) / widest;
    const y = (value) => 160 - 1.5 * Math.max(value, 0);
    const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en");
    const plot = h(
      "svg",
      { viewBox: "0 0 360 180", "aria-hidden": "true" },
      h("line", { x1: x(0), x2: 350, y1: y(0), y2: y(0) }),
      h("line", { x1: x(0), x2: x(0), y1: y(0), y2: y(100) }),
      [0, 50, 100].map((tick) => h("text", { x: 28, y: y(tick) + 4, "text-anchor": "end" }, tick)),
      [0, widest / 2, widest].map((tick) =>
        h("text", { x: x(tick), y: 175, "text-anchor": "middle" }, figure(tick)),
      ),
      points.map((p, index) => [
        p.interval &&
          h("line", { x1: x(p.x), x2: x(p.x), y1: y(p.interval[0]), y2: y(p.interval[1]) }),
        h("circle", { cx: x(p.x), cy: y(p.y), r: 4 }),
        h("text", { x: x(p.x) + 6, y: y(p.y) - 4 }, index + 1),
      ]),
    );
    return [
      plot,
      points.map((p, n) =>
        h("p.faint", null, `${n + 1}. ${p.label}: ${p.y.toFixed(1)} at ${figure(p.x)}`),
      ),
    ];
  },
};

const chartGrid = (charts) =>
  h(
    "div.charts",
    null,
    charts.map((chart) =>
      h(
        `div.card.${chart.labels?.length > 6 ? "wide" : ""}`,
        null,
        h("h3", null, chart.title),
        h("p.faint", null, chart.note),
        CHARTS[chart.kind](chart),
      ),
    ),
  );

function sheet({ columns, groups, rows, caption, notes, rules, bold, forms, name }) {
  const names = { md: "Markdown", csv: "CSV", tex: "LaTeX" };
  const links = Object.entries(forms).map(([ending, content]) => {
    const href = `data:text/plain;charset=utf-8,${encodeURIComponent(content)}`;
    const download = `${data.title}-${name}.${ending}`.replace(/[^\p{L}\p{N}.]+/gu, "-");
    return [" ", h("a", { href, download }, names[ending])];
  });
  const isBold = (row, column) => bold.some(([r, c]) => r === row && c === column);
  const body = rows.map((row, n) =>
    h(
      `tr.${rules.includes(n + 1) ? "before-rule" : ""}`,
      null,
      row.map((cell, column) => h("td", null, isBold(n, column) ? h("b", null, cell) : cell)),
    ),
  );
  const upper = groups.map(([name, colspan]) => h(`th.${name ? "group" : ""}`, { colspan }, name));
  const lower = columns.map((each) => h("th", { scope: "col" }, each.short || each.title));
  const head = [groups.length > 1 && h("tr", null, upper), h("tr.before-rule", null, lower)];
  const table = h("table.sheet", null, head, body);
  const footer = [
    [caption, ...notes].map((note) => h("p.faint", null, note)),
    h("p.faint", null, "Save as", links),
  ];
  return h("div.card", null, h("div.scroll", { tabindex: 0 }, table), footer);
}

function exchanges(requests) {
  const turn = (role, content) => [h("h4", null, role), h("pre", { dir: "auto" }, content)];
  const details = h("details", null, h("summary", null, "Prompt and reply"));
  const fill = () =>
    details.append(
      h(
        "div",
        null,
        state.run.verdict.isRecorded &&
          h("p.faint", null, "This reply was recorded elsewhere, so its prompt is not known."),
        requests.map(({ messages, reply, finish }) => [
          messages.map((index) => turn(...state.run.messages[index])),
          turn(`reply (${finish})`, reply),
        ]),
      ),
    );
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

/** With a type of error chosen, a document opens on the records that have it. */
function documentCard(shown) {
  const type = state.tags.error?.slice("error:".length);
  const disputes = shown.records
    .filter((record) => record.errors?.includes(type))
    .map((record) => record.dispute);
  const filter = disputes.length > 0 && ((record) => disputes.includes(record.dispute));
  return h(
    "article.card",
    null,
    h("div.line", null, h("h3", { title: shown.id }, shown.title)),
    documentView(shown, { filter }).element,
    shown.requests?.length > 0 && exchanges(shown.requests),
  );
}

function renderList() {
  const [tags, words] = [Object.values(state.tags).filter(Boolean), state.search.toLowerCase()];
  const all = state.run.documents;
  const has = (each) => hasWords([each.id, each.text, ...each.records.map(wordsOf)], words);
  const found = all.filter(
    (each) => tags.every((tag) => each.tags.includes(tag)) && (!words || has(each)),
  );
  count.textContent = `${number(found.length)} of ${number(all.length)}`;
  const more = h("button", null, "Show more");
  list.replaceChildren(more);
  paged(found, PAGE, more, (page) => {
    const cards = h("div", { tabindex: -1 }, page.map(documentCard));
    more.before(cards);
    if (cards.previousSibling) cards.focus({ preventScroll: true });
  });
}

function renderDocuments() {
  const known = [...new Set(state.run.documents.flatMap((each) => each.tags))].sort();
  const selects = Object.entries(FILTERS).map(([kind, anything]) => {
    const tags = [...new Set([...known, state.tags[kind] ?? ""])].filter((tag) =>
      tag.startsWith(`${kind}:`),
    );
    const name = (tag) =>
      tag === "error:any" ? "With errors" : spaced(tag.slice(kind.length + 1));
    const options = tags.map((tag) =>
      h("option", { value: tag, selected: state.tags[kind] === tag }, name(tag)),
    );
    const onchange = ({ target }) => {
      change({ tags: { ...state.tags, [kind]: target.value } });
      renderList();
    };
    return (
      tags.length > 0 &&
      h("select", { "aria-label": kind, onchange }, h("option", { value: "" }, anything), options)
    );
  });
  const chips = Object.entries(state.tags)
    .filter(([kind]) => !(kind in FILTERS))
    .map(([kind, tag]) =>
      h(
        "button",
        { onclick: () => (delete state.tags[kind], change({}), renderDocuments()) },
        `${spaced(tag)} ✕`,
      ),
    );
  const oninput = ({ target }) => {
    change({ search: target.value }, { replace: Boolean(state.search) });
    renderList();
  };
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "search",
    value: state.search,
    oninput,
  });
  const controls = [
    h("h2", { tabindex: -1 }, "Documents"),
    h("div.line", null, search, selects, chips, count),
  ];
  const alone = !state.run.verdict && state.run.documents.length === 1;
  documentsPart.replaceChildren(...(alone ? [] : controls), list);
  renderList();
}

function renderRun() {
  const { verdict, charts, name } = state.run;
  if (verdict) {
    const options = data.runs.map((run, n) =>
      h("option", { value: n, selected: run === state.run }, run.name),
    );
    const onchange = ({ target }) => (
      choose(target.value),
      verdictPart.querySelector("select").focus()
    );
    const figure = [
      h("div.score", null, verdict.score),
      h("p", null, verdict.metric),
      h("p.faint", null, `95% interval ${verdict.interval}`),
    ];
    const facts = [
      data.runs.length > 1
        ? h("select", { "aria-label": "run", onchange }, options)
        : h("h3", null, name),
      h("p", null, verdict.model),
      verdict.facts.map((fact) => h("p", null, fact)),
      h("details", null, h("summary", null, "Signature"), h("pre", null, verdict.signature)),
    ];
    verdictPart.replaceChildren(
      h("div.card.verdict", null, h("div", null, figure), h("div", null, facts)),
    );
  }
  const heading = [
    h("h2", null, "Where it is wrong"),
    h("p.faint", null, "Choose a bar or a cell to see its documents."),
  ];
  chartsPart.replaceChildren(...(charts.length ? [...heading, chartGrid(charts)] : []));
  renderDocuments();
}

const studies = data.studies.map((study) => [
  h("h2", null, `Study of ${study.name}`),
  chartGrid(study.charts),
]);
main.append(
  h(
    "div",
    null,
    h("h1", null, data.title),
    verdictPart,
    data.tables.map(sheet),
    chartGrid(data.charts),
    studies,
    chartsPart,
    documentsPart,
  ),
);
addEventListener("popstate", restore);
restore();
