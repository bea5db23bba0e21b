// What your application would supply: instructions, memories, tools, a database and a front end.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { tool } from "ai";
import { z } from "zod";
import travel from "../chat/travel.json" with { type: "json" };

export const { directive, refunds_directive: refundsDirective } = travel;

/** Search a user's memories, by keyword. */
export function recall(user, question) {
  return Object.entries(travel.memories[user] ?? {})
    .filter(([, words]) => words.some((word) => question.includes(word)))
    .map(([text]) => text);
}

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
  console.error("Type lines such as: ana: What should I see around Lisbon?");
  for await (const line of createInterface({ input: process.stdin })) {
    const [, user, question] = line.match(/(.*?):\s*(\S.*)/) ?? [];
    if (!question) continue;
    yield [user.trim(), question];
    console.log();
  }
}
