import type { CreateRouteRequest } from '@aws-sdk/client-ec2';
import type { Kind } from '../../../model/address.js';
import { ANYWHERE_V4, cidrContains, cidrsOverlap, isIpv6 } from '../../../model/cidr.js';
import { sortBy, without } from '../../../model/collections.js';
import { differs } from '../../../model/json.js';
import type { Route, RouteSpec } from '../../../model/kinds/network/routes.js';
import { outputOf } from '../../../model/placeholder.js';
import { internetOf, type Resource } from '../../../model/snapshot.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Graph } from '../../contract/graph.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { primaryOf } from '../machines/interfaces.js';
import { routesToDeleteFirst } from './route-quota.js';

export function resolveRoutes(specs: RouteSpec[], vpc: string, scope: Scope): Route[] {
  const routes = specs.flatMap(({ to, via }) => {
    if (typeof via === 'string') return [{ to, via }];
    const target = scope.maybe<Kind>(via);
    if (target) scope.requireInVpc(vpc, [target], via.at);
    return target ? [{ to, via: primaryBehind(target.id, scope.graph) ?? target.id }] : [];
  });
  return sortBy(routes, ({ to }) => to);
}

const isMachine = (via: string) => /^(i-|eni-|<new:(Instance|NetworkInterface)\/)/.test(via);

/** A route to a machine that exists is a blackhole only while that is stopped, which no call on the route mends. */
export const observeRoutes = (found: Route[], wanted: Route[]): Route[] =>
  found.map(({ viaInterface, ...route }) => {
    const goal = wanted.find(({ to }) => to === route.to)?.via;
    return goal && isMachine(goal) && (goal === route.via || goal === viaInterface)
      ? { to: route.to, via: goal }
      : route;
  });

const routeHolders = (graph: Graph) => [...graph.declaredOf('RouteTable'), ...graph.declaredOf('RouteSet')];

/** A primary interface that outlives its instance takes the instance's routes, which then outlive it too. */
function primaryBehind(via: string, graph: Graph): string | undefined {
  const node = graph.withId<'Instance'>(via);
  const wanted = node?.kind === 'Instance' ? graph.wantedBy(node) : undefined;
  return wanted && primaryOf(wanted);
}

export const isRoutedThrough = ({ graph, node }: Scope): boolean =>
  graph
    .index(routeHolders)
    .some((holder) =>
      graph.wantedBy<'RouteTable' | 'RouteSet'>(holder)?.routes.some(({ via }) => graph.withId(via) === node),
    );

const TARGET_FIELDS: [RegExp, keyof CreateRouteRequest][] = [
  [/^(nat-|<new:NatGateway\/)/, 'NatGatewayId'],
  [/^(i-|<new:Instance\/)/, 'InstanceId'],
  [/^(eni-|<new:NetworkInterface\/)/, 'NetworkInterfaceId'],
  [/^tgw-/, 'TransitGatewayId'],
  [/^pcx-/, 'VpcPeeringConnectionId'],
];

const targetField = (via: string) => TARGET_FIELDS.find(([form]) => form.test(via))?.[1] ?? 'GatewayId';

/** AWS takes an instance as a target only while it has one interface. */
function targetInput(via: string, scope: Scope) {
  const { node, fields, live } = (targetField(via) === 'InstanceId' && scope.withId('Instance', via)) || {};
  const hasSeveral = (live?.facts.interfaces.length ?? 1) > 1 || (node && fields?.networkInterfaces.length);
  if (!hasSeveral) return { [targetField(via)]: via };
  return { NetworkInterfaceId: live?.facts.interfaces[0]?.id ?? outputOf(via, 'interface') };
}

function warnOfChecks(routes: Route[], scope: Scope): void {
  for (const via of new Set(routes.map((route) => route.via).filter(isMachine))) {
    const kind = targetField(via) === 'InstanceId' ? 'Instance' : 'NetworkInterface';
    if (scope.withId(kind, via)?.fields?.sourceDestCheck) {
      scope.warn(
        `${scope.label(via)} has its source/destination check on, and will drop the traffic routed through it.`,
      );
    }
  }
}

/** Within a VPC, AWS lets a route take only a whole subnet, and only to a machine or a NAT gateway. */
function checkDestination(table: string, { to, via }: Route, scope: Scope): void {
  const vpc = scope.withId('RouteTable', table)?.fields?.vpc ?? '';
  const network = scope.withId('Vpc', vpc);
  const ranges = network?.live?.facts.ranges ?? (network?.fields ? [network.fields.cidr] : []);
  if (!ranges.some((range) => cidrContains(range, to))) return;
  const isPlanned = scope.graph.declaredOf('Subnet').some(({ wanted }) => wanted?.vpc === vpc && wanted.cidr === to);
  const isSubnet = isPlanned || (network?.live && (scope.check('subnetRanges', vpc)?.includes(to) ?? true));
  if (isSubnet && (isMachine(via) || targetField(via) === 'NatGatewayId')) return;
  const fix = "Route a range outside it, or exactly one subnet's range via a machine or a NAT gateway.";
  scope.refuse('/spec/routes', `${to} is within ${scope.label(vpc)}, which routes it itself.`, fix);
}

export const leadsToInternet = (routes: Route[] = []): boolean =>
  routes.some(
    ({ to, via, isBlackhole }) => to === ANYWHERE_V4 && !isBlackhole && /^(igw-|<new:InternetGateway)/.test(via),
  );

/** Why it is downtime if these subnets lose their route to the internet. */
export function internetCutFrom(subnets: Resource<'Subnet'>[], { graph }: Scope): string | false {
  const needsRoute = ({ holds }: Resource) =>
    subnets.some(({ id, fields }) => holds.includes(id) && holds.includes(internetOf(fields.vpc)));
  const cutOff = graph.nodes.filter(({ current }) => current && needsRoute(current)).map(({ address }) => address);
  return cutOff.length > 0 && `cuts ${cutOff.join(', ')} off from the internet`;
}

export function diffRoutes(
  RouteTableId: string,
  existing: Route[],
  wanted: Route[],
  steps: Drafter,
  after?: Draft,
): void {
  warnOfChecks(wanted, steps);
  const start = steps.drafts.length;
  const { added, removed, kept } = diffSet(existing, wanted, ({ to }: Route) => to);
  const destination = ({ to }: Route) => ({
    RouteTableId,
    [isIpv6(to) ? 'DestinationIpv6CidrBlock' : 'DestinationCidrBlock']: to,
  });
  const routed = (route: Route) => ({ ...destination(route), ...targetInput(route.via, steps) });
  const summary = ({ to, via }: Route) => `route ${to} via ${steps.label(via)}`;

  const staying = steps.graph
    .declaredOf('Subnet')
    .flatMap(({ current, wanted: subnet }) => (current && subnet?.routeTable === RouteTableId ? [current] : []));
  const remove = (route: Route, earlier: Draft[], cut: string | false = false) =>
    steps.call(`delete the route to ${route.to}`, 'ec2:DeleteRoute', destination(route), {
      releases: [route.via],
      after: earlier,
      hazards: { downtime: (leadsToInternet([route]) && internetCutFrom(staying, steps)) || cut },
    });

  const makingRoom = routesToDeleteFirst(RouteTableId, added, removed, steps);
  const made = added.map((route) => {
    checkDestination(RouteTableId, route, steps);
    const first = makingRoom.get(route);
    const cut = first && added.some(({ to }) => cidrsOverlap(to, first.to));
    return steps.call(summary(route), 'ec2:CreateRoute', routed(route), {
      after: [
        first &&
          remove(first, [], cut && `the table is full, so the route to ${first.to} goes before its successor comes`),
      ],
      uses: [route.via],
      // What boots in a subnet finds its routes in place, unless it is itself their target.
      readies: targetField(route.via) === 'GatewayId' && RouteTableId === steps.id ? [RouteTableId] : [],
      ...(targetField(route.via) === 'NatGatewayId' && { stage: 'open' }),
    });
  });
  for (const pair of kept.filter((one) => differs(one.existing, one.wanted))) {
    made.push(
      steps.call(summary(pair.wanted), 'ec2:ReplaceRoute', routed(pair.wanted), {
        uses: [pair.wanted.via],
        releases: pair.existing.via === pair.wanted.via ? [] : [pair.existing.via],
      }),
    );
  }
  for (const route of without(removed, [...makingRoom.values()])) remove(route, made);
  for (const draft of steps.drafts.slice(start)) draft.after = [...(draft.after ?? []), after];
}
