// Pauses and caps, which belong to no one run.

import { unpauseButton } from "./console-actions.js";
import { ago, span } from "./live.js";
import { el, titled } from "./parts.js";

export function pauseLine(pause, tenant, refresh) {
  const { workflow, effect, paused_by, paused_at, reason, unpaused_by, unpaused_at, unpause_reason } = pause;
  const whose = pause.tenant === tenant ? "" : ` for ${pause.tenant ?? "every tenant"}`;
  const said = (verb, by, at, why) => el("small", { className: "quiet" }, `${verb} by ${by} `, ago(at), why && el("span", { dir: "auto" }, `: “${why}”`));
  const about = el(
    "div",
    { className: "stack" },
    el("strong", {}, `${titled(workflow)}: ${effect ?? "all writes"}${whose}`),
    said("Paused", paused_by, paused_at, reason),
    unpaused_at && said("Unpaused", unpaused_by, unpaused_at, unpause_reason),
  );
  // An operator can end only the pauses that were made with their own tenant.
  return el("div", { className: "entry headline" }, about, !unpaused_at && pause.tenant === tenant && unpauseButton(pause, refresh));
}

export const isFull = ({ used, limit }) => Number(used) >= Number(limit);

export function capLine(use) {
  const [used, limit] = [Number(use.used), Number(use.limit)];
  const name = [use.cap, use.tenant, use.scope].filter(Boolean).join(", ");
  return el(
    "div",
    { className: "entry" },
    el("span", { className: "headline" }, el("strong", { dir: "auto" }, name), el("span", {}, `${used.toLocaleString()} of ${limit.toLocaleString()} in ${span(seconds(use.window))}`)),
    el("meter", { min: 0, max: limit, high: limit * 0.8, optimum: 0, value: used, ariaLabel: name }),
  );
}

/** Read an ISO 8601 duration, such as P1DT12H. */
function seconds(duration) {
  const parts = duration.match(/^P(?:(\d+)Y)?(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/) ?? [];
  return [31_536_000, 86_400, 3_600, 60, 1].reduce((sum, size, place) => sum + size * Number(parts[place + 1] ?? 0), 0);
}
