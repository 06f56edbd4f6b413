// Shows JSON data for a person to read. Text goes in as text nodes, and never as markup.

import { el, titled } from "./parts.js";

const AT_FIRST = 25;
const AT_A_TIME = 500;
const MAX_COLUMNS = 8;

const isRecord = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

export const isEmpty = (value) => value == null || value === "" || (typeof value === "object" && Object.values(value).every(isEmpty));

/**
 * An object becomes labelled rows, a list of objects a table, and any other list its items.
 * Each of `totals` has the `path` of a list, the `column` if that is a table, and the sum as `text`.
 */
export function readable(value, totals = [], path = []) {
  if (value == null || value === "" || (typeof value === "object" && !Object.keys(value).length)) return el("span", { className: "quiet" }, "None");
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value !== "object") return el("span", { dir: "auto" }, String(value));
  const inner = (item, ...steps) => readable(item, totals, [...path, ...steps]);
  if (Array.isArray(value)) return items(value, inner, totals.filter((each) => JSON.stringify(each.path) === JSON.stringify(path)));
  const list = el("dl");
  const row = ([key, item]) => [el("dt", { dir: "auto" }, titled(key)), el("dd", {}, inner(item, key))];
  return el("div", { className: "data" }, list, inStages(list, Object.entries(value), row, AT_A_TIME));
}

function items(list, inner, totals) {
  const keys = list.every(isRecord) ? [...new Set(list.flatMap(Object.keys))] : [];
  if (!keys.length || keys.length > MAX_COLUMNS) {
    const shown = el("ul");
    const sums = totals.map(({ column, text }) => el("p", { className: "total" }, `Total${column ? ` ${titled(column).toLowerCase()}` : ""}: ${text}`));
    return el("div", { className: "data" }, shown, inStages(shown, list, (item, place) => el("li", {}, inner(item, place))), ...sums);
  }
  const total = (key) => totals.find(({ column }) => column === key)?.text;
  const cell = (tag, key, content) => el(tag, { className: total(key) ? "number" : "", ...(tag === "th" && { scope: "col" }) }, content);
  const numbered = (label, ...cells) => el("tr", {}, el("th", { scope: "row" }, label), ...cells);
  const row = (item, place) => numbered(String(place + 1), ...keys.map((key) => cell("td", key, inner(item[key], place, key))));
  const head = el("thead", {}, el("tr", {}, el("td"), ...keys.map((key) => cell("th", key, titled(key)))));
  const foot = totals.length > 0 && el("tfoot", {}, numbered(`Total of ${list.length.toLocaleString()}`, ...keys.map((key) => cell("td", key, total(key)))));
  const body = el("tbody");
  return el("div", { className: "data" }, el("div", { className: "scrolls" }, el("table", {}, head, body, foot)), inStages(body, list, row));
}

/** Put the first items into `holder`, and return a button that adds more, so that a long list can be read to its end. */
export function inStages(holder, list, make, atFirst = AT_FIRST) {
  let shown = 0;
  const more = el("button", { type: "button", className: "more", onclick: () => add(AT_A_TIME) });
  function add(number) {
    holder.append(...list.slice(shown, shown + number).flatMap((item, place) => make(item, shown + place)));
    shown = Math.min(shown + number, list.length);
    const left = list.length - shown;
    more.textContent = left > AT_A_TIME ? `Show ${AT_A_TIME} more of ${left.toLocaleString()}` : `Show the other ${left}`;
    more.hidden = !left;
  }
  add(atFirst);
  return !more.hidden && more;
}
