/** What AWS does with a write that is repeated, or that comes too early or too late. */
import { randomUUID } from 'node:crypto';
import { codeOf, finding } from '../findings.js';

const RACES = 5;
const RUNNERS = 5;
const NAME_TAKEN = 'InvalidLaunchTemplateName.AlreadyExistsException';

export const launch = ({ ec2, ids, machine, owned }, name, ClientToken?) =>
  ec2
    .runInstances({
      ...machine,
      NetworkInterfaces: [{ DeviceIndex: 0, SubnetId: ids['Subnet/main'], DeleteOnTermination: true }],
      MinCount: 1,
      MaxCount: 1,
      ClientToken,
      ...owned('instance', `Instance/${name}`),
    })
    .then(({ Instances }) => Instances[0].InstanceId);

const createTemplate = ({ site, ec2, owned }, name, ClientToken?) =>
  ec2
    .createLaunchTemplate({
      LaunchTemplateName: `${site.stack}-${name}`,
      LaunchTemplateData: { InstanceType: 't3.micro' },
      ClientToken,
      ...owned('launch-template', `LaunchTemplate/${name}`),
    })
    .then(({ LaunchTemplate }) => LaunchTemplate.LaunchTemplateId);

async function lock(bench) {
  const winners = [];
  for (let race = 0; race < RACES; race++) {
    const ends = await Promise.allSettled(Array.from({ length: RUNNERS }, () => createTemplate(bench, `race-${race}`)));
    const odd = ends.find(({ reason }) => reason && codeOf(reason) !== NAME_TAKEN);
    if (odd) throw odd.reason;
    winners.push(ends.filter(({ value }) => value).length);
  }
  return finding(
    winners.every((count) => count === 1),
    `winners in races of ${RUNNERS}: ${winners.join(', ')}`,
  );
}

/** Each gives the id that a create with this token returns. */
const CREATES = {
  RunInstances: (bench, token) => launch(bench, 'twice', token),
  CreateLaunchTemplate: (bench, token) => createTemplate(bench, 'twice', token),
  async CreateRouteTable({ ec2, ids, owned }, ClientToken) {
    const input = { VpcId: ids['Vpc/main'], ClientToken, ...owned('route-table', 'RouteTable/twice') };
    return (await ec2.createRouteTable(input)).RouteTable.RouteTableId;
  },
  async CreateNetworkInterface({ ec2, ids, owned }, ClientToken) {
    const input = {
      SubnetId: ids['Subnet/main'],
      ClientToken,
      ...owned('network-interface', 'NetworkInterface/twice'),
    };
    return (await ec2.createNetworkInterface(input)).NetworkInterface.NetworkInterfaceId;
  },
  async CreateVolume({ ec2, owned }, ClientToken) {
    const input = { AvailabilityZone: 'us-east-1a', Size: 1, ClientToken, ...owned('volume', 'Volume/twice') };
    return (await ec2.createVolume(input)).VolumeId;
  },
};

async function clientTokens(bench) {
  const faults = [];
  for (const [action, create] of Object.entries(CREATES)) {
    const token = randomUUID();
    const first = await create(bench, token);
    const fault = await create(bench, token).then((second) => second !== first && 'made a second', codeOf);
    if (fault) faults.push(`${action}: ${fault}`);
  }
  return finding(faults.length === 0, faults.join('; ') || Object.keys(CREATES).join(', '));
}

/** A sample of the codes in src/executors/services, each with a call that should give it. */
const ERRORS = {
  DependencyViolation: ({ ec2, ids }) => ec2.deleteVpc({ VpcId: ids['Vpc/main'] }),
  'InvalidPermission.Duplicate': ({ ec2, ids }) =>
    ec2.authorizeSecurityGroupIngress({
      GroupId: ids['SecurityGroup/main'],
      IpPermissions: [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '10.0.0.0/16' }] }],
    }),
  'InvalidRoute.NotFound': ({ ec2, ids }) =>
    ec2.deleteRoute({ RouteTableId: ids['RouteTable/main'], DestinationCidrBlock: '192.0.2.0/24' }),
  async 'InvalidRouteTableID.NotFound'({ site, ec2, ids, owned }) {
    const input = { VpcId: ids['Vpc/main'], ...owned('route-table', 'RouteTable/gone') };
    const { RouteTableId } = (await ec2.createRouteTable(input)).RouteTable;
    await site.retrying(() => ec2.deleteRouteTable({ RouteTableId }), 300);
    await site.pause(5);
    await ec2.deleteRouteTable({ RouteTableId });
  },
};

async function errorWording(bench) {
  const faults = [];
  for (const [expected, call] of Object.entries(ERRORS)) {
    const code = await call(bench).then(() => 'no error', codeOf);
    if (code !== expected) faults.push(`${code} for ${expected}`);
  }
  return finding(faults.length === 0, faults.join('; ') || `a sample of ${Object.keys(ERRORS).length} codes`);
}

export const WRITE_PROBES = { lock, 'client-tokens': clientTokens, 'error-wording': errorWording };
