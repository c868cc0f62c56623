import { once } from 'node:events';
import { createServer } from 'node:http';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { scratchFile, trueup } from '../support/command.js';
import { Stack } from '../support/stack.js';

const test = suite('the region');

/** Stands in for instance metadata and for an empty account, which has any region but `us-eest-1`. */
const server = createServer(({ url, headers }, response) => {
  if (url === '/latest/api/token') return response.end('token');
  if (url === '/latest/meta-data/placement/region') return response.end('sa-east-1');
  if (headers.authorization.includes('/us-eest-1/')) return response.writeHead(404).end();
  const identity = '<GetCallerIdentityResult><Account>123456789012</Account></GetCallerIdentityResult>';
  const lists = '<DescribeLoadBalancersResult/><DescribeTargetGroupsResult/><DescribeAutoScalingGroupsResult/>';
  response.end(`<Response>${identity}${lists}</Response>`);
});

test.before(() => once(server.listen(0, '127.0.0.1'), 'listening'));
test.after(() => server.close());

function plan(region, flags = [], env = {}) {
  const url = `http://127.0.0.1:${server.address().port}`;
  // Given this endpoint, the SDK asks no other for metadata. The keys are in the environment.
  const metadata = { AWS_EC2_METADATA_SERVICE_ENDPOINT: url, AWS_EC2_METADATA_DISABLED: undefined };
  const input = Stack.named('shop', { region }).text;
  return trueup(['plan', '-', '--format', 'json', ...flags], {
    input,
    env: { AWS_ENDPOINT_URL: url, ...metadata, ...env },
  });
}

async function regionOf(...args) {
  const { code, stdout, stderr } = await plan(...args);
  assert.is(code, 0, stderr);
  return JSON.parse(stdout).region;
}

test('it comes from the flag, the Stack, the environment, the profile, then instance metadata', async () => {
  const profile = { AWS_CONFIG_FILE: scratchFile('config', '[default]\nregion = ca-central-1\n') };
  const env = { ...profile, AWS_REGION: 'ap-south-1' };
  const found = await Promise.all([
    regionOf('eu-west-1', ['--region', 'us-west-2'], env),
    regionOf('eu-west-1', [], env),
    regionOf(undefined, [], env),
    regionOf(undefined, [], profile),
    regionOf(undefined),
  ]);
  assert.equal(found, ['us-west-2', 'eu-west-1', 'ap-south-1', 'ca-central-1', 'sa-east-1']);
});

test('with none, the error says where to set it', async () => {
  assert.match((await plan(undefined, [], { AWS_EC2_METADATA_DISABLED: 'true' })).stderr, 'No region is set');
});

test('an unknown one is refused, unless EC2 answers there', async () => {
  for (const flags of [[], ['--sandbox', scratchFile('sandbox.json')]])
    assert.match((await plan('us-eest-1', flags)).stderr, /"us-eest-1" is not a known region.*Did you mean "us-[ew]/);
  assert.is(await regionOf('eu-east-9'), 'eu-east-9');
});

test.run();
