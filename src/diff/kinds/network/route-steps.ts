/** The calls that take a table, or one range of it, from one set of routes to another. */
import { cidrContains, isIpv6 } from '../../../model/cidr.js';
import { without } from '../../../model/collections.js';
import { type Id, isPrefixList } from '../../../model/id.js';
import { isViaMachine, type Route, targetOf } from '../../../model/kinds/network/routes.js';
import { outputOf } from '../../../model/placeholder.js';
import type { Draft, Reason } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';
import { diffRoutes, fitIntoTable, mayOverlap, ROUTE_QUOTA, type RouteDiff } from '../../sets/routes.js';
import { sizeOfList } from './list-sizes.js';
import { rangesOf } from './requirements.js';

/** AWS takes an instance as a target only while it has one interface. */
function targetInput({ via }: Route, scope: Scope) {
  const { awsField } = targetOf(via);
  const { node, fields, live } = (awsField === 'InstanceId' && scope.withId('Instance', via)) || {};
  const hasSeveral = (live?.facts.interfaces.length ?? 1) > 1 || (node && fields?.networkInterfaces.length);
  if (!hasSeveral) return { [awsField]: via };
  return { NetworkInterfaceId: live?.facts.interfaces[0]?.id ?? outputOf(via, 'interface') };
}

function warnOfSourceChecks(routes: Route[], scope: Scope): void {
  for (const via of new Set(routes.filter(isViaMachine).map((route) => route.via))) {
    const kind = targetOf(via).field === 'instance' ? 'Instance' : 'NetworkInterface';
    if (!scope.withId(kind, via)?.fields?.sourceDestCheck) continue;
    scope.warn(`${scope.label(via)} has its source/destination check on, and will drop the traffic routed through it.`);
  }
}

/** Within a VPC, AWS lets a route take only a whole subnet, and only to a machine, a NAT gateway or a firewall. */
function checkDestination(table: Id, route: Route, scope: Scope): void {
  const { to, via } = route;
  const network = scope.withId('Vpc', scope.withId('RouteTable', table)?.fields?.vpc);
  if (!network || isPrefixList(to) || !rangesOf(network).some((range) => cidrContains(range, to))) return;
  const vpc = network.id;
  const isPlanned = scope.graph.declaredOf('Subnet').some(({ wanted }) => wanted?.vpc === vpc && wanted.cidr === to);
  const isSubnet = isPlanned || (network.live && (scope.check('subnetRanges', vpc)?.includes(to) ?? true));
  if (isSubnet && (isViaMachine(route) || /^(natGateway|vpcEndpoint)$/.test(String(targetOf(via).field)))) return;
  const fix = "Route a range outside it, or exactly one subnet's range via a machine, a NAT gateway or a firewall.";
  scope.refuse('/spec/routes', `${to} is within ${scope.label(vpc)}, which routes it itself.`, fix);
}

function checkTarget({ to, via }: Route, scope: Scope): void {
  const { field } = targetOf(via);
  const type = field === 'vpcEndpoint' ? scope.withId('VpcEndpoint', via)?.fields?.type : undefined;
  if (type && type !== 'gateway-load-balancer')
    scope.refuse(
      '/spec/routes',
      `No route can lead to ${scope.label(via)}, an endpoint of the type ${type}.`,
      'A gateway endpoint names its routeTables itself.',
    );
  if (field === 'egressOnlyGateway' && sizeOfList(to, scope)?.isIpv6 === false)
    scope.refuse(
      '/spec/routes',
      `${scope.label(to)} is IPv4, and an egress-only gateway takes only IPv6.`,
      'Use a NAT gateway.',
    );
}

const destinationIn = (RouteTableId: Id, { to }: Route) => ({
  RouteTableId,
  [isPrefixList(to) ? 'DestinationPrefixListId' : isIpv6(to) ? 'DestinationIpv6CidrBlock' : 'DestinationCidrBlock']: to,
});

interface RouteChange {
  table: Id;
  existing: Route[];
  wanted: Route[];
  /** The diffs that get the table's free room before this one. */
  earlier?: RouteDiff[];
  /** A step that all of these follow. */
  after?: Draft | undefined;
}

export function changeRoutes({ table, existing, wanted, earlier, after }: RouteChange, steps: Drafter): void {
  const diff = diffRoutes(existing, wanted);
  const present = steps.withId('RouteTable', table)?.live?.fields.routes ?? [];
  const { makingRoom, finalSizes } = fitIntoTable(diff, present, earlier, (to) =>
    diff.added.length > 0 ? sizeOfList(to, steps) : undefined,
  );
  warnOfSourceChecks(wanted, steps);
  for (const route of [...diff.added, ...diff.redirected.map((pair) => pair.wanted)]) checkTarget(route, steps);
  for (const size of finalSizes.filter((one) => one > ROUTE_QUOTA))
    steps.warn(`${size} routes are more than AWS's default quota of ${ROUTE_QUOTA} a table.`);

  const summary = ({ to, via }: Route) => `route ${steps.label(to)} via ${steps.label(via)}`;
  const input = (route: Route) => ({ ...destinationIn(table, route), ...targetInput(route, steps) });

  function remove(route: Route, successors: Draft[], gap?: Reason): Draft {
    return steps.call(`delete the route to ${steps.label(route.to)}`, 'ec2:DeleteRoute', destinationIn(table, route), {
      releases: isPrefixList(route.to) ? [route.to, route.via] : [route.via],
      after: [...successors, after],
      hazards: { downtime: gap },
    });
  }

  function removeEarly(route: Route): Draft {
    const hasSuccessor = diff.added.some(({ to }) => mayOverlap(to, route.to));
    const gap = hasSuccessor && `the table is full, so the route to ${route.to} goes before its successor comes`;
    return remove(route, [], gap);
  }

  const created = diff.added.map((route) => {
    checkDestination(table, route, steps);
    const inTheWay = makingRoom.get(route);
    const { awsField } = targetOf(route.via);
    return steps.call(summary(route), 'ec2:CreateRoute', input(route), {
      after: [inTheWay && removeEarly(inTheWay), after],
      uses: [route.via],
      // What boots in a subnet finds the routes to gateways in place. Other targets may be in that very subnet.
      readies:
        (awsField === 'GatewayId' || awsField === 'EgressOnlyInternetGatewayId') && table === steps.id ? [table] : [],
      stage: awsField === 'NatGatewayId' ? 'open' : undefined,
    });
  });
  const redirected = diff.redirected.map(({ existing: { via }, wanted: route }) =>
    steps.call(summary(route), 'ec2:ReplaceRoute', input(route), {
      after: [after],
      uses: [route.via],
      releases: via === route.via ? [] : [via],
    }),
  );
  for (const route of without(diff.removed, [...makingRoom.values()])) remove(route, [...created, ...redirected]);
}
