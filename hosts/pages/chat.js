import { Problem, anchor, complain, events, fragment, get, onNavigation, post, runPath } from "./api.js";
import { askFirst } from "./dialog.js";
import { bubbleWithFiles, encoded } from "./files.js";
import { schemaForm } from "./form.js";
import { ago, every, pagedList } from "./live.js";
import { bubble, byId, cards, choiceButtons, el, notes, statusOf, stepper, titled } from "./parts.js";
import { isEmpty, readable } from "./readable.js";

const ENDED = ["completed", "refused", "blocked", "handed_off", "cancelled"];
const MOVES_BY_ITSELF = ["needs_approval", "waiting", "error", "outcome_unknown", "handed_off"];
const POLL_SECONDS = 2;
const SLOW_POLL_SECONDS = 5; // Staff, a timer or another tab can move any run on.

let run = null;
let lastShown = 0; // the id of the last message in the log
let attached = []; // files that will go with the next message
let typed = null; // the form for the chosen workflow's typed input
let sending = false;
let watching = new AbortController();

const viewPath = (id) => `chat/${runPath(id)}`;
const chosenWorkflow = () => document.querySelector("[name=workflow]:checked")?.value;
const describe = (workflow, signal) => get(`workflows/${encodeURIComponent(workflow)}`, signal);

const chats = pagedList({
  path: "chat/runs",
  item: ({ id, title, workflow, status, created_at }) =>
    el(
      "a",
      { href: anchor({ run: id }), className: "entry", onclick: () => byId("earlier").hidePopover() },
      el("strong", { dir: "auto" }, title ?? titled(workflow)),
      el("small", { className: "facts" }, el("span", {}, titled(workflow)), ago(created_at), statusOf(status)),
    ),
});

/** Show a run and follow its changes. With no id, offer to start one of this workflow. */
function open(id, workflow) {
  watching.abort();
  const { signal } = (watching = new AbortController());
  history.replaceState(null, "", anchor(id ? { run: id } : { new: workflow }));
  if (!id || id !== run?.id) clear(id);
  if (!id) {
    for (const radio of byId("workflows").querySelectorAll("input")) radio.checked ||= radio.value === workflow;
    return drawStart();
  }
  let isFirst = true;
  const seconds = () => (!run || MOVES_BY_ITSELF.includes(run.status) ? POLL_SECONDS : SLOW_POLL_SECONDS);
  every(seconds, signal, async () => {
    if (isFirst || hasChanged(await get(runPath(id), signal))) await catchUp(id, signal);
    isFirst = false;
  });
}

const hasChanged = (latest) => latest.updated_at !== run?.updated_at || latest.status !== run?.status || latest.status === "running";

/** Draw the run as it stands. While it is running, follow it until it stops. */
async function catchUp(id, signal) {
  for (;;) {
    const view = await get(viewPath(id), signal);
    const { signals = {} } = view.run.status === "waiting" && !view.run.parent ? await describe(view.run.workflow, signal) : {};
    signal.throwIfAborted();
    drawSignal(view.run, signals);
    draw(view);
    if (run.status !== "running") return;
    for await (const { name, data } of events(id, view.conversation.last_event_id, signal)) {
      if (name === "progress") byId("stepper").replaceChildren(...stepper({ ...run, progress: data }, view.steps));
      else drawDraft(name, data);
    }
  }
}

function clear(id) {
  run = null;
  lastShown = 0;
  for (const part of ["stepper", "log", "unheard", "draft", "notes", "cards", "choices", "standing"]) byId(part).replaceChildren();
  for (const part of ["confirm", "retry", "cancel", "output", "signal"]) byId(part).hidden = true;
  byId("welcome").hidden = Boolean(id);
  byId("composer").hidden = false;
  byId("new").hidden = !id;
  setTitle("Chat");
}

function setTitle(text) {
  byId("title").textContent = document.title = text.slice(0, 120);
}

function draw({ run: latest, conversation: { messages }, queued, steps, takes_messages, awaits_staff }) {
  const { workflow, status, confirming, choices, output } = (run = latest);
  // Only what is new is added, so that a screen reader does not repeat the rest.
  const added = messages.filter(({ id }) => id > lastShown);
  byId("log").append(...added.map((message) => bubbleWithFiles(run.id, message)));
  lastShown = messages.at(-1)?.id ?? 0;
  const atRest = status !== "running";
  setTitle(messages.find(({ role, text }) => role === "user" && text)?.text ?? titled(workflow));
  byId("stepper").replaceChildren(...stepper(run, steps, goBack));
  byId("unheard").replaceChildren(...queued.map((message) => bubbleWithFiles(run.id, message)));
  byId("draft").replaceChildren();
  byId("notes").replaceChildren(...notes(atRest ? run.notes : []));
  const hasCards = Array.isArray(output?.gifts) && output.gifts.every((gift) => gift?.purchaseUrl);
  byId("cards").replaceChildren(...cards(atRest && hasCards && output.gifts));
  const isInReply = Array.isArray(output?.outcomes) && output.outcomes.every((outcome) => outcome?.sentence); // a refund's
  byId("output").hidden = !atRest || hasCards || isInReply || isEmpty(output) || output === run.reply;
  byId("output").replaceChildren(el("h2", {}, ENDED.includes(status) ? "Result" : "So far"), readable(output));
  byId("choices").replaceChildren(...choiceButtons(takes_messages ? choices : [], (text) => act(() => say(text))));
  byId("confirm").hidden = !confirming || choices.length > 0;
  byId("retry").hidden = !["error", "limit_reached"].includes(status);
  byId("cancel").hidden = ENDED.includes(status);
  byId("composer").hidden = !takes_messages;
  byId("standing").textContent = standing(takes_messages, awaits_staff);
  if (!added.length && !queued.length) return; // Someone who is reading further up keeps their place.
  // With cards, the reply above them stays in view.
  if (byId("cards").children.length) byId("log").lastChild?.scrollIntoView({ block: "start" });
  else byId("scroller").scrollTo(0, byId("scroller").scrollHeight);
}

function standing(takesMessages, awaitsStaff) {
  if (run.with_staff) return "Your messages go to a member of staff.";
  if (awaitsStaff) return "A member of staff will answer here.";
  return takesMessages ? "" : "This conversation takes no more messages. Choose New to start another.";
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
    byId("history").hidden = false;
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

async function goBack({ label }) {
  const { id } = run;
  // A request may have been opened since the steps were drawn.
  const step = (await get(runPath(id, "/steps")).catch(complain))?.find((each) => each.label === label);
  if (!step?.back_to) return step && open(id);
  const hasSeenTip = matchMedia("(hover: hover)").matches;
  const question = { title: `Go back to “${label}”?`, effects: [step.discards], verb: step.withdraws ? "Withdraw and go back" : "Go back" };
  if ((!step.withdraws && hasSeenTip) || (await askFirst({ ...question, isDangerous: step.withdraws }))) {
    act(() => give(runPath(id, "/back"), { phase: step.back_to }));
  }
}

async function cancel() {
  const { id } = run;
  const question = { title: "Cancel this request?", effects: ["It stops for good. Anything that is already complete stands."] };
  if (await askFirst({ ...question, verb: "Cancel it", isDangerous: true })) act(() => give(runPath(id, "/cancel")));
}

async function say(text, chosen = []) {
  const id = fragment("run");
  const files = await encoded(chosen);
  if (!id) return give("runs", { workflow: chosenWorkflow(), text, files, input: typed?.read() });
  // Another tab may have moved the run on, and a yes must answer the question that this one shows.
  const latest = await get(runPath(id));
  if (latest.updated_at !== run?.updated_at && (latest.confirming || run?.confirming)) {
    throw new Problem(409, "This conversation has moved on. Read the latest message first.");
  }
  return give(runPath(id, "/messages"), { text, files });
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
byId("workflows").onchange = () => open(null, chosenWorkflow());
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
byId("cancel").onclick = cancel;
byId("earlier").append(chats.element);
byId("earlier").ontoggle = ({ newState }) => newState === "open" && chats.refresh().catch(complain);
byId("new").onclick = () => (complain(), open(null, run?.workflow), byId("text").focus());

every(POLL_SECONDS, undefined, async () => {
  const [workflows, [latest]] = await Promise.all([get("workflows"), chats.refresh()]);
  byId("workflows").replaceChildren(...workflows.map(choice));
  byId("history").hidden = !latest;
  onNavigation(() => (complain(), open(fragment("run") ?? (fragment("new") ? null : latest?.id), fragment("new"))));
  return false;
});
