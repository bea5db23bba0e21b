// The tests of examples/node/caller.mjs. scripts/examples runs them beside a broker and a worker.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { test } from "node:test";
import { FormatterClient, RequestRefusedError } from "../../examples/node/caller.mjs";

const hello = [{ role: "user", content: "Hello" }];
const withImage = (image) => ({
  role: "user",
  content: [{ type: "text", text: "Look" }, { type: "image", image }],
});

function clientFor(t, options) {
  const client = new FormatterClient(options);
  t.after(() => client.close());
  return client;
}

/** A way to the broker that can end its connections, or cut off new ones. */
async function proxyFor(t) {
  const url = new URL(process.env.IBEX_CONTEXT_FORMATTER_AMQP_URL);
  const broker = { host: url.hostname, port: url.port };
  const proxy = { sockets: [], isDown: false };
  const server = createServer((client) => {
    if (proxy.isDown) return client.destroy();
    const upstream = connect(broker);
    client.pipe(upstream).pipe(client);
    client.on("close", () => upstream.destroy());
    for (const socket of [client, upstream]) socket.on("error", () => {});
    proxy.sockets.push(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  url.host = `127.0.0.1:${server.address().port}`;
  return Object.assign(proxy, { url: url.href });
}

test("every kind of binary value is sent as base64", async (t) => {
  const bytes = Uint8Array.of(0, 1, 2, 3, 4, 5);
  const shared = new SharedArrayBuffer(2);
  new Uint8Array(shared).set([2, 3]);
  const values = [
    bytes.slice(2, 4).buffer,
    bytes.subarray(2, 4),
    Buffer.from([2, 3]),
    new DataView(bytes.buffer, 2, 2),
    new Uint16Array(bytes.buffer, 2, 1),
    shared,
  ];
  const reply = await clientFor(t).format({ messages: hello, metadata: { values } });
  assert.deepEqual(reply.metadata.values, values.map(() => "AgM="));
});

test("a Blob is refused, not emptied", async (t) => {
  await assert.rejects(clientFor(t).view([withImage(new Blob(["x"]))]), /blob\.bytes/);
});

test("a view holds the caller's own values, and leaves the history as it was", async (t) => {
  for (const image of [new ArrayBuffer(4), randomBytes(4096), new URL("https://example.com/a")]) {
    const history = [...hello, { role: "assistant", content: "Hi" }, withImage(image)];
    const view = await clientFor(t).view(history, { memories: ["Likes tea."] });
    assert.equal(view.messages[0], history[0]);
    assert.match(view.messages[2].content[0].text, /"Likes tea\."\n<\/ibex_memory>\n\nLook$/);
    assert.equal(view.messages[2].content[1].image, image);
    assert.deepEqual(history[2], withImage(image));
    assert.deepEqual([view.warnings, view.memoriesIncluded], [[], 1]);
  }
});

test("30 MB of pictures get their view", async (t) => {
  const history = [1, 2, 3].map(() => withImage(randomBytes(10_000_000).buffer));
  const view = await clientFor(t).view(history, { memories: ["Likes tea."] });
  assert.equal(view.memoriesIncluded, 1);
  assert.equal(view.messages[2].content[1].image, history[2].content[1].image);
});

test("a view's options reach the worker", async (t) => {
  const client = clientFor(t);
  const history = [
    ...hello,
    { role: "assistant", content: [{ type: "tool_use", id: "1", name: "own_notes", input: {} }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "1", content: "A note" }] },
  ];
  const { state } = await client.view(hello, { memories: ["Likes tea."] });
  const options = { state, directive: "Help.", forget: ["Likes tea."], trustedTools: ["own_*"] };
  const view = await client.view(history, options);
  assert.deepEqual(view.messages, history);
  assert.equal(view.system, `Help.\n\n${view.notice}`);
});

test("a refusal has its code, and a missing queue its name", async (t) => {
  await assert.rejects(
    clientFor(t).view(hello, { state: "damaged" }),
    (error) => error instanceof RequestRefusedError && error.code === "invalid_request",
  );
  await assert.rejects(clientFor(t, { queue: "absent" }).view(hello), /queue absent does not/);
});

test("a call in flight fails with its connection, and later ones share a new one", async (t) => {
  const proxy = await proxyFor(t);
  const client = await clientFor(t, { url: proxy.url }).connect();
  proxy.sockets[0].destroy();
  await assert.rejects(client.view(hello), /connection to the broker has ended/);

  proxy.isDown = true;
  await assert.rejects(client.view(hello), /ECONNRESET|EPIPE|Socket closed/);

  proxy.isDown = false;
  const numbers = [1, 2, 3];
  const replies = await Promise.all(numbers.map((n) => client.format({ metadata: { n } })));
  assert.deepEqual(replies.map(({ metadata }) => metadata.n), numbers);
  assert.equal(proxy.sockets.length, 2);
});
