// Finding runs.

import { fragment } from "./api.js";
import { runLine, searchFor, title } from "./console-parts.js";
import { every, pagedList } from "./live.js";
import { STATUSES, el, titled } from "./parts.js";

const POLL_SECONDS = 10;

export function searchView({ workflows }, signal) {
  const value = (name) => fragment(name) ?? "";
  const field = (label, control) => el("label", {}, el("span", {}, label), Object.assign(control, { ariaLabel: label }));
  const text = (name, placeholder = "") => el("input", { type: "text", name, value: value(name), placeholder, maxLength: 500, autocapitalize: "off" });
  const choice = (name, options) => {
    const all = new Set(["", ...options, value(name)]);
    return el("select", { name }, ...[...all].map((each) => el("option", { value: each, selected: each === value(name) }, each ? titled(each) : "Any")));
  };
  const form = el(
    "form",
    { className: "panel fields filters", role: "search" },
    field("Status", choice("status", Object.keys(STATUSES))),
    field("Workflow", choice("workflow", workflows.map(({ name }) => name))),
    field("Caller", text("caller")),
    field("Reference or id", text("key", "Provider's, run's or write's")),
    field("Indexed value", text("where", "name=value")),
    value("phase") && field("Phase", text("phase")),
    value("parent") && field("Parent", text("parent")),
    field("Only flagged runs", el("input", { type: "checkbox", name: "flagged", value: "true", checked: Boolean(value("flagged")) })),
    el("button", { className: "primary" }, "Find"),
  );
  const filters = () => Object.fromEntries([...new FormData(form)].map(([name, given]) => [name, given.trim()]));
  form.onsubmit = (event) => {
    event.preventDefault();
    location.hash = searchFor(filters());
  };
  const list = pagedList({ path: "console/runs", filters: filters(), item: (run) => runLine(run), empty: "No run matches.", signal });
  document.title = "Runs";
  every(POLL_SECONDS, signal, list.refresh);
  return [title("Runs"), form, el("section", { className: "panel", ariaLabel: "Results" }, list.element)];
}
