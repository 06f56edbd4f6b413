// A run's journal, with a line for each event. Opening a line shows the whole event.

import { complain, get, runPath } from "./api.js";
import { dollars, duration, panel } from "./console-parts.js";
import { counted, el, titled } from "./parts.js";

const signed = ({ by, reason }) => `by ${by}${reason ? `: “${reason}”` : ""}`;
const parts = (...texts) => texts.filter(Boolean).join(", ");

const SUMMARIES = {
  started: ({ by, phase }) => `by ${by}, in ${phase}`,
  moved: ({ from, to, edge }) => `${from} → ${to}${edge ? ` (${edge})` : ""}`,
  stopped: ({ status, phase, error }) => parts(`${status.replaceAll("_", " ")} in ${phase}`, error),
  reply: ({ text, by }) => (by ? `${by}: ${text}` : text),
  model: ({ model, purpose, tokens: [read, written], fault, error }) => parts(model, purpose, `${read.toLocaleString()} tokens in and ${written.toLocaleString()} out`, fault, error),
  call: ({ tool, arguments: given, outcome, by, error }) => parts(`${tool} ${JSON.stringify(given)}`, outcome, by !== "model" && `by the ${by}`, error),
  fact: ({ name }) => name,
  passed: ({ guard, field, needed }) => `${guard}, for ${field}${needed ? "" : " (not needed)"}`,
  approval: ({ status, role }) => parts(status, role && `for the role ${role}`),
  decision: ({ approval: { status, decided_by, reason, votes = [] } }) =>
    status === "open" ? `a vote to ${votes.at(-1).approve ? "approve" : "reject"} ${signed(votes.at(-1))}` : `${status} ${signed({ by: decided_by, reason })}`,
  operation: ({ id, description, status, reference, reason, settled }) => parts(description ?? id, status.replace("_", " "), reference, reason, settled && "settled"),
  resolve: (data) => `${data.operation} as ${data.reference ? `made (${data.reference})` : "not made"}, ${signed(data)}`,
  correction: (data) => `${data.operation}, ${data.was} → ${data.status}, ${signed(data)}`,
  signal: (data) => `${data.name}, ${signed(data)}`,
  back: (data) => `to ${data.phase}, ${signed(data)}`,
  answer: (data) => `${data.close ? "closed " : ""}${signed(data)}`,
  held: ({ phase }) => `${phase}, by a pause`,
  capped: ({ phase, cap }) => `${phase}, by the cap ${cap}`,
  children: ({ workflow, ids }) => `${counted(ids.length, "run")} of ${workflow}`,
};

const summary = ({ kind, data }) => (Object.hasOwn(SUMMARIES, kind) ? SUMMARIES[kind](data) : (data.text ?? (data.by ? signed(data) : JSON.stringify(data))));

export function timelinePanel(id, signal) {
  const list = el("ol", { className: "timeline" });
  const more = el("button", { type: "button", className: "more", hidden: true, onclick: () => load().catch(complain) }, "Show later events");
  let [last, longest, day] = [0, 1, null];
  let items = new Set(); // the ids of the operations that are items of a batch
  let stretch = null; // the line that stands for the latest events about such items

  async function load() {
    const page = await get(`console/${runPath(id, "/timeline")}?after=${last}`, signal);
    for (const event of page.events.filter(({ seq }) => seq > last)) add(event);
    list.style.setProperty("--longest", longest);
    more.hidden = !page.more;
  }

  function add(event) {
    const { seq, at, kind, data } = event;
    const date = new Date(at).toLocaleDateString([], { dateStyle: "full" });
    if (date !== day) list.append(el("li", { className: "day" }, (day = date)));
    [last, longest] = [seq, Math.max(longest, data.ms ?? 0)];
    if (kind !== "operation" || !items.has(data.id)) {
      stretch = null;
      return list.append(line(event, summary(event)));
    }
    stretch ??= { statuses: new Map(), element: list.appendChild(el("li")) };
    const groups = Map.groupBy(stretch.statuses.set(data.id, data.status).values(), String);
    const text = [...groups].map(([status, some]) => `${some.length.toLocaleString()} ${status.replace("_", " ")}`).join(", ");
    stretch.element.replaceChildren(el("div", { className: "event" }, ...cells({ at, kind: "batch", data: {} }, text)));
  }

  async function refresh({ operations }) {
    items = new Set(operations.filter(({ batch }) => batch !== null).map((each) => each.id));
    if (more.hidden) await load();
  }

  return { element: panel("Timeline", list, more), refresh };
}

function cells({ at, kind, data: { ms, cost } }, text) {
  const took = el("span", { className: "took" }, ms !== undefined && duration(ms / 1000));
  took.style.setProperty("--ms", ms ?? 0);
  return [
    el("time", { dateTime: at }, new Date(at).toLocaleTimeString([], { hourCycle: "h23" })),
    el("strong", { className: `kind ${kind}` }, kind === "call" ? "Tool call" : kind === "model" ? "Model call" : titled(kind)),
    el("span", { className: "what", dir: "auto" }, text.slice(0, 400)),
    took,
    el("span", { className: "cost" }, cost && dollars(cost)),
  ];
}

function line(event, text) {
  const details = el("details", {}, el("summary", { className: "event" }, ...cells(event, text)));
  details.addEventListener("toggle", () => details.append(el("pre", {}, JSON.stringify(event.data, null, 2))), { once: true });
  return el("li", {}, details);
}
