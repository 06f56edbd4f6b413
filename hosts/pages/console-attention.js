// The console's first view: what needs a person now.

import { anchor, complain, get } from "./api.js";
import { requestLine } from "./approvals.js";
import { capLine, isFull, pauseLine } from "./console-limits.js";
import { entries, link, runLine, searchFor, title } from "./console-parts.js";
import { every, redraw } from "./live.js";
import { el } from "./parts.js";

const POLL_SECONDS = 5;
const CAPS_SECONDS = 30;
const MOST_COUNTED = 1_000;

const stopped = (run) => runLine(run, run.updated_at);
const flagged = (run) => runLine(run, run.flagged_at);
const request = (each) => el("a", { href: anchor({ run: each.run_id }), className: "entry" }, ...requestLine(each));

// The most urgent come first. Each has a heading, a tone, what to do, how to draw an item, and a search for the rest.
const GROUPS = {
  unknown: ["Unknown outcomes", "danger", "A write may have happened. Look it up at the provider, and then resolve it.", stopped, { status: "outcome_unknown" }],
  failed: ["Errors with no retry left", "danger", "Put the cause right, and then resume the run.", stopped, { status: "error" }],
  differences: ["Differences from reconciling", "danger", "The provider's record did not match ours. Check what was corrected, and then close it.", flagged, { flagged: "true" }],
  handed_off: ["Hand-offs", "caution", "Someone is waiting for a person. Answer them, and then close it.", flagged, { flagged: "true" }],
  capped: ["Reached caps", "caution", "A write did not fit under a cap, or a cap is full.", flagged, { flagged: "true" }],
  approvals: ["Old approvals", "caution", "They have waited for over an hour, or expire within one. Approvers decide them in the inbox.", request, { status: "needs_approval" }],
  pauses: ["Pauses", "caution", "These writes are being held."],
  overdue: ["Overdue runs", "danger", "They have been due for over five minutes. No worker is running, or they no longer fit the code.", stopped],
  limited: ["Stopped at a limit", "caution", "They go on after a message or a resume.", stopped, { status: "limit_reached" }],
  retrying: ["Failing, and being retried", "quiet", "These may put themselves right.", stopped, { status: "error" }],
  older: ["Flagged earlier", "quiet", "These are older hand-offs, reached caps and differences.", flagged, { flagged: "true" }],
};

export function attentionView({ tenant }, signal) {
  const holder = el("div", { className: "groups" });
  let [found, pauses, full] = [null, [], []];

  async function refresh() {
    [found, pauses] = await Promise.all([get("console/attention", signal), get("pauses", signal)]);
    draw();
  }

  function draw() {
    if (!found) return;
    redraw(holder, [found, pauses, full], () => {
      const extra = { pauses: pauses.map((each) => pauseLine(each, tenant, () => refresh().catch(complain))), capped: full.map(capLine) };
      const groups = Object.keys(GROUPS).map((name) => group(name, found[name], extra[name]));
      return groups.some(Boolean) ? groups : el("p", { className: "panel empty" }, "Nothing needs a person now.");
    });
  }

  document.title = "Console";
  every(POLL_SECONDS, signal, refresh);
  every(CAPS_SECONDS, signal, async () => {
    full = (await get("caps", signal)).filter(isFull);
    draw();
  });
  return [title("Needs a person"), holder];
}

function group(name, { count, items, is_at_least } = { count: 0, items: [] }, extra = []) {
  const [heading, tone, advice, line, search] = GROUPS[name];
  if (!count && !extra.length) return null;
  const total = count > MOST_COUNTED ? `${MOST_COUNTED.toLocaleString()}+` : `${count + extra.length}${is_at_least ? "+" : ""}`;
  return el(
    "section",
    { className: "panel", ariaLabel: heading },
    el("h3", {}, el("span", { className: `badge ${tone}` }, total), heading),
    el("p", { className: "quiet" }, advice),
    entries([...extra, ...items.map((item) => line(item))]),
    count > items.length && search && link(searchFor(search), "Find the rest"),
  );
}
