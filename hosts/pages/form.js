// A form made from a JSON Schema. The browser checks what it can, and the server checks the rest.

import { moneyInput } from "./money.js";
import { el, titled } from "./parts.js";

const MAX_DEPTH = 12;
const INPUT_TYPES = { date: "date", "date-time": "datetime-local", time: "time", email: "email", password: "password" };

/**
 * Make the controls for a schema. Put `element` inside a <form>, and call `read()` when that is submitted.
 * `value` fills them in. A field that is left empty is left out, so that its default applies.
 * With `foldOptional`, an object's optional fields are behind a summary, which is open unless that is "closed".
 * `currencyAt(path)` gives the currency of an amount for which the schema names none.
 */
export function schemaForm(schema, { label = "Value", value, foldOptional, currencyAt } = {}) {
  const place = { root: schema, label, value, required: true, depth: 0, foldOptional, currencyAt, path: () => [] };
  const { element, read } = field(schema, place);
  return { element: el("div", { className: "fields" }, element), read };
}

function field(given, place) {
  const schema = resolved(given, place.root);
  const options = (schema.anyOf ?? schema.oneOf ?? []).map((option) => resolved(option, place.root));
  const kinds = options.filter(({ type }) => type !== "null");
  const value = place.value === undefined ? schema.default : place.value;
  place = { ...place, value, hint: place.hint ?? given.description, money: schema["x-money"] ?? place.money };
  if (kinds.length < options.length) {
    const rest = kinds.length === 1 ? kinds[0] : { anyOf: kinds };
    const inner = field(rest, { ...place, value: value ?? null, required: false, nullable: true });
    return { element: inner.element, read: () => inner.read() ?? (place.required || value != null ? null : undefined) };
  }
  if (place.depth > MAX_DEPTH) return json(place);
  if (kinds.length) return isDecimal(kinds) ? number(kinds.find(({ type }) => type === "number"), place, String) : union(kinds, place);
  if ("const" in schema && !place.nullable) return { element: null, read: () => schema.const };
  if (schema.enum || "const" in schema) return choice(schema.enum ?? [schema.const], place);
  if (schema.type === "boolean") return place.nullable ? choice([true, false], place) : checkbox(place);
  if (schema.type === "integer" || schema.type === "number") return number(schema, place, exact);
  if (schema.type === "string") return text(schema, place);
  if (schema.type === "array" && schema.items && !schema.prefixItems) return list(schema, place);
  if (schema.properties) return place.required || (value != null && !place.nullable) ? object(schema, place) : optional(schema, place);
  return json(place);
}

function resolved(schema, root) {
  const target = schema.$ref && root.$defs?.[schema.$ref.split("/").pop()];
  return target ? { ...target, ...schema, $ref: undefined } : schema;
}

const isDecimal = (kinds) => kinds.map(({ type }) => type).join() === "number,string";
// A whole number that JavaScript would round is sent as text.
const exact = (digits) => (/^-?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits)) ? digits : Number(digits));
const inside = ({ root, depth, path, currencyAt }, more) => ({ root, depth: depth + 1, path, currencyAt, required: true, ...more });

function labelled(control, { label, hint, required }) {
  control.ariaLabel = label;
  control.ariaDescription = hint ?? null;
  control.required = required && control.type !== "checkbox";
  const name = el("span", {}, label, control.required && el("span", { className: "quiet", ariaHidden: true }, " *"));
  return el("label", {}, name, control, hint && el("small", { className: "quiet" }, hint));
}

function text(schema, place) {
  const type = INPUT_TYPES[schema.format];
  const input = type ? el("input", { type }) : el("textarea", { rows: 1, dir: "auto" });
  if (schema.maxLength !== undefined) input.maxLength = schema.maxLength;
  if (schema.minLength !== undefined) input.minLength = schema.minLength;
  const isMoment = schema.format === "date-time";
  input.value = (isMoment && place.value ? localTime(place.value) : place.value) ?? "";
  const first = input.value;
  const read = () => {
    if (input.value === first) return place.value ?? undefined;
    if (input.value === "") return schema.format || place.nullable ? undefined : "";
    return isMoment ? new Date(input.value).toISOString() : input.value;
  };
  return { element: labelled(input, { ...place, required: place.required && place.value !== "" }), read };
}

function localTime(moment) {
  const date = new Date(moment);
  return Number.isNaN(date.getTime()) ? "" : new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function number(schema, place, convert) {
  const currency = () => (place.money.code ? place.money : place.currencyAt?.(place.path()));
  if (place.money && currency()) {
    const { input, unit, read } = moneyInput(schema, place.value, place.money.cents, currency);
    const label = place.label.replace(/^Cents$/, "Amount").replace(/( in)? cents$/, "");
    const element = labelled(input, { ...place, label });
    element.firstChild.append(unit);
    return { element, read: () => read(convert) };
  }
  if (place.money?.cents) place = { ...place, hint: [place.hint, "In the currency's smallest unit, such as cents."].filter(Boolean).join(" ") };
  const isWhole = schema.type === "integer";
  const input = el("input", { type: "number", step: isWhole ? 1 : "any", value: place.value ?? "" });
  input.min = schema.minimum ?? (schema.exclusiveMinimum === undefined ? "" : schema.exclusiveMinimum + isWhole);
  input.max = schema.maximum ?? (schema.exclusiveMaximum === undefined ? "" : schema.exclusiveMaximum - isWhole);
  return { element: labelled(input, place), read: () => (input.value === "" ? undefined : convert(input.value)) };
}

function checkbox(place) {
  const input = el("input", { type: "checkbox", checked: place.value === true });
  return { element: labelled(input, place), read: () => input.checked };
}

function choice(values, place) {
  const words = (value) => (typeof value === "boolean" ? (value ? "Yes" : "No") : String(value));
  const options = values.map((value, index) => el("option", { value: index, selected: value === place.value }, words(value)));
  const select = el("select", {}, el("option", { value: "" }), ...options);
  return { element: labelled(select, place), read: () => values[select.value] };
}

/** For a type that has no better control, such as a dictionary or a tuple. */
function json(place) {
  const input = el("textarea", { rows: 1, spellcheck: false, value: place.value == null ? "" : JSON.stringify(place.value) });
  const read = () => (input.value.trim() ? JSON.parse(input.value) : undefined);
  input.oninput = () => {
    try {
      read();
      input.setCustomValidity("");
    } catch {
      input.setCustomValidity('Write JSON, such as {"size": 2}, [1, 2] or "text".');
    }
  };
  return { element: labelled(input, { ...place, hint: [place.hint, "In JSON."].filter(Boolean).join(" ") }), read };
}

function group(place, ...children) {
  const hint = place.hint && el("small", { className: "quiet" }, place.hint);
  return el("fieldset", { className: "fields" }, el("legend", {}, place.label), hint, ...children);
}

function object(schema, place, isBare = place.depth === 0) {
  const fields = Object.entries(schema.properties).map(([key, property]) => {
    const required = schema.required?.includes(key) ?? false;
    const isOwnTitle = property.title && property.title.toLowerCase() !== titled(key).toLowerCase();
    const [label, path] = [isOwnTitle ? property.title : titled(key), () => [...place.path(), key]];
    return { key, required, ...field(property, inside(place, { label, required, path, value: place.value?.[key] })) };
  });
  const folded = place.foldOptional ? fields.filter(({ required, element }) => !required && element) : [];
  const elements = fields.filter((each) => !folded.includes(each)).map(({ element }) => element);
  if (folded.length) {
    const more = el("div", { className: "fields" }, ...folded.map(({ element }) => element));
    const details = el("details", { open: place.foldOptional !== "closed" }, el("summary", {}, "Optional fields"), more);
    details.addEventListener("invalid", () => (details.open = true), true);
    elements.push(details);
  }
  const extra = Object.entries(place.value ?? {}).filter(([key]) => !Object.hasOwn(schema.properties, key));
  const read = () => Object.fromEntries([...fields.map(({ key, read }) => [key, read()]), ...extra].filter(([, value]) => value !== undefined));
  return { element: isBare ? el("div", { className: "fields" }, ...elements) : group(place, ...elements), read };
}

/** Its fields are made only when they are asked for, since a model may hold another of its own kind. */
function optional(schema, place) {
  const toggle = el("input", { type: "checkbox", checked: place.value != null });
  const slot = el("div", { className: "nested" });
  let inner;
  toggle.onchange = () => {
    inner = toggle.checked ? object(schema, { ...place, foldOptional: undefined }, true) : null;
    slot.replaceChildren(inner?.element ?? "");
  };
  toggle.onchange();
  return { element: el("div", {}, labelled(toggle, place), slot), read: () => inner?.read() };
}

function union(kinds, place) {
  const names = kinds.map((kind, index) => kind.title ?? titled(kind.format ?? kind.type ?? `kind ${index + 1}`));
  const given = place.value == null ? -1 : kinds.findIndex((kind) => fits(kind, place.value));
  const select = el("select", {}, el("option", { value: "" }), ...names.map((name, value) => el("option", { value, selected: value === given }, name)));
  const slot = el("div", { className: "nested" });
  let inner;
  select.onchange = () => {
    const value = Number(select.value) === given ? place.value : undefined;
    inner = kinds[select.value] && field(kinds[select.value], inside(place, { label: names[select.value], value, money: place.money }));
    slot.replaceChildren(inner?.element ?? "");
  };
  select.onchange();
  return { element: el("div", {}, labelled(select, place), slot), read: () => inner?.read() };
}

function fits({ type, properties = {}, required = [] }, value) {
  const own = Array.isArray(value) ? "array" : typeof value;
  if (type !== own && !(type === "integer" && Number.isInteger(value))) return false;
  const hasTags = Object.entries(properties).every(([key, each]) => !("const" in each) || each.const === value[key]);
  return hasTags && required.every((key) => key in value);
}

function list(schema, place) {
  const items = [];
  const changed = () => rows.dispatchEvent(new Event("input", { bubbles: true }));
  const rows = el("div", { className: "fields" });
  let made = 0;
  const add = (value) => {
    const label = `${place.label} ${(made += 1)}`;
    const item = { place: items.length };
    items.push(item);
    Object.assign(item, field(schema.items, inside(place, { label, value, money: place.money, path: () => [...place.path(), item.place] })));
    const onclick = () => {
      items.splice(item.place, 1);
      items.forEach((each, index) => (each.place = index));
      row.remove();
      more.focus();
      changed();
    };
    const row = el("div", { className: "item" }, item.element, el("button", { type: "button", ariaLabel: `Remove ${label}`, onclick }, "Remove"));
    rows.append(row);
    return row;
  };
  const onclick = () => (add().querySelector("input, textarea, select")?.focus(), changed());
  const more = el("button", { type: "button", ariaLabel: `Add to ${place.label}`, onclick }, "Add");
  for (const value of place.value ?? Array.from({ length: place.required ? (schema.minItems ?? 0) : 0 })) add(value);
  const read = () => (items.length || place.required || place.value?.length ? items.map((item) => item.read() ?? null) : undefined);
  return { element: group(place, rows, more), read };
}
