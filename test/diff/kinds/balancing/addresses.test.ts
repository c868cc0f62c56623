import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account } from '../../../support/account.js';
import { network } from '../../../support/stack.js';
import { guest, inputsOf, subnet } from './fixtures.js';

const test = suite('IP targets');

const byAddress = (...targets) => ({ protocol: 'tcp', port: 80, targetType: 'ip', targets });
const zonesIn = (applied) =>
  inputsOf(applied, 'RegisterTargets')
    .flatMap(({ Targets }) => Targets)
    .map(({ Id, AvailabilityZone = 'its own' }) => `${Id} ${AvailabilityZone}`);

test("an address in the VPC's range and in no subnet is registered for every zone", async () => {
  const account = await Account.running(network.with('Subnet/apps', subnet(7, 'a')));
  const theirs = guest('tenant').with('TargetGroup/ips', byAddress('10.0.7.9', '10.0.200.9', '192.168.0.9'));
  assert.equal(zonesIn(await account.apply(theirs)), ['10.0.200.9 all', '10.0.7.9 its own', '192.168.0.9 all']);
});

test('an address in a subnet that the plan makes is registered after it, in a new VPC or an old one', async () => {
  const stack = network
    .with('Subnet/apps', subnet(7, 'a'))
    .with('TargetGroup/ips', byAddress('10.0.7.9', '10.0.200.9'));
  for (const account of [new Account(), await Account.running(network)]) {
    const stop = account.sandbox.intercept(async ({ action }, proceed) => {
      if (action === 'CreateSubnet') await account.sandbox.clock.sleep(5000);
      return proceed();
    });
    assert.equal(zonesIn(await account.apply(stack)), ['10.0.200.9 all', '10.0.7.9 its own']);
    stop();
  }
});

test.run();
