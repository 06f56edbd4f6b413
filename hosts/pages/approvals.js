// What the inbox and the console both draw: a request for approval, its votes, and a workflow's diagram.

import { getBlob } from "./api.js";
import { ago } from "./live.js";
import { counted, el, statusOf, titled } from "./parts.js";

export const VERDICTS = { open: "Waiting", approved: "Approved", rejected: "Rejected", amended: "Amended", expired: "Expired", void: "Withdrawn" };

export const inWords = ({ title, amount }) => (amount ? `${title}: ${amount}` : title);
export const hasQuorum = ({ approvals, rejections }) => approvals > 1 || rejections > 1;

/** "1 of 2 approvals" */
export function score({ votes, approvals, rejections }) {
  const ayes = votes.filter(({ approve }) => approve).length;
  const noes = votes.length - ayes;
  return `${ayes} of ${counted(approvals, "approval")}${noes ? `, ${noes} of ${counted(rejections, "rejection")}` : ""}`;
}

/** Who, what, how much and how long, for a list. */
export function requestLine(request) {
  const { title, amount, amended_to, status, requested_by, requested_at, decided_by, closed_at, decided_at, expires_at, reason } = request;
  const closed = closed_at ?? decided_at;
  const standing =
    status === "open"
      ? [el("span", {}, "Waiting ", ago(requested_at, { isBare: true })), expires_at && el("span", {}, "Expires ", ago(expires_at))]
      : [statusOf(status, `${VERDICTS[status]}${decided_by ? ` by ${decided_by}` : ""}`), closed && ago(closed)];
  const sum = amended_to && amended_to.amount !== amount ? `${amount} → ${amended_to.amount}` : amount;
  return [
    el("span", { className: "headline" }, el("strong", { dir: "auto" }, title), sum && el("strong", { className: "amount" }, sum)),
    el("small", { className: "facts" }, el("span", {}, `${titled(request.workflow)}, from ${requested_by}`), ...standing, hasQuorum(request) && el("span", {}, score(request))),
    reason && el("small", { className: "why", dir: "auto" }, `“${reason}”`),
    request.outcome && el("small", { className: "why" }, request.outcome),
  ];
}

export function voteList({ votes }) {
  const line = ({ by, approve, at, reason }) =>
    el("li", {}, statusOf(approve ? "approved" : "rejected", `${by} ${approve ? "approved" : "rejected"}`), " ", ago(at), reason && el("span", { dir: "auto" }, `: “${reason}”`));
  return votes.length > 0 && el("ul", { className: "votes" }, ...votes.map(line));
}

/** A diagram is shown as an image, so no script in it can run. `load(path, description)` draws or replaces it. */
export function diagramPanel(heading, signal) {
  const frame = el("div", { id: "diagram", tabIndex: 0, role: "group", ariaLabel: "Diagram" });
  const zoom = el("label", {}, el("input", { type: "checkbox" }), " Full size");
  let asked = 0;
  async function load(path, alt) {
    const turn = (asked += 1);
    const shown = await getBlob(path, signal).then(
      async (svg) => {
        const picture = el("img", { src: URL.createObjectURL(svg), alt });
        await picture.decode().catch(() => {});
        URL.revokeObjectURL(picture.src);
        return picture;
      },
      (error) => el("p", { className: "quiet" }, error.message),
    );
    if (turn === asked) frame.replaceChildren(shown);
  }
  return { element: el("section", { className: "panel diagram", ariaLabel: heading }, el("h2", {}, heading), zoom, frame), load };
}
