/** Small valid stacks over every kind, each built from a few settings such as `{ machines: true, 'machines.count': 2 }`. */
import { SECONDS } from '../../src/sandbox/index.js';
import { Stack } from '../support/stack.js';
import { DEPLOY_CHOICES, fitForDeploys, withDeploys } from './deploys.js';
import { LISTENER_CHOICES, withListenerOptions, withRuleOptions } from './listener-options.js';
import {
  DISK_TAGS,
  INSTANCE_OPTIONS,
  instanceOptions,
  POOL_OPTIONS,
  poolOptions,
  taggedDisks,
} from './machine-options.js';
import { IPV6, PERIMETER, withNetworkParts } from './networks.js';
import { AUTOMATION, automated, MIXES } from './pools.js';

export const IMAGE = 'ami-12c6146b';
const LATEST = { ssm: '/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64' };
export const certificate = (digit) =>
  `arn:aws:acm:us-east-1:123456789012:certificate/${digit.repeat(8)}-2222-3333-4444-555555555555`;
export const theirs = (name) => ({ tags: { stranger: name } });

/** The values that each part's settings can take. The first is the default. */
export const CHOICES = {
  network: {
    home: ['own', 'shared', 'moved'],
    rangeA: [0, 4],
    rangeB: [1, 5],
    zoneB: ['b', 'd'],
    tableB: ['public', 'none'],
    wayOut: ['gateway', 'none'],
    publicIps: [false, true],
    tags: [{}, { team: 'a' }, { team: 'b', cost: '1' }],
  },
  group: {
    name: ['web', 'renamed', 'other'],
    awsName: [undefined, 'fixed-1', 'fixed-2'],
    ingress: ['none', 'ssh', 'described', 'self', 'peer'],
    egress: ['all', 'https'],
  },
  machines: {
    count: [1, 2],
    name: ['one', 'renamed', 'other'],
    type: ['t3.micro', 't3.small'],
    image: [IMAGE, LATEST],
    userData: [undefined, 'one', 'two', { text: 'three', s3: 's3://boot/shop' }],
    subnet: ['a', 'b'],
    privateIp: [false, true],
    elasticIp: ['none', 'spare', 'first', 'last'],
    state: ['running', 'stopped'],
    monitoring: [false, true],
    instanceProfile: [undefined, 'reader', 'writer'],
    disks: [undefined, [{ device: 'root', size: 30 }], [{ device: '/dev/sdg', size: 5 }]],
    template: [false, true],
    options: INSTANCE_OPTIONS,
    diskTags: DISK_TAGS,
  },
  client: {
    subnet: ['private', 'a', 'b'],
    publicIp: [true, false],
    egress: ['all', 'database', 'none'],
    admitted: ['by group', 'by range', 'on another port', 'no'],
    ssh: [false, true],
  },
  volume: { on: ['first', 'last', 'none'], size: [10, 20], type: ['gp3', 'gp2'], encrypted: [true, false] },
  nic: {
    use: ['none', 'primary', 'secondary'],
    privateIp: [false, true],
    secondaryIps: [0, 1, 2],
    description: [undefined, 'spare'],
    elasticIp: [false, true],
  },
  nat: { subnet: ['a', 'b'], elasticIp: [false, true], via: ['gateway', 'machine', 'none'] },
  routes: { within: ['100.64.0.0/16', '100.64.0.0/15'], count: [1, 0, 2], via: ['stranger', 'machine', 'gateway'] },
  guest: { ports: [[5432], [6379], [5432, 6379]], from: ['range', 'group'] },
  balancer: {
    type: ['network', 'application'],
    scheme: ['internal', 'internet-facing'],
    awsName: [undefined, 'front-1', 'front-2'],
    subnets: ['ab', 'abc'],
    allowFrom: [['0.0.0.0/0'], ['10.0.0.0/8'], ['10.0.0.0/8', '192.0.2.0/24']],
    port: [80, 81],
    secure: [[], ['1'], ['2', '1']],
    forward: ['main', 'canary', 'both'],
    rules: [[], ['api'], ['api', 'deny'], ['deny', 'api'], ['old', 'api']],
    api: ['canary', 'main', 'both'],
    apiPath: ['/api/*', '/v2/*'],
    elasticIp: [false, true],
    tuned: [false, true],
  },
  visit: {
    name: ['site', 'renamed', 'other'],
    host: ['first', 'second'],
    port: [443, 80],
    certificates: [[], ['1'], ['2', '1'], ['3']],
    dns: [false, true],
    forward: ['main', 'canary', 'both'],
    rules: [[], ['api'], ['deny', 'api'], ['old', 'api'], ['api', 'old']],
    api: ['canary', 'main', 'both'],
    apiPath: ['/api/*', '/v2/*'],
  },
  listeners: LISTENER_CHOICES,
  ipv6: IPV6,
  perimeter: PERIMETER,
  deploy: DEPLOY_CHOICES,
  // Another stack is its guest: see guests.ts.
  hosting: {},
  targets: {
    name: ['main', 'renamed', 'other'],
    awsName: [undefined, 'back-1', 'back-2'],
    port: [8080, 9090],
    checkPort: ['traffic-port', 8081],
    members: ['all', 'first', 'last', 'tagged', 'stranger', 'address', 'their pool'],
    delay: [5, 30],
  },
  classic: {
    scheme: ['internal', 'internet-facing'],
    awsName: [undefined, 'legacy-1'],
    subnets: ['ab', 'abc'],
    allowFrom: [['0.0.0.0/0'], ['10.0.0.0/8']],
    instancePort: [8080, 9090],
    protocol: ['tcp', 'http'],
    secure: [undefined, '1', '2'],
    members: ['all', 'first', 'last', 'stranger', 'their pool'],
    proxyProtocol: [false, true],
    draining: [0, 20],
  },
  pool: {
    size: [1, 2, 0, { min: 1, max: 3 }],
    awsName: [undefined, 'pool-1', 'pool-2'],
    templateName: [undefined, 'template-1'],
    options: POOL_OPTIONS,
    type: ['t3.micro', 't3.small'],
    userData: [undefined, 'one', { text: 'two', s3: 's3://boot/shop' }],
    subnets: ['ab', 'a'],
    attached: [true, false],
    check: ['ec2', 'elb'],
    scaling: [undefined, { cpu: 50 }, { cpu: 70 }],
    mix: [undefined, ...MIXES],
    hook: [undefined, 'launch', 'terminate'],
    turndown: [undefined, { down: '0 20 1 6 *', up: '0 6 2 6 *' }],
    ...AUTOMATION,
  },
  dns: {
    names: ['shop', 'both', 'www', 'weighted', 'none'],
    on: ['balancer', 'classic'],
    record: ['none', 'alias', 'cname', 'text', 'machine'],
    label: ['extra', 'other'],
    ttl: [30, 120],
  },
  certificate: {
    use: ['name', 'auto', 'lookup', 'theirs', 'idle'],
    name: ['site', 'renamed', 'other'],
    domains: [['shop.example.com'], ['shop.example.com', 'www.example.com'], ['example.com', '*.example.com']],
    keyAlgorithm: [undefined, 'EC_prime256v1'],
  },
  role: {
    name: ['app', 'renamed', 'other'],
    awsName: [undefined, 'role-1', 'role-2'],
    isUsed: [true, false],
    managedPolicies: [[], ['ReadOnlyAccess'], ['ReadOnlyAccess', 'AmazonSSMManagedInstanceCore']],
    actions: [['s3:GetObject'], ['s3:GetObject', 'sqs:*'], []],
    permissionsBoundary: [undefined, 'PowerUserAccess'],
  },
  alarm: {
    of: ['targets', 'balancer', 'machines', 'nothing'],
    awsName: [undefined, 'alarm-1', 'alarm-2'],
    above: [0, 1.5],
    notify: [[], ['arn:aws:sns:us-east-1:123456789012:pager']],
  },
};

/** The settings of each part that is on, with their defaults, and helpers that name what the parts share. */
export function layoutOf(settings) {
  const part = (name) =>
    Object.fromEntries(
      Object.entries(CHOICES[name]).map(([key, [usual]]) => [key, settings[`${name}.${key}`] ?? usual]),
    );
  const always = ['network', 'group', 'targets'];
  const parts = Object.fromEntries(
    Object.keys(CHOICES).map((name) => [name, always.includes(name) || settings[name] ? part(name) : undefined]),
  );
  const { network, machines } = parts;
  const isShared = network.home === 'shared';
  const prefix = { own: '10.0', moved: '10.1', shared: '10.9' }[network.home];
  const ranges = isShared ? { a: 0, b: 1 } : { a: network.rangeA, b: network.rangeB };
  const names = machines ? [machines.name, 'two'].slice(0, machines.count) : [];
  return {
    ...parts,
    visit: isShared ? parts.visit : undefined,
    isShared,
    prefix,
    names,
    subnet: (letter) => (isShared ? theirs(letter) : letter),
    address: (letter, host) => `${prefix}.${ranges[letter]}.${host}`,
    roleName: parts.role?.isUsed ? parts.role.name : undefined,
    machine: (which) => ({ first: names[0], last: names.at(-1) })[which],
  };
}

/** A resource that is called `renamed` says so, and so does the one that takes its first name back. */
function lineage(name, first) {
  const renamedFrom = { renamed: first, [first]: 'renamed' }[name];
  return renamedFrom ? { lifecycle: { renamedFrom } } : {};
}

function network({ network, isShared, prefix, balancer, classic, nat }) {
  if (isShared) return {};
  const subnet = (range, zone, routeTable) => ({
    cidr: `${prefix}.${range}.0/24`,
    zone: `us-east-1${zone}`,
    routeTable,
    publicIps: network.publicIps,
  });
  const isPublic = network.tableB === 'public' || nat?.subnet === 'b';
  return {
    'Vpc/main': { cidr: `${prefix}.0.0/16` },
    'InternetGateway/main': {},
    'RouteTable/public': {
      routes: network.wayOut === 'none' ? [] : [{ to: '0.0.0.0/0', via: { internetGateway: 'main' } }],
    },
    'Subnet/a': subnet(network.rangeA, 'a', 'public'),
    'Subnet/b': subnet(network.rangeB, network.zoneB, isPublic ? 'public' : undefined),
    'Subnet/c': [balancer, classic].some((one) => one?.subnets === 'abc') && subnet(2, 'c', 'public'),
  };
}

function group({ group: { name, awsName, ingress, egress }, client, address }) {
  const ssh = { ports: 22, from: ['10.0.0.0/8'] };
  const rules = {
    none: [],
    ssh: [ssh],
    described: [
      { ...ssh, description: 'Inside' },
      { ports: 8080, from: ['10.0.0.0/8'] },
    ],
    self: [{ protocol: 'all', from: [name] }],
    peer: [ssh, { ports: '7000-7010', from: ['peer'] }],
  };
  const forClient = {
    'by group': { ports: 5432, from: ['client'] },
    'by range': { ports: 5432, from: [`${address('a', 0)}/24`] },
    'on another port': { ports: 5423, from: ['client'] },
  };
  return {
    [`SecurityGroup/${name}`]: {
      awsName,
      ingress: rules[ingress].concat(forClient[client?.admitted] ?? []),
      egress: egress === 'https' ? [{ ports: 443, to: ['0.0.0.0/0'] }] : undefined,
      ...lineage(name, 'web'),
    },
    'SecurityGroup/peer': ingress === 'peer' && { ingress: [{ ports: 7000, from: [name] }] },
  };
}

function machines({ machines, names, roleName, group, nic, subnet, address, machine }) {
  const { type, image, userData, monitoring, instanceProfile, disks, template, elasticIp } = machines;
  const identity = roleName ? { role: roleName } : { instanceProfile };
  const body = {
    type,
    image,
    userData,
    monitoring,
    ...identity,
    disks,
    securityGroups: [group.name],
    ...instanceOptions(machines),
  };
  const privateIp = machines.privateIp ? address(machines.subnet, 100) : undefined;
  const home = { subnet: subnet(machines.subnet), privateIp };
  const places = {
    none: home,
    primary: { networkInterfaces: ['extra'], securityGroups: undefined },
    secondary: { networkInterfaces: [home, 'extra'] },
  };
  const first = { ...places[nic?.use ?? 'none'], state: machines.state, ...lineage(names[0], 'one') };
  const hasAddress = (name) => machine(elasticIp) === name && !(name === names[0] && nic?.use === 'primary');
  const instances = names.map((name, index) => [
    `Instance/${name}`,
    {
      ...(template && nic?.use !== 'primary' ? { launchTemplate: 'machine' } : body),
      ...(index === 0 ? first : { subnet: subnet('b') }),
      ...taggedDisks(machines),
      elasticIp: hasAddress(name) ? 'machine' : undefined,
      tags: { role: 'web' },
    },
  ]);
  return {
    ...Object.fromEntries(instances),
    'LaunchTemplate/machine': template && body,
    'ElasticIp/machine': elasticIp !== 'none' && {},
  };
}

/** A machine that no load balancer sends to. Its settings cut and open paths. */
function client({ client, group, nat, subnet }) {
  const egress = { database: [{ ports: 5432, to: [group.name] }], none: [] }[client.egress];
  const behindNat = nat ? 'private' : subnet('a');
  return {
    'SecurityGroup/client': { egress, ingress: client.ssh ? [{ ports: 22, from: ['0.0.0.0/0'] }] : [] },
    'Instance/client': {
      image: IMAGE,
      type: 't3.micro',
      subnet: client.subnet === 'private' ? behindNat : subnet(client.subnet),
      publicIp: client.publicIp,
      securityGroups: ['client'],
    },
  };
}

function volume({ volume: { on, ...spec }, machine }) {
  return { 'Volume/data': { ...spec, ...(machine(on) ? { attachTo: machine(on) } : { zone: 'us-east-1a' }) } };
}

function nic({ nic, machines, group, subnet, address }) {
  const letter = machines?.subnet ?? 'a';
  return {
    'NetworkInterface/extra': {
      subnet: subnet(letter),
      privateIp: nic.privateIp ? address(letter, 110) : undefined,
      secondaryIps: [111, 112]
        .slice(0, Math.min(nic.secondaryIps, machines?.type === 't3.micro' ? 1 : 2))
        .map((host) => address(letter, host)),
      securityGroups: [group.name],
      description: nic.description,
      elasticIp: nic.elasticIp ? 'extra' : undefined,
    },
    'ElasticIp/extra': nic.elasticIp && {},
  };
}

function nat({ nat, prefix, subnet, machine }) {
  const via = nat.via === 'machine' && machine('last') ? { instance: machine('last') } : { natGateway: 'out' };
  return {
    'NatGateway/out': { subnet: subnet(nat.subnet), elasticIp: nat.elasticIp ? 'out' : undefined },
    'ElasticIp/out': nat.elasticIp && {},
    'RouteTable/private': { routes: nat.via === 'none' ? [] : [{ to: '0.0.0.0/0', via }] },
    'Subnet/private': { cidr: `${prefix}.9.0/24`, zone: 'us-east-1a', routeTable: 'private' },
  };
}

function routes({ routes, isShared, machine }) {
  const own = routes.via === 'machine' && isShared && machine('last');
  const via =
    routes.via === 'gateway' ? { internetGateway: theirs('gateway') } : { instance: own || theirs('machine') };
  const all = ['100.64.0.0/24', '100.64.1.0/24'].map((to) => ({ to, via }));
  return {
    'RouteSet/pods': {
      vpc: theirs('vpc'),
      table: theirs('table'),
      within: routes.within,
      routes: all.slice(0, routes.count),
    },
  };
}

function guest({ guest: { ports, from }, group, isShared }) {
  const ingress = [{ ports, from: [from === 'group' && isShared ? group.name : '10.0.0.0/8'] }];
  const entries = ports.map((port) => (from === 'range' ? `10.${port % 256}.0.0/16` : `2001:db8:${port}::/48`));
  return {
    'SecurityGroupRules/guest': { vpc: theirs('vpc'), group: theirs('group'), ingress },
    'PrefixList/guests': { entries },
  };
}

/** What is out of reach in this stack gives way to all of its own machines. */
function membersOf(members, { names, machine, isShared }) {
  if (machine(members)) return [machine(members)];
  if (members === 'tagged' && names.length > 0) return [{ tags: { role: 'web' } }];
  if (members === 'stranger' && isShared) return [theirs('machine'), ...names];
  if (members === 'their pool' && isShared) return [{ autoScalingGroup: 'theirs' }];
  return names;
}

const hasCanary = ({ type, forward, rules }) => forward !== 'main' || (type !== 'network' && rules.length > 0);

const isByAddress = ({ targets, isShared }) => targets.members === 'address' && isShared;

/** The load balancer that has the names: the one that is meant to, or else the other. */
const namedBalancer = (layout) => [layout.dns?.on, 'balancer', 'classic'].find((part) => layout[part]);

function dnsOf(part, layout) {
  const [shop, www] = ['shop.example.com', 'www.example.com'];
  const entries = { shop: [shop], both: [shop, www], www: [www], weighted: [{ name: shop, weight: 10, setId: 'a' }] };
  return namedBalancer(layout) === part ? entries[layout.dns?.names] : undefined;
}

/** What the part `certificate` puts first on a secure listener. */
function chosenCertificates(part, layout) {
  const { use, name, domains = [] } = layout.certificate ?? {};
  const choices = {
    name,
    auto: dnsOf(part, layout) ? 'auto' : name,
    lookup: { domain: domains.at(-1)?.replace('*', 'any') },
    theirs: { domain: 'theirs.example.com' },
  };
  return choices[use] ? [choices[use]] : [];
}

/** The actions and the rules that `routing`, a load balancer's settings or a visit's, picks from. */
function routesOf(routing, { targets: { name: main } }) {
  const both = [
    { targetGroup: main, weight: 9 },
    { targetGroup: 'canary', weight: 1 },
  ];
  const forwards = { main, canary: 'canary', both };
  const actions = {
    api: { paths: [routing.apiPath], forward: forwards[routing.api] },
    deny: { paths: ['/api/admin'], respond: { status: 403 } },
    old: { hosts: ['old.example'], redirect: { host: 'new.example' } },
  };
  return { forward: forwards[routing.forward], rules: routing.rules.map((name) => actions[name]) };
}

function targetGroups(routing, layout) {
  const { targets } = layout;
  const isHttp = routing.type !== 'network';
  // Auto Scaling terminates a member once it has drained, so a pool keeps its requests only if that outlasts the nodes' lag.
  const targetGroup = (port, members) => ({
    protocol: isHttp ? 'http' : 'tcp',
    port,
    targets: membersOf(members, layout),
    healthCheck: { interval: 10, healthyThreshold: 2, port: targets.checkPort },
    deregistrationDelay: targets.delay + (layout.pool ? SECONDS[isHttp ? 'nodesFollow' : 'networkNodesFollow'] : 0),
  });
  return {
    [`TargetGroup/${targets.name}`]: {
      ...targetGroup(targets.port, targets.members),
      ...(isByAddress(layout) && { targetType: 'ip', targets: ['10.9.0.50'] }),
      awsName: targets.awsName,
      ...lineage(targets.name, 'main'),
    },
    'TargetGroup/canary': hasCanary(routing) && targetGroup(8088, 'all'),
  };
}

function visit(layout) {
  const { name, host, port, certificates, dns } = layout.visit;
  const { forward, rules } = routesOf(layout.visit, layout);
  return {
    ...targetGroups(layout.visit, layout),
    [`ListenerRules/${name}`]: {
      loadBalancer: theirs(host),
      port,
      certificates: port === 443 ? certificates.map(certificate) : [],
      dns: dns ? 'shop.example.com' : undefined,
      rules: [...rules, { forward }].map((rule) => ({ hosts: ['shop.example.com'], ...rule })),
      ...lineage(name, 'site'),
    },
  };
}

function balancer(layout) {
  const { balancer, targets, subnet } = layout;
  const { type, scheme, awsName, allowFrom, tuned, secure } = balancer;
  const isHttp = type === 'application';
  const main = targets.name;
  const { forward, rules } = routesOf({ ...balancer, rules: isHttp ? balancer.rules : [] }, layout);
  const hasAddress = balancer.elasticIp && !isHttp && scheme === 'internet-facing';
  const certificates = [...chosenCertificates('balancer', layout), ...secure.map(certificate)];
  return {
    ...targetGroups(balancer, layout),
    'ElasticIp/front': hasAddress && {},
    'LoadBalancer/front': {
      type,
      scheme,
      awsName,
      allowFrom,
      dns: dnsOf('balancer', layout),
      subnets: [...balancer.subnets].map((letter) =>
        hasAddress && letter === 'a' ? { subnet: subnet(letter), elasticIp: 'front' } : subnet(letter),
      ),
      listeners: [
        { port: balancer.port, forward, rules },
        ...(certificates.length > 0
          ? [{ port: 443, protocol: isHttp ? 'https' : 'tls', certificates, forward: main }]
          : []),
      ],
      ...(tuned && (isHttp ? { idleTimeout: 120 } : { crossZone: true })),
    },
  };
}

function classic(layout) {
  const { scheme, awsName, allowFrom, subnets, instancePort, protocol, secure, members, ...rest } = layout.classic;
  const [chosen = secure && certificate(secure)] = chosenCertificates('classic', layout);
  const securely = { port: 443, protocol: protocol === 'http' ? 'https' : 'ssl', instancePort };
  return {
    'ClassicLoadBalancer/legacy': {
      scheme,
      awsName,
      allowFrom,
      dns: dnsOf('classic', layout),
      subnets: [...subnets].map(layout.subnet),
      listeners: [{ port: 80, protocol, instancePort }, ...(chosen ? [{ ...securely, certificate: chosen }] : [])],
      instances: membersOf(members, layout),
      healthCheck: { interval: 10, healthyThreshold: 2 },
      proxyProtocol: rest.proxyProtocol && protocol === 'tcp',
      connectionDraining: rest.draining + (layout.pool ? SECONDS.nodesFollow : 0),
    },
  };
}

function pool(layout) {
  const { pool, group, classic, targets, subnet } = layout;
  const balancer = layout.balancer ?? layout.visit;
  const { size, awsName, type, userData, scaling, mix, turndown, hook, attached } = pool;
  const main = isByAddress(layout) ? [] : [targets.name];
  const canary = balancer && hasCanary(balancer) && !layout.machines ? ['canary'] : [];
  const spec = {
    launchTemplate: 'app',
    subnets: [...pool.subnets].map(subnet),
    size,
    awsName,
    mix,
    turndown,
    scaling: size.max ? scaling : undefined,
    targetGroups: attached && balancer ? [...main, ...canary] : [],
    classicLoadBalancers: attached && classic ? ['legacy'] : [],
    healthCheck: { type: pool.check, grace: 60 },
    hooks: hook ? [{ name: 'pause', on: hook, timeout: 30, defaultResult: 'continue' }] : [],
    rollout: { warmup: 60 },
  };
  return {
    'LaunchTemplate/app': {
      image: IMAGE,
      type,
      userData,
      role: layout.roleName,
      securityGroups: [group.name],
      awsName: pool.templateName,
      ...poolOptions(pool),
    },
    ...automated(spec, pool),
  };
}

/** It watches what it is meant to if the stack has that, and else the next thing that the stack has. */
function alarm({ alarm: { of, ...spec }, balancer, classic, pool, targets, machine }) {
  const hosts = { metric: 'UnHealthyHostCount' };
  const status = { metric: 'StatusCheckFailed' };
  const sources = [
    balancer && { of: `TargetGroup/${balancer.forward === 'canary' ? 'canary' : targets.name}`, ...hosts },
    (classic && { of: 'ClassicLoadBalancer/legacy', ...hosts }) ??
      (balancer && { of: 'LoadBalancer/front', metric: 'ProcessedBytes' }),
    pool
      ? { of: 'AutoScalingGroup/app', ...status }
      : machine('first') && { of: `Instance/${machine('first')}`, ...status },
    { namespace: 'Shop', metric: 'Queue' },
  ];
  return { 'Alarm/watch': { ...spec, ...sources.slice(CHOICES.alarm.of.indexOf(of)).find(Boolean) } };
}

function dns(layout) {
  const { record, label, ttl } = layout.dns;
  const alias = { balancer: 'front', classic: 'legacy' }[namedBalancer(layout)];
  const instance = layout.machine('first');
  const contents = {
    alias: alias && { alias },
    cname: { type: 'CNAME', values: 'elsewhere.example.org', ttl },
    text: { type: 'TXT', values: ['one', 'two words'], ttl },
    machine: instance && { type: 'A', values: [{ instance }], ttl },
  };
  return { 'DnsRecord/extra': contents[record] && { name: `${label}.example.com`, ...contents[record] } };
}

function ownCertificate({ certificate: { name, domains, keyAlgorithm } }) {
  return { [`Certificate/${name}`]: { domains, keyAlgorithm, ...lineage(name, 'site') } };
}

function role({ role: { name, isUsed, actions, ...spec } }) {
  const statements = actions.length > 0 ? [{ actions, resources: '*' }] : [];
  return { [`Role/${name}`]: { ...spec, statements, ...lineage(name, 'app') } };
}

const PARTS = {
  network,
  group,
  role,
  certificate: ownCertificate,
  dns,
  machines,
  client,
  volume,
  nic,
  nat,
  routes,
  guest,
  balancer: (layout) => withListenerOptions(balancer(layout), layout, certificate('1')),
  visit: (layout) => withRuleOptions(visit(layout), layout),
  classic,
  pool,
  alarm,
};

export function stackOf(settings) {
  const layout = layoutOf(fitForDeploys(settings));
  const { name = 'shop', renamedFrom } = settings;
  const vpc = layout.isShared ? theirs('vpc') : 'main';
  const empty = Stack.named(name, { vpc, tags: layout.network.tags, renamedFrom });
  const built = Object.entries(PARTS)
    .flatMap(([name, build]) => (layout[name] ? Object.entries(build(layout)) : []))
    .reduce((stack, [address, spec]) => (spec ? stack.with(address, spec) : stack), empty);
  const whole = withNetworkParts(built, layout);
  return layout.deploy ? withDeploys(whole, layout.deploy) : whole;
}
