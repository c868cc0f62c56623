/** The requests that go through a load balancer while it is changed. */
import { lookup } from 'node:dns/promises';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';

let sent = 0;

/**
 * One request, on a new connection and with no second try. Gives the `answer`, or the `fault` that lost it. A name's
 * addresses are taken in turn, since each is a node of its own.
 */
export async function request(url, timeoutMs = 10_000) {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const { hostname, host } = new URL(url);
    const nodes = await lookup(hostname, { all: true, family: 4 });
    const options = { hostname: nodes[sent++ % nodes.length].address, headers: { host }, agent: false, signal };
    const reply = await new Promise((resolve, reject) => get(url, options, resolve).on('error', reject));
    const body = await text(reply);
    return reply.statusCode === 200 ? { answer: body.trim() } : { fault: `HTTP ${reply.statusCode}` };
  } catch (error) {
    return { fault: signal.aborted ? 'no reply in time' : (error.code ?? error.name) };
  }
}

/**
 * Sends at a steady rate for as long as `work` runs, however slow the replies are, and then waits for the last of them.
 * Gives what became of each request, with the time `at` which it left.
 */
export async function sendDuring(work, send, { clock, requestsASecond }) {
  const replies = [];
  let isOver = false;
  async function keepSending() {
    for (; !isOver; await clock.sleep(1000 / requestsASecond)) {
      const at = clock.now();
      replies.push(send().then((result) => ({ at, ...result })));
    }
  }
  const sending = keepSending();
  try {
    await work();
  } finally {
    isOver = true;
    await sending;
  }
  return Promise.all(replies);
}

export const lostAmong = (requests) => requests.filter(({ fault }) => fault);
