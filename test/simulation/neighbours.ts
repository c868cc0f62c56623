/** More services for a case's stack, which its edits mostly leave alone. Each is tied to the rest in another way. */
import { IMAGE, layoutOf, stackOf } from './stacks.js';

/** The first value of each is the usual one. */
export const NEIGHBOURS = {
  port: [8080, 9090],
  protocol: ['tcp', 'http'],
  type: ['t3.micro', 't3.small'],
  groups: [['next'], ['next', 'common'], ['common']],
  allowFrom: [['10.0.0.0/8'], ['192.0.2.0/24'], undefined],
  clients: [['next'], ['next', 'far'], []],
  ssh: [22, 8080],
  farPort: [80, 8080],
  farType: ['t3.micro', 't3.small'],
  farTargets: [['far'], [{ tags: { tier: 'far' } }], []],
  farGroups: [['far'], ['common', 'far']],
  tier: ['far', 'near'],
  spare: [false, true],
  isNamed: [false, true],
  isGuarded: [false, true],
  hasFar: [true, false],
};

export function withNeighbours(settings) {
  const stack = stackOf(settings);
  const { subnet, group } = layoutOf(settings);
  const own = Object.fromEntries(
    Object.entries(NEIGHBOURS).map(([key, values]) => [key, values[settings[`next.${key}`] ?? 0]]),
  );
  const subnets = ['a', 'b'].map(subnet);
  const isHttp = own.protocol === 'http';
  const checked = { healthCheck: { interval: 10, healthyThreshold: 2 } };
  const parts = {
    'SecurityGroup/common': { ingress: [{ ports: own.ssh, from: ['10.0.0.0/8'] }] },
    'SecurityGroup/next': {},
    'SecurityGroup/far': {},
    'SecurityGroup/store': { ingress: [{ ports: 5432, from: [group.name, ...own.clients] }] },
    'Instance/store': { image: IMAGE, type: 't3.micro', subnet: subnet('b'), securityGroups: ['store', 'common'] },
    'LaunchTemplate/next': { image: IMAGE, type: own.type, securityGroups: own.groups },
    'AutoScalingGroup/next': {
      launchTemplate: 'next',
      subnets,
      size: 1,
      targetGroups: ['next'],
      rollout: { warmup: 60 },
    },
    'TargetGroup/next': { protocol: own.protocol, port: own.port, openOn: own.groups[0], ...checked },
    'TargetGroup/spare': own.spare && { protocol: 'tcp', port: 8080 },
    'LoadBalancer/next': {
      type: isHttp ? 'application' : 'network',
      scheme: 'internal',
      subnets,
      allowFrom: own.allowFrom,
      securityGroups: own.allowFrom ? undefined : ['common'],
      openTargets: true,
      dns: own.isNamed ? 'next.example.com' : undefined,
      listeners: [{ port: 80, forward: 'next' }],
    },
    'Instance/far': {
      image: IMAGE,
      type: own.farType,
      subnet: subnet('a'),
      securityGroups: own.farGroups,
      tags: { tier: own.tier },
    },
    'TargetGroup/far': own.hasFar && {
      protocol: 'tcp',
      port: own.farPort,
      openOn: own.farGroups[0],
      targets: own.farTargets.map((target) => (target.tags ? { ...target, optional: true } : target)),
      ...checked,
    },
    'LoadBalancer/far': own.hasFar && {
      type: 'network',
      scheme: 'internal',
      subnets,
      allowFrom: ['198.51.100.0/24'],
      listeners: [{ port: 80, forward: 'far' }],
    },
    'Access/next': own.isGuarded && {
      never: [
        { from: 'internet', to: 'Instance/store', ports: 5432 },
        { from: 'Instance/store', to: '10.0.0.0/8', ports: 7777 },
      ],
      must: [{ from: 'Instance/far', to: 'Instance/store', ports: own.ssh }],
    },
  };
  return Object.entries(parts).reduce((built, [address, spec]) => (spec ? built.with(address, spec) : built), stack);
}
