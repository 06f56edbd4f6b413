// A field in which an amount is typed in whole units, as "250.00". It works on digits, so that nothing is rounded.

import { el } from "./parts.js";

// A comma can only part thousands. "250,00" is refused, since it might otherwise be read as 25,000.
const AMOUNT = /^-?(?:\d+|[1-9]\d{0,2}(?:,\d{3})+|(?=\.\d))(?:\.(\d*))?$/;

/** `currency()` gives the code and decimal places. It is asked each time, since another field may change them. */
export function moneyInput(schema, value, isCents, currency) {
  let known = currency();
  const inWholeUnits = (stored) => padded(shifted(String(stored), isCents ? -known.places : 0), mostDecimals());
  const mostDecimals = () => (schema.type === "integer" && !isCents ? 0 : known.places);
  const first = { text: value == null ? "" : inWholeUnits(value), places: known.places };
  const input = el("input", { type: "text", inputMode: "decimal", autocomplete: "off", maxLength: 60, value: first.text });
  const unit = el("span", { className: "quiet" });

  /** The amount as it is stored, and what is wrong with it, if anything. */
  function parsed() {
    known = currency() ?? known;
    unit.textContent = ` (${known.code})`;
    if (input.value === first.text && known.places === first.places) return { isUnchanged: true };
    const text = input.value.trim().replace(known.code === "USD" ? /^\$/ : /^$/, "");
    if (!text) return { fault: input.required ? "Write an amount." : "" };
    const example = padded("250", mostDecimals());
    const [isAmount, decimals = ""] = text.match(AMOUNT) ?? [];
    if (!isAmount) return { fault: `Write an amount in digits, such as ${example}.` };
    if (decimals.replace(/0+$/, "").length > mostDecimals()) return { fault: `That has too many decimal places. Write it like ${example}.` };
    const digits = shifted(text.replaceAll(",", ""), isCents ? known.places : 0);
    const broken = [
      ["minimum", "at least", (limit) => digits < limit],
      ["exclusiveMinimum", "more than", (limit) => digits <= limit],
      ["maximum", "at most", (limit) => digits > limit],
      ["exclusiveMaximum", "less than", (limit) => digits >= limit],
    ].find(([name, , breaks]) => name in schema && breaks(Number(schema[name])));
    if (broken) return { fault: `The amount must be ${broken[1]} ${inWholeUnits(schema[broken[0]])} ${known.code}.` };
    return { digits: schema.type === "integer" ? digits : padded(digits, isCents ? 0 : known.places) };
  }

  function read(convert) {
    const { isUnchanged, digits, fault = "" } = parsed();
    input.setCustomValidity(fault);
    return isUnchanged ? (value ?? undefined) : digits && convert(digits);
  }

  input.oninput = () => read(String);
  read(String);
  return { input, unit, read };
}

/** A number's text, times ten to the power of `places`. */
function shifted(text, places) {
  const [, sign, whole, fraction = "", exponent = 0] = text.match(/^(-?)(\d*)(?:\.(\d*))?(?:e([-+]?\d+))?$/i);
  const point = whole.length + places + Number(exponent);
  const digits = "0".repeat(Math.max(-point, 0)) + (whole + fraction).padEnd(point, "0");
  const [before, after] = [digits.slice(0, Math.max(point, 0)).replace(/^0+/, ""), digits.slice(Math.max(point, 0)).replace(/0+$/, "")];
  return (before || after ? sign : "") + (before || "0") + (after && `.${after}`);
}

function padded(text, places) {
  const [whole, fraction = ""] = text.split(".");
  return places || fraction ? `${whole}.${fraction.padEnd(places, "0")}` : whole;
}
