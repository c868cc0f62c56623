import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import {
  ANY,
  alb,
  CLASSIC,
  certificate,
  classic,
  LB,
  listening,
  nlb,
  portsBehind,
  running,
  subnet,
} from './fixtures.js';

const test = suite('load balancers under lag and lost replies');

const secure = (names, rules) =>
  listening(alb, { port: 80, protocol: 'https', certificates: names.map(certificate), forward: 'blue', rules });
const classicOn = (instancePort, spec) =>
  classic.with(CLASSIC, {
    listeners: [{ port: 80, protocol: 'ssl', certificate: certificate('a'), instancePort, ...spec }],
    proxyProtocol: true,
  });
const named = nlb.with(LB, { awsName: 'front' }).with('TargetGroup/blue', { awsName: 'blue' });

const CHANGES = {
  'rules, certificates and a port': [
    secure(
      ['a', 'b'],
      [
        { paths: '/old', forward: 'green' },
        { paths: '/kept', forward: 'blue' },
        { paths: '/also', forward: 'blue' },
      ],
    ),
    secure(
      ['c', 'd'],
      [
        { paths: '/also', forward: 'blue' },
        { paths: '/kept', forward: 'blue' },
        { paths: '/new', forward: 'red' },
      ],
    ).with('TargetGroup/blue', { port: 9001 }),
  ],
  'a replacement under fixed names': [
    named,
    named.with(LB, { scheme: 'internal' }).with('TargetGroup/blue', { port: 9001 }),
  ],
  'a Classic listener, policy and subnet': [
    classicOn(8080),
    classicOn(9001, { sslPolicy: 'ELBSecurityPolicy-2016-08' })
      .with('Subnet/a2', subnet(5, 'a'))
      .with(CLASSIC, { subnets: ['a2', 'public-b'], instances: 'web-b' }),
  ],
};

function loseFirstReplies(account) {
  const lost = new Set();
  account.sandbox.intercept(async (call, proceed) => {
    const reply = await proceed();
    const key = call.action + JSON.stringify(call.input);
    if (!call.write || call.service === 'ec2' || lost.has(key)) return reply;
    lost.add(key);
    throw Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
  });
}

for (const [name, [start, goal]] of Object.entries(CHANGES)) {
  test(`${name}: one apply does it while reads lag`, async () => {
    const account = await running(start);
    account.sandbox.options.lagSeconds = 20;
    const { outcome } = await account.attempt(goal, { ...ANY, retries: true });
    account.sandbox.advance(20);
    assert.equal([outcome.failed, (await account.plan(goal)).steps], [[], []]);
    assert.equal(portsBehind(account), [9001]);
  });

  test(`${name}: one apply does it when every write loses its first reply`, async () => {
    const account = await running(start);
    loseFirstReplies(account);
    await account.apply(goal, { ...ANY, retries: true });
    assert.equal(portsBehind(account), [9001]);
  });
}

test.run();
