import * as assert from 'uvu/assert';
import { HAZARDS } from '../../../../src/model/plan.js';
import { running } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import { firstService, Stack } from '../../../support/stack.js';
import { workingPaths } from '../../../support/traffic.js';

export const LB = 'LoadBalancer/web';
export const CLASSIC = 'ClassicLoadBalancer/web';
export const CLIENT = '203.0.113.7';
export const ANY = { allow: HAZARDS };

export const certificate = (name) => `arn:aws:acm:us-east-1:123456789012:certificate/${name}`;

/** Two machines in two zones, with nothing in front of them. */
export const machines = firstService.without('TargetGroup/web', LB);

export const group = (port, spec = {}) => ({
  protocol: 'http',
  port,
  targets: ['web-a', 'web-b'],
  healthCheck: { interval: 10 },
  deregistrationDelay: 10,
  ...spec,
});

export const front = { scheme: 'internet-facing', subnets: ['public-a', 'public-b'], allowFrom: ['0.0.0.0/0'] };

export const listening = (stack, ...listeners) => stack.with(LB, { listeners });

/** Port 80 leads to `blue`. `green` and `red` stand by, unused. */
function service(type, protocol) {
  return machines
    .with('TargetGroup/blue', group(8001, { protocol }))
    .with('TargetGroup/green', group(8002, { protocol }))
    .with('TargetGroup/red', group(8003, { protocol }))
    .with(LB, { type, ...front, listeners: [{ port: 80, forward: 'blue' }] });
}

export const alb = service('application', 'http');
export const nlb = service('network', 'tcp');

export const classic = machines.with(CLASSIC, {
  ...front,
  listeners: [{ port: 80, protocol: 'http', instancePort: 8080 }],
  instances: ['web-a', 'web-b'],
  healthCheck: { interval: 10 },
});

export const subnet = (index, zone, spec = {}) => ({
  cidr: `10.0.${index}.0/24`,
  zone: `us-east-1${zone}`,
  routeTable: 'public',
  ...spec,
});

export const machineIn = (subnet, spec = {}) => ({ ...machines.spec('Instance/web-a'), subnet, ...spec });

export { running };

/** A stack that owns nothing of the VPC that it lives in. */
export const guest = (name, spec = {}) =>
  Stack.named(name, { vpc: { tags: { team: 'payments' }, scoped: false }, ...spec });

/** The target ports that a request to this port reaches. */
export const portsBehind = ({ sandbox }, port = 80, request = {}) =>
  [...new Set(workingPaths(sandbox, { port, request, client: CLIENT }).map(({ targetPort }) => targetPort))].sort();

export const rulesOf = ({ sandbox }, group, egress = false) =>
  Object.values(sandbox.state.securityGroupRules)
    .filter((rule) => rule.groupId === group && rule.egress === egress)
    .map(({ protocol, fromPort, peer }) => `${protocol} ${fromPort} ${peer}`)
    .sort();

export const ingressOf = async (account, stack, address) => rulesOf(account, await account.idOf(stack, address));

export const balancerOf = ({ sandbox: { state } }) =>
  Object.values({ ...state.loadBalancers, ...state.classicLoadBalancers })[0];

export const hazardsOf = ({ changes }) => [...new Set(changes.flatMap(({ hazards }) => hazards))].sort();

export const inputsOf = ({ writes }, action) =>
  writes.filter((call) => call.action === action).map(({ input }) => input);

const counts = ({ sandbox }) =>
  Object.entries(sandbox.inventory()).map(([kind, all]) => `${kind} ${Object.keys(all).length}`);

/** Applies, and expects the next run to end in the same place after a crash at any write. */
export async function applyWithCrashes(account, stack, options = {}) {
  const crashes = await account.crashesOf(stack, options);
  const applied = await account.apply(stack, options);
  for (const [index, crashed] of sampleOf([...crashes.entries()])) {
    const { cut } = await crashed.apply(stack, options);
    assert.equal(counts(crashed), counts(account), `after a crash at write ${index + 1}`);
    if (applied.cut.size === 0) assert.equal([...cut], [], `after a crash at write ${index + 1}`);
  }
  return applied;
}
