// Calls the worker by direct reply-to. Calls may overlap; it does not reconnect.
import { randomUUID } from "node:crypto";
import amqp from "amqplib";

const url = process.env.IBEX_CONTEXT_FORMATTER_AMQP_URL ?? "amqp://guest:guest@127.0.0.1/";
const queue = process.env.IBEX_CONTEXT_FORMATTER_QUEUE ?? "ibex.context.format";
const replyTo = "amq.rabbitmq.reply-to";
const timeoutMs = 5000;

// JSON would spell an image's bytes as an object, which the AI SDK refuses. It takes base64.
function bytesAsBase64(key, value) {
  return this[key] instanceof Uint8Array ? Buffer.from(this[key]).toString("base64") : value;
}

export class FormatterClient {
  #connection;
  #channel;
  #calls = new Map(); // by correlation id

  async connect() {
    this.#connection = await amqp.connect(url);
    this.#channel = await this.#connection.createChannel();
    const callOf = (message) => this.#calls.get(message.properties.correlationId);
    this.#channel.on("return", (message) => {
      callOf(message)?.reject(new Error(`the queue ${queue} does not exist`));
    });
    // The broker wants the consumer first, on the channel that will publish.
    const onReply = (message) => callOf(message)?.resolve(message.content);
    await this.#channel.consume(replyTo, onReply, { noAck: true });
    return this;
  }

  async format(request) {
    const correlationId = randomUUID();
    const json = JSON.stringify(request, bytesAsBase64);
    let timer;
    const body = await new Promise((resolve, reject) => {
      this.#calls.set(correlationId, { resolve, reject });
      timer = setTimeout(reject, timeoutMs, new Error("no reply; is a worker running?"));
      const expiration = timeoutMs * 0.8; // the rest is for a busy worker to answer in
      const options = { correlationId, replyTo, expiration, mandatory: true };
      this.#channel.sendToQueue(queue, Buffer.from(json), options);
    }).finally(() => {
      clearTimeout(timer);
      this.#calls.delete(correlationId);
    });
    const reply = JSON.parse(body);
    if (reply.status !== "ok") throw new Error(`${reply.error.code}: ${reply.error.message}`);
    return reply;
  }

  close() {
    return this.#connection.close();
  }
}
