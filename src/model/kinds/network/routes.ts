import type { Route as AwsRoute } from '@aws-sdk/client-ec2';
import { canonicalCidr, cidrContains, isCidr, isIpv6, looksLikeAddress } from '../../cidr.js';
import { repeats } from '../../collections.js';
import { type Id, isPrefixList } from '../../id.js';
import type { Refuse } from '../../problem.js';
import { parseReference, reference } from '../../reference.js';
import { type Decoded, decoded, optional, required } from '../../schema.js';
import type { Tags } from '../../tags.js';
import { list, matching, object, oneFieldOf, text } from '../../values.js';

export interface Route {
  /** A CIDR or a prefix list. */
  to: string;
  via: Id;
  /** AWS gives both the instance and its interface, whichever of them the route was made with. */
  viaInterface?: Id | undefined;
  /** The target is gone, or is a stopped machine. */
  isBlackhole?: true | undefined;
}

const via = decoded(
  oneFieldOf(
    {
      internetGateway: optional(reference('InternetGateway'), 'An internet gateway.'),
      egressOnlyGateway: optional(reference('EgressOnlyGateway'), 'An egress-only gateway, for IPv6.'),
      natGateway: optional(reference('NatGateway'), 'A NAT gateway.'),
      instance: optional(
        reference('Instance'),
        "An instance. The stack's own has its source/destination check turned off.",
      ),
      networkInterface: optional(reference('NetworkInterface'), 'A network interface.'),
      vpcEndpoint: optional(reference('VpcEndpoint'), "A firewall's or a Gateway Load Balancer's endpoint."),
      transitGateway: optional(matching('^tgw-[0-9a-f]+$', 'a transit gateway id'), 'A transit gateway.'),
      peeringConnection: optional(matching('^pcx-[0-9a-f]+$', 'a peering connection id'), 'A peering connection.'),
    },
    { cause: 'A route has exactly one target.', fix: 'Give one, such as internetGateway.' },
  ),
  ([, target]) => target,
);

const TARGETS = [
  { form: /^(igw-|<new:InternetGateway\/)/, field: 'internetGateway', awsField: 'GatewayId' },
  { form: /^(nat-|<new:NatGateway\/)/, field: 'natGateway', awsField: 'NatGatewayId' },
  { form: /^(i-|<new:Instance\/)/, field: 'instance', awsField: 'InstanceId' },
  { form: /^(eni-|<new:NetworkInterface\/)/, field: 'networkInterface', awsField: 'NetworkInterfaceId' },
  { form: /^(eigw-|<new:EgressOnlyGateway\/)/, field: 'egressOnlyGateway', awsField: 'EgressOnlyInternetGatewayId' },
  { form: /^(vpce-|<new:VpcEndpoint\/)/, field: 'vpcEndpoint', awsField: 'VpcEndpointId' },
  { form: /^tgw-/, field: 'transitGateway', awsField: 'TransitGatewayId' },
  { form: /^pcx-/, field: 'peeringConnection', awsField: 'VpcPeeringConnectionId' },
] as const;

/** Where a manifest and a call name this target. No manifest can name one that is not in the table. */
export const targetOf = (via: Id) =>
  TARGETS.find(({ form }) => form.test(via)) ?? ({ field: undefined, awsField: 'GatewayId' } as const);

export function isViaMachine({ via }: Route): boolean {
  const { field } = targetOf(via);
  return field === 'instance' || field === 'networkInterface';
}

const destination = decoded(text({ minLength: 1, title: 'a CIDR range or a prefix list' }), (given, { at }) => {
  if (looksLikeAddress(given)) return canonicalCidr(given);
  const list = parseReference('PrefixList', given.replace(/^PrefixList\//, ''), at);
  return 'id' in list ? String(list.id) : list;
});

export const routes = list(
  object({
    to: required(destination, "A CIDR, a `PrefixList`'s name, or any prefix list's id."),
    via: required(via, 'The target.'),
  }),
);

export type RouteSpec = Decoded<typeof routes>[number];

export const destinationOf = ({ to }: RouteSpec): string =>
  typeof to === 'string' ? to : 'name' in to ? to.name : to.at;

/** Of a route as AWS lists it, or as a call sends it. */
export const awsDestinationOf = (route: AwsRoute): string | undefined =>
  route.DestinationCidrBlock ?? route.DestinationIpv6CidrBlock ?? route.DestinationPrefixListId;

export function checkRoutes(specs: RouteSpec[], refuse: Refuse): void {
  for (const [route, index] of repeats(specs, destinationOf)) {
    refuse(`/spec/routes/${index}/to`, `There are two routes to ${destinationOf(route)}.`, 'Remove one.');
  }
  for (const { to, via } of specs) {
    if (typeof via === 'string') continue;
    const isToList = typeof to !== 'string' || isPrefixList(to);
    if (via.refersTo === 'EgressOnlyGateway' && !isToList && !isIpv6(to))
      refuse(via.at, 'An egress-only gateway takes only IPv6.', 'Use a NAT gateway for IPv4.');
    if (via.refersTo === 'VpcEndpoint' && isToList)
      refuse(
        via.at,
        'AWS routes no prefix list to an endpoint.',
        "Give CIDRs, or name this table in a gateway endpoint's routeTables.",
      );
  }
}

export const describeRoutes = (all: Route[]): string[] =>
  all.map((route) => `${route.to} via ${route.via}${route.isBlackhole ? ' (blackhole)' : ''}`);

export const routesWithin = (range: string, all: Route[]): Route[] =>
  all.filter(({ to }) => isCidr(to) && cidrContains(range, to));

const RANGE_TAG = /^trueup:routes:([^:]+):(.+)$/;

/** The tag on a route table that records a `RouteSet`. */
export const rangeTag = (stack: string, within: string): string => `trueup:routes:${stack}:${within}`;

export const rangesIn = (tags: Tags) =>
  Object.entries(tags).flatMap(([key, record]) => {
    const [, stack, within] = RANGE_TAG.exec(key) ?? [];
    return stack && within && isCidr(within) ? [{ stack, within, record }] : [];
  });

/** Whether a `RouteSet` that the tags of a table record owns this route. */
export const isInRouteSet = ({ to }: Route, tags: Tags): boolean =>
  isCidr(to) && rangesIn(tags).some(({ within }) => cidrContains(within, to));
