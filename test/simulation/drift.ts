/** What people do to a stack's resources by hand. Each change gets one of the stack's rows from the table that it names. */
import { changeRecords, setsIn } from '../support/dns.js';

const ec2 = (action, inputOf) => (sandbox, row) => sandbox.call('ec2', action, inputOf(row, sandbox.state));
const elbv2 = (action, inputOf) => (sandbox, row) => sandbox.call('elbv2', action, inputOf(row));
const elb = (action, inputOf) => (sandbox, row) =>
  sandbox.call('elb', action, { LoadBalancerName: row.name, ...inputOf(row) });
const iam = (action, inputOf) => (sandbox, row) => sandbox.call('iam', action, { RoleName: row.name, ...inputOf(row) });
const scaling = (action, inputOf) => (sandbox, row) =>
  sandbox.call('autoscaling', action, { AutoScalingGroupName: row.name, ...inputOf(row) });

const pairsOf = (tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
const sameTags = (ResourceType, { tags }) => [{ ResourceType, Tags: pairsOf(tags) }];
const MYSQL = { IpProtocol: 'tcp', FromPort: 3306, ToPort: 3306, IpRanges: [{ CidrIp: '0.0.0.0/0' }] };

/** As AWS's guide says to. A standing spot request would launch an instance that is no stack's to terminate. */
function terminate(sandbox, { id, spotRequestId }) {
  if (spotRequestId) sandbox.call('ec2', 'CancelSpotInstanceRequests', { SpotInstanceRequestIds: [spotRequestId] });
  return sandbox.call('ec2', 'TerminateInstances', { InstanceIds: [id] });
}

const deleteSets = (isChosen) => (sandbox, row) => {
  const DELETE = setsIn(sandbox).filter((set) => isChosen(set, row));
  return DELETE.length > 0 && changeRecords(sandbox, { DELETE });
};

/** By the part of a stack that has such a resource. */
export const DRIFTS = {
  network: {
    'delete a route': [
      'routeTables',
      ec2('DeleteRoute', ({ id }) => ({ RouteTableId: id, DestinationCidrBlock: '0.0.0.0/0' })),
    ],
    'disassociate a table': [
      'subnets',
      ec2('DisassociateRouteTable', ({ routeTable }) => ({ AssociationId: routeTable?.associationId })),
    ],
    'change a tag': [
      'subnets',
      ec2('CreateTags', ({ id }) => ({ Resources: [id], Tags: [{ Key: 'team', Value: 'x' }] })),
    ],
    'double a VPC': [
      'vpcs',
      ec2('CreateVpc', (row) => ({ CidrBlock: row.cidr, TagSpecifications: sameTags('vpc', row) })),
    ],
    'double a gateway': [
      'internetGateways',
      ec2('CreateInternetGateway', (row) => ({ TagSpecifications: sameTags('internet-gateway', row) })),
    ],
  },
  group: {
    'add a rule': [
      'securityGroups',
      ec2('AuthorizeSecurityGroupIngress', ({ id }) => ({ GroupId: id, IpPermissions: [MYSQL] })),
    ],
    'revoke the rules': [
      'securityGroups',
      ec2('RevokeSecurityGroupIngress', ({ id, ruleIds }, { securityGroupRules }) => ({
        GroupId: id,
        SecurityGroupRuleIds: ruleIds.filter((rule) => !securityGroupRules[rule].egress),
      })),
    ],
  },
  machines: {
    'stop a machine': ['instances', ec2('StopInstances', ({ id }) => ({ InstanceIds: [id] }))],
    'terminate a machine': ['instances', terminate],
    'disassociate an address': [
      'addresses',
      ec2('DisassociateAddress', ({ association }) => ({ AssociationId: association?.id })),
    ],
    'double an address': [
      'addresses',
      ec2('AllocateAddress', (row) => ({ Domain: 'vpc', TagSpecifications: sameTags('elastic-ip', row) })),
    ],
  },
  volume: {
    'detach a volume': [
      'volumes',
      // An instance's own disk would be the person's from then on.
      (sandbox, row) =>
        tagOf(row, 'trueup:address') === 'Volume/data' && sandbox.call('ec2', 'DetachVolume', { VolumeId: row.id }),
    ],
  },
  nat: { 'delete a NAT gateway': ['natGateways', ec2('DeleteNatGateway', ({ id }) => ({ NatGatewayId: id }))] },
  balancer: {
    'delete a listener': [
      'loadBalancers',
      elbv2('DeleteListener', ({ listeners }) => ({ ListenerArn: listeners[0]?.arn })),
    ],
    'delete a load balancer': ['loadBalancers', elbv2('DeleteLoadBalancer', ({ arn }) => ({ LoadBalancerArn: arn }))],
    'change a health check': [
      'targetGroups',
      elbv2('ModifyTargetGroup', ({ arn }) => ({ TargetGroupArn: arn, HealthyThresholdCount: 4 })),
    ],
    'deregister a target': [
      'targetGroups',
      elbv2('DeregisterTargets', ({ arn, targets }) => ({
        TargetGroupArn: arn,
        Targets: Object.values(targets)
          .slice(0, 1)
          .map(({ id, port }) => ({ Id: id, Port: port })),
      })),
    ],
  },
  visit: {
    "delete a guest's rule": ['listenerRules', elbv2('DeleteRule', ({ arn }) => ({ RuleArn: arn }))],
    "move a guest's rule": [
      'listenerRules',
      elbv2('SetRulePriorities', ({ arn }) => ({ RulePriorities: [{ RuleArn: arn, Priority: 45_000 }] })),
    ],
  },
  classic: {
    'delete a Classic listener': [
      'classicLoadBalancers',
      elb('DeleteLoadBalancerListeners', () => ({ LoadBalancerPorts: [80] })),
    ],
  },
  dns: {
    'delete an alias': [
      'loadBalancers',
      deleteSets(({ AliasTarget }, { dnsName }) => AliasTarget?.DNSName.includes(dnsName.toLowerCase())),
    ],
  },
  certificate: {
    'delete a validation record': [
      'certificates',
      deleteSets(({ Type, Name }, { domains }) => Type === 'CNAME' && Name.slice(34) === `${domains[0]}.`),
    ],
    'double a certificate': [
      'certificates',
      (sandbox, { domains: [DomainName], tags }) =>
        sandbox.call('acm', 'RequestCertificate', { DomainName, ValidationMethod: 'DNS', Tags: pairsOf(tags) }),
    ],
  },
  role: {
    'attach a policy': [
      'roles',
      iam('AttachRolePolicy', () => ({ PolicyArn: 'arn:aws:iam::aws:policy/AdministratorAccess' })),
    ],
    'empty a profile': ['roles', iam('RemoveRoleFromInstanceProfile', ({ name }) => ({ InstanceProfileName: name }))],
  },
  pool: {
    'resize a pool': ['autoScalingGroups', scaling('UpdateAutoScalingGroup', () => ({ MinSize: 2, MaxSize: 4 }))],
    'detach a pool': [
      'autoScalingGroups',
      scaling('DetachLoadBalancerTargetGroups', ({ targetGroups }) => ({ TargetGroupARNs: Object.keys(targetGroups) })),
    ],
  },
};

const BY_NAME = Object.assign({}, ...Object.values(DRIFTS));

export const tagOf = ({ tags }, key) => tags?.[key]?.value ?? tags?.[key];

/** False if the stack has nothing that AWS lets this be done to. */
export function drift(sandbox, name) {
  const [table, change] = BY_NAME[name];
  const listeners = Object.values(sandbox.state.loadBalancers).flatMap((balancer) => balancer.listeners);
  const tables = { ...sandbox.state, listenerRules: listeners.flatMap(({ rules }) => rules) };
  const rows = Object.values(tables[table]).filter((row) => tagOf(row, 'trueup:stack')?.endsWith('shop'));
  return rows.some((row) => {
    try {
      return change(sandbox, row);
    } catch (error) {
      if (!error.$metadata) throw error;
      return false;
    }
  });
}
