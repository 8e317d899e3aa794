// Talk to the page's server, one thing at a time.

let queue = Promise.resolve();
let waiting = 0;

/**
 * Send a request, and return its answer or else an `error`.
 * @param {object} request
 * @returns {Promise<any>}
 */
export async function post(request) {
  try {
    const response = await fetch("/decide", {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: data.token },
      body: JSON.stringify(request),
    });
    return response.ok ? await response.json() : { error: await response.text() };
  } catch {
    return { error: "the review has stopped. Your decisions are saved; run the command again" };
  }
}

/**
 * Do some work after all that came before it. The page is busy until then.
 * @param {() => unknown} work
 */
export function inTurn(work) {
  main.ariaBusy = String(++waiting > 0);
  queue = queue
    .then(async () => void (await work()))
    .catch(console.error)
    .finally(() => (main.ariaBusy = String(--waiting > 0)));
}
