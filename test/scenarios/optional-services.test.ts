import { readdirSync, readFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../src/model/iam/policy.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { takeSnapshot } from '../../src/workflows/snapshot.js';
import { service } from '../diff/kinds/dns/fixtures.js';
import { Account } from '../support/account.js';

const test = suite('ACM, Route 53, IAM and CloudWatch');

const OPTIONAL = ['acm', 'cloudwatch', 'iam', 'route53'];
const certificates = 'arn:aws:acm:us-east-1:123456789012:certificate/one';

/** It names a certificate and an instance profile that exist already. */
const plain = service
  .with('LoadBalancer/front', {
    dns: undefined,
    listeners: [{ port: 443, protocol: 'https', certificates, forward: 'app' }],
  })
  .with('Instance/app', { instanceProfile: 'reader' });

/** The optional services whose client is loaded, and those that are called, over a stack's whole life. */
async function usedBy(stack) {
  const loaded = new Set();
  const sandbox = new Sandbox();
  const attach = sandbox.attach.bind(sandbox);
  sandbox.attach = (name, ...rest) => loaded.add(name) && attach(name, ...rest);
  const account = new Account(sandbox);
  await account.apply(stack, { allow: ['exposure'] });
  await account.status(stack);
  await takeSnapshot(await account.session(stack));
  await account.destroy(stack);
  const called = new Set(sandbox.calls.map((call) => call.service));
  return [loaded, called].map((names) => OPTIONAL.filter((name) => names.has(name)));
}

test('a stack that uses none calls none, loads none of their clients and is granted none of their calls', async () => {
  assert.equal(await usedBy(plain), [[], []]);
  const actions = policyFor(plain.load().desired).Statement.flatMap(({ Action }) => Action);
  assert.equal(
    actions.filter((action) => OPTIONAL.includes(action.split(':')[0])),
    ['iam:PassRole', 'iam:CreateServiceLinkedRole'],
  );
});

test('a stack that uses some calls and loads only those', async () => {
  const used = ['acm', 'route53'];
  assert.equal(await usedBy(plain.with('Certificate/site', { domains: 'example.com' })), [used, used]);
});

test('nothing loads a client but the first call to its service', () => {
  const isEager = (file) =>
    /^(import|export) (?!type\b)[^;]*from '(@aws-sdk\/[^']+|[^']*\/services\/(acm|cloudwatch|iam|route53)\.js)'/m.test(
      readFileSync(`src/aws/${file}`, 'utf8'),
    );
  assert.equal(
    readdirSync('src/aws').filter((file) => file.endsWith('.ts') && isEager(file)),
    [],
  );
});

test.run();
