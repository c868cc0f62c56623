import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { surroundings } from '../../diff/kinds/pools/fixtures.js';
import { Account, changesOf } from '../../support/account.js';
import { scratchFile } from '../../support/command.js';
import { openPort } from '../../support/faults.js';
import { adopted, fleetOf, imported, vpcIn } from '../../support/importing.js';
import { failureOf } from '../../support/refusals.js';
import { firstService, network, platform, Stack } from '../../support/stack.js';

const test = suite('import');

const CERTIFICATE = 'arn:aws:acm:us-east-1:123456789012:certificate/11111111-2222-3333-4444-555555555555';
const MACHINE = { image: 'ami-12c6146b', type: 't3.micro' };

const beyondDefaults = (left) => left.filter((line) => !/goes with the VPC|No manifest is needed/.test(line));
const specOf = ({ manifests }, address) => {
  const { lifecycle, tags, ...spec } = manifests.spec(address);
  return lifecycle.ignore ? { ...spec, ignore: lifecycle.ignore } : spec;
};
const first = ({ sandbox }, service, action, list) => sandbox.call(service, action, {})[list][0];
const tag = ({ sandbox }, id, tags) =>
  sandbox.call('ec2', 'CreateTags', {
    Resources: [id],
    Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })),
  });

/** Each with the stacks that it stands on. */
const EXAMPLES = {
  application: [],
  classic: [],
  cluster: [Stack.example('shared-network')],
  database: [],
  'first-service': [],
  'kops-pool': [surroundings],
  'private-network': [],
  'web-platform': [Stack.example('shared-network')],
};

for (const [name, below] of Object.entries(EXAMPLES)) {
  test(`adopts all of the example ${name} with tags alone`, async () => {
    const example = Stack.example(name);
    const { resources, left } = await adopted(await fleetOf(...below, example));
    assert.equal(beyondDefaults(left), []);
    for (const { kind } of example.documents.slice(1).filter(({ kind }) => !/RouteSet|Rules/.test(kind))) {
      assert.ok(
        resources.some(({ address }) => address.startsWith(`${kind}/`)),
        kind,
      );
    }
  });
}

const UNUSUAL = {
  'Vpc/main': { cidr: '10.0.0.0/16', dnsHostnames: false },
  'Subnet/inner': { cidr: '10.0.9.0/24', zone: 'us-east-1a', routeTable: 'inner', publicIps: true },
  'RouteTable/inner': {
    routes: [
      { to: '0.0.0.0/0', via: { natGateway: 'out' } },
      { to: '192.168.0.0/16', via: { instance: 'router' } },
    ],
  },
  'ElasticIp/out': {},
  'ElasticIp/edge': {},
  'NatGateway/out': { subnet: 'public-a', elasticIp: 'out' },
  'SecurityGroup/closed': { description: 'Closed', egress: [] },
  'SecurityGroup/mixed': {
    description: 'Mixed',
    ingress: [
      { protocol: 50, from: ['10.1.0.0/16'] },
      { protocol: 'icmp', type: 3, code: 4, from: ['0.0.0.0/0'] },
      { ports: [80, '8000-8100'], from: ['10.2.0.0/16', 'closed', 'mixed'], description: 'Web' },
    ],
    egress: [{ protocol: 'udp', ports: 53, to: ['10.0.0.2/32'] }],
  },
  'NetworkInterface/fixed': {
    subnet: 'public-a',
    privateIp: '10.0.0.50',
    secondaryIps: ['10.0.0.51'],
    securityGroups: ['closed'],
    description: 'Fixed',
  },
  'Instance/router': {
    ...MACHINE,
    subnet: 'public-a',
    publicIp: true,
    instanceProfile: 'router',
    monitoring: true,
    imds: { tokens: 'optional', hopLimit: 2 },
    disks: [
      { device: '/dev/sdg', size: 50, type: 'io2', iops: 500 },
      { device: 'root', size: 30, type: 'gp2', deleteOnTermination: false },
    ],
  },
  'Instance/parked': {
    ...MACHINE,
    networkInterfaces: ['fixed'],
    disks: [{ device: 'root', size: 8 }],
    state: 'stopped',
  },
  'Volume/data': {
    zone: 'us-east-1a',
    size: 10,
    throughput: 250,
    encrypted: false,
    attachTo: { instance: 'router', device: '/dev/sdh' },
  },
  'LaunchTemplate/workers': { ...MACHINE, publicIp: false, imds: { tokens: 'optional' }, securityGroups: ['mixed'] },
  'AutoScalingGroup/workers': {
    launchTemplate: 'workers',
    subnets: ['inner'],
    size: { min: 1, max: 3 },
    classicLoadBalancers: ['old'],
    healthCheck: { grace: 0 },
    mix: { types: ['t3.micro', 't3.small'], spotPercent: 50, strategy: 'lowest-price' },
    capacityRebalance: true,
    hooks: [{ name: 'drain', on: 'terminate', timeout: 60 }],
    turndown: { down: '0 20 * * *', up: '0 6 * * *', timeZone: 'Europe/Berlin' },
  },
  'TargetGroup/far': {
    protocol: 'tcp',
    port: 5000,
    targetType: 'ip',
    targets: ['10.0.0.50', { ip: '10.0.0.51', port: 5001 }],
    healthCheck: { protocol: 'http', interval: 10, timeout: 3 },
    proxyProtocol: true,
    preserveClientIp: true,
    stickiness: { type: 'source_ip' },
  },
  'LoadBalancer/edge': {
    type: 'network',
    scheme: 'internet-facing',
    subnets: [{ subnet: 'public-a', elasticIp: 'edge' }],
    listeners: [
      {
        port: 443,
        protocol: 'tls',
        certificates: [CERTIFICATE],
        sslPolicy: 'ELBSecurityPolicy-2016-08',
        forward: 'far',
      },
    ],
    crossZone: true,
    accessLogs: { bucket: 'logs' },
    deletionProtection: true,
  },
  'ClassicLoadBalancer/old': {
    subnets: ['public-a'],
    listeners: [
      {
        port: 443,
        protocol: 'ssl',
        instancePort: 8443,
        certificate: CERTIFICATE,
        sslPolicy: 'ELBSecurityPolicy-2016-08',
      },
    ],
    instances: ['router'],
    healthCheck: { protocol: 'ssl', port: 9443 },
    proxyProtocol: true,
    idleTimeout: 30,
    accessLogs: { bucket: 'logs', prefix: 'old', interval: 300 },
  },
};

const unusual = Object.entries(UNUSUAL).reduce((stack, [address, spec]) => {
  const awsName = /Target|Balancer|AutoScaling/.test(address) ? address.split('/')[1] : undefined;
  return stack.with(address, { ...spec, awsName });
}, network);

test('writes what differs from the defaults, and no more, with references by name', async () => {
  const result = await adopted(await fleetOf(unusual));
  for (const [address, spec] of Object.entries(UNUSUAL)) assert.equal(specOf(result, address), spec, address);
  assert.equal(beyondDefaults(result.left), []);
});

test("lists the VPC's own group and table, and a pool's members, and writes no manifest for them", async () => {
  const { left, resources } = await imported(await fleetOf(unusual));
  assert.equal(
    left.map((line) => line.split(' | ')[0]),
    ['SecurityGroup', 'RouteTable', 'NetworkAcl', 'AutoScalingGroup/workers'],
  );
  assert.is(resources.filter(({ address }) => address.startsWith('Instance/')).length, 2);
});

test('keeps user data in private files, out of the YAML and the result', async () => {
  const secret = 'PASSWORD=hunter2\n';
  const stack = network
    .with('Instance/app', { ...MACHINE, subnet: 'public-a', userData: secret })
    .with('SecurityGroup/app')
    .with('LaunchTemplate/app', { ...MACHINE, securityGroups: ['app'], userData: `${secret}more` });
  const account = await fleetOf(stack);
  const result = await adopted(account);
  assert.not.match(JSON.stringify(result), /hunter2|UEFTU1dPUkQ/);
  for (const [name, content] of [
    ['instance-app', secret],
    ['template-app', `${secret}more`],
  ]) {
    const file = join(result.out, 'user-data', name);
    assert.is(readFileSync(file, 'utf8'), content);
    assert.is(statSync(file).mode & 0o777, 0o600);
  }
  assert.match(result.warnings.join(), 'Look for secrets');
});

test('leaves listeners with several logins in a row as found, also through a later change', async () => {
  const account = await fleetOf(Stack.example('application'));
  account.sandbox.intercept(async (call, proceed) => {
    const reply = await proceed();
    if (call.action !== 'DescribeListeners') return reply;
    const logins = [{ Type: 'authenticate-oidc' }, { Type: 'authenticate-cognito' }];
    const guard = (one) => ({ ...one, DefaultActions: [...logins, ...one.DefaultActions] });
    return { ...reply, Listeners: reply.Listeners.map(guard) };
  });
  const { manifests, resources, left, text, out } = await adopted(account);
  const { address } = resources.find((one) => one.address.startsWith('LoadBalancer/'));
  assert.equal(manifests.spec(address).lifecycle.ignore, ['listeners']);
  assert.match(left.join('\n'), /listeners \| A manifest cannot describe several logins in a row, on port 80/);
  assert.match(text, '# listeners is left as found.');
  const file = join(out, 'load-balancers.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace('idleTimeout: 120', 'idleTimeout: 30'));
  const { calls } = await account.apply(manifests);
  assert.equal(calls, ['elbv2:ModifyLoadBalancerAttributes']);
});

test('leaves the routes of a table as found when one has a target that no manifest can name', async () => {
  const account = await fleetOf(network);
  account.sandbox.intercept(async (call, proceed) => {
    const reply = await proceed();
    const vpn = { DestinationCidrBlock: '172.16.0.0/12', GatewayId: 'vgw-12345678', Origin: 'CreateRoute' };
    if (call.action !== 'DescribeRouteTables') return reply;
    return { ...reply, RouteTables: reply.RouteTables.map((one) => ({ ...one, Routes: [...one.Routes, vpn] })) };
  });
  const result = await adopted(account);
  assert.equal(specOf(result, 'RouteTable/public'), { ignore: ['routes'] });
  assert.equal(beyondDefaults(result.left), [
    'RouteTable/public | routes | A manifest cannot describe the route to 172.16.0.0/12 via vgw-12345678.',
  ]);
});

test('leaves as found a field that only the diff finds fault with', async () => {
  const account = await fleetOf(firstService);
  account.sandbox.intercept(async (call, proceed) => {
    const reply = await proceed();
    if (call.action !== 'DescribeSecurityGroupRules') return reply;
    const peered = (rule) =>
      rule.FromPort === 22 ? { ...rule, CidrIpv4: undefined, ReferencedGroupInfo: { GroupId: 'sg-0badc0de' } } : rule;
    return { ...reply, SecurityGroupRules: reply.SecurityGroupRules.map(peered) };
  });
  const result = await adopted(account);
  assert.equal(specOf(result, 'SecurityGroup/web').ignore, ['ingress']);
  assert.match(result.left.join('\n'), 'There is no SecurityGroup with the id sg-0badc0de');
});

test('leaves a group on $Latest unpinned, and writes the policies, schedules and hooks of others', async () => {
  const account = await fleetOf(unusual);
  const call = (action, input) =>
    account.sandbox.call('autoscaling', action, { AutoScalingGroupName: 'loose', ...input });
  const { LaunchTemplateId } = first(account, 'ec2', 'DescribeLaunchTemplates', 'LaunchTemplates');
  const { SubnetId } = first(account, 'ec2', 'DescribeSubnets', 'Subnets');
  const LaunchTemplate = { LaunchTemplateId, Version: '$Latest' };
  call('CreateAutoScalingGroup', { LaunchTemplate, MinSize: 1, MaxSize: 2, VPCZoneIdentifier: SubnetId });
  call('PutScheduledUpdateGroupAction', { ScheduledActionName: 'night', Recurrence: '0 1 * * *', MinSize: 0 });
  call('PutScalingPolicy', {
    PolicyName: 'busy',
    PolicyType: 'TargetTrackingScaling',
    TargetTrackingConfiguration: {
      PredefinedMetricSpecification: { PredefinedMetricType: 'ASGAverageCPUUtilization' },
      TargetValue: 40,
    },
  });
  account.sandbox.intercept(async (sent, proceed) =>
    sent.action === 'DescribeLifecycleHooks' && sent.input.AutoScalingGroupName === 'loose'
      ? {
          LifecycleHooks: [
            { LifecycleHookName: 'tell', NotificationTargetARN: 'arn:aws:sqs:us-east-1:123456789012:q' },
          ],
        }
      : proceed(),
  );
  const result = await adopted(account);
  assert.equal(beyondDefaults(result.left), [
    'AutoScalingGroup/loose | launchTemplate | It launches version $Latest, and trueup would pin version 1.',
    'AutoScalingGroup/loose | A manifest cannot describe the target of the hook tell, which has no role.',
  ]);
  const { scaling, schedules } = result.manifests.spec('AutoScalingGroup/loose');
  assert.equal(
    [scaling, schedules],
    [{ metric: [{ name: 'busy', target: 40, metric: 'cpu' }] }, [{ name: 'night', cron: '0 1 * * *', min: 0 }]],
  );
});

test('starts no rollout of members that are older than their template', async () => {
  const account = await fleetOf(unusual);
  const { sandbox } = account;
  const { LaunchTemplateId } = first(account, 'ec2', 'DescribeLaunchTemplates', 'LaunchTemplates');
  const LaunchTemplateData = { ImageId: MACHINE.image, InstanceType: 't3.small' };
  sandbox.call('ec2', 'CreateLaunchTemplateVersion', { LaunchTemplateId, LaunchTemplateData });
  const LaunchTemplate = { LaunchTemplateId, Version: '2' };
  sandbox.call('autoscaling', 'UpdateAutoScalingGroup', { AutoScalingGroupName: 'workers', LaunchTemplate });
  assert.is(specOf(await adopted(account), 'AutoScalingGroup/workers').rollout, false);
});

test('leaves out a group on a launch configuration, and a template with no instance type', async () => {
  const account = await fleetOf(firstService);
  const { sandbox } = account;
  const names = { LaunchConfigurationName: 'ancient' };
  sandbox.call('autoscaling', 'CreateLaunchConfiguration', {
    ...names,
    ImageId: MACHINE.image,
    InstanceType: MACHINE.type,
  });
  const VPCZoneIdentifier = first(account, 'ec2', 'DescribeSubnets', 'Subnets').SubnetId;
  sandbox.call('autoscaling', 'CreateAutoScalingGroup', {
    ...names,
    AutoScalingGroupName: 'old',
    MinSize: 1,
    MaxSize: 1,
    VPCZoneIdentifier,
  });
  const SecurityGroupIds = [first(account, 'ec2', 'DescribeSecurityGroups', 'SecurityGroups').GroupId];
  sandbox.call('ec2', 'CreateLaunchTemplate', {
    LaunchTemplateName: 'half',
    LaunchTemplateData: { ImageId: MACHINE.image, SecurityGroupIds },
  });
  assert.equal(beyondDefaults((await adopted(account)).left), [
    'AutoScalingGroup | It uses the launch configuration ancient, and a manifest needs a launch template.',
    'LaunchTemplate | It has no type.',
  ]);
});

test('does not fix a list of targets that come and go', async () => {
  const account = await fleetOf(unusual);
  const { sandbox } = account;
  const [{ InstanceId: Id }] = first(
    account,
    'autoscaling',
    'DescribeAutoScalingGroups',
    'AutoScalingGroups',
  ).Instances;
  const input = { Name: 'nodes', Protocol: 'TCP', Port: 30000, VpcId: vpcIn(account) };
  const [{ TargetGroupArn }] = sandbox.call('elbv2', 'CreateTargetGroup', input).TargetGroups;
  sandbox.call('elbv2', 'RegisterTargets', { TargetGroupArn, Targets: [{ Id }] });
  const result = await adopted(account);
  assert.equal(specOf(result, 'TargetGroup/nodes'), { protocol: 'tcp', port: 30000 });
  assert.match(result.left.join('\n'), 'TargetGroup/nodes | targets | Something else registers them');
});

test("skips another stack's resources and rules, and refers to them by id", async () => {
  const account = await fleetOf(firstService);
  const vpc = vpcIn(account);
  const neighbour = Stack.named('neighbour', { vpc })
    .with('Vpc/main', { cidr: '10.0.0.0/16', lifecycle: { adopt: vpc } })
    .with('SecurityGroupRules/probe', {
      group: { tags: { Name: 'shop-web' } },
      ingress: [{ ports: 9100, from: '10.7.0.0/16' }],
    });
  await account.apply(neighbour);
  const { manifests, left, text } = await adopted(account);
  assert.is(manifests.spec('Stack').vpc, vpc);
  assert.equal(beyondDefaults(left), ['Vpc | It is Vpc/main of the stack "neighbour".']);
  assert.not.match(text, '9100');
  assert.equal(changesOf(await account.plan(neighbour)), []);
});

test('writes the same manifests again for a stack that it imported', async () => {
  const account = await fleetOf(firstService);
  const { text } = await adopted(account);
  assert.is((await imported(account)).text, text);
});

test('refuses a stack name under which the import would remove something', async () => {
  const account = await Account.running(network.with('ElasticIp/spare'));
  const out = scratchFile('refused');
  assert.match(
    await failureOf(imported(account, { out })),
    'already has ElasticIp/spare, which applying this import would remove',
  );
  assert.not(existsSync(out));
});

test('warns of what CloudFormation or a Kubernetes controller manages', async () => {
  const account = await fleetOf(network);
  const gateway = first(account, 'ec2', 'DescribeInternetGateways', 'InternetGateways').InternetGatewayId;
  tag(account, gateway, { 'kubernetes.io/cluster/prod': 'owned' });
  account.sandbox.intercept(async (call, proceed) => {
    const reply = await proceed();
    const mark = (one) => ({ ...one, Tags: [...one.Tags, { Key: 'aws:cloudformation:stack-name', Value: 'base' }] });
    return call.action === 'DescribeVpcs' ? { ...reply, Vpcs: reply.Vpcs.map(mark) } : reply;
  });
  const { warnings } = await adopted(account);
  assert.is(warnings.length, 2);
  assert.match(warnings[0], 'Vpc/main: The CloudFormation stack base manages it.');
  assert.match(warnings[1], 'InternetGateway/main: A Kubernetes controller manages it');
});

test("spares the rules that a cluster's controllers add later", async () => {
  const account = await fleetOf(
    network.with('SecurityGroup/nodes', { tags: { 'kubernetes.io/cluster/prod': 'shared' } }),
  );
  const { manifests, resources } = await adopted(account);
  openPort(account, resources.find(({ address }) => address === 'SecurityGroup/nodes').id, 30080);
  assert.equal(changesOf(await account.plan(manifests)), []);
});

test('takes only what carries the tags, and refuses when that is nothing', async () => {
  const account = await fleetOf(firstService);
  assert.match(
    await failureOf(imported(account, { tags: { team: 'nobody' } })),
    'holds nothing with the tags team=nobody',
  );
  const { resources, manifests } = await adopted(account, { tags: { Name: 'shop-web-*' } });
  assert.equal(
    resources.map(({ address }) => address),
    ['SecurityGroup/web-lb', 'Instance/web-a', 'Instance/web-b'],
  );
  assert.match(manifests.spec('Instance/web-a').subnet, /^subnet-/);
});

test('writes the same files however AWS pages and orders its lists', async () => {
  const account = await fleetOf(unusual);
  const { text } = await imported(account);
  Object.assign(account.sandbox.options, { pageSize: 2, seed: 7 });
  assert.is((await imported(account)).text, text);
});

test('makes valid, distinct names of any text, and keeps tags as they are', async () => {
  const account = await fleetOf(platform);
  const texts = ['Über: #1\n---\n', 'uber 1', 'subnet-12345678', '日本'];
  const { Subnets } = account.sandbox.call('ec2', 'DescribeSubnets', {});
  for (const [index, Name] of texts.entries())
    tag(account, Subnets[index].SubnetId, { Name, odd: 'null', zero: '007' });
  const { manifests } = await adopted(account);
  const subnets = manifests.documents.filter(({ kind }) => kind === 'Subnet');
  assert.equal(
    subnets.map(({ metadata }) => metadata.name),
    ['subnet', 'subnet_12345678', 'uber-1', 'uber-1-2'],
  );
  assert.equal(subnets.map(({ spec }) => spec.tags.Name).sort(), texts.toSorted());
});

test('overwrites no file, and then writes none', async () => {
  const out = scratchFile('taken');
  mkdirSync(out);
  writeFileSync(join(out, 'network.yaml'), 'mine');
  assert.match(await failureOf(imported(await fleetOf(network), { out })), /network.yaml .*import overwrites nothing/);
  assert.equal(readdirSync(out), ['network.yaml']);
  assert.is(readFileSync(join(out, 'network.yaml'), 'utf8'), 'mine');
});

test('refuses a VPC that is not there, and a folder that is a file', async () => {
  const account = await fleetOf(network);
  assert.match(await failureOf(imported(account, { vpc: 'vpc-12345678' })), 'There is no VPC vpc-12345678 in account');
  assert.match(await failureOf(imported(account, { out: scratchFile('file', '') })), 'Cannot write the manifests here');
});

test.run();
