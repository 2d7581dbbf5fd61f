export const $ = selector => document.querySelector(selector);

/** Makes an element. Strings become text nodes, so nothing that a user typed is ever parsed as HTML. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(child => child !== false));
  return node;
}

/** Calls the shop. A refusal is thrown with the server's explanation and the status. */
export async function api(method, path, body) {
  const response = await fetch(`api/${path}`, {
    method,
    headers: {'Content-Type': 'application/json'},
    body: JSON.stringify(body),
  });
  const text = await response.text();
  const json = text ? JSON.parse(text) : null;
  if (!response.ok) {
    throw Object.assign(new Error(json?.detail ?? `The shop answered ${response.status}.`), {status: response.status});
  }
  return json;
}

/** Runs a step again and again. One that fails, as while the shop restarts, is simply followed by the next. */
export async function poll(pauseMillis, step) {
  await step().catch(console.warn);
  setTimeout(poll, pauseMillis, pauseMillis, step);
}

let noticeTimer;

export function notify(text) {
  $('#notice').textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => $('#notice').replaceChildren(), 4000);
}
