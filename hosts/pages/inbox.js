import { Problem, complain, fragment, get, getBlob, pause, post, runPath } from "./api.js";
import { bubbleWithFiles } from "./files.js";
import { STATUSES, byId, el, titled, when } from "./parts.js";

const POLL_SECONDS = 3;
const PAGE = 500;

let chosen = null;
let amendment = null; // a copy of the payload while it is being edited
let listed = null;
let linked = fragment("approval"); // the request that a notice links to

async function allApprovals() {
  const found = [];
  for (let after = ""; ; after = `&after=${encodeURIComponent(found.at(-1).id)}`) {
    const page = await get(`approvals?limit=${PAGE}${after}`);
    found.push(...page);
    if (page.length < PAGE) return found;
  }
}

async function refresh() {
  const approvals = await allApprovals();
  const ids = approvals.map(({ id }) => id).join();
  if (ids === listed) return;
  listed = ids;
  byId("count").textContent = approvals.length ? `${approvals.length} waiting` : "Nothing is waiting for you.";
  byId("requests").replaceChildren(...approvals.map(entry));
  if (linked) {
    const wanted = approvals.find(({ id }) => id === linked);
    if (wanted) choose(wanted);
    else close("That request was decided or withdrawn, or is not yours to decide.");
    linked = null;
  }
  // Never switch to another request automatically, since a click meant for the old one would decide the new one.
  if (chosen && !approvals.some(({ id }) => id === chosen.id)) close("That request was decided or withdrawn.");
}

function entry(approval) {
  const button = el(
    "button",
    { type: "button", value: approval.id, ariaCurrent: approval.id === chosen?.id, onclick: () => choose(approval) },
    el("strong", {}, titled(approval.workflow)),
    el("span", {}, approval.requested_by),
    el("small", { className: "quiet" }, when(approval.requested_at)),
  );
  return el("li", {}, button);
}

function choose(approval) {
  chosen = approval;
  for (const button of byId("requests").querySelectorAll("button")) button.ariaCurrent = button.value === approval.id;
  const expiry = approval.expires_at ? ` Expires ${when(approval.expires_at)}.` : "";
  byId("heading").textContent = `${titled(approval.workflow)}: a request from ${approval.requested_by}`;
  byId("about").textContent = `Run ${approval.run_id}.${expiry}`;
  byId("outcome").textContent = byId("reason").value = "";
  byId("amend").hidden = !approval.amendable;
  byId("request").hidden = false;
  byId("heading").focus();
  complain();
  drawPayload(null);
  drawConversation(approval).catch(complain);
  drawDiagram(approval);
}

function close(message) {
  chosen = null;
  byId("request").hidden = true;
  byId("outcome").textContent = message;
}

/** Each plain value in the payload, with the object that holds it and its path. */
function* fields(holder, path = []) {
  for (const [key, value] of Object.entries(holder)) {
    if (value && typeof value === "object" && Object.keys(value).length) yield* fields(value, [...path, key]);
    else yield { holder, key, value, name: titled([...path, key].slice(1).join(" › ") || key) };
  }
}

function drawPayload(editable) {
  amendment = editable;
  const rows = [...fields(amendment ?? { payload: chosen.payload })].flatMap((field) => {
    const text = typeof field.value === "string" ? field.value : JSON.stringify(field.value);
    const value = amendment ? el("input", { value: text, ariaLabel: field.name, oninput: edit(field) }) : text;
    return [el("dt", {}, field.name), el("dd", { dir: "auto" }, value)];
  });
  byId("payload").replaceChildren(...rows);
  byId("approve").textContent = amendment ? "Approve changes" : "Approve";
  byId("amend").textContent = amendment ? "Undo" : "Amend";
  byId("payload").querySelector("input")?.focus();
}

/** A value that is not JSON is sent as text, and the server validates it. */
function edit({ holder, key, value }) {
  return ({ target }) => {
    try {
      holder[key] = typeof value === "string" ? target.value : JSON.parse(target.value);
    } catch {
      holder[key] = target.value;
    }
  };
}

async function drawConversation(approval) {
  byId("log").replaceChildren();
  const { messages } = await get(runPath(approval.run_id, "/conversation"));
  const names = { user: approval.requested_by, assistant: "Assistant" };
  if (approval.id !== chosen?.id) return;
  byId("log").replaceChildren(...messages.map((message) => bubbleWithFiles(approval.run_id, message, names)));
}

/** The diagram is shown as an image, so no script in it can run. */
async function drawDiagram(approval) {
  byId("diagram").replaceChildren();
  const shown = await getBlob(runPath(approval.run_id, "/diagram")).then(
    (svg) => {
      const src = URL.createObjectURL(svg);
      const alt = `The workflow's phases. This run is in ${approval.phase}.`;
      return el("img", { src, alt, onload: () => URL.revokeObjectURL(src) });
    },
    (error) => el("p", { className: "quiet" }, error.message),
  );
  if (approval.id === chosen?.id) byId("diagram").replaceChildren(shown);
}

async function decide(approve) {
  const reason = byId("reason").value.trim() || null;
  const amend = approve ? amendment?.payload : null;
  if (!reason && (!approve || amendment)) {
    byId("reason").focus();
    return complain(new Problem(422, "Give a reason first."));
  }
  complain();
  document.body.inert = true;
  try {
    const run = await post(`approvals/${encodeURIComponent(chosen.id)}/decision`, { approve, amend, reason });
    const verb = !approve ? "Rejected" : amendment ? "Amended" : "Approved";
    close(`${verb}. ${STATUSES[run.status]}: ${run.reply}`);
    await refresh();
  } catch (error) {
    complain(error);
  } finally {
    document.body.inert = false;
    byId(chosen ? "reason" : "outcome").focus();
  }
}

byId("decision").onsubmit = (event) => event.preventDefault();
byId("approve").onclick = () => decide(true);
byId("reject").onclick = () => decide(false);
byId("amend").onclick = () => drawPayload(amendment ? null : structuredClone({ payload: chosen.payload }));

for (let failed = false; ; await pause(POLL_SECONDS)) {
  if (document.body.inert) continue;
  try {
    await refresh();
    if (failed) complain();
    failed = false;
  } catch (error) {
    complain(error);
    failed = true;
    if (!error.mayPass) break;
  }
}
