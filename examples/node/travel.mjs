// What your application would supply: instructions, memories, tools, a database and a front end.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { tool } from "ai";
import { z } from "zod";
import travel from "../chat/travel.json" with { type: "json" };

export const { directive, refunds_directive: refundsDirective } = travel;

/** Search a user's memories, by keyword. Like an index that lags, it finds deleted ones too. */
export function recall(user, question) {
  const corrections = load(user, "corrections") ?? {};
  return (travel.memories[user] ?? [])
    .filter(({ keywords }) => keywords.some((word) => question.includes(word)))
    .map(({ id, text }) => ({ id, text: corrections[id] ?? text }));
}

/** The id of every memory that this user has deleted. */
export const deleted = (user) => load(user, "deleted") ?? [];

export const tools = {
  read_guide: tool({
    description: "Read the travel guide's page on a city.",
    inputSchema: z.object({ city: z.string() }),
    execute: ({ city }) => travel.guide[city] ?? "The guide has no such page.",
  }),
  find_trains: tool({
    description: "List the trains from Lisbon to a city.",
    inputSchema: z.object({ city: z.string() }),
    execute: ({ city }) => ({ trains: travel.trains[city] ?? [] }),
  }),
};

const fileOf = (user, name) => `conversations/${encodeURIComponent(user)}.${name}.json`;

/** Return what was last saved, if anything. Here each user has one conversation. */
export function load(user, name) {
  const file = fileOf(user, name);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

export function save(user, name, value) {
  mkdirSync("conversations", { recursive: true });
  writeFileSync(fileOf(user, name), JSON.stringify(value));
}

/** Yield each user and question that is typed, and end the line after each answer. */
export async function* questions() {
  console.error(travel.usage);
  for await (const line of createInterface({ input: process.stdin })) {
    const [, user, typed] = line.match(/\s*(.*?)\s*:\s*(\S.*)/) ?? [];
    if (!typed) continue;
    const [command, id, ...words] = typed.trim().split(/\s+/);
    if (command === "/delete" && id) {
      save(user, "deleted", [...deleted(user), id]);
    } else if (command === "/correct" && words.length) {
      save(user, "corrections", { ...load(user, "corrections"), [id]: words.join(" ") });
    } else {
      yield [user, typed];
      console.log();
    }
  }
}
