// The service's page, on which a person tries a text.

const about = h("header", null, h("h1", null, "spanwise"));
const token = h("input", {
  type: "password",
  placeholder: "Token",
  "aria-label": "token",
  autocomplete: "off",
  hidden: !data.needsToken,
  onchange: describe,
});
const text = h("textarea", {
  rows: 6,
  dir: "auto",
  required: true,
  autofocus: true,
  placeholder: "Type or paste a text",
  "aria-label": "text",
});
const items = h("div.line");
const button = h("button.primary", null, "Extract");
const result = h("div", { "aria-live": "polite" });
const form = h(
  "form.card",
  {
    onsubmit: (event) => (event.preventDefault(), extract()),
    onkeydown: (e) => e.key === "Enter" && (e.ctrlKey || e.metaKey) && form.requestSubmit(),
  },
  text,
  items,
  h("div.line", null, token, button, h("span.faint", null, "or Ctrl+Enter")),
);
main.append(about, form, result);
if (!data.needsToken) describe();

// A click is lost if its button moves while it is pressed, so the page waits before it grows.
let released = Promise.resolve();
addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    for (const end of ["pointerup", "pointercancel"])
      addEventListener(end, () => setTimeout(resolve), { once: true });
  });
});

/** Return the JSON of an answer. If there is none, say why on the page. */
async function call(path, body) {
  let fault = "The service does not answer.";
  try {
    const headers = { Authorization: `Bearer ${token.value.trim()}` };
    const response = await fetch(path, { method: body ? "POST" : "GET", headers, body });
    const answer = await response.json();
    if (response.ok) return answer;
    fault = response.status === 401 ? "The token is missing or wrong." : answer.error;
  } catch {
    // The fault that was assumed is shown.
  }
  result.replaceChildren(h("p.banner", null, fault));
}

/** Show the task, and an input for each field of the item that it may need. */
async function describe() {
  const service = await call("openapi.json");
  if (!service) return;
  await released;
  document.title = service.info.title;
  about.replaceChildren(h("h1", null, document.title), h("p", null, service.info.description));
  const given = service.components.schemas.Input.properties.given?.items.properties ?? {};
  const input = (name) => h("input", { name, placeholder: spaced(name), "aria-label": name });
  items.replaceChildren(...Object.keys(given).map(input));
}

async function extract() {
  if (button.disabled) return;
  const filled = [...items.children].filter((each) => each.value);
  const given = filled.length ? [Object.fromEntries(filled.map((e) => [e.name, e.value]))] : [];
  const began = performance.now();
  button.disabled = true;
  result.replaceChildren(h("p.faint", null, "Extracting…"));
  const answer = await call("view", JSON.stringify({ text: text.value, given }));
  button.disabled = false;
  if (!answer) return;
  const summary = `What POST /extract answers (${number(Math.round(performance.now() - began))} ms)`;
  const json = h("pre", null, JSON.stringify(answer.document, null, 2));
  const details = h("details", null, h("summary", null, summary), json);
  result.replaceChildren(h("div.card", null, documentView(answer.view).element, details));
}
