// The form for an amendment. The server says what each version of it comes to, and only that version can be sent.

import { Problem, inquire } from "./api.js";
import { inWords } from "./approvals.js";
import { schemaForm } from "./form.js";
import { el, titled } from "./parts.js";

const TYPING_MILLISECONDS = 300;

/** `payload()` gives the amendment once its preview has been shown, and otherwise throws a Problem. */
export function amendmentForm(path, { form: { name, schema, value }, before }) {
  let currencies = before.currencies;
  const currencyAt = (at) => currencies[JSON.stringify(at)] ?? Object.values(currencies)[0];
  const kinds = schema.anyOf?.filter(({ type }) => type !== "null");
  const root = kinds ? { ...schema, anyOf: undefined, ...(kinds.length === 1 ? kinds[0] : { anyOf: kinds }) } : schema;
  const form = schemaForm(root, { label: titled(name), value, currencyAt });
  const preview = el("div", { id: "preview", ariaLive: "polite" });
  let seen = null; // the last amendment that was previewed, as JSON, and whether it changes anything
  let [timer, asked] = [0, 0];

  const faulty = () => form.element.querySelector(":is(input, textarea, select):invalid");
  const fail = (text) => preview.replaceChildren(el("p", { className: "banner danger" }, text));

  function read() {
    // A field of JSON that cannot be parsed is marked as invalid already, and reading it would throw.
    const amend = form.element.querySelector("textarea:invalid") ? undefined : form.read();
    return faulty() ? undefined : amend;
  }

  async function update() {
    clearTimeout(timer);
    const [amend, turn] = [read(), (asked += 1)];
    seen = null;
    if (faulty()) return fail(`${faulty().ariaLabel}: ${faulty().validationMessage}`);
    try {
      const found = await inquire(`${path}/preview`, { amend: amend ?? null });
      if (turn !== asked) return;
      if (Object.keys(found.after.currencies).length) currencies = found.after.currencies;
      // The amendment may name a currency with other decimal places, and what was typed then stands for another number.
      if (JSON.stringify(read()) !== JSON.stringify(amend)) return void (timer = setTimeout(update, TYPING_MILLISECONDS));
      seen = { text: JSON.stringify(amend), isChange: found.changes.length > 0 };
      preview.replaceChildren(...(seen.isChange ? told(before, found) : [el("p", { className: "quiet" }, "Nothing is changed yet.")]));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (turn === asked) fail(error.message);
    }
  }

  async function payload() {
    const amend = read();
    if (!seen || seen.text !== JSON.stringify(amend)) {
      await update();
      faulty()?.focus();
      throw new Problem(422, seen ? "Read what the amendment comes to, and then approve it." : "Correct the amendment first.");
    }
    if (!seen.isChange) throw new Problem(422, "Nothing is changed. Change something, or choose Undo and then Approve.");
    return amend;
  }

  form.element.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(update, TYPING_MILLISECONDS);
  };
  update();
  return { element: el("div", { className: "amendment" }, form.element, preview), payload };
}

function told(before, { after, changes, next, objection }) {
  const warnings = [after.problem, objection && `As things stand, the write would be refused. ${objection}`].filter(Boolean);
  return [
    comparison(before, after, changes),
    ...warnings.map((text) => el("p", { className: "banner caution", dir: "auto" }, text)),
    el("div", {}, el("h3", {}, "What happens next"), el("ul", { className: "effects" }, ...next.map((text) => el("li", {}, text)))),
  ];
}

/** The request in words before and after, and each value that differs. */
export function comparison(before, after, changes) {
  const row = (label, ...content) => [el("dt", {}, label), el("dd", { dir: "auto" }, ...content)];
  const changed = ({ name, before, after }) => row(titled(name), before && el("del", {}, before), before && after && " → ", after && el("ins", {}, after));
  return el("dl", { className: "comparison" }, ...row("Before", inWords(before)), ...row("After", el("strong", {}, inWords(after))), ...changes.flatMap(changed));
}
