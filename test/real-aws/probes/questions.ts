/** What no source settles. trueup works with either answer. */
import { finding, unsettled } from '../findings.js';
import { refusalOf } from './reads.js';
import { launch } from './writes.js';

const LAG_SECONDS = 300;

const createBalancer = ({ site, elbv2, ids, ownerTags }, name, Type, subnets) =>
  elbv2.createLoadBalancer({
    Name: `${site.stack}-${name}`,
    Type,
    Scheme: 'internal',
    Subnets: subnets.map((subnet) => ids[`Subnet/${subnet}`]),
    SecurityGroups: [ids['SecurityGroup/main']],
    Tags: ownerTags(`LoadBalancer/${name}`),
  });

async function smallSubnets(bench) {
  const code = await refusalOf(createBalancer(bench, 'small', 'application', ['small-a', 'small-b']));
  return finding(Boolean(code), code);
}

async function groupStickiness(bench) {
  const { site, elbv2, ids } = bench;
  const [{ LoadBalancerArn }] = (await createBalancer(bench, 'sticky', 'network', ['main'])).LoadBalancers;
  const TargetGroups = ['one', 'two'].map((name) => ({ TargetGroupArn: ids[`TargetGroup/${name}`], Weight: 1 }));
  const DefaultActions = [{ Type: 'forward', ForwardConfig: { TargetGroups } }];
  await site.retrying(() => elbv2.createListener({ LoadBalancerArn, Protocol: 'TCP', Port: 80, DefaultActions }), 60);
  await site.pause(10);
  const Attributes = [
    { Key: 'stickiness.enabled', Value: 'true' },
    { Key: 'stickiness.type', Value: 'source_ip' },
  ];
  const code = await refusalOf(
    elbv2.modifyTargetGroupAttributes({ TargetGroupArn: ids['TargetGroup/one'], Attributes }),
  );
  return finding(Boolean(code), code);
}

async function earlyRoute({ site, ec2, ids, owned }) {
  const created = await ec2.createInternetGateway(owned('internet-gateway', 'InternetGateway/main'));
  const { InternetGatewayId } = created.InternetGateway;
  await site.retrying(() => ec2.attachInternetGateway({ InternetGatewayId, VpcId: ids['Vpc/main'] }), LAG_SECONDS);
  const route = { RouteTableId: ids['RouteTable/main'], DestinationCidrBlock: '0.0.0.0/0' };
  const code = await refusalOf(ec2.createRoute({ ...route, GatewayId: InternetGatewayId }));
  return code ? finding(true, code) : unsettled('one try succeeded');
}

async function shuttingDown(bench) {
  const { site, ec2 } = bench;
  const InstanceIds = [await launch(bench, 'leaving')];
  const describe = async () => (await ec2.describeInstances({ InstanceIds })).Reservations[0].Instances[0];
  await site.retrying(async () => {
    if ((await describe()).State.Name !== 'running') throw new Error('The instance did not start.');
  }, LAG_SECONDS);
  await ec2.terminateInstances({ InstanceIds });
  const looks = [];
  for (let look = 0; look < LAG_SECONDS && looks.at(-1)?.State.Name !== 'terminated'; look++) {
    looks.push(await describe());
    await site.pause(2);
  }
  const leaving = looks.filter(({ State }) => State.Name === 'shutting-down');
  if (leaving.length === 0) return unsettled('it was never seen in that state');
  const gone = ['VpcId', 'SubnetId', 'PrivateIpAddress'].filter((field) => leaving.some((one) => !one[field]));
  return finding(gone.length === 0, gone.length > 0 ? `without ${gone.join(', ')}` : `in ${leaving.length} reads`);
}

export const QUESTION_PROBES = {
  'small-subnets': smallSubnets,
  'group-stickiness': groupStickiness,
  'early-route': earlyRoute,
  'shutting-down': shuttingDown,
};
