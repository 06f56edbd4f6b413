// The files of a message: choosing them, encoding them for the router, and showing those that were sent.

import { Problem, complain, getBlob, runPath } from "./api.js";
import { bubble, el } from "./parts.js";

// The server enforces the limit. It is repeated here because a server may close the connection in the middle of a
// large upload, and the browser then never sees the reason.
const MAX_BYTES = 20_000_000;
// Browsers give these suffixes no type, or a different one on each system.
const TYPES = { csv: "text/csv", md: "text/markdown", markdown: "text/markdown", log: "text/plain" };

export async function encoded(files) {
  if (files.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES) {
    throw new Problem(413, `One message can carry ${MAX_BYTES / 1e6} MB of files. Remove some, or send smaller ones.`);
  }
  return Promise.all(files.map(encodeOne));
}

function encodeOne(file) {
  const media_type = TYPES[file.name.split(".").pop().toLowerCase()] ?? (file.type || "application/octet-stream");
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, media_type, data: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(new Problem(400, `${file.name} cannot be read. Remove it, and attach it again.`));
    reader.readAsDataURL(file);
  });
}

/** A message with a button for each of its files. A file that has no id has not been read by the run yet. */
export function bubbleWithFiles(runId, message, names) {
  const shown = bubble(message, names);
  shown.append(...(message.files ?? []).map((file) => attachment(runId, file)));
  return shown;
}

function attachment(runId, { id, name, media_type }) {
  const label = name ?? "Attachment";
  if (!id) return el("span", { className: "file" }, label);
  // A plain link could not send the bearer token, so the file is fetched and then given a local address.
  let address;
  const load = async () => (address ??= URL.createObjectURL(await getBlob(runPath(runId, `/files/${id}`))));
  const save = () => load().then((href) => el("a", { href, download: label }).click(), complain);
  const picture = media_type.startsWith("image/") && el("img", { alt: "" });
  if (picture) {
    picture.onerror = () => picture.remove();
    load().then((src) => (picture.src = src), picture.onerror);
  }
  return el("button", { type: "button", className: "file", ariaLabel: `Download ${label}`, onclick: save }, picture, label);
}
