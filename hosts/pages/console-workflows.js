// The list of workflows, and one workflow: where its runs are now, its pauses, and how its runs have gone.

import { anchor, complain, fragment, get, query } from "./api.js";
import { diagramPanel } from "./approvals.js";
import { pauseButton } from "./console-actions.js";
import { capLine, pauseLine } from "./console-limits.js";
import { entries, link, panel, searchFor, status, table, title } from "./console-parts.js";
import { plots } from "./console-plots.js";
import { every, redraw } from "./live.js";
import { counted, el, statusOf, titled } from "./parts.js";

const POLL_SECONDS = 5;
const CAPS_SECONDS = 30;
const PERIODS = [[1, "The last 24 hours"], [7, "The last 7 days"], [30, "The last 30 days"]];

const sum = (counts) => counts.reduce((total, { runs }) => total + runs, 0);

export function workflowsView({ workflows }, signal) {
  const [list, caps] = [el("section", { className: "panel", ariaLabel: "Workflows" }), el("div")];
  const line = ({ name, version }, counts, isPaused) => {
    const byStatus = [...Map.groupBy(counts, (each) => each.status)].map(([key, some]) => statusOf(key, `${sum(some).toLocaleString()} ${key.replaceAll("_", " ")}`));
    return el(
      "a",
      { href: anchor({ workflow: name }), className: "entry" },
      el("span", { className: "headline" }, el("strong", {}, titled(name)), isPaused && statusOf("waiting", "Paused")),
      el("small", { className: "facts" }, el("span", {}, `Version ${version}`), el("span", {}, counted(sum(counts), "unfinished run")), ...byStatus),
    );
  };
  document.title = "Workflows";
  every(POLL_SECONDS, signal, async () => {
    const [counts, pauses] = await Promise.all([get("console/counts", signal), get("pauses", signal)]);
    const own = (all, { name }) => all.filter(({ workflow }) => workflow === name);
    redraw(list, [counts, pauses], () => entries(workflows.map((each) => line(each, own(counts, each), own(pauses, each).length > 0))));
  });
  every(CAPS_SECONDS, signal, async () => {
    redraw(caps, await get("caps", signal), (uses) => uses.length > 0 && panel("Caps", entries(uses.map(capLine))));
  });
  return [title("Workflows"), list, caps];
}

export function workflowView({ workflows, tenant }, signal) {
  const workflow = fragment("workflow");
  const about = workflows.find(({ name }) => name === workflow);
  document.title = titled(workflow);
  if (!about) return [title(titled(workflow)), el("p", { className: "panel empty" }, "This server has no workflow of that name. ", link(searchFor({ workflow }), "Find its runs."))];
  const [now, held, drawn] = [el("div"), el("div"), el("div", { className: "plots" })];
  const diagram = diagramPanel("Diagram, with live counts", signal);
  const days = el("select", { ariaLabel: "Period" }, ...PERIODS.map(([value, text]) => el("option", { value, selected: value === 7 }, text)));
  const reload = () => refresh().catch(complain);
  let counted = null;

  async function refresh() {
    const [counts, pauses] = await Promise.all([get(`console/counts?${query({ workflow })}`, signal), get(`pauses?${query({ workflow, ended: "true", limit: 20 })}`, signal)]);
    const row = (each) => [link(searchFor({ workflow, phase: each.phase, status: each.status }), each.phase), status(each.status), each.runs.toLocaleString()];
    redraw(now, counts, () => (counts.length ? table(["Phase", "Status", "Runs"], counts.map(row), ["Runs"]) : el("p", { className: "quiet" }, "Every run has finished.")));
    redraw(held, pauses, () => pauses.length > 0 && panel("Pauses", entries(pauses.map((each) => pauseLine(each, tenant, reload)))));
    if (counted !== (counted = JSON.stringify(counts))) diagram.load(`console/diagram?${query({ workflow })}`, "The workflow's phases, with the number of unfinished runs in each.");
  }

  async function plot() {
    const asked = days.value;
    const found = await get(`console/plots?${query({ workflow, days: asked, utc_offset: -new Date().getTimezoneOffset() })}`, signal);
    if (asked === days.value) drawn.replaceChildren(...plots(found, asked === "1"));
    return false;
  }

  days.onchange = () => plot().catch(complain);
  every(POLL_SECONDS, signal, refresh);
  every(POLL_SECONDS, signal, plot);
  const controls = el("div", { className: "actions" }, days, link(searchFor({ workflow }), "Find its runs"), about.writes && pauseButton(about, tenant, reload));
  const side = el("div", { className: "column" }, panel("Unfinished runs", now), held);
  return [title(`${titled(workflow)}, version ${about.version}`), controls, drawn, el("div", { className: "columns lopsided" }, side, diagram.element)];
}
