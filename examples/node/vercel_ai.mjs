// Vercel's AI SDK, with a subagent. What a model's `transformParams` returns is not stored.
// Do not use `prepareStep`: what that returns is carried into the next step.
//
// With a worker running and ANTHROPIC_API_KEY set: npm install && node vercel_ai.mjs
import { anthropic } from "@ai-sdk/anthropic";
import { generateText, stepCountIs, streamText, tool, wrapLanguageModel } from "ai";
import { z } from "zod";
import { FormatterClient } from "./caller.mjs";
import { directive, load, questions, recall, refundsDirective, save, tools } from "./travel.mjs";

const formatter = new FormatterClient();

function withView(model, user, memories) {
  async function transformParams({ params }) {
    const state = load(user, "view_state");
    // Given the tools, it leaves alone the results that a provider parses, such as a screenshot.
    const view = await formatter.view(params.prompt, { memories, state, tools: params.tools });
    save(user, "view_state", view.state);
    const notice = { role: "system", content: view.notice };
    const afterInstructions = view.messages.findIndex(({ role }) => role !== "system");
    return { ...params, prompt: view.messages.toSpliced(afterInstructions, 0, notice) };
  }
  return wrapLanguageModel({ model, middleware: { transformParams } });
}

const claude = anthropic("claude-sonnet-5-6");
const settings = {
  stopWhen: stepCountIs(10),
  // Without it, Anthropic caches nothing.
  providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } },
};

function askRefunds(model) {
  const refunds = { ...settings, model, instructions: refundsDirective, tools };
  return tool({
    description: "Ask the agent that handles refunds.",
    inputSchema: z.object({ request: z.string() }),
    execute: async ({ request }) => (await generateText({ ...refunds, prompt: request })).text,
  });
}

async function answer(user, question) {
  const history = [...(load(user, "history") ?? []), { role: "user", content: question }];
  const model = withView(claude, user, recall(user, question));
  const result = streamText({
    ...settings,
    model,
    instructions: directive,
    messages: history,
    tools: { ...tools, ask_refunds: askRefunds(model) },
  });
  for await (const text of result.textStream) process.stdout.write(text);
  save(user, "history", [...history, ...(await result.responseMessages)]);
}

for await (const [user, question] of questions()) await answer(user, question);
await formatter.close();
