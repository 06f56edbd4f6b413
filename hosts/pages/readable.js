// Shows JSON data for a person to read. Text goes in as text nodes, and never as markup.

import { el, titled } from "./parts.js";

const MAX_ITEMS = 200;

const isRecord = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

export const isEmpty = (value) => value == null || value === "" || (typeof value === "object" && Object.values(value).every(isEmpty));

/** An object becomes labelled rows, a list of objects a table, and any other list its items. */
export function readable(value) {
  if (isEmpty(value)) return el("span", { className: "quiet" }, "None");
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value !== "object") return el("span", { dir: "auto" }, String(value));
  const entries = Object.entries(value);
  const shown = entries.slice(0, MAX_ITEMS);
  const rest = entries.length > MAX_ITEMS && el("small", { className: "quiet" }, `And ${entries.length - MAX_ITEMS} more.`);
  return el("div", { className: "data" }, Array.isArray(value) ? items(shown.map(([, item]) => item)) : rows(shown), rest);
}

function rows(entries) {
  return el("dl", {}, ...entries.flatMap(([key, item]) => [el("dt", {}, titled(key)), el("dd", {}, readable(item))]));
}

function items(list) {
  const keys = list.every(isRecord) ? [...new Set(list.flatMap(Object.keys))] : [];
  if (!keys.length || keys.length > 8) return el("ul", {}, ...list.map((item) => el("li", {}, readable(item))));
  const row = (item) => el("tr", {}, ...keys.map((key) => el("td", {}, readable(item[key]))));
  const head = el("tr", {}, ...keys.map((key) => el("th", { scope: "col" }, titled(key))));
  return el("table", {}, el("thead", {}, head), el("tbody", {}, ...list.map(row)));
}
