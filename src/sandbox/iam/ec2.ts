/** What IAM is asked about a call to EC2, by the resource types that the Service Authorization Reference lists for it. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import type { Cloud } from '../cloud.js';
import { lookup, type Table, unique } from '../data.js';
import { blockAssociation } from '../ec2/block-associations.js';
import { type LaunchRequest, withTemplate } from '../ec2/launch.js';
import { aclAssociationId } from '../ec2/network-acls.js';
import { all, KINDS, kindOfId, peek } from '../ec2/resources.js';
import { linkingRole, passingProfile, requestTagKeys, resourceTagKeys } from './keys.js';
import type { Check, ConditionKeys } from './policy.js';

type Input = Table<unknown> &
  Pick<LaunchRequest, 'TagSpecifications' | 'IamInstanceProfile'> & {
    Tags?: Ec2.Tag[];
    InstanceCreditSpecifications?: Ec2.InstanceCreditSpecificationRequest[];
  };

/** The type that each create makes. */
const CREATED: Table<Ec2.ResourceType> = {
  AllocateAddress: 'elastic-ip',
  CreateEgressOnlyInternetGateway: 'egress-only-internet-gateway',
  CreateFlowLogs: 'vpc-flow-log',
  CreateInternetGateway: 'internet-gateway',
  CreateLaunchTemplate: 'launch-template',
  CreateManagedPrefixList: 'prefix-list',
  CreateNatGateway: 'natgateway',
  CreateNetworkAcl: 'network-acl',
  CreateNetworkInterface: 'network-interface',
  CreateRouteTable: 'route-table',
  CreateSecurityGroup: 'security-group',
  CreateSubnet: 'subnet',
  CreateVolume: 'volume',
  CreateVpc: 'vpc',
  CreateVpcEndpoint: 'vpc-endpoint',
};

/** These calls are judged on one resource. The other ids in them, such as a route's target, are only values. */
const SOLE_RESOURCE: [actions: RegExp, field: string][] = [
  [/^(Create|Replace|Delete)Route$/, 'RouteTableId'],
  [/SecurityGroup(RuleDescriptions)?(In|E)gress$/, 'GroupId'],
];

/** The resources that an association or an attachment joins. */
function endsOf(cloud: Cloud, link: unknown): (string | undefined)[] {
  const subnet = all(cloud, 'subnets').find(({ routeTable }) => routeTable?.associationId === link);
  const address = all(cloud, 'addresses').find(({ association }) => association?.id === link);
  const eni = all(cloud, 'networkInterfaces').find(({ attachment }) => attachment?.id === link);
  return [
    ...[subnet?.id, subnet?.routeTable?.id, address?.id, address?.association?.interfaceId],
    ...[eni?.id, eni?.attachment?.instanceId],
    blockAssociation([...all(cloud, 'vpcs'), ...all(cloud, 'subnets')], link)?.owner.id,
    all(cloud, 'subnets').find((one) => aclAssociationId(one) === link)?.id,
    all(cloud, 'routeTables').find(({ mainAssociationId }) => mainAssociationId === link)?.id,
    all(cloud, 'instances').find(({ profile }) => profile?.associationId === link)?.id,
  ];
}

function idsIn(cloud: Cloud, action: string, input: Input): unknown[] {
  const [, sole] = SOLE_RESOURCE.find(([actions]) => actions.test(action)) ?? [];
  if (sole) return [input[sole]];
  if (action === 'ModifyInstanceCreditSpecification')
    return input.InstanceCreditSpecifications?.map(({ InstanceId }) => InstanceId) ?? [];
  const link = input.AssociationId ?? input.AttachmentId;
  const eni = lookup(cloud.state.networkInterfaces, String(input.NetworkInterfaceId));
  return [
    ...Object.entries(input).flatMap(([field, value]) => (/(Ids?|Groups|Resources)$/.test(field) ? value : [])),
    ...(link ? endsOf(cloud, link) : []),
    action === 'ModifyNetworkInterfaceAttribute' && eni?.attachment?.instanceId,
  ];
}

function onExisting(cloud: Cloud, action: string, ids: unknown[], keys?: ConditionKeys): Check[] {
  return unique(ids.filter((id) => typeof id === 'string')).flatMap((id) => {
    const kind = kindOfId(id);
    if (!kind) return [];
    const account = kind === 'images' || kind === 'snapshots' ? '' : cloud.state.account;
    const resource = `arn:aws:ec2:${cloud.state.region}:${account}:${KINDS[kind].type}/${id}`;
    return {
      action: `ec2:${action}`,
      resource,
      keys: { ...keys, ...resourceTagKeys('ec2', peek(cloud, kind, id)?.tags) },
    };
  });
}

/** Each new resource is judged by its own tags, and tagging it is a second action. */
function onNew(cloud: Cloud, action: string, types: string[], input: LaunchRequest, shared?: ConditionKeys): Check[] {
  const { TagSpecifications: tagged = [] } = input;
  return unique([...types, ...tagged.flatMap(({ ResourceType }) => ResourceType ?? [])]).flatMap((type) => {
    const tags = tagged.find(({ ResourceType }) => ResourceType === type)?.Tags;
    const resource = cloud.arn('ec2', `${type}/*`);
    const keys = { ...shared, ...requestTagKeys(tags) };
    const tagging = { action: 'ec2:CreateTags', resource, keys: { ...keys, 'ec2:CreateAction': action } };
    return [{ action: `ec2:${action}`, resource, keys }, ...(tags ? [tagging] : [])];
  });
}

/** The placement group, the capacity reservation or group of them, and the licences that a call names. */
function placing(cloud: Cloud, action: string, input: LaunchRequest & { GroupName?: string }): Check[] {
  const { GroupName, CapacityReservationSpecification, LicenseSpecifications = [] } = input;
  const target = CapacityReservationSpecification?.CapacityReservationTarget;
  return [
    GroupName && cloud.arn('ec2', `placement-group/${GroupName}`),
    target?.CapacityReservationId && cloud.arn('ec2', `capacity-reservation/${target.CapacityReservationId}`),
    target?.CapacityReservationResourceGroupArn,
    ...LicenseSpecifications.map(({ LicenseConfigurationArn }) => LicenseConfigurationArn),
  ].flatMap((resource) => (resource ? { action: `ec2:${action}`, resource } : []));
}

export function launchChecks(cloud: Cloud, given: LaunchRequest): Check[] {
  const { merged: request, awsTags } = withTemplate(cloud, given);
  const { NetworkInterfaces: enis = [{}], BlockDeviceMappings: disks = [], KeyName, InstanceMarketOptions } = request;
  const template = awsTags['aws:ec2launchtemplate:id'];
  const keys = { 'ec2:LaunchTemplate': template && cloud.arn('ec2', `launch-template/${template}`) };
  const ids = [
    ...[template, request.ImageId, request.SubnetId, ...(request.SecurityGroupIds ?? [])],
    ...enis.flatMap(({ NetworkInterfaceId, SubnetId, Groups = [] }) => [NetworkInterfaceId, SubnetId, ...Groups]),
    ...disks.map(({ Ebs }) => Ebs?.SnapshotId),
  ];
  const types = ['instance', 'volume', ...(enis.every((eni) => eni.NetworkInterfaceId) ? [] : ['network-interface'])];
  return [
    ...onNew(cloud, 'RunInstances', types, request, keys),
    ...onExisting(cloud, 'RunInstances', ids, keys),
    ...(KeyName ? [{ action: 'ec2:RunInstances', resource: cloud.arn('ec2', `key-pair/${KeyName}`), keys }] : []),
    ...placing(cloud, 'RunInstances', { ...request, ...request.Placement }),
    ...passingProfile(cloud, request.IamInstanceProfile),
    ...(InstanceMarketOptions ? [linkingRole(cloud, 'spot')] : []),
  ];
}

/** What EC2 does elsewhere with the caller's rights: it delivers logs, and gives an endpoint a private hosted zone. */
function inOtherServices(action: string, input: Input): Check[] {
  const role = input.DeliverLogsPermissionArn;
  if (typeof role === 'string')
    return [{ action: 'iam:PassRole', resource: role, keys: { 'iam:PassedToService': 'vpc-flow-logs.amazonaws.com' } }];
  if (action === 'CreateFlowLogs') return [{ action: 'logs:CreateLogDelivery', resource: '*' }];
  const zone = 'arn:aws:route53:::hostedzone/ZENDPOINT';
  return input.PrivateDnsEnabled ? [{ action: 'route53:AssociateVPCWithHostedZone', resource: zone }] : [];
}

export function ec2Checks(cloud: Cloud, action: string, input: Input): Check[] {
  if (action === 'RunInstances') return launchChecks(cloud, input);
  const created = lookup(CREATED, action);
  const checks = [
    ...onNew(cloud, action, created ? [created] : [], input),
    ...onExisting(cloud, action, idsIn(cloud, action, input), requestTagKeys(input.Tags)),
    ...(action.startsWith('ModifyInstance') ? placing(cloud, action, input) : []),
    ...passingProfile(cloud, input.IamInstanceProfile),
    ...inOtherServices(action, input),
  ];
  // An association that is gone leads to no resource, so AWS asks about all of them.
  return checks.some((check) => check.action === `ec2:${action}`)
    ? checks
    : [{ action: `ec2:${action}`, resource: cloud.arn('ec2', '*/*') }];
}
