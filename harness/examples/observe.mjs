// Loaded before the Node example, to take the notes that observe.py takes of a Python one.
import { appendFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { FormatterClient } from "../../examples/node/caller.mjs";

const besideTheExample = createRequire(new URL("../../examples/node/", import.meta.url));
const { modelMessageSchema } = await import(pathToFileURL(besideTheExample.resolve("ai")));

// The type of a value and of everything in it. An undefined member counts as an absent one.
function kinds(value) {
  if (value === null || typeof value !== "object") return typeof value;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return [value.constructor, new Map(members.map(([key, member]) => [key, kinds(member)]))];
}

const { format } = FormatterClient.prototype;
FormatterClient.prototype.format = async function (request) {
  const reply = await format.call(this, request);
  const note = {
    nonce: reply.nonce,
    messages: reply.chat.messages.length,
    warnings: reply.warnings.map(({ code }) => code),
    type_error: modelMessageSchema.array().safeParse(reply.chat.messages).error?.message ?? "",
    keeps_kinds: isDeepStrictEqual(kinds(reply.chat.messages), kinds(request.messages)),
  };
  appendFileSync(process.env.EXAMPLE_NOTES, `${JSON.stringify(note)}\n`);
  return reply;
};
