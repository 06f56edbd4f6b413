// The operator console. The fragment says which view is shown, so each can be linked to.

import { complain, fragment, get, onNavigation } from "./api.js";
import { attentionView } from "./console-attention.js";
import { runView } from "./console-run.js";
import { searchView } from "./console-search.js";
import { workflowView, workflowsView } from "./console-workflows.js";
import { every } from "./live.js";
import { byId } from "./parts.js";

let watching = null;

function chosenView() {
  if (fragment("run")) return ["runs", runView];
  if (fragment("view") === "runs") return ["runs", searchView];
  if (fragment("workflow")) return ["workflows", workflowView];
  return fragment("view") === "workflows" ? ["workflows", workflowsView] : ["attention", attentionView];
}

/** A view returns its elements at once, and keeps them up to date until the signal aborts. */
function show(about) {
  const isFirst = !watching;
  watching?.abort();
  watching = new AbortController();
  complain();
  byId("outcome").textContent = "";
  document.querySelector("dialog")?.close();
  const [tab, view] = chosenView();
  for (const link of byId("tabs").children) link.ariaCurrent = link.id === `${tab}-tab` ? "page" : null;
  byId("view").replaceChildren(...view(about, watching.signal).filter(Boolean));
  if (!isFirst) byId("view").querySelector("h2")?.focus();
}

every(2, undefined, async () => {
  const about = await get("console/about").catch((error) => {
    if (error.status === 403) error.message = "The console is for operators, and you are not signed in as one.";
    throw error;
  });
  byId("operator").textContent = about.tenant ? `${about.operator}, for ${about.tenant}` : about.operator;
  byId("tabs").hidden = false;
  onNavigation(() => show(about));
  return false;
});
