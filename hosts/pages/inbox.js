import { amendmentForm, comparison } from "./amend.js";
import { Problem, anchor, complain, fragment, get, onNavigation, post, runPath } from "./api.js";
import { VERDICTS, diagramPanel, hasQuorum, requestLine, score, voteList } from "./approvals.js";
import { bubbleWithFiles } from "./files.js";
import { ago, every, pagedList, redraw } from "./live.js";
import { STATUSES, byId, el, statusOf, titled, when } from "./parts.js";
import { readable } from "./readable.js";

const POLL_SECONDS = 3;
const HISTORY_SECONDS = 10;

// The request that is shown never changes by itself, since a click meant for the old one would decide the new one.
let chosen = null;
let amendment = null;
let list = null;

const requestPath = (id) => `inbox/requests/${encodeURIComponent(id)}`;
const go = (approval) => (location.hash = anchor({ view: fragment("view"), about: fragment("about"), approval }));
const diagram = diagramPanel("The run's path");

function show() {
  complain();
  const [isHistory, about] = [fragment("view") === "history", fragment("about")];
  if (list?.isHistory !== isHistory || list.about !== about) showList(isHistory, about);
  if (fragment("approval") !== (chosen?.id ?? null)) choose(fragment("approval"));
}

function showList(isHistory, about) {
  list?.watching.abort();
  const watching = new AbortController();
  const { signal } = watching;
  const empty = !isHistory ? "New requests appear here by themselves." : about ? "No closed request has that requester or run." : "Nothing has been decided yet.";
  const { element, refresh } = pagedList({ path: isHistory ? "inbox/history" : "inbox/waiting", filters: { about }, item: entry, empty, signal });
  list = { isHistory, about, watching, refresh: async () => count(await refresh()) };
  async function count(shown) {
    const page = isHistory && (await get("inbox/waiting", signal));
    const [number, more] = page ? [page.items.length, page.more] : [shown.length, shown.more];
    byId("count").textContent = number ? `${more ? "Over " : ""}${number} waiting` : "Nothing is waiting for you.";
    document.title = number ? `(${number}${more ? "+" : ""}) Approvals` : "Approvals";
  }
  byId("requests").replaceChildren(element);
  byId("waiting-tab").ariaCurrent = isHistory ? null : "page";
  byId("history-tab").ariaCurrent = isHistory ? "page" : null;
  byId("find").hidden = !isHistory;
  byId("about").value = about ?? "";
  every(isHistory ? HISTORY_SECONDS : POLL_SECONDS, signal, list.refresh);
}

function entry(request) {
  const properties = { type: "button", className: "entry", value: request.id, ariaCurrent: request.id === chosen?.id };
  return el("button", { ...properties, onclick: () => go(request.id) }, ...requestLine(request));
}

function choose(id) {
  const last = chosen;
  last?.watching.abort();
  chosen = id && { id, watching: new AbortController() };
  amendment = null;
  byId("outcome").textContent = byId("reason").value = "";
  byId("request").hidden = true;
  for (const button of byId("requests").querySelectorAll(".entry")) {
    button.ariaCurrent = button.value === id;
    if (!id && button.value === last?.id) button.focus();
  }
  if (id) every(POLL_SECONDS, chosen.watching.signal, refreshChosen);
}

async function refreshChosen() {
  const [shown, { signal }] = [chosen, chosen.watching];
  const standing = await get(requestPath(shown.id), signal).catch((error) => {
    if (error.status !== 404) throw error;
    byId("request").hidden = true;
    throw new Problem(404, "That request is not for any of your roles, or no longer exists.");
  });
  const hasMoved = standing.status !== shown.standing?.status;
  const [content, { messages }] = await Promise.all([
    hasMoved ? get(`${requestPath(shown.id)}/content`, signal) : shown.content,
    get(runPath(standing.run_id, "/conversation"), signal),
  ]);
  signal.throwIfAborted();
  const isFirst = !shown.standing;
  if (shown.standing?.may_decide && !standing.may_decide && !shown.isMine) {
    byId("outcome").textContent = `While it was open here, this request was ${VERDICTS[standing.status === "open" ? "expired" : standing.status].toLowerCase()}.`;
  }
  Object.assign(shown, { standing, content });
  byId("heading").textContent = standing.title;
  byId("amount").textContent = standing.amended_to?.amount ?? standing.amount ?? "";
  byId("deciding").hidden = !standing.may_decide;
  byId("amend").hidden = !content.form;
  redraw(byId("standing"), [standing, content.amended_by], () => facts(standing, content));
  redraw(byId("sources"), [shown.id, content.sources], () => sources(content.sources));
  const names = { user: standing.requested_by, assistant: "Assistant" };
  const said = (message) => Object.assign(bubbleWithFiles(standing.run_id, message, names), { id: `message-${message.id}`, tabIndex: -1 });
  redraw(byId("log"), [shown.id, messages], () => messages.map(said));
  if (hasMoved || (amendment && !standing.may_decide)) drawPayload(false);
  if (hasMoved) diagram.load(runPath(standing.run_id, "/diagram"), "The workflow's phases, with this run's path marked.");
  byId("request").hidden = false;
  if (isFirst) byId("heading").focus();
}

function facts(request, { amended_by }) {
  const { status, workflow, requested_by, requested_at, expires_at, decided_by, closed_at, reason, outcome, run_status } = request;
  const about = [el("span", {}, `${titled(workflow)}, from ${requested_by}`), el("span", {}, "Asked ", ago(requested_at))];
  if (status === "open" && expires_at) about.push(el("span", {}, "Expires ", ago(expires_at)));
  const ayes = request.votes.filter(({ approve }) => approve).length;
  const quorum = hasQuorum(request) && [
    el("p", { className: "score" }, el("progress", { max: request.approvals, value: ayes, ariaLabel: "Approvals" }), score(request)),
    voteList(request),
  ];
  const record = status !== "open" && [
    el("p", {}, statusOf(status, `${VERDICTS[status]}${decided_by ? ` by ${decided_by}` : ""}`), closed_at && ` on ${when(closed_at)}`),
    reason && el("p", { dir: "auto" }, `“${reason}”`),
    el("p", {}, outcome && `${outcome} `, run_status && `The run's status is “${STATUSES[run_status]}”.`),
  ];
  return [
    el("p", { className: "facts" }, ...about, el("span", {}, `Run ${request.run_id}`)),
    amended_by && el("p", { className: "banner" }, `This is the amendment that ${amended_by} made. It has come back for approval.`),
    (quorum || record) && el("div", { className: "record" }, ...(quorum || []), ...(record || [])),
  ];
}

/** Where the model got each value that is tied to the requester's words or to the host's records. */
function sources(found) {
  const line = ({ argument, value, origin, text, message }) => {
    const jump = origin === "caller" && el("button", { type: "button", className: "link", onclick: () => byId(`message-${message}`)?.focus() }, "Show the message");
    const from = origin === "caller" ? "is quoted from the message" : `is listed in ${titled(origin).toLowerCase()} as`;
    const shown = el("strong", { dir: "auto" }, typeof value === "string" ? value : JSON.stringify(value));
    return el("li", {}, `${titled(argument)} `, shown, ` ${from} `, el("q", { dir: "auto" }, text), " ", jump);
  };
  return found.length > 0 && [el("h3", {}, "Where the values came from"), el("ul", { className: "effects" }, ...found.map(line))];
}

function drawPayload(isAmending) {
  const { before, after, changes } = chosen.content;
  amendment = isAmending ? amendmentForm(requestPath(chosen.id), chosen.content) : null;
  const shown = [
    before.problem && el("p", { className: "banner caution" }, before.problem),
    amendment?.element ?? readable(before.shown, before.totals),
    after && comparison(before, after, changes),
  ];
  byId("payload").replaceChildren(...shown.filter(Boolean));
  byId("approve").textContent = amendment ? "Approve changes" : "Approve";
  byId("amend").textContent = amendment ? "Undo" : "Amend";
  (byId("payload").querySelector("[inputmode=decimal]") ?? byId("payload").querySelector("input, textarea, select"))?.focus();
}

async function decide(approve) {
  const [shown, reason] = [chosen, byId("reason").value.trim() || null];
  if (shown.isSending) return;
  complain();
  shown.isSending = true;
  try {
    const amend = approve && amendment ? await amendment.payload() : null;
    if (!reason && (!approve || amendment)) {
      byId("reason").focus();
      throw new Problem(422, "Give a reason first.");
    }
    shown.isMine = byId("decision").ariaBusy = true;
    const run = await post(`approvals/${encodeURIComponent(shown.id)}/decision`, { approve, amend, reason });
    if (shown !== chosen) return;
    await Promise.all([refreshChosen(), list.refresh()]);
    const { status } = shown.standing;
    byId("outcome").textContent = status === "open" ? `Your vote is recorded: ${score(shown.standing)}.` : `${VERDICTS[status]}. ${STATUSES[run.status]}: ${run.reply}`;
    byId("outcome").focus();
  } catch (error) {
    shown.isMine = false;
    complain(error);
  } finally {
    shown.isSending = byId("decision").ariaBusy = false;
  }
}

byId("request").append(diagram.element);
byId("decision").onsubmit = (event) => event.preventDefault();
byId("approve").onclick = () => decide(true);
byId("reject").onclick = () => decide(false);
byId("amend").onclick = () => (complain(), drawPayload(!amendment));
byId("leave").onclick = () => go(null);
byId("find").onsubmit = (event) => {
  event.preventDefault();
  location.hash = anchor({ view: "history", about: byId("about").value.trim() });
};
onNavigation(show);
