import { EventEmitter, once } from 'node:events';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { systemClock } from '../../src/aws/clock.js';
import { withServer } from './local-server.js';
import { lostAmong, request, sendDuring } from './requests.js';

const test = suite('the requests of test:aws');

const PACE = { clock: systemClock, requestsASecond: 200 };

/** Sends until the server has had this many requests. `handle` gets each reply to write, and its number. */
function sendUntil(count, handle) {
  const events = new EventEmitter();
  const sockets = new Set();
  let arrived = 0;
  function onRequest(incoming, reply) {
    sockets.add(incoming.socket);
    handle(reply, ++arrived);
    if (arrived === count) events.emit('enough');
  }
  return withServer(onRequest, async (url) => {
    const enough = once(events, 'enough');
    const requests = await sendDuring(
      () => enough,
      () => request(url),
      PACE,
    );
    return { requests, arrived, connections: sockets.size };
  });
}

test('each request has a connection of its own, and its answer is kept', async () => {
  const { requests, arrived, connections } = await sendUntil(10, (reply) => reply.end('8080 v1\n'));
  assert.equal([requests.length, connections], [arrived, arrived]);
  assert.equal([...new Set(requests.map(({ answer }) => answer))], ['8080 v1']);
});

for (const [what, fail, fault] of [
  ['a 503', (reply) => reply.writeHead(503).end(), 'HTTP 503'],
  ['a redirect', (reply) => reply.writeHead(302, { location: '/' }).end(), 'HTTP 302'],
  ['a reset', (reply) => reply.socket.resetAndDestroy(), 'ECONNRESET'],
  [
    'a reply that is cut short',
    (reply) => reply.writeHead(200, { 'content-length': 9 }).write('80', () => reply.destroy()),
    'ECONNRESET',
  ],
]) {
  test(`${what} among good replies is one lost request, and is not tried again`, async () => {
    const { requests, arrived } = await sendUntil(10, (reply, number) => (number === 4 ? fail(reply) : reply.end()));
    assert.equal(
      lostAmong(requests).map((one) => one.fault),
      [fault],
    );
    assert.is(requests.length, arrived);
  });
}

test('a request that hangs holds up no other, and the last replies are awaited', async () => {
  const held = [];
  const { requests } = await sendUntil(5, (reply, number) => {
    held.push(reply);
    if (number >= 5) for (const one of held.splice(0)) one.writeHead(504).end();
  });
  assert.ok(requests.length >= 5);
  assert.equal(lostAmong(requests), requests);
});

test('silence, before or within the reply, and a closed port are losses', async () => {
  for (const stall of [() => {}, (_, reply) => reply.write('80')])
    assert.equal(await withServer(stall, (url) => request(url, 50)), { fault: 'no reply in time' });
  const closed = await withServer(undefined, (url) => url);
  assert.equal(await request(closed), { fault: 'ECONNREFUSED' });
});

test.run();
