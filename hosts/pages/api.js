// Calls to the router, which has the same URL prefix as the page. A link may bring a bearer token in its fragment, which browsers
// never send. Without one, the host's own cookies say who is calling.

const STORED = `phasegate:${location.pathname}`;

export class Problem extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get mayPass() {
    return this.status === 0 || this.status >= 500;
  }
}

export const fragment = (name) => new URLSearchParams(location.hash.slice(1)).get(name);

/** Values as a query or a fragment. Empty ones are left out. */
export const query = (values) => String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
export const anchor = (values) => `#${query(values)}`;

if (fragment("token")) {
  const rest = new URLSearchParams(location.hash.slice(1));
  localStorage.setItem(STORED, rest.get("token"));
  rest.delete("token");
  history.replaceState(null, "", location.pathname + location.search + (rest.size ? `#${rest}` : ""));
}

/** Call `show` now, and whenever the fragment changes. A new token is another person, so the page starts again. */
export function onNavigation(show) {
  addEventListener("hashchange", () => (fragment("token") ? location.reload() : show()));
  show();
}

async function call(path, { headers, ...options } = {}) {
  const token = localStorage.getItem(STORED);
  const response = await fetch(path, {
    ...options,
    headers: { ...headers, ...(token && { Authorization: `Bearer ${token}` }) },
  }).catch(unreachable);
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Problem(response.status, typeof detail === "string" ? detail : `The server answered ${response.status}.`);
}

function unreachable(error) {
  throw error.name === "AbortError" ? error : new Problem(0, "The server cannot be reached. Nothing is lost.");
}

export const runPath = (id, part = "") => `runs/${encodeURIComponent(id)}${part}`;
export const get = async (path, signal) => (await call(path, { signal })).json().catch(unreachable);
export const getBlob = async (path, signal) => (await call(path, { signal })).blob().catch(unreachable);

/** A POST that changes nothing. */
export async function inquire(path, data) {
  const headers = { "Content-Type": "application/json" };
  return (await call(path, { method: "POST", body: JSON.stringify(data), headers })).json().catch(unreachable);
}

let unanswered = null;

/** A request that got no answer keeps its idempotency key, so a retry cannot apply it twice. */
export async function post(path, data, headers = {}) {
  const body = JSON.stringify(data);
  if (unanswered?.request !== path + body) {
    unanswered = { request: path + body, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  }
  headers = { ...headers, "Content-Type": "application/json", "Idempotency-Key": unanswered.key };
  const answer = await (await call(path, { method: "POST", body, headers })).json().catch(unreachable);
  unanswered = null;
  return answer;
}

/** A run's events until it stops. EventSource cannot send a token, so this reads the stream itself. */
export async function* events(id, after, signal) {
  const response = await call(runPath(id, "/events"), { headers: { "Last-Event-ID": after }, signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read().catch(unreachable)).done; ) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const field = (name) => block.match(new RegExp(`^${name}: (.*)$`, "m"))?.[1];
      if (field("event")) yield { name: field("event"), data: JSON.parse(field("data")) };
    }
  }
}

/** Show an error, or clear it when called with no argument. */
export function complain(error) {
  if (error?.name === "AbortError") return; // The person has gone on to something else.
  if (error && !(error instanceof Problem)) throw error;
  document.getElementById("problem").textContent = error?.message ?? "";
}
