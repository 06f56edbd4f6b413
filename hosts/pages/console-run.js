// One run: what it said, did and was allowed to do, and what an operator can do about it.

import { anchor, complain, fragment, get, post, runPath } from "./api.js";
import { diagramPanel, requestLine, voteList } from "./approvals.js";
import { actionButtons } from "./console-actions.js";
import { dollars, entries, link, panel, runLine, searchFor, status, title } from "./console-parts.js";
import { timelinePanel } from "./console-timeline.js";
import { bubbleWithFiles } from "./files.js";
import { ago, every, redraw } from "./live.js";
import { counted, el, titled } from "./parts.js";
import { inStages, isEmpty, readable } from "./readable.js";

const POLL_SECONDS = 2;

export function runView(_, signal) {
  const id = fragment("run");
  const heading = title(`Run ${id}`);
  const [summary, buttons] = [el("div", { className: "stack" }), el("div", { className: "actions", role: "group", ariaLabel: "Actions" })];
  const [log, records, data] = [el("div", { className: "log", role: "log" }), el("div", { className: "column" }), el("div", { className: "columns" })];
  const reload = () => refresh().catch(complain);
  const [answer, timeline, diagram] = [answerForm(id, reload), timelinePanel(id, signal), diagramPanel("Path", signal)];
  const left = el("div", { className: "column" }, panel("Conversation", log, answer.element));
  const body = el("div", { className: "column", hidden: true }, summary, buttons, el("div", { className: "columns" }, left, records), timeline.element, data, diagram.element);
  let [shown, lastSaid, asked] = [null, 0, 0];

  async function refresh() {
    const turn = (asked += 1);
    const [found, { messages }] = await Promise.all([get(`console/${runPath(id)}`, signal), get(runPath(id, "/conversation"), signal)]);
    if (turn !== asked) return;
    const { run, actions } = found;
    const hasMoved = run.updated_at !== shown?.updated_at;
    shown = run;
    heading.textContent = document.title = messages.find(({ role, text }) => role === "user" && text)?.text.slice(0, 200) ?? `${titled(run.workflow)} for ${run.caller_id}`;
    redraw(summary, run, overview);
    redraw(buttons, actions, () => actionButtons(id, actions, reload));
    const added = messages.filter((message) => message.id > lastSaid);
    if (!messages.length) log.replaceChildren();
    log.append(...added.map((message) => bubbleWithFiles(id, message, { user: run.caller_id, assistant: "Assistant" })));
    lastSaid = messages.at(-1)?.id ?? 0;
    answer.offer(actions.find(({ name }) => name === "answer"));
    redraw(records, [run.operations, found.guards, found.approvals, found.children], () => [operations(run), approvals(found), guards(found), children(found)]);
    redraw(data, [run.state, run.output], () => [!isEmpty(run.output) && panel("Output", readable(run.output)), panel("State", readable(run.state))]);
    body.hidden = false;
    if (added.length) log.scrollTo(0, log.scrollHeight);
    if (hasMoved) diagram.load(runPath(id, "/diagram"), `The workflow's phases, with this run's path marked. It is in ${run.phase}.`);
    await timeline.refresh(run);
  }

  every(POLL_SECONDS, signal, async () => {
    const latest = shown && (await get(runPath(id), signal));
    if (!shown || latest.updated_at !== shown.updated_at || latest.status !== shown.status || latest.status === "running") await refresh();
  });
  return [heading, body];
}

function overview(run) {
  const { model_calls, tool_calls, input_tokens, output_tokens, cost } = run.usage;
  const fact = (...content) => el("span", {}, ...content);
  const used = `${counted(model_calls, "model call")}, ${counted(tool_calls, "tool call")}, ${counted(input_tokens + output_tokens, "token")}`;
  const banner = (tone, ...content) => el("p", { className: `banner ${tone}`, dir: "auto" }, ...content);
  const workflow = anchor({ workflow: run.workflow });
  return [
    el(
      "p",
      { className: "facts" },
      status(run.status),
      fact(link(workflow, titled(run.workflow)), ` version ${run.version}, in ${run.phase}`),
      fact("For ", link(searchFor({ caller: run.caller_id }), run.caller_id)),
      run.parent && fact("Child of ", link(anchor({ run: run.parent }), run.parent)),
      fact("Started ", ago(run.created_at)),
      run.due_at && run.status !== "running" && fact("Due ", ago(run.due_at)),
      fact(`Run ${run.id}`),
      fact(`${used}, ${cost === null ? "an unknown cost" : dollars(cost)}`),
    ),
    run.error && banner("danger", run.error),
    run.pause && banner("caution", "A ", link(workflow, "pause"), " is holding its write."),
    run.flagged_at && banner("caution", "It called for a person ", ago(run.flagged_at), run.staff ? `, and ${run.staff} has answered.` : "."),
    ...run.alerts.map((text) => banner("caution", text)),
    ...run.notes.map((text) => el("p", { className: "note", dir: "auto" }, text)),
  ];
}

function answerForm(id, refresh) {
  const text = el("textarea", { rows: 2, maxLength: 32_000, required: true, dir: "auto", ariaLabel: "Your answer", placeholder: "Write an answer" });
  const [hint, send] = [el("small", { className: "quiet" }), el("button", { className: "primary" }, "Send answer")];
  const element = el("form", { className: "fields answer" }, text, hint, send);
  let isSending = false;
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    complain();
    try {
      await post(runPath(id, "/answer"), { text: text.value });
      text.value = "";
      await refresh();
    } catch (error) {
      complain(error);
    } finally {
      isSending = false;
    }
  };
  function offer(action) {
    element.hidden = !action;
    hint.textContent = action?.effects.join(" ") ?? "";
  }
  return { element, offer };
}

function operations({ operations: all }) {
  if (!all.length) return null;
  const line = ({ id, phase, description, status: name, reference, reason, attempts, item, undoes, last_sent_at }) => {
    const facts = [undoes ? `Undo of ${undoes}` : phase, item !== null && `Item ${item + 1}`, reference && `Reference ${reference}`, attempts > 1 && `Sent ${attempts} times`, id];
    return el(
      "li",
      { className: "entry" },
      el("span", { className: "headline" }, el("strong", { dir: "auto" }, description), status(name)),
      el("small", { className: "facts" }, ...facts.filter(Boolean).map((text) => el("span", {}, text)), last_sent_at && ago(last_sent_at)),
      reason && el("small", { className: "why", dir: "auto" }, reason),
    );
  };
  const isLong = all.length > 10;
  const rank = (each) => ({ unknown: 0, pending: 1, reversed: 2, declined: 3 })[each.status] ?? 4;
  const tally = [...Map.groupBy(all, (each) => each.status)].map(([name, some]) => `${some.length.toLocaleString()} ${name.replace("_", " ")}`);
  const list = el("ul", { className: "entries" });
  const note = isLong && el("p", { className: "quiet" }, `${tally.join(", ")}. Any that may need a person come first.`);
  return panel("Operations and undos", note, list, inStages(list, isLong ? all.toSorted((a, b) => rank(a) - rank(b)) : all, line, 10));
}

function approvals({ approvals: all }) {
  const line = (each) => el("div", { className: "entry" }, ...requestLine(each), el("small", { className: "quiet" }, `For the role ${each.role}`), voteList(each));
  return all.length > 0 && panel("Approvals", entries(all.map(line)));
}

function guards({ guards: all }) {
  const line = ({ guard, needed, by, said, at, payload }) => {
    const who = !needed ? "Not needed" : by.length ? `Passed by ${by.join(" and ")}` : "Passed by code";
    const words = payload && [payload.title, payload.amount].filter(Boolean).join(": ");
    return el(
      "div",
      { className: "entry" },
      el("span", { className: "headline" }, el("strong", {}, guard), el("small", { className: "quiet" }, ago(at))),
      el("small", { dir: "auto" }, said ? `${who}, who said “${said}”` : who),
      payload && el("details", {}, el("summary", { dir: "auto" }, words), readable(payload.shown, payload.totals)),
    );
  };
  return all.length > 0 && panel("What the guards passed", entries(all.map(line)));
}

function children({ run, children: all, has_more_children }) {
  return all.length > 0 && panel("Children", entries(all.map((each) => runLine(each))), has_more_children && link(searchFor({ parent: run.id }), "Find the rest"));
}
