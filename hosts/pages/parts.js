// What the pages and the MCP widget draw. Text goes in as text nodes, and never as markup.

const PLACEHOLDER = `data:image/svg+xml,${encodeURIComponent(
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 160 100" fill="none" stroke="#8a948f" stroke-width="2"
    stroke-linejoin="round"><path d="M62 50v22h36V50M59 41h42v9H59zM80 41v31M80 41c-3-14-17-14-15-5 1 4 9 5 15 5z
    M80 41c3-14 17-14 15-5-1 4-9 5-15 5z"/></svg>`,
)}`;

export const STATUSES = {
  running: "Working on it",
  needs_input: "Waiting for an answer",
  needs_approval: "Waiting for approval",
  waiting: "Waiting",
  completed: "Done",
  refused: "Declined",
  blocked: "Not possible",
  handed_off: "Passed to a person",
  limit_reached: "Stopped early",
  error: "Something went wrong",
  outcome_unknown: "Checking what happened",
  cancelled: "Cancelled",
};

export const byId = (id) => document.getElementById(id);

export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export function titled(name) {
  const words = name.replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function when(time) {
  return new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

export const counted = (number, noun, plural = `${noun}s`) => `${number.toLocaleString()} ${number === 1 ? noun : plural}`;

export function bubble({ role, text, from_staff }, names = { user: "You", assistant: "Assistant" }) {
  const speaker = from_staff
    ? el("span", { className: "speaker" }, "A member of staff", el("span", { className: "unseen" }, ": "))
    : el("span", { className: "unseen" }, `${names[role]}: `);
  return el("p", { className: `bubble ${role}${from_staff ? " staff" : ""}`, dir: "auto" }, speaker, text);
}

export function choiceButtons(choices, choose) {
  return choices.map((text) => el("button", { type: "button", dir: "auto", onclick: () => choose(text) }, text));
}

export const statusOf = (status, words = STATUSES[status]) => el("span", { className: `status ${status}` }, words);

export function notes(lines) {
  return lines.map((line) => el("p", { className: "note", dir: "auto" }, line));
}

/** "Step 2 of 4" over a bar for each step. With `goBack`, the steps that allow it are buttons. */
export function stepper({ status, progress }, steps, goBack) {
  const caption = el(
    "p",
    { className: "caption", role: "status" },
    progress && el("strong", {}, `Step ${progress.number} of ${progress.total}`),
    progress && el("span", { className: "label" }, titled(progress.label)),
    statusOf(status),
  );
  const reached = (progress?.number ?? 0) - 1;
  const bars = steps.map((step, index) => {
    const back = goBack && step.back_to && status !== "running" && index < reached;
    const about = { ariaLabel: `Go back to ${step.label}`, ariaDescription: step.discards };
    const name = back ? el("button", { type: "button", ...about, onclick: () => goBack(step) }, titled(step.label)) : el("span", {}, titled(step.label));
    const tip = back && el("span", { className: "tip", ariaHidden: true }, step.discards);
    return el("li", { className: index <= reached ? "reached" : "", ariaCurrent: index === reached ? "step" : null }, name, tip);
  });
  return [caption, ...(bars.length ? [el("ol", { className: `steps ${status}` }, ...bars)] : [])];
}

export function cards(gifts, openLink) {
  return (Array.isArray(gifts) ? gifts : []).map((gift) => card(gift, openLink));
}

function card(gift, openLink) {
  const picture = el("img", { alt: "", loading: "lazy", referrerPolicy: "no-referrer", src: pictureOf(gift) });
  picture.addEventListener("error", () => (picture.src = PLACEHOLDER), { once: true });
  const shop = address(gift.purchaseUrl, ["https:", "http:"]);
  const link = shop && el("a", { href: shop.href, target: "_blank", rel: "noopener noreferrer" }, "View");
  if (link) link.ariaLabel = `View ${gift.title} at ${shop.hostname}`;
  if (link && openLink) link.onclick = (event) => (event.preventDefault(), openLink(shop.href));
  return el(
    "li",
    { className: "card" },
    picture,
    el("h3", { dir: "auto" }, gift.title),
    el("p", { dir: "auto" }, gift.shortDescription),
    el("div", { className: "offer" }, el("strong", {}, price(gift)), link),
  );
}

function pictureOf(gift) {
  const url = address(gift.imageUrl, ["https:"]);
  return url && !url.hostname.endsWith(".example") ? url.href : PLACEHOLDER;
}

function address(text, protocols) {
  const url = URL.canParse(text) ? new URL(text) : null;
  return protocols.includes(url?.protocol) ? url : null;
}

function price({ price, currency }) {
  if (!/^[A-Z]{3}$/.test(currency)) return String(price ?? "");
  return new Intl.NumberFormat([], { style: "currency", currency }).format(price);
}
