import * as assert from 'uvu/assert';
import { HAZARDS } from '../../../../src/model/plan.js';
import { awsError } from '../../../../src/sandbox/index.js';
import { running } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import { Stack } from '../../../support/stack.js';

export const allow = HAZARDS;
export const IMAGE = 'ami-12c6146b';

export const database = Stack.example('database');
export const privateNetwork = Stack.example('private-network');
export const cluster = Stack.example('cluster');

/** One public subnet, 10.1.0.0/24, and the group `db`. */
export const site = database.without('ElasticIp/db', 'Instance/db', 'Volume/data');
export const machine = { image: IMAGE, type: 't3.micro', subnet: 'public-a' };
export const single = site.with('Instance/app', machine);

/** The network that the cluster example looks up. */
export const platform = Stack.named('platform', { vpc: 'main' })
  .with('Vpc/main', { cidr: '10.50.0.0/16', tags: { env: 'prod' } })
  .with('InternetGateway/main')
  .with('RouteTable/private', {
    tags: { tier: 'private' },
    routes: [{ to: '0.0.0.0/0', via: { internetGateway: 'main' } }],
  })
  .with('Subnet/private-a', {
    cidr: '10.50.2.0/24',
    zone: 'us-east-1a',
    routeTable: 'private',
  })
  .with('Subnet/private-b', {
    cidr: '10.50.3.0/24',
    zone: 'us-east-1b',
    routeTable: 'private',
  });

export { running };

export const ec2 = ({ sandbox }, action, input = {}) => sandbox.call('ec2', action, input);

export const instancesIn = (account) =>
  ec2(account, 'DescribeInstances')
    .Reservations.flatMap(({ Instances }) => Instances)
    .filter(({ State }) => !/terminated|shutting-down/.test(State.Name));

export const volumesIn = (account) =>
  ec2(account, 'DescribeVolumes').Volumes.filter(({ State }) => State !== 'deleting');

export const routesIn = (account, table) =>
  Object.fromEntries(
    ec2(account, 'DescribeRouteTables', { RouteTableIds: [table] })
      .RouteTables[0].Routes.filter(({ GatewayId }) => GatewayId !== 'local')
      .map((route) => [
        route.DestinationCidrBlock,
        route.State === 'blackhole'
          ? route.State
          : (route.InstanceId ??
            route.NatGatewayId ??
            route.GatewayId ??
            route.NetworkInterfaceId ??
            route.TransitGatewayId ??
            route.VpcPeeringConnectionId),
      ]),
  );

export async function statusOf(account, stack) {
  const { resources } = await account.status(stack);
  return Object.fromEntries(resources.map(({ address, id, details }) => [address, { id, ...details }]));
}

/** The EC2 actions of an apply, but for tagging. */
export const actionsOf = ({ calls }) => calls.map((call) => call.split(':')[1]).filter((name) => !/Tags$/.test(name));

export function assertOrder(applied, ...expected) {
  assert.equal(
    actionsOf(applied).filter((action) => expected.includes(action)),
    expected,
  );
}

/** Makes a call fail for good, until the returned function is called. */
export const failing = ({ sandbox }, action, code = 'InvalidParameterCombination') =>
  sandbox.intercept((call, proceed) => {
    if (call.action === action && !call.input.DryRun) throw awsError(call.service, code, 'Refused by the test.');
    return proceed();
  });

const counts = ({ sandbox }) =>
  Object.entries(sandbox.inventory()).map(([kind, all]) => `${kind} ${Object.keys(all).length}`);

/** Applies, and expects the same end after a crash at any write. `check` sees each of those accounts. */
export async function applyWithCrashes(account, stack, check = async (_account) => {}) {
  const crashes = await account.crashesOf(stack, { allow });
  const applied = await account.apply(stack, { allow });
  await check(account);
  for (const [index, crashed] of sampleOf([...crashes.entries()])) {
    try {
      await crashed.apply(stack, { allow });
      crashed.sandbox.advance(60);
      assert.equal(counts(crashed), counts(account));
      await check(crashed);
    } catch (error) {
      error.message = `after a crash at write ${index + 1} of ${applied.calls.join(', ')}: ${error.message}`;
      throw error;
    }
  }
  return applied;
}
