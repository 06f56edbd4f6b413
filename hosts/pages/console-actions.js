// What an operator does from the console. Each action says what will happen, and asks for a reason to keep with it.

import { Problem, post, runPath } from "./api.js";
import { askFirst } from "./dialog.js";
import { schemaForm } from "./form.js";
import { byId, el, titled } from "./parts.js";

const labelled = (text, control) => el("label", {}, el("span", {}, text), Object.assign(control, { ariaLabel: text }));
const select = (options) => el("select", {}, ...options.map(([value, text]) => el("option", { value }, text)));

/** `send(reason)` makes the request, and returns what to tell the operator. */
async function withReason({ fields = [], send, ...question }) {
  const reason = el("textarea", { rows: 2, maxLength: 2_000, required: true, dir: "auto" });
  let told;
  async function perform() {
    if (!reason.value.trim()) throw new Problem(422, "Give a reason first.");
    told = await send(reason.value.trim());
  }
  if (!(await askFirst({ ...question, fields: [...fields, labelled("Reason", reason)], perform }))) return false;
  byId("outcome").textContent = told;
  byId("outcome").focus();
  return true;
}

function resolving(options) {
  const operation = select(options.map(({ id, description }) => [id, `${description} (${id})`]));
  const outcome = Object.assign(select([["", ""], ["made", "It was made"], ["not", "It was not made"]]), { required: true });
  const reference = el("input", { type: "text", maxLength: 200 });
  const made = Object.assign(labelled("The provider's reference", reference), { hidden: true });
  outcome.onchange = () => (made.hidden = !(reference.required = outcome.value === "made"));
  const body = () => ({ operation: operation.value, reference: outcome.value === "made" ? reference.value.trim() : null });
  return { fields: [labelled("Operation", operation), labelled("What the provider shows", outcome), made], body };
}

function signalling(options) {
  const name = select(options.map((each) => [each.name, each.name]));
  const slot = el("div");
  let form;
  name.onchange = () => slot.replaceChildren((form = schemaForm(options[name.selectedIndex].schema, { label: "Data" })).element);
  name.onchange();
  return { fields: [labelled("Signal", name), slot], body: () => ({ name: name.value, data: form.read() }) };
}

function goingBack(options) {
  const phase = select(options.map((each) => [each.phase, each.phase]));
  return { fields: [labelled("Phase", phase)], body: () => ({ phase: phase.value }) };
}

const ACTIONS = {
  resolve: { label: "Resolve", title: "Resolve a write", verb: "Resolve it", done: "Resolved", form: resolving },
  resume: { label: "Resume", title: "Resume this run", verb: "Resume it", done: "Resumed" },
  signal: { label: "Signal", title: "Send a signal", verb: "Send it", done: "Sent", form: signalling },
  back: { label: "Go back", title: "Go back to an earlier phase", verb: "Take it back", done: "Taken back", form: goingBack },
  close: { label: "Close", title: "Close it, as dealt with", verb: "Close it", done: "Closed", route: "answer", form: () => ({ body: () => ({ close: true }) }) },
  cancel: { label: "Cancel", title: "Cancel this run", verb: "Cancel it", done: "Cancel sent", isDangerous: true },
};

export function actionButtons(runId, actions, refresh) {
  const button = ({ name, effects, options }) => {
    const { label, done, route = name, form, ...question } = ACTIONS[name];
    async function onclick() {
      const { fields, body } = form?.(options) ?? {};
      async function send(reason) {
        const run = await post(runPath(runId, `/${route}`), { ...body?.(), reason });
        return `${done}. The run's status is now ${run.status.replaceAll("_", " ")}.`;
      }
      if (await withReason({ ...question, effects, fields, send })) refresh();
    }
    return el("button", { type: "button", className: question.isDangerous ? "danger" : "", onclick }, label);
  };
  return actions.filter(({ name }) => name in ACTIONS).map(button);
}

export function pauseButton({ name: workflow, effects: names }, tenant, refresh) {
  async function onclick() {
    const effect = select([["", "All of its writes"], ...names.map((name) => [name, `Only ${name}, with its undo`])]);
    const effects = [
      `Writes are held ${tenant ? `for ${tenant}` : "for every tenant"} until someone unpauses them. That includes undos and children's writes.`,
      "A write that is already on its way is waited for, so this can take a moment.",
      "Conversations and approvals go on. A run that reaches a write waits, and tells its caller that it is on hold.",
    ];
    const send = (reason) => post("pause", { workflow, effect: effect.value || null, reason }).then(() => "Paused. None of those writes can leave now.");
    const question = { title: `Pause ${titled(workflow)}`, verb: "Pause them", isDangerous: true, fields: [labelled("Writes to hold", effect)] };
    if (await withReason({ ...question, effects, send })) refresh();
  }
  return el("button", { type: "button", className: "danger", onclick }, "Pause writes");
}

export function unpauseButton({ id, workflow, effect }, refresh) {
  async function onclick() {
    const effects = [effect ? `The pause of ${effect} ends.` : "Every pause of this workflow ends, including those of single effects.", "Each held run is checked afresh, and then makes its write."];
    async function send(reason) {
      const left = await post("unpause", { workflow, effect, reason });
      return left.length ? "Unpaused, but another pause is still in force." : "Unpaused. The held runs go on as soon as a worker takes them.";
    }
    if (await withReason({ title: `Unpause ${titled(workflow)}`, verb: "Unpause them", effects, send })) refresh();
  }
  return el("button", { type: "button", value: id, onclick }, "Unpause");
}
