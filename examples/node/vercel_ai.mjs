// Vercel's AI SDK, with a subagent. What a model's `transformParams` returns is not stored.
// Do not use `prepareStep`: what that returns is carried into the next step.
//
// With a worker running and ANTHROPIC_API_KEY set: npm install && node vercel_ai.mjs
import { anthropic } from "@ai-sdk/anthropic";
import { generateText, stepCountIs, streamText, tool, wrapLanguageModel } from "ai";
import { z } from "zod";
import { FormatterClient } from "./caller.mjs";
import { deleted, load, questions, recall, save } from "./travel.mjs";
import { directive, refundsDirective, tools } from "./travel.mjs";

const formatter = new FormatterClient();

function withView(model, user, memories) {
  async function transformParams({ params }) {
    const view = await formatter.view(params.prompt, {
      memories,
      forget: deleted(user),
      state: load(user, "view_state"),
      metadata: { user }, // so that `dlq purge --metadata user=...` finds this user's dead letters
    });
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
  providerOptions: {
    anthropic: {
      cacheControl: { type: "ephemeral" }, // without it, Anthropic caches nothing
      // Without drop_block, Claude refuses a history whose earlier turns have changed.
      thinking: { type: "adaptive", blockBinding: { prefixMismatchBehavior: "drop_block" } },
    },
  },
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
