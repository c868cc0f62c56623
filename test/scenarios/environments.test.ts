// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are a shell's variables
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { apply, load, Sandbox } from '../../src/index.js';
import { listStacks } from '../../src/workflows/status.js';
import { Account, changesOf } from '../support/account.js';
import { readJson, scratchFile, trueup } from '../support/command.js';
import { failureOf } from '../support/refusals.js';
import { applySaved, saved } from '../support/saved-plans.js';
import { network, Stack } from '../support/stack.js';

const test = suite('environments, from the files to AWS');

const EXAMPLE = 'examples/environments.yaml';
const blog = Stack.example('environments');
const [dev, prod] = [blog.in('dev'), blog.in('prod')];

let both: Account;
let sandboxFile: string;

test.before(async () => {
  both = await Account.running(dev, prod);
  sandboxFile = scratchFile('aws.json', JSON.stringify(both.sandbox));
});

const sizesIn = ({ sandbox }) =>
  sandbox
    .call('autoscaling', 'DescribeAutoScalingGroups', {})
    .AutoScalingGroups.map((pool) => `${pool.MinSize}-${pool.MaxSize}`)
    .sort();

test('two environments stand side by side, and a new release touches only its own', async () => {
  assert.equal(sizesIn(both), ['1-2', '2-6']);
  const account = both.copy();
  const { plan } = await account.apply(blog.in('dev', { release: '2' }));
  assert.equal(changesOf(plan), ['update LaunchTemplate/web', 'update AutoScalingGroup/web']);
  assert.equal((await account.plan(prod)).steps, []);
});

test("introducing values leaves the shell's variables byte for byte, and replaces no instance", async () => {
  const userData = '#!/bin/sh\nZONE=$(hostname)\necho "${ZONE}" $$ $ZONE $(ZONE) ${aws:username} > /tmp/pid.$$\n';
  const machine = { image: 'ami-12c6146b', type: 't3.micro', subnet: 'public-a', userData };
  const before = network.with('Instance/app', machine);
  const account = await Account.running(before);
  const after = before
    .with('Stack', { values: { ZONE: 'a' } })
    .with('Subnet/public-a', { zone: '$(stack.region)$(values.ZONE)' });
  assert.equal((await account.plan(after)).steps, []);
  const [{ userData: sent }] = Object.values((await Account.running(after)).sandbox.state.instances);
  assert.is(atob(sent), userData);
});

test('a misspelt value of production, or one that names no resource, stops the run before any call', async () => {
  const { environments, values } = blog.spec('Stack');
  const inProd = (own) =>
    prod.with('Stack', {
      values: { ...values, group: 'web' },
      environments: { ...environments, prod: { values: { visitors: [], ...own } } },
    });
  const calls = both.sandbox.calls.length;
  assert.match(
    await both.refusal(inProd({ szie: { max: 12 } })),
    /^stack.yaml:\d+:\d+ .*no value "szie". Did you mean "size"\?/,
  );
  const aimed = inProd({ group: 'wbe' }).with('AutoScalingGroup/web', { targetGroups: ['$(values.group)'] });
  assert.match(
    await both.refusal(aimed),
    /^stack.yaml:\d+:\d+ .*Did you mean "web"\? \$\(values.group\) is set at stack.yaml:\d+/,
  );
  assert.is(both.sandbox.calls.length, calls);
  assert.equal(sizesIn(both), ['1-2', '2-6']);
});

test('a saved plan keeps its environment and its values', async () => {
  const account = both.copy();
  const file = await saved(account, blog.in('prod', { 'size.max': '9' }));
  assert.match(await failureOf(applySaved(account, file, { env: 'dev' })), 'is for the environment prod, not dev');
  await applySaved(account, file, { env: 'prod' });
  assert.equal(sizesIn(account), ['1-2', '2-9']);
  const first = 'test/fixtures/v1/saved-plan.json';
  assert.match(await failureOf(applySaved(account, first, { env: 'prod' })), 'is for no environment');
});

test('the library takes an environment and values', async () => {
  const sandbox = new Sandbox();
  const { plan } = await apply(await load(EXAMPLE, { env: 'prod', set: { 'size.max': 3, visitors: ['10.0.0.0/8'] } }), {
    sandbox,
  });
  assert.equal([plan.stack, ...sizesIn({ sandbox })], ['blog-prod', '2-3']);
});

test("any stack's role can list the stacks, those with only a rule, a route or an optional service too", async () => {
  const account = both.copy();
  const [vpc, group, table, gateway] = await Promise.all(
    ['Vpc/main', 'SecurityGroup/web', 'RouteTable/public', 'InternetGateway/main'].map((address) =>
      account.idOf(dev, address),
    ),
  );
  const routes = [{ to: '100.96.0.0/24', via: { internetGateway: gateway } }];
  for (const guest of [
    Stack.named('rules', { vpc }).with('SecurityGroupRules/a', { group, ingress: [{ ports: 22, from: '10.0.0.0/8' }] }),
    Stack.named('routes', { vpc }).with('RouteSet/a', { table, within: '100.96.0.0/16', routes }),
    Stack.named('lists').with('PrefixList/a', { entries: ['10.0.0.0/8'] }),
  ]) {
    await account.apply(guest);
  }
  const { stacks } = await listStacks(await account.sessionInRole(Stack.named('nobody')));
  const counts = await Promise.all([dev, prod].map(async (one) => (await account.status(one)).resources.length));
  assert.equal(
    stacks.map(({ name, resources, services }) => [name, resources, services.length]),
    [
      ['blog-dev', counts[0], 0],
      ['blog-prod', counts[1], 0],
      ['lists', 0, 1],
      ['routes', 1, 0],
      ['rules', 1, 0],
    ],
  );
});

const run = (...args) => trueup([...args, '--sandbox', sandboxFile]);

test('stacks names them, and status needs only a name', async () => {
  assert.match((await run('stacks')).stdout, /^blog-dev {3}\d+ resources\nblog-prod {2}\d+ resources\n/m);
  const [byName, byFiles] = [
    await run('status', '--stack', 'blog-prod'),
    await run('status', EXAMPLE, '--env', 'prod'),
  ];
  assert.match(byName.stdout, 'LoadBalancer/web');
  assert.is(byName.stdout, byFiles.stdout);
  assert.match((await run('status', '--stack', 'blog')).stderr, 'owns nothing');
  assert.match((await run('status', '--env', 'prod')).stderr, 'Give their paths');
});

test('validate checks every environment', async () => {
  const { environments } = JSON.parse((await trueup(['validate', EXAMPLE, '--format', 'json'])).stdout);
  assert.equal(
    environments.map(({ environment, stack }) => `${environment} ${stack}`),
    ['dev blog-dev', 'prod blog-prod'],
  );
});

test('render prints the filled-in manifests, and without their user data they cannot be applied', async () => {
  const { stdout } = await trueup(['render', EXAMPLE, '--env', 'prod', '--set', 'release=s3cret,a=b']);
  for (const line of ['name: blog-prod', 'zone: us-east-1b', 'size: { min: 2, max: 6 }']) assert.match(stdout, line);
  assert.not.match(stdout, /s3cret|systemctl|\$\(|bastion/);
  assert.match((await trueup(['validate', '-'], { input: stdout })).stderr, /^[^\n]*no field "withheld"[^\n]*\n$/);
});

test('a --set without its name is not quoted, and a saved plan takes none', async () => {
  assert.match((await run('plan', EXAMPLE, '--env', 'dev', '--set', 's3cret')).stderr, /^--set takes NAME=VALUE[^3]*$/);
  const file = scratchFile('plan.json');
  const planned = await run('plan', EXAMPLE, '--env', 'dev', '--set', 'release=s3cret', '--steps', '--out', file);
  assert.not.match(planned.stdout + planned.stderr + JSON.stringify(readJson(file).plan), 's3cret');
  const { code, stderr } = await run('apply', '--plan', file, '--set', 'release=s3cret', '--yes');
  assert.is(code, 1);
  assert.not.match(stderr, 's3cret');
});

test.run();
