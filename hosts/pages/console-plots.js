// Bar charts of a workflow's outcomes, waiting time and cost. Each has its numbers in a table too.

import { dollars, duration, panel, table } from "./console-parts.js";
import { counted, el } from "./parts.js";

const OUTCOMES = [
  ["Completed", "green", ["completed"]],
  ["Refused or blocked", "violet", ["refused", "blocked"]],
  ["Handed off", "amber", ["handed_off"]],
  ["Failed or unknown", "red", ["error", "outcome_unknown", "limit_reached"]],
  ["Cancelled", "grey", ["cancelled"]],
  ["Unfinished", "blue", ["running", "needs_input", "needs_approval", "waiting"]],
];
const WAITS = [["For approval", "amber", "approval"], ["For the caller", "blue", "caller"], ["For anything else", "grey", "other"]];

const total = (numbers) => numbers.reduce((sum, each) => sum + (each ?? 0), 0);

export function plots({ periods, is_cut, one_in, unpriced_calls }, isHourly) {
  const names = periods.map(({ start }) => new Date(start).toLocaleString([], isHourly ? { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } : { day: "numeric", month: "short" }));
  const series = (name, colour, value) => ({ name, colour, values: periods.map(value) });
  const outcomes = OUTCOMES.map(([name, colour, keys]) => series(name, colour, ({ statuses }) => total(keys.map((key) => statuses[key]))));
  const waits = WAITS.map(([name, colour, key]) => series(name, colour, (period) => period.waits[key] ?? null));
  const costs = series("Models", "green", ({ cost }) => cost && Number(cost));
  const runs = total(outcomes.flatMap(({ values }) => values));
  const sampled = one_in > 1 ? ` It is estimated from 1 run in ${one_in.toLocaleString()}.` : "";
  const unpriced = unpriced_calls ? " Some calls were free, or had no known price." : "";
  return [
    chart("Outcomes", `${is_cut ? "The newest " : ""}${counted(runs, "run")}, by when they started.`, names, outcomes, (runs) => runs.toLocaleString(), true),
    chart("Waiting time", `The median, among the runs that waited.${sampled}`, names, waits, duration, false),
    chart("Cost", `${dollars(total(costs.values))} of model calls.${sampled}${unpriced}`, names, [costs], dollars, true),
  ];
}

function chart(heading, caption, names, all, words, isStacked) {
  const series = all.filter(({ values }) => values.some(Boolean));
  if (!series.length) return panel(heading, el("p", { className: "quiet" }, caption), el("p", { className: "empty" }, "Nothing to plot in this period."));
  const at = (place) => series.map(({ values }) => values[place]);
  const top = Math.max(...names.map((_, place) => (isStacked ? total(at(place)) : Math.max(...at(place)))));
  const bar = ({ name, colour, values }, place) => {
    const element = el("span", { className: colour, title: `${names[place]}, ${name.toLowerCase()}: ${words(values[place])}` });
    element.style.height = `${(100 * values[place]) / top}%`;
    return element;
  };
  const columns = names.map((_, place) => el("div", {}, ...series.filter(({ values }) => values[place]).map((each) => bar(each, place))));
  const rows = names.map((name, place) => [name, ...at(place).map((value) => (value === null ? "" : words(value)))]);
  const headings = series.map(({ name }) => name);
  return panel(
    heading,
    el("p", { className: "quiet" }, caption),
    el(
      "div",
      { className: "chart", role: "img", ariaLabel: `A bar chart, whose highest bar is ${words(top)}. Its numbers follow.` },
      el("small", {}, words(top)),
      el("div", { className: isStacked ? "bars stacked" : "bars" }, ...columns),
      el("small", { className: "headline" }, el("span", {}, names[0]), el("span", {}, names.at(-1))),
    ),
    el("ul", { className: "legend" }, ...series.map(({ name, colour }) => el("li", {}, el("span", { className: colour }), name))),
    el("details", {}, el("summary", {}, "The numbers"), table(["Started", ...headings], rows, headings)),
  );
}
