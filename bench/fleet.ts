import { Stack } from '../test/support/stack.js';

const PORTS = [80, 9000];
const ZONES = ['a', 'b', 'c'];

const document = (kind, name, spec) => ({ apiVersion: 'trueup/v1', kind, metadata: { name }, spec });

const service = (name) => [
  document('SecurityGroup', name, {}),
  ...PORTS.map((port) => document('TargetGroup', `${name}-${port}`, { protocol: 'tcp', port })),
  document('LoadBalancer', name, {
    type: 'network',
    subnets: ZONES,
    allowFrom: ['10.0.0.0/8'],
    listeners: PORTS.map((port) => ({ port, forward: `${name}-${port}` })),
  }),
  document('LaunchTemplate', name, { image: 'ami-12c6146b', type: 't3.micro', securityGroups: [name] }),
  document('AutoScalingGroup', name, {
    launchTemplate: name,
    subnets: ZONES,
    size: { min: 2, max: 4 },
    targetGroups: PORTS.map((port) => `${name}-${port}`),
  }),
];

export const DOMAIN = 'example.com';

const withSpec = (original, spec) => ({ ...original, spec: { ...original.spec, ...spec } });

function equippedService(name) {
  const equipment = {
    LoadBalancer: {
      dns: [`${name}.${DOMAIN}`],
      listeners: [
        { port: 80, forward: `${name}-80` },
        { port: 9000, protocol: 'tls', certificates: 'auto', forward: `${name}-9000` },
      ],
    },
    LaunchTemplate: { role: name },
  };
  return [
    ...service(name).map((one) => withSpec(one, equipment[one.kind])),
    document('Role', name, {
      statements: [{ actions: ['s3:GetObject'], resources: [`arn:aws:s3:::assets/${name}/*`] }],
    }),
    document('Alarm', name, {
      of: `TargetGroup/${name}-80`,
      metric: 'UnHealthyHostCount',
      statistic: 'maximum',
      above: 0,
    }),
  ];
}

const inNetwork = (documents) =>
  new Stack([
    ...Stack.named('fleet', { vpc: 'main' }).documents,
    document('Vpc', 'main', { cidr: '10.0.0.0/16' }),
    ...ZONES.map((zone, index) =>
      document('Subnet', zone, { cidr: `10.0.${index * 16}.0/20`, zone: `us-east-1${zone}` }),
    ),
    ...documents.flat(),
  ]);

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** The equal of fleet.tf. The load balancers' security groups, and the rules that they need, are derived. */
export const fleet = (services) => inNetwork(times(services, (index) => service(`svc${index}`)));

/** The equal of fleet.tf with equipment.tf. */
export const equippedFleet = (services) => inNetwork(times(services, (index) => equippedService(`svc${index}`)));

/** The same change to the first service, in manifests and in fleet.tf. */
export const EDITS = {
  maximum: {
    manifests: (stack) => stack.with('AutoScalingGroup/svc0', { size: { min: 2, max: 5 } }),
    tofu: (text) => text.replace(/(max_size +=) 4/, '$1 each.key == "svc0" ? 5 : 4'),
  },
  // The machines' security group follows the port. trueup derives that rule.
  port: {
    manifests: (stack) => stack.with('TargetGroup/svc0-80', { port: 81 }),
    tofu: (text) =>
      text
        .replace(/("aws_lb_target_group".*?port +=) each/s, '$1 each.key == "svc0-80" ? 81 : each')
        .replace(/("aws_security_group" "nodes".*?)\[80,/s, '$1[each.key == "svc0" ? 81 : 80,'),
  },
};

/** Each group has a machine. Half of its rules name other groups, and half name ranges, some of them in the VPC. */
export function guardedFleet(groups, rules) {
  const peer = (group, rule) =>
    rule % 2 ? `10.${rule % 3}.${group % 48}.0/24` : `group${(group + rule + 1) % groups}`;
  return inNetwork(
    times(groups, (group) => [
      document('SecurityGroup', `group${group}`, {
        ingress: times(rules, (rule) => ({ ports: 8000 + rule, from: [peer(group, rule)] })),
      }),
      document('Instance', `machine${group}`, {
        image: 'ami-12c6146b',
        type: 't3.micro',
        subnet: ZONES[group % ZONES.length],
        securityGroups: [`group${group}`],
      }),
    ]),
  );
}
