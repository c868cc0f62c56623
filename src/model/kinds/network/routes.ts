import { cidr, isCidr } from '../../cidr.js';
import { repeats } from '../../collections.js';
import type { Refuse } from '../../problem.js';
import { reference } from '../../reference.js';
import { type Decoded, decoded, InvalidValue, list, matching, object, optional, required } from '../../schema.js';
import type { Tags } from '../../tags.js';

export interface Route {
  to: string;
  /** The id of its target. */
  via: string;
  /** AWS gives both the instance and its interface, whichever of them the route was made with. */
  viaInterface?: string | undefined;
  /** Its target is gone. */
  isBlackhole?: true | undefined;
}

const via = decoded(
  object({
    internetGateway: optional(reference('InternetGateway'), 'An internet gateway.'),
    natGateway: optional(reference('NatGateway'), 'A NAT gateway.'),
    instance: optional(
      reference('Instance'),
      "An instance. The stack's own has its source/destination check turned off.",
    ),
    networkInterface: optional(reference('NetworkInterface'), 'A network interface.'),
    transitGateway: optional(matching('^tgw-[0-9a-f]+$', 'a transit gateway id'), 'A transit gateway.'),
    peeringConnection: optional(matching('^pcx-[0-9a-f]+$', 'a peering connection id'), 'A peering connection.'),
  }),
  (given) => {
    const [target, second] = Object.values(given);
    if (target && !second) return target;
    throw new InvalidValue('A route has exactly one target.', 'Give one, such as internetGateway.');
  },
);

export const routes = list(object({ to: required(cidr, 'The destination.'), via: required(via, 'The target.') }));

export type RouteSpec = Decoded<typeof routes>[number];

export function checkRoutes(specs: RouteSpec[], refuse: Refuse): void {
  for (const [route, index] of repeats(specs, ({ to }) => to)) {
    refuse(`/spec/routes/${index}/to`, `There are two routes to ${route.to}.`, 'Remove one.');
  }
}

export const describeRoutes = (all: Route[]): string[] =>
  all.map((route) => `${route.to} via ${route.via}${route.isBlackhole ? ' (blackhole)' : ''}`);

const RANGE_TAG = /^trueup:routes:([^:]+):(.+)$/;

/** The tag on a route table that records a `RouteSet`. */
export const rangeTag = (stack: string, within: string): string => `trueup:routes:${stack}:${within}`;

export const rangesIn = (tags: Tags) =>
  Object.entries(tags).flatMap(([key, record]) => {
    const [, stack, within] = RANGE_TAG.exec(key) ?? [];
    return stack && within && isCidr(within) ? [{ stack, within, record }] : [];
  });
