// @ts-check
// Calls the worker by direct reply-to. Calls may overlap. If the connection is lost, those in
// flight fail, and the next call connects again.
import { createHash, randomUUID } from "node:crypto";
import { types } from "node:util";
import amqp from "amqplib";

/**
 * @typedef {object} ViewOptions
 * @property {unknown[]} [memories] Strings, objects with a text, or a store's results.
 * @property {string} [state] The last view's `state`.
 * @property {unknown} [directive] Your instructions, to go before the notice in `system`.
 * @property {string} [nonce]
 * @property {(string | number)[]} [forget] The ids or texts of the user's deleted memories.
 * @property {unknown[]} [tools]
 * @property {string[]} [trustedTools] Names or patterns of tools whose results stay as they are.
 * @property {string[]} [memoryAttributes]
 * @property {boolean} [harden]
 * @property {Record<string, unknown>} [metadata] By which `dlq purge` can find a dead letter.
 */

/**
 * @template Message
 * @typedef {object} View What to send to a model on one call. Store only `state`.
 * @property {string} system The directive, then `notice`.
 * @property {string} notice In a framework's hook, add it to the call's own instructions.
 * @property {Message[]} messages
 * @property {string} state
 * @property {Warning[]} warnings
 * @property {number} memoriesIncluded
 */

/**
 * @typedef {{ code: string, path: string | null }} Warning
 * @typedef {object} Reply docs/reply.schema.json describes it.
 * @property {string} assembled_context
 * @property {string} nonce
 * @property {number} memories_included
 * @property {Warning[]} warnings
 * @property {Record<string, any>} metadata
 * @property {Record<string, any>} [manifest]
 */

const REPLY_TO = "amq.rabbitmq.reply-to";

export class RequestRefusedError extends Error {
  /** @param {{ code: string, message: string, details: object[] }} error */
  constructor({ code, message, details }) {
    super(`${code}: ${message}`);
    this.code = code;
    this.details = details;
  }
}

export class FormatterClient {
  #url;
  #queue;
  #timeoutMs;
  /** @type {Promise<Link> | undefined} */
  #link;

  constructor({
    url = process.env.IBEX_CONTEXT_FORMATTER_AMQP_URL ?? "amqp://guest:guest@127.0.0.1/",
    queue = process.env.IBEX_CONTEXT_FORMATTER_QUEUE ?? "ibex.context.format",
    timeoutMs = 5000,
  } = {}) {
    this.#url = url;
    this.#queue = queue;
    this.#timeoutMs = timeoutMs;
  }

  /** Optional, since the first call connects. */
  async connect() {
    await this.#openLink();
    return this;
  }

  /**
   * Call it before every call to the model, with the whole history. What it leaves unchanged is
   * your own objects, and the rest is plain copies.
   * @template Message
   * @param {readonly Message[]} messages
   * @param {ViewOptions} [options]
   * @returns {Promise<View<Message>>}
   */
  async view(messages, { trustedTools, memoryAttributes, harden, ...fields } = {}) {
    const media = new Media();
    const reply = await this.#call({
      ...fields,
      messages: JSON.parse(media.takeOut(toJson(messages))),
      options: { view: true, trustedTools, memoryAttributes, harden },
    });
    const returned = JSON.parse(media.putBack(JSON.stringify(reply.view.messages)));
    return {
      ...reply.view,
      messages: [...withOwnValues(returned, messages)],
      warnings: reply.warnings,
      memoriesIncluded: reply.memories_included,
    };
  }

  /**
   * @param {object} request docs/request.schema.json describes it.
   * @returns {Promise<Reply>}
   */
  format(request) {
    return this.#call(request);
  }

  async close() {
    const opening = this.#link;
    this.#link = undefined;
    await opening?.then((link) => link.close(), ignore);
  }

  /** @param {object} request */
  async #call(request) {
    const body = Buffer.from(toJson(request));
    const link = await this.#openLink();
    const reply = JSON.parse(await link.call(this.#queue, body, this.#timeoutMs));
    if (reply.status !== "ok") throw new RequestRefusedError(reply.error);
    return reply;
  }

  #openLink() {
    if (this.#link) return this.#link;
    const forget = () => {
      if (this.#link === opening) this.#link = undefined;
    };
    const opening = Link.open(this.#url, this.#timeoutMs, forget);
    opening.catch(forget);
    return (this.#link = opening);
  }
}

/** One connection, and the calls that wait on it. */
class Link {
  #connection;
  #channel;
  /** @type {Map<string, { resolve(body: string): void, reject(error: Error): void }>} */
  #calls = new Map(); // by correlation id

  /**
   * @param {string} url
   * @param {number} timeout
   * @param {() => void} onLost
   */
  static async open(url, timeout, onLost) {
    const connection = await amqp.connect(url, { timeout, noDelay: true });
    connection.on("error", ignore); // its channel closes too, and that fails the calls
    try {
      const link = new Link(connection, await connection.createChannel());
      await link.#listen(onLost);
      return link;
    } catch (error) {
      connection.close().catch(ignore);
      throw error;
    }
  }

  /**
   * @param {import("amqplib").ChannelModel} connection
   * @param {import("amqplib").Channel} channel
   */
  constructor(connection, channel) {
    this.#connection = connection;
    this.#channel = channel;
  }

  /** @param {() => void} onLost */
  async #listen(onLost) {
    /** @param {import("amqplib").Message | null} message */
    const callOf = (message) => this.#calls.get(message?.properties.correlationId);
    let failure = new Error("the connection to the broker has ended");
    this.#channel.on("error", (error) => (failure = error));
    this.#channel.on("close", () => {
      onLost();
      for (const call of this.#calls.values()) call.reject(failure);
      setImmediate(() => this.close()); // the broker may have closed only the channel
    });
    this.#channel.on("return", (message) => {
      callOf(message)?.reject(new Error(`the queue ${message.fields.routingKey} does not exist`));
    });
    // The broker wants the consumer first, on the channel that will publish.
    await this.#channel.consume(
      REPLY_TO,
      (message) => callOf(message)?.resolve(String(message?.content)),
      { noAck: true },
    );
  }

  /**
   * @param {string} queue
   * @param {Buffer} body
   * @param {number} timeoutMs
   * @returns {Promise<string>}
   */
  async call(queue, body, timeoutMs) {
    const correlationId = randomUUID();
    const expiration = Math.ceil(timeoutMs * 0.8); // the rest is for a busy worker to answer in
    let timer;
    try {
      return await new Promise((resolve, reject) => {
        this.#calls.set(correlationId, { resolve, reject });
        timer = setTimeout(reject, timeoutMs, new Error("no reply; is a worker running?"));
        const options = { correlationId, replyTo: REPLY_TO, expiration, mandatory: true };
        this.#channel.sendToQueue(queue, body, options);
      });
    } finally {
      clearTimeout(timer);
      this.#calls.delete(correlationId);
    }
  }

  close() {
    return this.#connection.close().catch(ignore); // it may have ended already
  }
}

/** Long runs of base64 stay here, clear of the size limit. The worker needs only their hashes. */
class Media {
  #runs = new Map();

  /** @param {string} json */
  takeOut(json) {
    return json.replace(/(?<=[",])[\w+/=-]{1024}[\w+/=-]*/g, (run) => {
      const standIn = `ibexMedia${createHash("sha256").update(run).digest("hex").slice(0, 32)}`;
      this.#runs.set(standIn, run);
      return standIn;
    });
  }

  /** @param {string} json */
  putBack(json) {
    return json.replace(/ibexMedia[0-9a-f]{32}/g, (standIn) => this.#runs.get(standIn) ?? standIn);
  }
}

/**
 * Bytes are written as base64. Left to itself, JSON would write an ArrayBuffer or a Blob as {}.
 * @param {unknown} document
 */
function toJson(document) {
  return JSON.stringify(document, function (key, value) {
    const given = this[key]; // `value` has been through a Buffer's own toJSON
    if (given instanceof Blob) throw new TypeError("pass `await blob.bytes()` in place of a Blob");
    if (types.isAnyArrayBuffer(given)) return Buffer.from(given).toString("base64");
    if (!ArrayBuffer.isView(given)) return value;
    return Buffer.from(given.buffer, given.byteOffset, given.byteLength).toString("base64");
  });
}

/**
 * Put back the caller's own value wherever nothing changed, so that bytes and URLs stay such.
 * @param {any} returned
 * @param {any} given
 * @returns {any}
 */
function withOwnValues(returned, given) {
  if (toJson(given) === JSON.stringify(returned)) return given;
  if (returned === null || typeof returned !== "object") return returned;
  if (Array.isArray(returned)) return returned.map((item, at) => withOwnValues(item, given?.[at]));
  return Object.fromEntries(
    Object.entries(returned).map(([key, value]) => [key, withOwnValues(value, given?.[key])]),
  );
}

function ignore() {}
