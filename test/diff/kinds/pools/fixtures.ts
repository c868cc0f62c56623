import { running } from '../../../support/account.js';
import { Stack } from '../../../support/stack.js';

export const POOL = 'AutoScalingGroup/web';
export const TEMPLATE = 'LaunchTemplate/web';
export const IMAGE = 'ami-12c6146b';

export const webPlatform = Stack.example('web-platform');
export const kopsPool = Stack.example('kops-pool');

export const nodeUserData = (group) => `#!/bin/bash
cat > conf/ig_spec.yaml << '__EOF_IG_SPEC'
nodeLabels:
  kops.k8s.io/instancegroup: ${group}
__EOF_IG_SPEC
cat > conf/kube_env.yaml << '__EOF_KUBE_ENV'
ClusterName: prod.example.com
InstanceGroupName: ${group}
__EOF_KUBE_ENV
echo "nodes are starting, token hunter2"
`;

const cluster = { KubernetesCluster: 'prod.example.com' };
const privateSubnet = (cidr, zone) => ({
  cidr,
  zone,
  tags: { tier: 'private', ...cluster, SubnetType: 'Private' },
});

/** What the examples look up and do not declare. */
export const surroundings = Stack.named('platform', { vpc: 'main' })
  .with('Vpc/main', { cidr: '10.50.0.0/16', tags: { env: 'prod', ...cluster } })
  .with('InternetGateway/main')
  .with('RouteTable/private', { tags: { tier: 'private' } })
  .with('Subnet/public-a', { cidr: '10.50.0.0/24', zone: 'us-east-1a', tags: { tier: 'public' } })
  .with('Subnet/public-b', { cidr: '10.50.1.0/24', zone: 'us-east-1b', tags: { tier: 'public' } })
  .with('Subnet/private-a', privateSubnet('10.50.2.0/24', 'us-east-1a'))
  .with('Subnet/private-b', privateSubnet('10.50.3.0/24', 'us-east-1b'))
  .with('SecurityGroup/nodes')
  .with('LaunchTemplate/nodes', {
    image: IMAGE,
    type: 'm5.large',
    securityGroups: 'nodes',
    keyName: 'cluster',
    disks: [{ device: 'root', size: 128 }],
    userData: nodeUserData('nodes'),
  })
  .with('AutoScalingGroup/nodes', {
    awsName: 'nodes.prod.example.com',
    launchTemplate: 'nodes',
    subnets: 'private-a',
    size: 1,
  });

export const bare = Stack.named('shop', { vpc: 'main' })
  .with('Vpc/main', { cidr: '10.0.0.0/16' })
  .with('Subnet/a', { cidr: '10.0.0.0/24', zone: 'us-east-1a' })
  .with('Subnet/b', { cidr: '10.0.1.0/24', zone: 'us-east-1b' })
  .with('SecurityGroup/web')
  .with(TEMPLATE, { image: IMAGE, type: 't3.micro', securityGroups: 'web' })
  .with(POOL, {
    launchTemplate: 'web',
    subnets: ['a', 'b'],
    size: { min: 2, max: 12 },
    healthCheck: { grace: 20 },
  });

export const targetGroup = { protocol: 'http', port: 8080, deregistrationDelay: 60, healthCheck: { interval: 10 } };

export const served = bare
  .with('TargetGroup/web', targetGroup)
  .with('LoadBalancer/web', {
    type: 'application',
    scheme: 'internal',
    subnets: ['a', 'b'],
    allowFrom: '10.0.0.0/8',
    listeners: [{ port: 80, forward: 'web' }],
  })
  .with(POOL, { targetGroups: 'web', healthCheck: { type: 'elb', grace: 30 } });

export { running };

export const poolsAt = ({ sandbox }, address = POOL) =>
  Object.values(sandbox.state.autoScalingGroups).filter(({ tags }) => tags['trueup:address']?.value === address);

export const poolIn = (account, address?) => poolsAt(account, address)[0];

export function sizeIn(account, address?) {
  const { min, max, desired } = poolIn(account, address);
  return `${min}/${max}/${desired}`;
}

export const versionsIn = (account) => poolIn(account).members.map(({ template }) => template?.Version);

export const machinesIn = (account, address?) =>
  poolIn(account, address).members.map(({ id }) => account.sandbox.state.instances[id]);

export const byHand = (account, action, input, address?) =>
  account.sandbox.call('autoscaling', action, { AutoScalingGroupName: poolIn(account, address).name, ...input });

export function scaleTo(account, DesiredCapacity, address?) {
  byHand(account, 'SetDesiredCapacity', { DesiredCapacity }, address);
  account.sandbox.advance(120);
}

export const turn = (account, stack, way) => account.apply(stack, { turn: way, allow: ['downtime'] });

export const refreshCallsIn = ({ sandbox }) =>
  sandbox.calls.map(({ action }) => action).filter((action) => /InstanceRefresh/.test(action));

export const newImage = ({ sandbox }) => sandbox.hooks.addImage({ name: 'next' });

/** An image whose machines start, and fail their load balancer's checks. */
export function badImage(account) {
  const imageId = newImage(account);
  account.sandbox.hooks.failTargets({ imageId });
  return imageId;
}

export const pinnedIn = (account) => poolIn(account).source.LaunchTemplate.Version;

export const templateIn = ({ sandbox }) => sandbox.call('ec2', 'DescribeLaunchTemplates', {}).LaunchTemplates[0];

export const addVersion = (account, LaunchTemplateData) =>
  account.sandbox.call('ec2', 'CreateLaunchTemplateVersion', {
    LaunchTemplateId: templateIn(account).LaunchTemplateId,
    SourceVersion: '1',
    LaunchTemplateData,
  });

export const latestDataOf = (sandbox, LaunchTemplateId) =>
  sandbox.call('ec2', 'DescribeLaunchTemplateVersions', { LaunchTemplateId, Versions: ['$Latest'] })
    .LaunchTemplateVersions[0].LaunchTemplateData;

/** Gives the id of a template that no stack owns. */
export const foreignTemplate = ({ sandbox }, LaunchTemplateName, data) =>
  sandbox.call('ec2', 'CreateLaunchTemplate', {
    LaunchTemplateName,
    LaunchTemplateData: { ImageId: IMAGE, InstanceType: 't3.micro', ...data },
  }).LaunchTemplate.LaunchTemplateId;

/** Lets time pass until the next such hour in UTC, and a few minutes more. */
export function untilHour({ sandbox }, hour) {
  const day = 86_400_000;
  sandbox.advance(((hour * 3_600_000 - (sandbox.state.now % day) + day) % day || day) / 1000 + 300);
}

export const warmIn = (account) =>
  (poolIn(account).warmMembers ?? []).map(({ state, template }) => `${state} ${template.Version}`);

export const droppedBy = ({ changes }) =>
  changes.flatMap(({ fields }) => fields.find(({ name }) => name === 'dropped')?.before ?? []);
