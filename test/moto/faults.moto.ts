/** The real process, with a proxy between it and moto that kills it, throttles it and loses its replies. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import * as assert from 'uvu/assert';
import { startTrueup } from '../support/command.js';
import { firstService } from '../support/stack.js';
import { converge, destroy, endpoint, envFor, inventory, motoSuite, run } from './moto.js';

const test = motoSuite('faults');

const THROTTLED = {
  ec2: '<Response><Errors><Error><Code>RequestLimitExceeded</Code><Message>Slow down.</Message></Error></Errors></Response>',
  query: '<ErrorResponse><Error><Code>Throttling</Code><Message>Slow down.</Message></Error></ErrorResponse>',
  ssm: '{"__type":"ThrottlingException","message":"Slow down."}',
};

/** `decide` gets each call, and may answer `throttle`, `lose the reply` or `kill`. The last two let the call through. */
async function applyThrough(decide) {
  let isKilled = false;
  const underWay = [];
  async function relay(request, response) {
    const body = await buffer(request).catch(() => undefined);
    if (!body || isKilled) return response.destroy();
    const { authorization, 'content-type': type, 'x-amz-target': target } = request.headers;
    const action = target?.split('.')[1] ?? new URLSearchParams(String(body)).get('Action');
    const service = authorization.split('/')[3];
    const verdict = decide({ action, body: String(body) });
    if (verdict === 'throttle')
      return response.writeHead(service === 'ec2' ? 503 : 400).end(THROTTLED[service] ?? THROTTLED.query);
    if (verdict === 'kill') isKilled = true;
    const headers = { authorization, 'content-type': type, ...(target && { 'x-amz-target': target }) };
    const reply = await fetch(endpoint + request.url, { method: request.method, headers, body });
    const text = await reply.text();
    if (verdict === 'kill') child.kill('SIGKILL');
    if (verdict) return response.destroy();
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') }).end(text);
  }
  const proxy = createServer((request, response) => underWay.push(relay(request, response))).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const { child, ended } = startTrueup(['apply', '-', '--base-dir', 'examples', '--yes'], {
    input: firstService.text,
    env: envFor(`http://127.0.0.1:${proxy.address().port}`),
  });
  const result = await ended;
  await Promise.all(underWay);
  proxy.close();
  return result;
}

/** The kind of each resource in the account, as its id tells it. */
const kindsInAccount = async () =>
  (await inventory()).map((id) => /:(loadbalancer|targetgroup)\//.exec(id)?.[1] ?? id.split('-')[0]).sort();

let found: string[];
let oneOfEverything: string[];

test.before(async () => {
  found = await inventory();
  await converge(firstService);
  oneOfEverything = await kindsInAccount();
  await destroy(firstService);
});

async function expectOneOfEverything() {
  await run('plan', firstService, ['--detailed-exitcode']);
  assert.equal(await kindsInAccount(), oneOfEverything);
  await destroy(firstService);
  assert.equal(await inventory(), found);
}

test('SIGKILL after every third write, with unlock between runs, ends with one of everything', async () => {
  let kills = 0;
  for (;;) {
    let writes = 0;
    const { code, signal, stderr } = await applyThrough(({ action, body }) => {
      const isLock = /trueup-lock-|heartbeat/.test(body) || action === 'DeleteLaunchTemplate';
      return !/^(Describe|Get)/.test(action) && !isLock && ++writes === 3 ? 'kill' : undefined;
    });
    if (signal !== 'SIGKILL') {
      assert.is(code, 0, stderr);
      break;
    }
    assert.ok(++kills < 20, 'the runs make no headway');
    await run('unlock', firstService, ['--yes']);
  }
  assert.ok(kills >= 5, `only ${kills} runs were killed`);
  await expectOneOfEverything();
});

test('one apply survives a fifth of its calls throttled, and lost replies to the creates that take no token', async () => {
  const toLose = new Set(['CreateVpc', 'CreateInternetGateway']);
  let calls = 0;
  const { code, stderr } = await applyThrough(({ action }) => {
    if (++calls % 5 === 0) return 'throttle';
    return toLose.delete(action) ? 'lose the reply' : undefined;
  });
  assert.is(code, 0, stderr);
  assert.is(toLose.size, 0);
  await expectOneOfEverything();
});

test.run();
