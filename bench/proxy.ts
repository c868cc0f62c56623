/** Stands before an emulator and answers each read from memory after a fixed delay, so that its speed does not count. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import { rateLimiter } from './limits.js';
import { errorFor, readRequest } from './wire.js';

const LATENCY_MS = 50;

const isRead = (action) => /^(Describe|Get|List)/.test(action);

const isPassedOn = ([header]) => /^(authorization|content-type|location|x-amzn?-(target|query|errortype))/.test(header);

export function motoServer(address) {
  // moto is not safe for calls side by side.
  const inTurn = pLimit(1);
  // The lock would be lost behind hundreds of writes, and its heartbeat touches nothing else.
  const queueFor = (body) => (body.includes('heartbeat') ? (send) => send() : inTurn);
  return ({ method, url, headers, body }) =>
    queueFor(body)(async () => {
      const options = { method, headers: Object.entries(headers).filter(isPassedOn) };
      const reply = await fetch(address + url, { ...options, body: body.length > 0 ? body : undefined });
      return {
        status: reply.status,
        headers: Object.fromEntries([...reply.headers].filter(isPassedOn)),
        body: Buffer.from(await reply.arrayBuffer()),
      };
    });
}

/** `forward` gives the emulator's reply to a request. */
export async function startProxy(forward) {
  const remembered = new Map();
  let refusalFor: ReturnType<typeof rateLimiter> | undefined;
  let counts: Record<string, number>;
  let isReplaying: boolean;

  function answer(request) {
    const refusal = refusalFor?.(request);
    counts[refusal ? 'throttled' : 'calls']++;
    if (refusal) return refusal;
    if (!isRead(request.action)) {
      // trueup's lock changes nothing that a plan reads.
      const isLock = /trueup-lock-|heartbeat|Action=DeleteLaunchTemplate&/.test(request.body);
      return forward(request).finally(() => isLock || remembered.clear());
    }
    // moto issues a certificate when time has passed, with no write.
    if (!remembered.has(request.key) || (!isReplaying && request.service === 'acm')) {
      counts.forwarded++;
      remembered.set(request.key, forward(request));
    }
    return remembered.get(request.key);
  }

  /** A failure is the tool's to report. Thrown here, it would end the whole benchmark. */
  async function reply(message) {
    const request = await readRequest(message);
    try {
      return await answer(request);
    } catch (error) {
      console.error(error);
      remembered.delete(request.key);
      return errorFor(request, 500, 'InternalFailure');
    }
  }

  const server = createServer((message, response) =>
    Promise.all([reply(message), setTimeout(LATENCY_MS)]).then(
      ([{ status, headers, body }]) => response.writeHead(status, headers).end(body),
      () => response.destroy(),
    ),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');

  /** Starts a run with full buckets, and returns its counts as they grow. */
  function begin({ limited = false, writes = false } = {}) {
    refusalFor = limited ? rateLimiter() : undefined;
    isReplaying = !writes;
    counts = { calls: 0, throttled: 0, forwarded: 0 };
    return counts;
  }
  begin();
  return { url: `http://127.0.0.1:${server.address().port}`, begin, stop: () => server.close().closeAllConnections() };
}
