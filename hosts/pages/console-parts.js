// What several of the console's views draw.

import { anchor } from "./api.js";
import { ago } from "./live.js";
import { el, statusOf, titled } from "./parts.js";

/** Operators see a status by its own name, which the command line and the docs use too. */
export const status = (name) => statusOf(name, titled(name));
export const searchFor = (filters) => anchor({ view: "runs", ...filters });
export const link = (href, ...content) => el("a", { href }, ...content);
export const title = (text) => el("h2", { tabIndex: -1, className: "title", dir: "auto" }, text);
export const panel = (heading, ...content) => el("section", { className: "panel", ariaLabel: heading }, el("h2", {}, heading), ...content);
export const entries = (items) => el("ul", { className: "entries" }, ...items.map((item) => el("li", {}, item)));

export function dollars(amount) {
  const number = Number(amount);
  const digits = number && number < 1 ? { minimumSignificantDigits: 2, maximumSignificantDigits: 2 } : {};
  return number.toLocaleString("en-US", { style: "currency", currency: "USD", ...digits });
}

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  const [size, unit] = [[86_400, "days"], [3_600, "h"], [60, "min"], [1, "s"]].find(([least]) => seconds >= least);
  return `${(seconds / size).toLocaleString([], { maximumFractionDigits: 1 })} ${unit}`;
}

export function runLine(run, time = run.created_at) {
  const facts = [`${titled(run.workflow)}, in ${run.phase}`, run.caller_id, run.id].map((text) => el("span", {}, text));
  return el(
    "a",
    { href: anchor({ run: run.id }), className: "entry" },
    el("span", { className: "headline" }, el("strong", { dir: "auto" }, run.title ?? `${titled(run.workflow)} for ${run.caller_id}`), status(run.status)),
    el("small", { className: "facts" }, ...facts, ago(time)),
    run.why && el("small", { className: "why", dir: "auto" }, run.why),
  );
}

/** Each row is a list of cells. The columns named in `numbers` are set to the right. */
export function table(headings, rows, numbers = []) {
  const cell = (tag) => (content, place) => el(tag, { className: numbers.includes(headings[place]) ? "number" : "" }, content);
  const head = el("thead", {}, el("tr", {}, ...headings.map(cell("th"))));
  const body = el("tbody", {}, ...rows.map((row) => el("tr", {}, ...row.map(cell("td")))));
  return el("div", { className: "scrolls" }, el("table", {}, head, body));
}
