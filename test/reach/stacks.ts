/** Random stacks, and random edits of them. */
import { IMAGE } from '../sandbox/fixtures.js';
import { Stack } from '../support/stack.js';
import { OUTER_BLOCKS, SUBNETS, TRAFFIC, VPC, WHOLE_BLOCKS } from './dice.js';
import { TRANSIT_GATEWAY } from './strangers.js';

const GROUPS = ['g0', 'g1', 'g2'];
const MACHINES = ['m0', 'm1', 'm2'];

export const BLOCKS = [...WHOLE_BLOCKS, ...OUTER_BLOCKS];

/**
 * By address, each field's value or a function that picks one. An edit picks one field again. `site` has the ids of the
 * prefix `lists`, and says whether the VPC `hasIpv6`. Both grow once the stack exists.
 */
export function choicesOf(dice, site) {
  const parts = dice.some(['nat', 'pool', 'classic', dice.pick('network', 'application'), 'balancer'], 1, 3);
  const type = parts.includes('application') ? 'application' : 'network';
  const [hasNat, hasClassic] = [parts.includes('nat'), parts.includes('classic')];
  const hasBalancer = parts.includes(type) || parts.includes('balancer');
  const everyone = () => (site.hasIpv6 && dice.oneIn(2) ? '::/0' : '0.0.0.0/0');
  const list = () => dice.pick(...site.lists);
  const peer = () =>
    dice.pick(...GROUPS, everyone(), everyone(), list(), dice.pick(...WHOLE_BLOCKS), dice.pick(...OUTER_BLOCKS));
  const rules = (key) =>
    dice.times(1, 3, () => {
      const { protocol, from, to } = dice.pick(...TRAFFIC);
      return { protocol, ports: to && (from === to ? to : `${from}-${to}`), [key]: peer() };
    });
  const gateway = { internetGateway: 'main' };
  const routes = (usual) => () =>
    [...(dice.oneIn(5) ? [] : ['0.0.0.0/0']), ...dice.some(OUTER_BLOCKS, 0, 1)]
      .map((to) => ({
        to,
        via: dice.pick(usual, usual, usual, gateway, { transitGateway: TRANSIT_GATEWAY }),
      }))
      .concat(site.hasIpv6 && !dice.oneIn(3) ? [{ to: '::/0', via: gateway }] : []);
  const securityGroups = () => dice.some(GROUPS, 1, 2);
  const subnets = (least) => () => dice.some([dice.pick('s0', 's2'), dice.pick('s1', 's3')], least, 2);
  const front = {
    scheme: () => dice.pick('internal', 'internet-facing'),
    ...(dice.oneIn(2) ? { allowFrom: () => [peer()], openTargets: false } : { securityGroups }),
  };
  const machine = { image: IMAGE, type: 't3.micro', securityGroups, publicIp: () => dice.pick(true, false, undefined) };
  const targetGroup = {
    protocol: type === 'network' ? 'tcp' : 'http',
    port: () => dice.pick(80, 8080),
    targets: () => dice.some(MACHINES, 1, 2),
    healthCheck: () => ({ port: dice.pick('traffic-port', 'traffic-port', 8100), interval: 300 }),
    deregistrationDelay: 0,
    ...(type === 'network' && { preserveClientIp: () => dice.oneIn(2) }),
  };
  const weighted = () => ['t0', 't1'].map((name, at) => ({ targetGroup: name, weight: at ? dice.below(2) : 1 }));
  const forward = () => dice.pick('t0', 't1', weighted());
  const each = (kind, names, spec) => Object.fromEntries(names.map((name, at) => [`${kind}/${name}`, spec(at)]));
  return {
    'Vpc/main': { cidr: VPC },
    'InternetGateway/main': {},
    'PrefixList/own': { entries: () => dice.some(BLOCKS, 1, 2), maxEntries: 2 },
    'ElasticIp/spare': {},
    'RouteTable/public': { routes: routes(gateway) },
    'RouteTable/private': { routes: routes(hasNat ? { natGateway: 'out' } : gateway) },
    ...each('Subnet', ['s0', 's1', 's2', 's3'], (at) => ({
      ...SUBNETS[at],
      routeTable: () => (hasNat && at < 2 ? 'public' : dice.pick('public', 'private', 'private', undefined)),
      publicIps: () => dice.oneIn(2),
    })),
    ...(hasNat && { 'NatGateway/out': { subnet: () => dice.pick('s0', 's1') } }),
    ...each('SecurityGroup', GROUPS, () => ({
      ingress: () => rules('from'),
      egress: () => (dice.oneIn(3) ? rules('to') : undefined),
    })),
    ...each('Instance', MACHINES, (at) => ({
      ...machine,
      ...(at === 0 ? { subnet: 's0', privateIp: '10.0.0.10' } : { subnet: () => `s${dice.below(4)}` }),
      // While a machine is stopped or has an Elastic IP, no read says whether it was launched with a public address.
      ...(at > 0 && { publicIp: () => dice.oneIn(2) }),
      ...(at === 1 && { elasticIp: () => dice.pick('spare', undefined) }),
      ...(at === 2 && { state: () => dice.pick('running', 'running', 'stopped') }),
    })),
    ...(hasBalancer && {
      ...each('TargetGroup', ['t0', 't1'], () => targetGroup),
      'LoadBalancer/front': {
        type,
        ...front,
        subnets: subnets(2),
        ipAddressType: () => (site.hasIpv6 && dice.oneIn(2) ? 'dualstack' : 'ipv4'),
        listeners: () =>
          dice.some([80, 8080], 1, 2).map((port) => ({
            port,
            forward: forward(),
            ...(type === 'application' && dice.oneIn(3) && { rules: [{ paths: ['/api'], forward: forward() }] }),
          })),
        ...(type === 'network' && { crossZone: () => dice.oneIn(2) }),
      },
    }),
    ...(hasClassic && {
      'ClassicLoadBalancer/old': {
        ...front,
        subnets: subnets(1),
        listeners: () => dice.some([80, 8080], 1, 2).map((port) => ({ port, instancePort: dice.pick(80, 8080) })),
        instances: () => dice.some(MACHINES, 1, 2),
        crossZone: () => dice.oneIn(2),
      },
    }),
    ...(parts.includes('pool') && {
      'LaunchTemplate/app': machine,
      'AutoScalingGroup/app': {
        launchTemplate: 'app',
        size: 2,
        subnets: subnets(2),
        healthCheck: { grace: 0 },
        ...(hasBalancer && { targetGroups: () => dice.some(['t0', 't1'], 0, 1) }),
      },
    }),
  };
}

const specOf = (fields) =>
  Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [name, value instanceof Function ? value() : value]),
  );

export const stackOf = (choices) =>
  Object.entries(choices).reduce(
    (stack, [address, fields]) => stack.with(address, specOf(fields)),
    Stack.named('shop', { vpc: 'main' }),
  );

/** Gives the edited stack, and the edit in words. A load balancer or a pool may also go, and come back. */
export function edit(stack, choices, dice) {
  const edits = Object.entries(choices).flatMap(([address, fields]) => {
    if (!stack.spec(address)) return [[address, specOf(fields)]];
    const changed = Object.entries(specOf(fields))
      .filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(stack.spec(address)[name]))
      .map(([name, value]) => [address, { [name]: value }]);
    return /^(Classic)?LoadBalancer|^AutoScalingGroup/.test(address) ? [...changed, [address]] : changed;
  });
  const chosen = dice.some(edits, 1, 2).filter(([address], at, all) => at === 0 || address !== all[0][0]);
  return {
    edited: chosen.reduce((all, [address, spec]) => (spec ? all.with(address, spec) : all.without(address)), stack),
    words: JSON.stringify(chosen, (_, value) => value ?? null),
  };
}
