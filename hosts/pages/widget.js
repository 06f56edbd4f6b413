// An MCP Apps view. It speaks JSON-RPC to the host that frames it, and has no way to move a run.
import { bubble, byId, cards, choiceButtons, el, notes, stepper } from "./parts.js";

const POLL_MILLISECONDS = 500;

const waiting = new Map();
let sent = 0;
let polling = null; // the arguments of the call that is being followed

const tell = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

function ask(method, params) {
  tell({ id: ++sent, method, params });
  return new Promise((resolve) => waiting.set(sent, resolve));
}

function draw({ status, reply, gifts, choices, debug }) {
  const atRest = status !== "running";
  const shown = cards(atRest && gifts, (url) => ask("ui/open-link", { url }));
  const said = atRest && reply && !shown.length ? [bubble({ role: "assistant", text: reply })] : [];
  byId("stepper").replaceChildren(...stepper({ status, progress: debug.progress }, debug.steps.map((label) => ({ label }))));
  byId("words").replaceChildren(...said, ...notes(atRest ? debug.caveats : []));
  byId("cards").replaceChildren(...shown);
  const offered = atRest && Array.isArray(choices) ? choices.filter((each) => typeof each === "string") : [];
  byId("choices").replaceChildren(...choiceButtons(offered, choose));
}

/** The choice goes to the host's conversation as the user's own message, and the host's model then calls the tool. */
async function choose(text) {
  byId("choices").inert = true;
  const answer = await ask("ui/message", { role: "user", content: [{ type: "text", text }] });
  byId("choices").inert = false;
  if (answer && !answer.isError) byId("choices").replaceChildren();
  else byId("words").append(...notes([`That could not be sent from here. Write it in the conversation: ${text}`]));
}

function stop(text) {
  polling = null;
  byId("stepper").replaceChildren();
  byId("choices").replaceChildren();
  byId("words").replaceChildren(el("p", { className: "note" }, text));
}

/** Progress notifications go to the host and not to a view, so the view polls. */
async function poll(given) {
  for (polling = given; polling === given; await new Promise((wake) => setTimeout(wake, POLL_MILLISECONDS))) {
    const answer = await ask("tools/call", { name: document.body.dataset.statusTool, arguments: given });
    const run = answer?.structuredContent?.run;
    if (polling !== given || !answer || answer.isError) return;
    if (run?.status === "running") draw(run);
  }
}

function adopt({ theme } = {}) {
  if (theme) document.documentElement.style.colorScheme = theme;
}

const handlers = {
  "ui/notifications/tool-input": (params) => poll(params.arguments ?? {}),
  "ui/notifications/tool-result": ({ structuredContent, content }) => {
    polling = null;
    if (structuredContent) draw(structuredContent);
    else stop(content?.[0]?.text ?? "The call failed.");
  },
  "ui/notifications/tool-cancelled": () => stop("The call was cancelled."),
  "ui/notifications/host-context-changed": adopt,
  "ui/resource-teardown": () => (polling = null),
  ping: () => {},
};

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  if (!data.method) {
    waiting.get(data.id)?.(data.result);
    return waiting.delete(data.id);
  }
  const known = Object.hasOwn(handlers, data.method);
  if (known) handlers[data.method](data.params ?? {});
  if ("id" in data) tell({ id: data.id, ...(known ? { result: {} } : { error: { code: -32601, message: "Method not found" } }) });
});

const host = await ask("ui/initialize", {
  protocolVersion: "2026-01-26",
  appInfo: { name: "phasegate", version: "1" },
  appCapabilities: {},
});
adopt(host?.hostContext);
tell({ method: "ui/notifications/initialized" });
new ResizeObserver(() => {
  tell({ method: "ui/notifications/size-changed", params: { height: Math.ceil(document.body.offsetHeight) } });
}).observe(document.body);
