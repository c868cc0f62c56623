import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, type Given, need } from '../action.js';
import { canonicalCidr, containsBlock, isIpv6 } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { isAmong, lookup, without } from '../data.js';
import { badValue, refuse } from '../errors.js';
import type { SandboxState } from '../state.js';
import { heldBlocksOf } from './blocks.js';
import { checkListExists, listWithId, quotaUse } from './prefix-list-references.js';
import { checkSameNetwork, find, follow, inVpc, peek } from './resources.js';
import type { Instance, Route, RouteTable } from './state.js';

const DESTINATIONS = ['DestinationCidrBlock', 'DestinationIpv6CidrBlock', 'DestinationPrefixListId'] as const;
const TARGETS = [
  'GatewayId',
  'NatGatewayId',
  'InstanceId',
  'NetworkInterfaceId',
  'TransitGatewayId',
  'VpcPeeringConnectionId',
  'EgressOnlyInternetGatewayId',
  'VpcEndpointId',
] as const;

type RouteInput = Given<Ec2.CreateRouteRequest>;
type TargetField = (typeof TARGETS)[number];

const FIELD_BY_PREFIX: Record<string, TargetField> = {
  local: 'GatewayId',
  igw: 'GatewayId',
  vgw: 'GatewayId',
  vpce: 'GatewayId',
  nat: 'NatGatewayId',
  eni: 'NetworkInterfaceId',
  tgw: 'TransitGatewayId',
  pcx: 'VpcPeeringConnectionId',
  eigw: 'EgressOnlyInternetGatewayId',
};

const fieldOf = (target: string): TargetField | undefined => lookup(FIELD_BY_PREFIX, target.split('-')[0]);
const lagKey = (table: RouteTable, destination: string): string => `${table.id} ${destination}`;

/** The destinations that count against the table's quota. */
export const countedDestinations = ({ routes }: RouteTable): string[] =>
  routes.filter(({ target }) => target !== 'local').map(({ destination }) => destination);

export function isRouteActive(state: SandboxState, table: RouteTable, { target }: Pick<Route, 'target'>): boolean {
  if (target.startsWith('igw-')) return state.vpcs[table.vpcId]?.internetGatewayId === target;
  if (target.startsWith('nat-')) return isAmong(['pending', 'available'], state.natGateways[target]?.state);
  if (target.startsWith('eigw-')) return target in state.egressOnlyGateways;
  if (!target.startsWith('eni-')) return true;
  const instanceId = state.networkInterfaces[target]?.attachment?.instanceId;
  return lookup(state.instances, instanceId)?.state === 'running';
}

function destinationField(destination: string): (typeof DESTINATIONS)[number] {
  if (destination.startsWith('pl-')) return 'DestinationPrefixListId';
  return isIpv6(destination) ? 'DestinationIpv6CidrBlock' : 'DestinationCidrBlock';
}

export function visibleRoutes(cloud: Cloud, table: RouteTable): Ec2.Route[] {
  return table.routes
    .filter((route) => cloud.sees(lagKey(table, route.destination)))
    .map((route) => {
      const instanceId = cloud.state.networkInterfaces[route.target]?.attachment?.instanceId;
      return {
        [destinationField(route.destination)]: route.destination,
        [fieldOf(route.target) ?? 'GatewayId']: route.target,
        InstanceId: instanceId,
        InstanceOwnerId: instanceId && cloud.state.account,
        Origin: route.target === 'local' ? 'CreateRouteTable' : 'CreateRoute',
        State: isRouteActive(cloud.state, table, route) ? 'active' : 'blackhole',
      };
    });
}

function exactlyOne<Field extends string>(
  input: Partial<Record<Field, string>>,
  fields: readonly Field[],
): [Field, string] {
  const [field, ...others] = fields.filter((name) => input[name] !== undefined);
  if (!field || others.length > 0) {
    refuse(
      field ? 'InvalidParameterCombination' : 'MissingParameter',
      `The request must contain exactly one of ${fields.join(', ')}`,
    );
  }
  return [field, need<string>(input[field], field)];
}

function destinationOf(input: RouteInput): string {
  const [field, text] = exactlyOne(input, DESTINATIONS);
  const destination = field === 'DestinationPrefixListId' ? text : canonicalCidr(text);
  if (!destination || destinationField(destination) !== field) {
    badValue(`Value (${text}) for parameter ${field} is invalid.`);
  }
  return destination;
}

function instanceInterface({ id, state, interfaceIds }: Instance): string {
  if (state !== 'running' && state !== 'stopped') {
    refuse('IncorrectInstanceState', `Instance with state '${state}' is not valid for this operation.`);
  }
  if (interfaceIds.length > 1) {
    refuse(
      'InvalidInstanceID',
      `There are multiple interfaces attached to instance '${id}'. Please specify an interface ID.`,
    );
  }
  return need(interfaceIds[0], 'NetworkInterfaceId');
}

/** Gateways of kinds that the sandbox lacks count as existing. */
function targetOf(cloud: Cloud, table: RouteTable, input: RouteInput): string {
  const [field, id] = exactlyOne(input, TARGETS);
  if (field === 'InstanceId') {
    const instance = find(cloud, 'instances', id);
    checkSameNetwork(table, instance);
    return instanceInterface(instance);
  }
  if (field === 'VpcEndpointId') {
    const endpoint = find(cloud, 'vpcEndpoints', id);
    checkSameNetwork(table, endpoint);
    if (endpoint.type !== 'GatewayLoadBalancer' || endpoint.state !== 'available')
      badValue(`${id} is not an available Gateway Load Balancer endpoint.`);
    if (input.DestinationPrefixListId)
      badValue('Cannot create or replace a prefix list route targeting a VPC Endpoint.');
    return id;
  }
  if (field === 'EgressOnlyInternetGatewayId') {
    checkSameNetwork(table, find(cloud, 'egressOnlyGateways', id));
    const list = listWithId(cloud.state, input.DestinationPrefixListId);
    if (input.DestinationCidrBlock || list?.family === 'IPv4') badValue('An egress-only gateway takes only IPv6.');
  }
  if (id === 'local' || id.startsWith('vpce-') || fieldOf(id) !== field) badValue(`Invalid value '${id}' for ${field}`);
  if (field === 'NetworkInterfaceId') checkSameNetwork(table, find(cloud, 'networkInterfaces', id));
  if (field === 'NatGatewayId') {
    const gateway = peek(cloud, 'natGateways', id);
    if (!gateway || !isRouteActive(cloud.state, table, { target: id })) {
      refuse('InvalidNatGatewayID.NotFound', `The nat gateway ID '${id}' does not exist`);
    }
    checkSameNetwork(table, gateway);
  }
  if (id.startsWith('igw-')) {
    if (!peek(cloud, 'internetGateways', id))
      refuse('InvalidGatewayID.NotFound', `The gateway ID '${id}' does not exist`);
    const attached = follow(cloud, 'vpcs', table.vpcId).internetGatewayId === id;
    checkSameNetwork(table, { id, vpcId: attached ? table.vpcId : undefined });
  }
  return id;
}

/** Within any block of the VPC, a route takes only a whole subnet, and only to an appliance. */
function checkWithinVpc(cloud: Cloud, { vpcId }: RouteTable, destination: string, target: string): void {
  const blocks = heldBlocksOf(follow(cloud, 'vpcs', vpcId));
  if (!destination.includes('/') || !blocks.some((block) => containsBlock(block, destination))) return;
  const isSubnet = inVpc(cloud, 'subnets', vpcId).some(({ cidr, ipv6Cidr }) => [cidr, ipv6Cidr].includes(destination));
  if (!isSubnet || !/^(eni|nat|vpce)-/.test(target))
    badValue(`Route destination ${destination} is within the VPC and doesn't match any subnet CIDR blocks.`);
}

function findRoute(cloud: Cloud, input: RouteInput): { table: RouteTable; route: Route } {
  const table = find(cloud, 'routeTables', input.RouteTableId);
  const destination = destinationOf(input);
  const route = table.routes.find((other) => other.destination === destination);
  if (!route || !cloud.sees(lagKey(table, destination))) {
    refuse('InvalidRoute.NotFound', `no route with destination-cidr-block ${destination} in route table ${table.id}`);
  }
  if (route.target === 'local') badValue(`cannot change local route ${destination} in ${table.id}`);
  if (cloud.state.vpcEndpoints[route.target]?.type === 'Gateway')
    badValue(`cannot change the route of ${route.target}`);
  return { table, route };
}

export const routeActions = {
  CreateRoute: action(['RouteTableId!', ...DESTINATIONS, ...TARGETS], (cloud, input) => {
    const table = find(cloud, 'routeTables', input.RouteTableId);
    const destination = destinationOf(input);
    const target = targetOf(cloud, table, input);
    if (table.routes.some((route) => route.destination === destination)) {
      refuse('RouteAlreadyExists', `The route identified by ${destination} already exists.`);
    }
    checkWithinVpc(cloud, table, destination, target);
    checkListExists(cloud, destination);
    if (quotaUse(cloud.state, [...countedDestinations(table), destination]) > cloud.state.hooks.routeQuota)
      refuse('RouteLimitExceeded', 'The maximum number of routes has been reached.');
    table.routes.push({ destination, target });
    cloud.startLag(lagKey(table, destination));
    return { Return: true };
  }),

  ReplaceRoute: action(['RouteTableId!', ...DESTINATIONS, ...TARGETS], (cloud, input) => {
    const { table, route } = findRoute(cloud, input);
    const target = targetOf(cloud, table, input);
    checkWithinVpc(cloud, table, route.destination, target);
    route.target = target;
  }),

  DeleteRoute: action(['RouteTableId!', ...DESTINATIONS], (cloud, input) => {
    const { table, route } = findRoute(cloud, input);
    table.routes = without(table.routes, route);
  }),
} satisfies Actions<Ec2.EC2>;
