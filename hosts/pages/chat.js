import { Problem, complain, events, fragment, get, pause, post, runPath } from "./api.js";
import { bubbleWithFiles, encoded } from "./files.js";
import { schemaForm } from "./form.js";
import { bubble, byId, cards, el, notes, stepper, titled, when } from "./parts.js";
import { isEmpty, readable } from "./readable.js";

const ENDED = ["completed", "refused", "blocked", "handed_off", "cancelled"];
const MOVES_BY_ITSELF = ["needs_approval", "waiting", "error", "outcome_unknown"];
const POLL_SECONDS = 2;

let run = null;
let unheard = []; // messages that the server has accepted and the run has yet to read
let attached = []; // files that will go with the next message
let typed = null; // the form for the chosen workflow's typed input
let sending = false;
let watching = new AbortController();

const anchor = (id) => `#${new URLSearchParams({ run: id })}`;
const chosenWorkflow = () => document.querySelector("[name=workflow]:checked")?.value;
const describe = (workflow, signal) => get(`workflows/${encodeURIComponent(workflow)}`, signal);

/** Show a run and follow its changes. With no id, offer to start a new one. */
async function open(id) {
  watching.abort();
  const { signal } = (watching = new AbortController());
  if (id !== run?.id) clear(id);
  if (!id) return drawStart();
  while (id && !signal.aborted) {
    try {
      if (!(await keepUp(id, signal))) return;
    } catch (error) {
      if (signal.aborted) return;
      complain(error);
      if (!error.mayPass) return;
      await pause(POLL_SECONDS);
      complain();
    }
  }
}

/** Draw the run as it stands, and wait for it to change. Return false if it is waiting for the customer. */
async function keepUp(id, signal) {
  const latest = await get(runPath(id), signal);
  if (latest.updated_at !== run?.updated_at || latest.status !== run?.status || latest.status === "running") {
    const [conversation, steps] = await Promise.all(
      ["/conversation", "/steps"].map((part) => get(runPath(id, part), signal)),
    );
    const signals = latest.status === "waiting" ? (await describe(latest.workflow, signal)).signals : {};
    drawSignal(latest, signals);
    draw((run = latest), conversation.messages, steps);
    if (run.status === "running") {
      for await (const { name, data } of events(id, conversation.last_event_id, signal)) {
        if (name === "progress") byId("stepper").replaceChildren(...stepper({ ...run, progress: data }, steps));
        else drawDraft(name, data);
      }
      return true;
    }
  }
  if (!MOVES_BY_ITSELF.includes(run.status)) return false;
  await pause(POLL_SECONDS);
  return true;
}

function clear(id) {
  run = null;
  unheard = [];
  history.replaceState(null, "", id ? anchor(id) : location.pathname + location.search);
  for (const part of ["stepper", "log", "unheard", "draft", "notes", "cards"]) byId(part).replaceChildren();
  for (const part of ["confirm", "retry", "cancel", "output", "signal"]) byId(part).hidden = true;
  byId("welcome").hidden = Boolean(id);
  byId("new").hidden = !id;
  byId("title").textContent = "Chat";
}

function draw({ workflow, status, confirming, output }, messages, steps) {
  // Only what is new is added, so that a screen reader does not repeat the rest.
  for (const message of messages.slice(byId("log").children.length)) {
    byId("log").append(bubbleWithFiles(run.id, message));
    if (message.role === "user" && message.text === unheard[0]?.text) unheard.shift();
  }
  const atRest = status !== "running";
  byId("title").textContent = titled(workflow);
  byId("stepper").replaceChildren(...stepper(run, steps, goBack));
  byId("unheard").replaceChildren(...unheard.map((message) => bubbleWithFiles(run.id, message)));
  byId("draft").replaceChildren();
  byId("notes").replaceChildren(...notes(atRest ? run.notes : []));
  const hasCards = Array.isArray(output?.gifts) && output.gifts.every((gift) => gift?.purchaseUrl);
  byId("cards").replaceChildren(...cards(atRest && hasCards && output.gifts));
  const isInReply = Array.isArray(output?.outcomes) && output.outcomes.every((outcome) => outcome?.sentence); // a refund's
  byId("output").hidden = !atRest || hasCards || isInReply || isEmpty(output);
  byId("output").replaceChildren(el("h2", {}, ENDED.includes(status) ? "Result" : "So far"), readable(output));
  byId("confirm").hidden = !confirming;
  byId("retry").hidden = !["error", "limit_reached"].includes(status);
  byId("cancel").hidden = ENDED.includes(status);
  // With cards, the reply above them stays in view.
  if (byId("cards").children.length) byId("log").lastChild?.scrollIntoView({ block: "start" });
  else byId("scroller").scrollTo(0, byId("scroller").scrollHeight);
}

/** Offer a form if the chosen workflow takes typed input. */
async function drawStart() {
  const name = chosenWorkflow();
  typed = null;
  byId("start").hidden = true;
  const about = name && (await describe(name).catch(complain));
  if (!about?.input || name !== chosenWorkflow()) return;
  const foldOptional = about.talks ? "closed" : "open";
  typed = schemaForm(about.input, { label: "Input", foldOptional });
  const hint = about.talks && el("p", { className: "quiet" }, "Or write a message below, which starts it with these values.");
  byId("start").replaceChildren(typed.element, el("button", { className: "primary" }, "Start"), hint || "");
  byId("start").hidden = false;
}

/** Offer a form if the run waits for a signal that this person may send. */
function drawSignal({ phase }, signals) {
  const isOffered = Object.hasOwn(signals, phase);
  const isDrawn = !byId("signal").hidden && run?.phase === phase;
  byId("signal").hidden = !isOffered;
  if (!isOffered || isDrawn) return; // Drawing it again would lose what has been typed.
  const form = schemaForm(signals[phase], { label: titled(phase) });
  byId("signal").replaceChildren(el("h2", {}, titled(phase)), form.element, el("button", { className: "primary" }, "Send signal"));
  byId("signal").onsubmit = (event) => {
    event.preventDefault();
    act(() => give(runPath(run.id, "/signals"), { name: phase, data: form.read() }));
  };
}

/** Show a reply as it is written. It stays out of the log, so that a screen reader reads it once, when it is whole. */
function drawDraft(name, { text }) {
  const scroller = byId("scroller");
  const atBottom = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
  let draft = byId("draft").querySelector(".writing");
  if (name === "delta") {
    draft ??= byId("draft").appendChild(el("p", { className: "bubble assistant writing", dir: "auto" }));
    draft.append(text);
  } else if (name === "reply" && draft) draft.replaceWith(bubble({ role: "assistant", text }));
  else draft?.remove();
  if (atBottom) scroller.scrollTo(0, scroller.scrollHeight);
}

function setAttached(files) {
  attached = files;
  const chip = (file) => {
    const onclick = () => (setAttached(attached.filter((each) => each !== file)), complain(), byId("attach").focus());
    return el("li", {}, el("button", { type: "button", ariaLabel: `Remove ${file.name}`, onclick }, `${file.name} \u00d7`));
  };
  byId("attached").replaceChildren(...files.map(chip));
}

/** Do one thing that the customer asked for, and show what comes of it. */
async function act(request) {
  if (sending) return;
  sending = true;
  complain();
  try {
    const moved = await request();
    if (moved.id !== run?.id) await listRuns();
    open(moved.id);
  } catch (error) {
    complain(error);
    if (run) open(run.id);
  } finally {
    sending = false;
    byId("text").focus({ preventScroll: true });
  }
}

const give = (path, data = {}) => post(path, data, { Prefer: "respond-async" });
const goBack = (step) => act(() => give(runPath(run.id, "/back"), { phase: step.back_to }));

async function say(text, chosen = []) {
  const id = fragment("run");
  const files = await encoded(chosen);
  if (!id) return give("runs", { workflow: chosenWorkflow(), text, files, input: typed?.read() });
  // Another tab may have moved the run on, and a yes must answer the question that this one shows.
  const latest = await get(runPath(id));
  if (latest.updated_at !== run?.updated_at && (latest.confirming || run?.confirming)) {
    throw new Problem(409, "This conversation has moved on. Read the latest message first.");
  }
  const moved = await give(runPath(id, "/messages"), { text, files });
  unheard.push({ role: "user", text: text ?? "", files: chosen.map(({ name }) => ({ name })) });
  return moved;
}

async function listRuns() {
  const runs = await get("runs?limit=20");
  const link = ({ id, workflow, created_at }) =>
    el("a", { href: anchor(id) }, titled(workflow), el("small", { className: "quiet" }, when(created_at)));
  byId("earlier").replaceChildren(...runs.map((each) => el("li", {}, link(each))));
  byId("history").hidden = !runs.length;
  return runs;
}

function choice(name, index) {
  const radio = el("input", { type: "radio", name: "workflow", value: name, checked: index === 0 });
  return el("label", {}, radio, titled(name));
}

function submit(event) {
  event.preventDefault();
  const { value } = byId("text");
  const chosen = attached;
  if (!value.trim() && !chosen.length && event.target !== byId("start")) return;
  if (!fragment("run") && typed && !byId("start").reportValidity()) return;
  act(async () => {
    const moved = await say(value.trim() || undefined, chosen);
    setAttached(attached.filter((file) => !chosen.includes(file)));
    byId("text").value = byId("text").value.replace(value, "");
    return moved;
  });
}

byId("composer").onsubmit = byId("start").onsubmit = submit;
byId("workflows").onchange = drawStart;
byId("text").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("composer").requestSubmit();
};
byId("attach").onclick = () => byId("picker").click();
byId("picker").onchange = ({ target }) => {
  setAttached([...attached, ...target.files]);
  target.value = ""; // This lets the same file be chosen again after it has been removed.
  byId("text").focus();
};
byId("yes").onclick = () => act(() => say("Yes"));
byId("no").onclick = () => act(() => say("No"));
byId("resume").onclick = () => act(() => give(runPath(run.id, "/resume")));
byId("cancel").onclick = () => confirm("Cancel this request for good?") && act(() => give(runPath(run.id, "/cancel")));
byId("earlier").onclick = () => byId("earlier").hidePopover();
byId("new").onclick = () => (complain(), open(null), byId("text").focus());

try {
  const [workflows, runs] = await Promise.all([get("workflows"), listRuns()]);
  byId("workflows").replaceChildren(...workflows.map(choice));
  open(fragment("run") ?? runs[0]?.id ?? null);
} catch (error) {
  complain(error);
}
