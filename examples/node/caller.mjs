// One call by direct reply-to. With a worker running: npm install && node caller.mjs
import { randomUUID } from "node:crypto";
import amqp from "amqplib";

const url = process.env.IBEX_CONTEXT_FORMATTER_AMQP_URL ?? "amqp://guest:guest@127.0.0.1/";
const queue = process.env.IBEX_CONTEXT_FORMATTER_QUEUE ?? "ibex.context.format";
const replyTo = "amq.rabbitmq.reply-to";
const timeoutMs = 5000;

const request = {
  directive: "You are a travel agent.",
  recentMessages: [{ role: "user", content: "Book me a flight to Lisbon." }],
  memories: [{ memoryId: "m-1", category: "preference", content: "Likes aisle seats." }],
};

const connection = await amqp.connect(url);
try {
  const channel = await connection.createChannel();
  const correlationId = randomUUID();
  const reply = await new Promise((resolve, reject) => {
    setTimeout(reject, timeoutMs, new Error("no reply; is a worker running?")).unref();
    channel.on("return", () => reject(new Error(`the queue ${queue} does not exist`)));
    const onReply = ({ properties, content }) => {
      if (properties.correlationId === correlationId) resolve(JSON.parse(content));
    };
    // The broker wants the consumer first, on the channel that will publish.
    channel.consume(replyTo, onReply, { noAck: true }).then(() => {
      const options = { correlationId, replyTo, expiration: timeoutMs, mandatory: true };
      channel.sendToQueue(queue, Buffer.from(JSON.stringify(request)), options);
    }, reject);
  });
  if (reply.status !== "ok") throw new Error(`${reply.error.code}: ${reply.error.message}`);
  console.log(reply.assembled_context);
} finally {
  await connection.close();
}
