// Keeping a page up to date: gentle polling, redrawing only what has changed, and times that go on ageing.

import { complain, get, query } from "./api.js";
import { counted, el, when } from "./parts.js";

const UNITS = [[86_400, "day", "days"], [3_600, "hour", "hours"], [60, "minute", "minutes"]];
const RETRY_SECONDS = 2;

/** Do the work now and then again and again, until it returns false or the signal aborts. A hidden tab does nothing. */
export async function every(seconds, signal, work) {
  for (let hasFailed = false; !signal?.aborted; ) {
    try {
      const goesOn = await work();
      if (hasFailed) complain();
      if (goesOn === false) return;
      hasFailed = false;
    } catch (error) {
      if (signal?.aborted) return;
      complain(error);
      if (!error.mayPass) return;
      hasFailed = true;
    }
    const pause = hasFailed ? RETRY_SECONDS : typeof seconds === "function" ? seconds() : seconds;
    await new Promise((wake) => setTimeout(wake, pause * 1000));
    while (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
  }
}

const drawn = new WeakMap();
const FOCUSABLE = "a, button, summary";
const identity = (element) => element.getAttribute("href") || element.value || element.textContent;

/** Fill an element with what `make(data)` gives, unless it shows that data already. Focus and open details are kept. */
export function redraw(element, data, make) {
  const stamp = JSON.stringify(data) ?? "";
  if (drawn.get(element) === stamp) return;
  drawn.set(element, stamp);
  const focused = element.contains(document.activeElement) && identity(document.activeElement);
  const opened = new Set([...element.querySelectorAll("details[open] > summary")].map(identity));
  element.replaceChildren(...[make(data)].flat().filter(Boolean));
  for (const summary of element.querySelectorAll("summary")) summary.parentNode.open ||= opened.has(identity(summary));
  if (focused) [...element.querySelectorAll(FOCUSABLE)].find((each) => identity(each) === focused)?.focus({ preventScroll: true });
}

/** A list that the server gives a page at a time. `refresh` reads every page that is shown, and returns the items. */
export function pagedList({ path, filters = {}, item, empty, signal }) {
  const list = el("ul", { className: "entries" });
  const more = el("button", { type: "button", className: "more", hidden: true }, "Show more");
  let [pages, asked] = [1, 0];
  async function refresh() {
    const [items, turn] = [[], (asked += 1)];
    let page = { more: true };
    for (let number = 0; number < pages && page.more; number += 1) {
      page = await get(`${path}?${query({ ...filters, after: items.at(-1)?.id })}`, signal);
      items.push(...page.items);
    }
    if (turn === asked) {
      redraw(list, items, () => (items.length ? items.map((each) => el("li", {}, item(each))) : empty && el("li", { className: "empty" }, empty)));
      more.hidden = !page.more;
    }
    return Object.assign(items, { more: page.more });
  }
  more.onclick = async () => {
    const first = list.children.length;
    pages += 1;
    await refresh().catch(complain);
    list.children[first]?.querySelector(FOCUSABLE)?.focus();
  };
  return { element: el("div", {}, list, more), refresh };
}

/** "3 hours" */
export function span(seconds) {
  const unit = UNITS.find(([size]) => seconds >= (size === 60 ? 1 : 1.5) * size);
  return unit ? counted(Math.round(seconds / unit[0]), unit[1], unit[2]) : "under a minute";
}

/** A time as "3 hours ago" or "in 2 days". With `isBare`, it is only how long that is. */
export function ago(time, { isBare = false } = {}) {
  const element = el("time", { dateTime: time, title: when(time), className: isBare ? "ageing bare" : "ageing" });
  age(element);
  return element;
}

function age(element) {
  const seconds = (Date.now() - new Date(element.dateTime)) / 1000;
  const length = span(Math.abs(seconds));
  if (element.classList.contains("bare")) element.textContent = length;
  else element.textContent = seconds < -5 ? `in ${length}` : seconds < 60 ? "just now" : `${length} ago`;
}

setInterval(() => document.querySelectorAll("time.ageing").forEach(age), 20_000);
