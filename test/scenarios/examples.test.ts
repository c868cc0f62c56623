/** What the sandbox cannot tell about an example: there, every port answers and every instance type launches. */
import { readdirSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account } from '../support/account.js';
import { works } from '../support/moto-server.js';
import { firstService, hostsOf, Stack } from '../support/stack.js';
import { statusFrom } from './machine.js';

const test = suite('the examples, as AWS would run them');
const testWithPython = works('python3') ? test : test.skip;

/** The types that an account on AWS's free plan can launch. */
const FREE_TYPES = ['t3.micro', 't3.small', 't4g.micro', 't4g.small', 'c7i-flex.large', 'm7i-flex.large'];

/** The least deregistration delay that outlasts the time for which a load balancer goes on sending. */
const LEAST_DELAY = { application: 60, classic: 60, network: 180 };

const examples = readdirSync('examples')
  .filter((file) => file.endsWith('.yaml'))
  .map((file) => file.replace('.yaml', ''))
  .map((name) => [name, Stack.example(name)]);

const hasTargets = ({ documents }) => documents.some(({ kind }) => /^(TargetGroup|ClassicLoadBalancer)$/.test(kind));

async function stateOf(stack) {
  const needs = stack.spec('Vpc/main') ? [] : [Stack.example('shared-network')];
  return (await Account.running(...needs, ...hostsOf(stack), stack)).sandbox.state;
}

/** Each target group and Classic load balancer, with the requests that its machines get. */
function registriesIn({ targetGroups, loadBalancers, classicLoadBalancers }) {
  const groups = Object.values(targetGroups).map(({ port, healthCheck, ...group }) => ({
    type: loadBalancers[group.loadBalancerArn].type,
    delay: Number(group.attributes['deregistration_delay.timeout_seconds']),
    ids: Object.values(group.targets).map(({ id }) => id),
    requests: [`${port}/`, `${Number(healthCheck.port) || port}${healthCheck.path ?? '/'}`],
  }));
  const classics = Object.values(classicLoadBalancers).map(({ attributes, listeners, healthCheck, instances }) => ({
    type: 'classic',
    delay: attributes.ConnectionDraining.Enabled ? attributes.ConnectionDraining.Timeout : 0,
    ids: Object.keys(instances),
    requests: [...listeners.map(({ instancePort }) => `${instancePort}/`), healthCheck.target.split(':')[1]],
  }));
  return [...groups, ...classics];
}

/** Each health check or plain request that a target would not answer with 200. */
async function faultsOf(stack) {
  const state = await stateOf(stack);
  const asked = new Map();
  for (const { ids, requests } of registriesIn(state)) {
    assert.ok(ids.length > 0);
    for (const { imageId, userData = '' } of ids.map((id) => state.instances[id])) {
      assert.match(state.images[imageId].name, /^al2023-ami-2023/);
      for (const request of requests) asked.set(request + userData, [request, atob(userData)]);
    }
  }
  const faults = [];
  for (const [request, script] of asked.values()) {
    const status = await statusFrom(script, Number.parseInt(request, 10), request.replace(/^\d+/, ''));
    if (status !== 200) faults.push(`${request}: ${status}`);
  }
  return faults;
}

for (const [name, stack] of examples.filter(([, one]) => hasTargets(one))) {
  testWithPython(`${name}: every target passes its health check and serves, with nothing installed`, async () => {
    assert.equal(await faultsOf(stack), []);
  });

  test(`${name}: a pool's members drain for as long as the load balancer may still send`, async () => {
    const state = await stateOf(stack);
    const members = Object.values(state.autoScalingGroups).flatMap((pool) => pool.members.map(({ id }) => id));
    const tooShort = ({ ids, type, delay }) => ids.some((id) => members.includes(id)) && delay < LEAST_DELAY[type];
    assert.equal(registriesIn(state).filter(tooShort), []);
  });
}

testWithPython('the first service also answers on the port to which the first steps move it', async () => {
  assert.equal(await faultsOf(firstService.with('TargetGroup/web', { port: 9090 })), []);
});

testWithPython('a wrong port, a wrong path, no user data and an install are all noticed', async () => {
  const withGroup = (spec) => firstService.with('TargetGroup/web', spec);
  const withScript = (userData) => firstService.with('Instance/web-a', { userData });
  assert.equal(await faultsOf(withGroup({ port: 7070 })), ['7070/: no server']);
  assert.equal(await faultsOf(withGroup({ healthCheck: { path: '/healthz' } })), ['8080/healthz: 404']);
  assert.equal(await faultsOf(withScript(undefined)), ['8080/: no script']);
  const installing = await faultsOf(withScript('#!/bin/sh\ndnf install -y nginx 2>&-\n')).catch((error) => error);
  assert.is(installing.status, 127);
});

test('every example that needs no cluster of its own launches on the free plan', () => {
  const types = examples
    .filter(([name]) => name !== 'kops-pool')
    .flatMap(([, { documents }]) => documents.filter(({ kind }) => /^(Instance|LaunchTemplate)$/.test(kind)))
    .map(({ spec }) => spec.type);
  assert.equal(
    types.filter((type) => !FREE_TYPES.includes(type)),
    [],
  );
});

test.run();
