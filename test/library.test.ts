import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { apply, load, plan, render, Sandbox, snapshot } from '../src/index.js';
import { scratchFile } from './support/command.js';
import { failureOf } from './support/refusals.js';
import { network } from './support/stack.js';

const test = suite('the library');

const loaded = (stack, options?) => load(scratchFile('stack.yaml', stack.text), options);

test('it applies, plans from a snapshot, renders and destroys', async () => {
  const [manifests, sandbox] = [await loaded(network), new Sandbox()];
  const empty = sandbox.inventory();
  await apply(manifests, { sandbox, expect: (await plan(manifests, { sandbox })).digest });
  const offline = await plan(manifests, { snapshot: await snapshot(manifests, { sandbox }) });
  assert.match(render(offline), 'No changes');
  assert.equal(JSON.parse(render(offline, { format: 'json' })), offline);
  await apply(manifests, { sandbox, destroy: true, allow: ['downtime'] });
  assert.equal(sandbox.inventory(), empty);
});

test('a hazard has to be allowed', async () => {
  const manifests = await loaded(network.with('SecurityGroup/web', { ingress: [{ ports: 22, from: '0.0.0.0/0' }] }));
  const sandbox = new Sandbox();
  assert.match(await failureOf(apply(manifests, { sandbox })), 'exposure');
  await apply(manifests, { sandbox, allow: ['exposure:SecurityGroup/web'] });
});

test('a failed read or step is thrown as a TrueupError', async () => {
  const [manifests, sandbox] = [await loaded(network), new Sandbox()];
  sandbox.hooks.deny('ec2:CreateSubnet');
  assert.match(await failureOf(apply(manifests, { sandbox })), 'Failed: Subnet/public-a');
  sandbox.hooks.deny('ec2:DescribeVpcs');
  assert.match(await failureOf(plan(manifests, { sandbox })), 'ec2:DescribeVpcs failed');
});

test('a sandbox in another region is refused, and so is applying to a snapshot', async () => {
  const sandbox = new Sandbox();
  assert.match(await failureOf(plan(await loaded(network, { region: 'eu-west-1' }), { sandbox })), 'not eu-west-1');
  assert.match(await failureOf(apply(await loaded(network), { sandbox, snapshot: {} })), 'cannot be applied to');
});

test.run();
