/** moto has no requests to count, so a canary is followed up to its plan. */
import { Route53 } from '@aws-sdk/client-route-53';
import * as assert from 'uvu/assert';
import { Stack } from '../support/stack.js';
import { config, motoSuite, run } from './moto.js';

const test = motoSuite('the production example');

const production = Stack.example('production');

test.before(() => new Route53(config).createHostedZone({ Name: 'example.com', CallerReference: 'one' }));

for (const env of ['dev', 'prod'])
  test(`it applies as ${env}, and a new release plans a canary`, async () => {
    const flags = ['--env', env];
    await run('apply', production, [...flags, '--yes', '--timeout', '30']);
    await run('plan', production, [...flags, '--detailed-exitcode']);
    const { stdout } = await run('plan', production, [...flags, '--set', 'release=2']);
    assert.match(stdout, 'Apply gives the new AutoScalingGroup/app 5%, then 25% of the traffic');
    assert.match(stdout, 'No hazards.');
  });

test.run();
