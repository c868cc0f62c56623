import type * as Ec2 from '@aws-sdk/client-ec2';
import type { Cloud } from '../cloud.js';
import { canonical, digest, lookup, store, type Table } from '../data.js';
import { badCombination, badValue, refuse } from '../errors.js';
import type { Ec2Rows, Ec2State } from './state.js';

export type Kind = keyof Ec2Rows;

const facts = (prefix: string, type: Ec2.ResourceType, notFound: string, idFilter = `${type}-id`) => ({
  prefix,
  type,
  idFilter,
  notFound,
});

export const KINDS: Record<Kind, ReturnType<typeof facts>> = {
  vpcs: facts('vpc', 'vpc', 'InvalidVpcID.NotFound'),
  subnets: facts('subnet', 'subnet', 'InvalidSubnetID.NotFound'),
  networkAcls: facts('acl', 'network-acl', 'InvalidNetworkAclID.NotFound'),
  dhcpOptions: facts('dopt', 'dhcp-options', 'InvalidDhcpOptionID.NotFound'),
  prefixLists: facts('pl', 'prefix-list', 'InvalidPrefixListID.NotFound'),
  internetGateways: facts('igw', 'internet-gateway', 'InvalidInternetGatewayID.NotFound'),
  egressOnlyGateways: facts('eigw', 'egress-only-internet-gateway', 'InvalidGatewayID.NotFound'),
  flowLogs: facts('fl', 'vpc-flow-log', 'InvalidFlowLogId.NotFound', 'flow-log-id'),
  routeTables: facts('rtb', 'route-table', 'InvalidRouteTableID.NotFound'),
  securityGroups: facts('sg', 'security-group', 'InvalidGroup.NotFound', 'group-id'),
  securityGroupRules: facts('sgr', 'security-group-rule', 'InvalidSecurityGroupRuleId.NotFound'),
  networkInterfaces: facts('eni', 'network-interface', 'InvalidNetworkInterfaceID.NotFound'),
  addresses: facts('eipalloc', 'elastic-ip', 'InvalidAllocationID.NotFound', 'allocation-id'),
  natGateways: facts('nat', 'natgateway', 'NatGatewayNotFound', 'nat-gateway-id'),
  vpcEndpoints: facts('vpce', 'vpc-endpoint', 'InvalidVpcEndpointId.NotFound'),
  volumes: facts('vol', 'volume', 'InvalidVolume.NotFound'),
  snapshots: facts('snap', 'snapshot', 'InvalidSnapshot.NotFound'),
  images: facts('ami', 'image', 'InvalidAMIID.NotFound'),
  instances: facts('i', 'instance', 'InvalidInstanceID.NotFound'),
  spotRequests: facts('sir', 'spot-instances-request', 'InvalidSpotInstanceRequestID.NotFound'),
  capacityReservations: facts('cr', 'capacity-reservation', 'InvalidCapacityReservationId.NotFound'),
  launchTemplates: facts('lt', 'launch-template', 'InvalidLaunchTemplateId.NotFound'),
};

export const ALL_KINDS = Object.keys(KINDS) as Kind[];

export function kindOfId(id: string): Kind | undefined {
  const prefix = /^([a-z]+)-[0-9a-f]+$/.exec(id)?.[1];
  return ALL_KINDS.find((kind) => KINDS[kind].prefix === prefix);
}

export function tableOf<K extends Kind>(cloud: Cloud, kind: K): Table<Ec2Rows[K]> {
  const tables: Ec2State = cloud.state;
  return tables[kind];
}

/** Every row, lagging or not: a lagging resource still holds its name and its dependencies. */
export function all<K extends Kind>(cloud: Cloud, kind: K): Ec2Rows[K][] {
  return Object.values(tableOf(cloud, kind));
}

export const inVpc = <K extends Kind>(cloud: Cloud, kind: K, vpcId: string): Ec2Rows[K][] =>
  all(cloud, kind).filter((row) => 'vpcId' in row && row.vpcId === vpcId);

export function peek<K extends Kind>(cloud: Cloud, kind: K, id: string | undefined): Ec2Rows[K] | undefined {
  return id !== undefined && cloud.sees(id) ? lookup(tableOf(cloud, kind), id) : undefined;
}

export function notFound(kind: Kind, id: string | undefined): never {
  return refuse(KINDS[kind].notFound, `The ${KINDS[kind].type.replaceAll('-', ' ')} ID '${id}' does not exist`);
}

/** Resolves an id that the caller sent. */
export function find<K extends Kind>(cloud: Cloud, kind: K, id: string): Ec2Rows[K] {
  return peek(cloud, kind, id) ?? notFound(kind, id);
}

/** Follows a link within the state, which never lags. */
export function follow<K extends Kind>(cloud: Cloud, kind: K, id: string | undefined): Ec2Rows[K] {
  return lookup(tableOf(cloud, kind), id) ?? notFound(kind, id);
}

export function insert<K extends Kind>(cloud: Cloud, kind: K, fields: Omit<Ec2Rows[K], 'id'>): Ec2Rows[K] {
  const id = cloud.newId(KINDS[kind].prefix);
  cloud.startLag(id);
  return store(tableOf(cloud, kind), id, { id, ...fields } as Ec2Rows[K]);
}

export function dependencyViolation(kind: Kind, id: string): never {
  return refuse('DependencyViolation', `The ${KINDS[kind].type} '${id}' has dependencies and cannot be deleted.`);
}

/** Runs `create` once for a client token, and gives the same ids to each repeat. Tokens are never forgotten. */
export function oncePerToken(
  cloud: Cloud,
  scope: string,
  input: { ClientToken?: string },
  create: () => string[],
): string[] {
  const token = input.ClientToken;
  if (!token) return create();
  const longest = scope === 'prefixLists' ? 255 : scope.includes('LaunchTemplate') ? 128 : 64;
  if (token.length > longest || /[^ -~]/.test(token)) {
    badValue(`A client token is at most ${longest} ASCII characters.`);
  }
  const key = `${scope} ${token}`;
  const request = digest(canonical(input));
  const first =
    lookup(cloud.state.clientTokens, key) ?? store(cloud.state.clientTokens, key, { digest: request, ids: create() });
  if (first.digest !== request) tokenMismatch();
  return first.ids;
}

export function tokenMismatch(): never {
  return refuse('IdempotentParameterMismatch', 'The client token was already used with different parameters.');
}

/** `oncePerToken` for a call that makes one resource. The token is refused once its resource is gone. */
export function createOnce<K extends Kind>(
  cloud: Cloud,
  kind: K,
  input: { ClientToken?: string },
  create: () => Ec2Rows[K],
): Ec2Rows[K] {
  const scope = kind === 'launchTemplates' ? 'CreateLaunchTemplate' : kind;
  const [id] = oncePerToken(cloud, scope, input, () => [create().id]);
  return lookup(tableOf(cloud, kind), id) ?? tokenMismatch();
}

/** The one attribute that a Modify…Attribute call may carry. */
export function checkOneAttribute(attributes: object): void {
  const given = Object.keys(attributes);
  if (given.length === 0) badCombination('No attributes specified.');
  if (given.length > 1) {
    badCombination(`Fields for multiple attribute types specified: ${given.join(', ')}`);
  }
}

export function checkSameNetwork(left: { id: string; vpcId: string }, right: { id: string; vpcId?: string }): void {
  if (left.vpcId !== right.vpcId) badValue(`${left.id} and ${right.id} belong to different networks`);
}

/** The resource that holds an association, which has no row of its own. */
export function findAssociated<K extends Kind>(
  cloud: Cloud,
  kind: K,
  id: string | undefined,
  associationOf: (row: Ec2Rows[K]) => string | undefined,
): Ec2Rows[K] {
  return (
    all(cloud, kind).find((row) => associationOf(row) === id) ??
    refuse('InvalidAssociationID.NotFound', `The association ID '${id}' does not exist`)
  );
}
