/** What reads take, and how soon they show a write. */
import { STACK_TAG } from '../../../src/model/ownership.js';
import { codeOf, finding, secondsBetween, unsettled } from '../findings.js';

const ROUNDS = 5;
const LONGEST_LAG_SECONDS = 300;
const LOST_REPLY_SECONDS = 90;

const where = (Name, ...Values) => ({ Filters: [{ Name, Values }] });

/** The code with which AWS refuses a request's content, if it does. Any other error is thrown on. */
export const refusalOf = (call) =>
  call.then(
    () => undefined,
    (error) => {
      if (!/^(Invalid|Validation|Incompatible|Unsupported)/.test(codeOf(error))) throw error;
      return codeOf(error);
    },
  );

/** The seconds until a read shows something, or undefined if the first read does. */
async function lagOf(site, shows) {
  const start = site.clock.now();
  if (await shows()) return undefined;
  while (secondsBetween(start, site.clock.now()) <= LONGEST_LAG_SECONDS && !(await shows())) await site.pause(1);
  return secondsBetween(start, site.clock.now());
}

function describeLags(lags) {
  const late = lags.filter((lag) => lag !== undefined);
  const longest = late.length > 0 ? `, the latest after ${Math.max(...late)} s` : '';
  return `${late.length} of ${lags.length} were missing from the first read${longest}`;
}

async function unknownIds({ ec2 }) {
  const absent = (prefix) => `${prefix}-0123456789abcdef0`;
  const reads = [
    ec2.describeVpcs(where('vpc-id', absent('vpc'))),
    ec2.describeSubnets(where('subnet-id', absent('subnet'))),
    ec2.describeSecurityGroups(where('group-id', absent('sg'))),
    ec2.describeSecurityGroupRules(where('group-id', absent('sg'))),
    ec2.describeInstances(where('instance-id', absent('i'))),
    ec2.describeVolumes(where('volume-id', absent('vol'))),
    ec2.describeNetworkInterfaces(where('network-interface-id', absent('eni'))),
  ];
  const codes = (await Promise.all(reads.map(refusalOf))).filter(Boolean);
  return finding(codes.length === 0, codes.join(', ') || `${reads.length} lists`);
}

async function anyTagValue({ site, ec2, ids }) {
  const rulesWith = async (filter) => (await ec2.describeSecurityGroupRules(filter)).SecurityGroupRules;
  const [{ SecurityGroupRuleId }] = await rulesWith(where('group-id', ids['SecurityGroup/main']));
  await ec2.createTags({ Resources: [SecurityGroupRuleId], Tags: [{ Key: site.stack, Value: 'Kind/name' }] });
  const finds = async (value) => (await rulesWith(where(`tag:${site.stack}`, value))).length === 1;
  await lagOf(site, () => finds('Kind/name'));
  return (await finds('Kind/name')) ? finding(await finds('*')) : unsettled('the exact value found nothing either');
}

async function pageSizes({ site, ec2 }) {
  const volumes = ec2.describeVolumes({ ...where(`tag:${STACK_TAG}`, site.stack), MaxResults: 500 });
  const images = ec2.describeImages({ Owners: ['self'], ...where('name', site.stack), MaxResults: 1000 });
  const codes = (await Promise.all([volumes, images].map(refusalOf))).filter(Boolean);
  return finding(codes.length === 0, codes.join(', '));
}

async function newResources({ site, ec2, ids, owned }) {
  const lags = [];
  for (let round = 0; round < ROUNDS; round++) {
    const tags = owned('route-table', `RouteTable/new-${round}`);
    const { RouteTableId } = (await ec2.createRouteTable({ VpcId: ids['Vpc/main'], ...tags })).RouteTable;
    const tagged = async () => (await ec2.describeRouteTables(where(`tag:${STACK_TAG}`, site.stack))).RouteTables;
    lags.push(await lagOf(site, async () => (await tagged()).some((one) => one.RouteTableId === RouteTableId)));
  }
  return finding(!lags.some((lag) => lag > LOST_REPLY_SECONDS), describeLags(lags));
}

/** Each makes a change that holds this number, and gives the read that should show it. */
const CHANGES = [
  async ({ ec2, ids }, number) => {
    await ec2.createTags({ Resources: [ids['Vpc/main']], Tags: [{ Key: 'round', Value: `${number}` }] });
    return () => ec2.describeVpcs(where('vpc-id', ids['Vpc/main']));
  },
  async ({ ec2, ids }, number) => {
    const rule = { IpProtocol: 'tcp', FromPort: number, ToPort: number, IpRanges: [{ CidrIp: '10.0.0.0/16' }] };
    await ec2.authorizeSecurityGroupIngress({ GroupId: ids['SecurityGroup/main'], IpPermissions: [rule] });
    return () => ec2.describeSecurityGroupRules(where('group-id', ids['SecurityGroup/main']));
  },
  async ({ elbv2, ids }, number) => {
    const group = { TargetGroupArn: ids['TargetGroup/one'] };
    const Attributes = [{ Key: 'deregistration_delay.timeout_seconds', Value: `${number}` }];
    await elbv2.modifyTargetGroupAttributes({ ...group, Attributes });
    return () => elbv2.describeTargetGroupAttributes(group);
  },
];

async function changes(bench) {
  const lags = [];
  for (let number = 3001; number <= 3000 + ROUNDS; number++) {
    const asValue = new RegExp(`"(Value|FromPort)":"?${number}\\b`);
    for (const change of CHANGES) {
      const read = await change(bench, number);
      lags.push(await lagOf(bench.site, async () => asValue.test(JSON.stringify(await read()))));
    }
  }
  return finding(
    lags.every((lag) => lag === undefined),
    describeLags(lags),
  );
}

export const READ_PROBES = {
  'unknown-ids': unknownIds,
  'any-tag-value': anyTagValue,
  'page-sizes': pageSizes,
  'new-resources': newResources,
  changes,
};
