// The review's state. The server holds every decision and this page only the open record.

const ARMING_MS = 250; // A second Enter or click comes sooner than this, and must not confirm.
const LEAVING = ["previous", "next", "list", "finish", "undo"];

const [header, stage, dock] = [h("header"), h("div.stage"), h("footer")];
const notice = h("p.notice", { role: "alert" });
let place = {}; // This is the state in the address: the screen, the document, the order and filters.
let answer = {}; // This is the server's last answer.
let [shown, view, selector, draft] = [];
let [isArmed, isFlagging, tookMarked, snaps, digits] = [false, false, false, true, ""];
let keys = {};

let queue = Promise.resolve();

/** Do one thing at a time. What was meant for a document that has since gone is dropped. */
function act(action) {
  const meant = shown?.key;
  queue = queue.then(() => shown?.key === meant && action()).catch(console.error);
}

/** Send a request, and return the answer. If it was refused, show why and return null. */
async function ask(body) {
  const { order, label } = place;
  try {
    const response = await fetch("/decide", {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: data.token },
      body: JSON.stringify({ key: shown?.key, revision: shown?.revision, order, label, ...body }),
    });
    const got = response.ok ? await response.json() : { error: await response.text() };
    tell(got.error ?? got.notice);
    return got.error ? null : got;
  } catch {
    tell("the review has stopped. Your decisions are saved; run the command again");
    return null;
  }
}

function tell(message = "") {
  const capital = message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  notice.textContent = message && capital.replace(/\.?$/, ".");
}

/** Send a request whose answer is the next screen. Return whether it was carried out. */
async function send(body, how) {
  if (draft?.missing && LEAVING.includes(body.action)) return closeDraft({ abandon: false });
  const got = await ask(body);
  if (!got) return false;
  const isNew = got.document?.key !== shown?.key;
  const row = got.row ?? (isNew ? null : view?.focused?.row);
  [answer, shown, isFlagging] = [got, got.document, false];
  if (isNew || body.action !== "write" || got.notice) draft = null;
  if (isNew && shown) {
    [selector, view, isArmed] = [new Selector(shown.text), null, false];
    setTimeout(arm, ARMING_MS, shown.key);
  }
  if (draft) [draft.row, draft.record] = [got.row, structuredClone(shown.records[got.row].record)];
  if (draft?.isDone) draft = null;
  const screen = got.documents ? "list" : shown ? null : "end";
  address.write(Object.assign(place, { screen, document: shown?.key }), how);
  render(row, {
    moveOn: body.action === "settle" || (body.action === "write" && !data.task.many),
  });
  return true;
}

function arm(key) {
  isArmed ||= shown?.key === key;
  dock.querySelector(".primary")?.setAttribute("aria-disabled", !isArmed);
}

function restore() {
  place = address.read();
  const action = { list: "list", end: "finish" }[place.screen] ?? "open";
  const { document: key = null, search, status } = place;
  return send({ action, key, search, status }, { replace: true });
}

const openList = (how) => send({ action: "list", search: place.search, status: place.status }, how);
