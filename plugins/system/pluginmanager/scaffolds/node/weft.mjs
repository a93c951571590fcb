// weft's plugin protocol: JSON-RPC 2.0 on stdin and stdout, one message per line. Calls run
// concurrently, so a handler must not block. Printed output goes to the log in /plugins.

const MIN_NODE_VERSION = 26;
if (Number.parseInt(process.versions.node) < MIN_NODE_VERSION) {
  console.error(`the plugin requires Node.js ${MIN_NODE_VERSION} or later, but runs on ${process.version}`);
  process.exit(1);
}

const PROTOCOL_VERSION = 1;
const SERVER_ERROR = -32000;
const METHOD_NOT_FOUND = -32601;
// Maps a method to the kind of contribution that its handler provides.
const CONTRIBUTION_KINDS = {
  "command/run": "command", "tool/call": "tool", "screen/open": "screen", "tools/list": "tool_source",
  "hook/decide": "hook", "context/contribute": "context", "provider/stream": "provider", "auth/login": "auth",
  "compactor/compact": "compactor", "adapter/render": "adapter", "service/call": "service",
};

// Redirect stdout to stderr, so that printed output cannot corrupt the protocol stream.
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
const sendMessage = (message) => write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");

const handlers = new Map(); // by method and name
const provides = [];
const calls = new Map(); // incoming calls, by request ID
const screens = new Map(); // by call
const requests = new Map(); // outgoing requests, by request ID
let lastId = 0;
let events = Promise.resolve(); // a promise chain that keeps events in order

/** The initialize parameters: `workspace` and `settings`. */
export let hello = {};

/** A failure that weft reports, or that you throw. The hint says what to do next. */
export class Failure extends Error {
  constructor(message, { hint, code } = {}) {
    super(message);
    Object.assign(this, { hint, code });
  }
}

/** One request from weft, with methods that access its session. */
class Call {
  constructor(params) {
    Object.assign(this, { params, args: params.args ?? "", input: params.input, controller: new AbortController() });
    /** Aborts when weft cancels the call or the screen closes. Pass it to long-running operations. */
    this.signal = this.controller.signal;
  }

  /** Calls any of weft's methods, on behalf of this call and its session. */
  host(method, params) {
    return request(method, { session: this.params.session, call: this.params.call, ...params });
  }

  /** Shows a view beside the transcript. Without one, it removes the panel. */
  panel(key, view) {
    return this.host("session/extend", { key, view });
  }

  /** Stores a value with the session. */
  save(key, data) {
    return this.host("session/save", { key, version: 1, data });
  }

  async load(key, fallback) {
    return (await this.host("session/load", { key }))?.data ?? fallback;
  }
}

/** Serves a method for one contribution, or with the name "" for all. */
export function on(method, name, handler) {
  handlers.set(`${method} ${name}`, handler);
  if (name && CONTRIBUTION_KINDS[method]) provides.push(`${CONTRIBUTION_KINDS[method]}:${name}`);
}

export const command = (name, handler) => on("command/run", name, handler);
export const tool = (name, handler) => on("tool/call", name, handler);
export const screen = (name, handler) => on("screen/open", name, handler);

/** Calls weft. */
export function request(method, params) {
  const { promise, resolve, reject } = Promise.withResolvers();
  sendMessage({ id: ++lastId, method, params });
  requests.set(lastId, ({ result, error }) => (error ? reject(new Failure(error.message, error.data)) : resolve(result)));
  return promise;
}

/** Serves weft until it closes the input. */
export async function run() {
  let pending = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    const lines = chunk.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop();
    for (const line of lines) handleMessage(JSON.parse(line));
  }
  await Promise.race([events, new Promise((resolve) => setTimeout(resolve, 300))]);
  process.exit();
}

function handleMessage(message) {
  const { id, method, params = {} } = message;
  if (method === undefined) {
    requests.get(id)(message);
    requests.delete(id);
  } else if (id !== undefined) {
    handleRequest(id, method, new Call(params));
  } else if (method === "event") {
    events = events.then(() => dispatchCall(method, new Call(params))).catch(console.error);
  } else if (method === "$/cancel") {
    calls.get(params.id)?.controller.abort();
  } else if (method === "screen/close") {
    screens.get(params.call)?.call.controller.abort();
    screens.delete(params.call);
  }
}

async function handleRequest(id, method, call) {
  calls.set(id, call);
  try {
    sendMessage({ id, result: (await dispatchCall(method, call)) ?? null });
  } catch (error) {
    const expected = error instanceof Failure;
    if (!expected && !call.signal.aborted) console.error(error);
    const { message, ...data } = expected
      ? { message: error.message, code: error.code, hint: error.hint }
      : { message: String(error), hint: "/plugins has the stack in the plugin's log" };
    sendMessage({ id, error: { code: data.code === "no_such_method" ? METHOD_NOT_FOUND : SERVER_ERROR, message, data } });
  } finally {
    calls.delete(id);
  }
}

async function dispatchCall(method, call) {
  const { params } = call;
  if (method === "initialize") {
    hello = params;
    return { protocol: PROTOCOL_VERSION, provides };
  }
  if (method === "screen/event") return screens.get(params.call).handle(params.event);
  const name = params.name ?? params.key ?? "";
  const handler = handlers.get(`${method} ${name}`) ?? handlers.get(`${method} `);
  if (!handler) {
    throw new Failure(`the plugin does not serve ${method} ${name}`, { hint: "weft plugin check compares it with its manifest", code: "no_such_method" });
  }
  const result = await handler(call);
  if (method !== "screen/open") return result;
  screens.set(params.call, { call, handle: result });
}
