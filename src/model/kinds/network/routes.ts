import { cidr, cidrContains, isCidr } from '../../cidr.js';
import { repeats } from '../../collections.js';
import type { Id } from '../../id.js';
import type { Refuse } from '../../problem.js';
import { reference } from '../../reference.js';
import { type Decoded, decoded, optional, required } from '../../schema.js';
import type { Tags } from '../../tags.js';
import { list, matching, object, oneFieldOf } from '../../values.js';

export interface Route {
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
      natGateway: optional(reference('NatGateway'), 'A NAT gateway.'),
      instance: optional(
        reference('Instance'),
        "An instance. The stack's own has its source/destination check turned off.",
      ),
      networkInterface: optional(reference('NetworkInterface'), 'A network interface.'),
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

export const routes = list(object({ to: required(cidr, 'The destination.'), via: required(via, 'The target.') }));

export type RouteSpec = Decoded<typeof routes>[number];

export function checkRoutes(specs: RouteSpec[], refuse: Refuse): void {
  for (const [route, index] of repeats(specs, ({ to }) => to)) {
    refuse(`/spec/routes/${index}/to`, `There are two routes to ${route.to}.`, 'Remove one.');
  }
}

export const describeRoutes = (all: Route[]): string[] =>
  all.map((route) => `${route.to} via ${route.via}${route.isBlackhole ? ' (blackhole)' : ''}`);

export const routesWithin = (range: string, all: Route[]): Route[] => all.filter(({ to }) => cidrContains(range, to));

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
  rangesIn(tags).some(({ within }) => cidrContains(within, to));
