/** What AWS is bound to refuse is refused in the plan. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { succeeded } from '../../../../src/model/progress.js';
import { renderFailure } from '../../../../src/report/outcome-text.js';
import { Stack } from '../../../support/stack.js';
import { allow, ec2, instancesIn, running, single } from './fixtures.js';

const test = suite('machines and networks that AWS would refuse');

const ARM = { ssm: '/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-arm64' };
const CHECKS = ['Images', 'InstanceTypes', 'KeyPairs', 'Snapshots', 'InstanceAttribute', 'AvailabilityZones'];

const app = (spec) => single.with('Instance/app', spec);
const volume = (spec) => single.with('Volume/data', { attachTo: 'app', ...spec });
const withImage = (options) => (account) => app({ image: account.sandbox.hooks.addImage({ name: 'own', ...options }) });
const after = (prepare, stack) => (account) => {
  prepare(account.sandbox.hooks, account);
  return stack;
};
const protectedBy = (attribute, stack) =>
  after((_, account) => {
    const [{ InstanceId }] = instancesIn(account);
    ec2(account, 'ModifyInstanceAttribute', { InstanceId, [attribute]: { Value: true } });
  }, stack);
const inline = { subnet: 'public-a' };

/** With the error of an apply that may not make the reads, where it then gets as far as AWS. */
const CASES = [
  [
    'an arm64 image on t3.small',
    app({ image: ARM, type: 't3.small' }),
    /is for arm64, and t3.small is x86_64/,
    /architecture/,
  ],
  ['a change to an arm64 type', app({ type: 't4g.small' }), /is for x86_64, and t4g.small is arm64/, /architecture/],
  [
    'a mistyped type',
    app({ type: 't3.smal' }),
    /no instance type t3.smal in us-east-1. Did you mean "t3.small"/,
    /Invalid value/,
  ],
  [
    'a type that the zone lacks',
    after((hooks) => hooks.withdrawType('t3.large', 'us-east-1a'), app({ type: 't3.large' })),
    /does not offer t3.large in us-east-1a. Choose another type, or a subnet in us-east-1b/,
    /not supported in your requested Availability Zone/,
  ],
  [
    'a missing key pair',
    after((hooks) => hooks.removeKeyPair('ops'), app({ keyName: 'ops' })),
    /no key pair "ops"/,
    /InvalidKeyPair/,
  ],
  ['a missing image', app({ image: 'ami-00000000' }), /no image ami-00000000/],
  ['an image with no ENA driver', withImage({ lacksEna: true }), /lacks the ENA network driver/, /ENA/],
  [
    'a UEFI image on a Xen type',
    (account) => withImage({ bootMode: 'uefi' })(account).with('Instance/app', { type: 't2.micro' }),
    /boots by uefi, which t2.micro cannot/,
    /boot mode/,
  ],
  ['a type with no spot', app({ type: 'hpc6a.48xlarge', spot: true }), /no spot instances of hpc6a/, /Spot/],
  [
    "a root disk smaller than the image's",
    (account) => withImage({ rootSize: 30 })(account).with('Instance/app', { disks: [{ device: 'root', size: 20 }] }),
    /The disk root has 20 GiB, and the image ami-\w+ needs 30/,
  ],
  [
    'more interfaces than the type takes',
    app({ subnet: undefined, networkInterfaces: [inline, inline, inline] }),
    /3 network interfaces, and t3.micro takes 2/,
    /AttachmentLimitExceeded/,
  ],
  [
    'more addresses than the type takes',
    app({ subnet: undefined, networkInterfaces: [inline, 'extra'] }).with('NetworkInterface/extra', {
      ...inline,
      secondaryIps: ['10.1.0.20', '10.1.0.21'],
    }),
    /would have 3 addresses, and an interface of t3.micro takes 2/,
    /PrivateIpAddressLimitExceeded/,
  ],
  [
    'replacing under termination protection',
    protectedBy('DisableApiTermination', app({ userData: 'new' })),
    /has termination protection.*--no-disable-api-termination/,
    /may not be terminated/,
  ],
  [
    'removing under stop protection',
    protectedBy('DisableApiStop', single.without('Instance/app')),
    /has stop protection.*--no-disable-api-stop/,
    /may not be terminated/,
  ],
  [
    'a change of type under stop protection',
    protectedBy('DisableApiStop', app({ type: 't3.small' })),
    /has stop protection/,
    /may not be stopped/,
  ],
  ['an address outside the subnet', app({ privateIp: '10.9.0.5' }), /10.9.0.5 is outside Subnet.public-a/],
  ["one of AWS's first four addresses", app({ privateIp: '10.1.0.3' }), /AWS keeps 10.1.0.3/],
  ["a subnet's last address", app({ privateIp: '10.1.0.255' }), /AWS keeps 10.1.0.255/],
  [
    "a stranger's address",
    after(
      (_, account) => {
        const [{ SubnetId }] = instancesIn(account);
        ec2(account, 'CreateNetworkInterface', { SubnetId, PrivateIpAddress: '10.1.0.9', Description: 'vpn' });
      },
      app({ privateIp: '10.1.0.9' }),
    ),
    /10.1.0.9 is in use by network interface eni-\w+ \(vpn\)/,
  ],
  [
    "an address that AWS gave to another of the stack's machines",
    (account) =>
      single.with('NetworkInterface/vip', { ...inline, secondaryIps: instancesIn(account)[0].PrivateIpAddress }),
    /is in use by Instance.app/,
  ],
  [
    'one address wanted twice',
    app({ privateIp: '10.1.0.9' }).with('NetworkInterface/vip', { ...inline, privateIp: '10.1.0.9' }),
    /wants 10.1.0.9 too/,
  ],
  [
    "tags in the metadata, with someone else's tag that does not fit",
    after(
      (_, account) => {
        const Resources = [instancesIn(account)[0].InstanceId];
        ec2(account, 'CreateTags', { Resources, Tags: [{ Key: 'Patch Group', Value: 'web' }] });
      },
      app({ imds: { tags: true } }),
    ),
    /unlike Patch Group/,
  ],
  [
    'a zone that the account lacks',
    single.with('Subnet/far', { cidr: '10.1.9.0/24', zone: 'us-east-1z' }),
    /no zone us-east-1z. Choose one of us-east-1a/,
    /availabilityZone is invalid/,
  ],
  [
    "a range that overlaps a stranger's subnet",
    after(
      (_, account) => ec2(account, 'CreateSubnet', { VpcId: instancesIn(account)[0].VpcId, CidrBlock: '10.1.8.0/23' }),
      single.with('Subnet/next', { cidr: '10.1.9.0/24', zone: 'us-east-1a' }),
    ),
    /10.1.9.0.24 overlaps 10.1.8.0.23/,
  ],
  [
    'a NAT gateway in a VPC with no internet gateway',
    single
      .with('Vpc/closed', { cidr: '10.2.0.0/16' })
      .with('Subnet/closed', { vpc: 'closed', cidr: '10.2.0.0/24', zone: 'us-east-1a' })
      .with('NatGateway/out', { vpc: 'closed', subnet: 'closed' }),
    /needs an internet gateway, and Vpc.closed has none/,
  ],
  [
    "a second internet gateway beside a stranger's",
    (account) => Stack.named('guest', { vpc: instancesIn(account)[0].VpcId }).with('InternetGateway/own'),
    /already has igw-/,
  ],
  [
    'a route to a part of the VPC that is no subnet',
    single.with('RouteTable/inner', { routes: [{ to: '10.1.7.0/24', via: { instance: 'app' } }] }),
    /10.1.7.0.24 is within Vpc/,
  ],
  ['a small st1 volume', volume({ type: 'st1', size: 20 }), /20 GiB, and st1 takes 125 to 16384/],
  ['too many IOPS for the size', volume({ type: 'io1', size: 10, iops: 1000 }), /10 GiB of io1 take 100 to 500/],
  ['too few IOPS for the throughput', volume({ size: 10, throughput: 1000 }), /1000 MiB.s need 4000/],
  [
    'a disk that is retyped below its size',
    app({ disks: [{ device: 'root', size: 8, type: 'sc1' }] }),
    /The disk root has 8/,
  ],
  ['a missing snapshot', volume({ snapshot: 'snap-0123456789abcdef0' }), /no snapshot snap-0123456789abcdef0/],
  [
    'a volume smaller than its snapshot',
    (account) => volume({ size: 4, snapshot: ec2(account, 'DescribeSnapshots').Snapshots[0].SnapshotId }),
    /It has 4 GiB, and the snapshot snap-\w+ needs 8/,
    /smaller than snapshot/,
  ],
];

for (const [name, edit, refusal, awsError] of CASES) {
  test(name, async () => {
    const account = await running(single);
    const stack = typeof edit === 'function' ? edit(account) : edit;
    assert.match(await account.refusal(stack, { allow }), refusal);
    if (!awsError) return;
    for (const noun of CHECKS) account.sandbox.hooks.deny(`ec2:Describe${noun}`);
    const unchecked = await account.attempt(stack, { allow });
    assert.not(succeeded(unchecked.outcome));
    assert.match(renderFailure(unchecked), awsError);
    assert.match(unchecked.plan.warnings.join(), 'Could not check');
  });
}

test('termination protection does not keep an instance from stopping', async () => {
  const account = await running(single);
  await account.apply(protectedBy('DisableApiTermination', app({ type: 't3.small' }))(account), { allow });
  assert.is(instancesIn(account)[0].InstanceType, 't3.small');
});

test('a plan that launches and stops nothing makes none of these reads', async () => {
  const account = await running(single);
  await account.plan(app({ monitoring: true }));
  assert.equal(
    account.sandbox.calls.filter(({ action }) => CHECKS.includes(action.replace('Describe', ''))),
    [],
  );
});

test.run();
