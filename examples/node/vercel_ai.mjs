// Vercel's AI SDK. What `prepareStep` returns is sent but is not in `responseMessages`. So memories
// join the turn before the run, and the hook contains tool results, which come out the same
// every time.
//
// With a worker running and ANTHROPIC_API_KEY set: npm install && node vercel_ai.mjs
import { randomUUID } from "node:crypto";
import { anthropic } from "@ai-sdk/anthropic";
import { generateText, stepCountIs, tool } from "ai";
import { z } from "zod";
import travel from "../chat/travel.json" with { type: "json" };
import { FormatterClient } from "./caller.mjs";

const formatter = await new FormatterClient().connect();
// Each conversation needs a nonce of its own. Store it with the history.
const conversation = { directive: travel.directive, nonce: randomUUID(), options: { chat: true } };

const readGuide = tool({
  description: "Read the travel guide's page on a city.",
  inputSchema: z.object({ city: z.string() }),
  execute: ({ city }) => travel.guide[city] ?? "The guide has no such page.",
});

let history = [];
for (const [question, memories] of Object.entries(travel.memories_by_question)) {
  history.push({ role: "user", content: question });
  const { chat } = await formatter.format({ ...conversation, messages: history, memories });
  const result = await generateText({
    model: anthropic("claude-sonnet-5-6"),
    instructions: chat.system,
    messages: chat.messages,
    tools: { read_guide: readGuide },
    stopWhen: stepCountIs(10),
    prepareStep: async ({ messages }) => ({
      messages: (await formatter.format({ ...conversation, messages })).chat.messages,
    }),
  });
  history = [...chat.messages, ...result.responseMessages];
  console.log(result.text);
}
await formatter.close();
