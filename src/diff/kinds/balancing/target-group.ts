import { addressOf } from '../../../model/address.js';
import { BLANK, type Id } from '../../../model/id.js';
import { withAttributes } from '../../../model/kinds/balancing/attribute-fields.js';
import { targetGroupAttributes } from '../../../model/kinds/balancing/attribute-tables.js';
import { describeGroupExtras } from '../../../model/kinds/balancing/balancer-extras.js';
import { FUNCTION_TAG } from '../../../model/kinds/balancing/functions.js';
import { isHttp } from '../../../model/kinds/balancing/listeners.js';
import {
  fullHealthCheck,
  fullStickiness,
  hasLoneTarget,
  targetGroup as model,
  withTraffic,
} from '../../../model/kinds/balancing/target-group.js';
import { isBalancer, isFunction } from '../../../model/kinds/balancing/targets.js';
import type { Fields } from '../../../model/kinds/index.js';
import { referencesIn } from '../../../model/reference.js';
import { writeSettings } from '../../../model/setting.js';
import { toAwsTags } from '../../../model/tags.js';
import { type Draft, type Relations, relate } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Graph, Node } from '../../contract/graph.js';
import type { KindDiff } from '../../contract/kind.js';
import { elbv2Tags } from '../../contract/ownership.js';
import { diffSet } from '../../sets/diff-set.js';
import { goesWithOutgrownPool, hasStayingPool } from '../pools/canary/sides.js';
import { attributesToSet, checkAttributeKeys, givenAttributes, splitAttributes } from './attributes.js';
import { checkBalancerTarget, checkFrontCount } from './balancers/fronts.js';
import { drawTargetGroup } from './drawing.js';
import { guardGroupChecks, healthCheckInput, setHealthCheck } from './group-checks.js';
import { mayTurnSticky } from './keys.js';
import { isStacksAttachment, othersBalancerOf } from './senders.js';
import { hasPools, observePools, poolParts, resolvePools, showMembers, withoutMembers } from './targets/attachments.js';
import { revokePermission } from './targets/functions.js';
import { groupsGettingTraffic, targetsIn } from './targets/health.js';
import { needsSuccessor } from './targets/lone.js';
import { detachPools, diffMembers } from './targets/members.js';
import { goesWithItsBalancer } from './targets/settling.js';
import { deregisterAll, inheritTargets, portsFreedBy, registeredIn, resolveTargets } from './targets/targets.js';
import { groupsBehind } from './targets/unread.js';

type Group = Fields<'TargetGroup'>;

const passOnAttributes = (predecessor: Group, successor: Group) =>
  splitAttributes(predecessor.attributes, targetGroupAttributes(predecessor), targetGroupAttributes(successor));

/** A sticky group may share only a sticky action. So it turns sticky after its actions, and back before them. */
function orderOfAttributes(existing: Group, wanted: Group, { id, live }: Drafter<'TargetGroup'>): Relations {
  if (!live) return { readies: [id] };
  if (wanted.stickiness && !existing.stickiness) return { uses: [mayTurnSticky(id)] };
  return { stage: 'join', readies: existing.stickiness && !wanted.stickiness ? [id] : [] };
}

function setAttributes(existing: Group, wanted: Group, steps: Drafter<'TargetGroup'>): Draft | undefined {
  const Attributes = attributesToSet(existing, wanted, steps);
  if (Attributes.length === 0) return undefined;
  const input = { TargetGroupArn: steps.id, Attributes };
  return steps.call(
    'set attributes',
    'elbv2:ModifyTargetGroupAttributes',
    input,
    orderOfAttributes(existing, wanted, steps),
  );
}

type SenderNode = Node<'LoadBalancer'> | Node<'ListenerRules'>;

/** The load balancer or the rules whose manifest names each group. */
const sendersByGroup = (graph: Graph) =>
  new Map<string, SenderNode>(
    [...graph.declaredOf('LoadBalancer'), ...graph.declaredOf('ListenerRules')].flatMap((sender) =>
      referencesIn(sender.declared.spec).flatMap((to) =>
        to.refersTo === 'TargetGroup' && 'name' in to ? [[addressOf('TargetGroup', to.name), sender] as const] : [],
      ),
    ),
  );

/** With no listener AWS checks no target, and there is no health to wait for. */
const hasListener = ({ id, live, graph }: Drafter<'TargetGroup'>) =>
  graph.index(groupsGettingTraffic).has(id) || othersBalancerOf({ id, live }, graph);

/** Where the manifest lists no targets, something else registers them, and knows the group only by its ARN. */
function warnOfUnlistedTargets(wanted: Group, steps: Drafter<'TargetGroup'>): void {
  const { id, live, graph, node } = steps;
  if (node.declared?.spec.targets) return;
  if (!live && wanted.targets?.length) {
    steps.warn(
      'Its successor gets the targets that it has now. Whatever registers them, such as ECS, needs the new ARN.',
    );
  }
  const balancer = graph.index(sendersByGroup).get(node.address);
  const isJoining =
    graph.index(groupsGettingTraffic).has(id) && !live?.facts.balancers.length && balancer?.candidates.length;
  if (!isJoining || wanted.targets?.length || hasPools({ ...wanted, id }, steps)) return;
  if (targetsIn(id, steps).length > 0 || (live && observePools(live, [], steps).length > 0)) return;
  const cause = `It has no targets, and ${balancer.address} is to send it traffic.`;
  steps.warn(`${cause} Unless something else registers some, those requests or the wait for its health will fail.`);
}

export const targetGroup: KindDiff<'TargetGroup'> = {
  groupsBehind,
  ownership: elbv2Tags,
  uncompared: ['extras'],

  resolve(given, scope) {
    const spec = withTraffic(given);
    const { protocol, port } = spec;
    const vpc = spec.targetType === 'lambda' ? BLANK : scope.vpc;
    if (spec.attributes) checkAttributeKeys(spec.attributes, targetGroupAttributes(spec), scope);
    const targets = spec.targets && resolveTargets(spec.targets, { vpc, port }, scope);
    const healthCheck = fullHealthCheck(spec.healthCheck, spec);
    for (const target of targets ?? [])
      if (isBalancer(target.id)) checkBalancerTarget(target, { port, healthCheck }, scope);
    return {
      vpc,
      protocol,
      port,
      ipAddressType: spec.ipAddressType,
      targets,
      pools: resolvePools(spec.targets, '/spec/targets', scope),
      healthCheck,
      stickiness: spec.stickiness && fullStickiness(spec.stickiness, spec),
      openOn: scope.maybe(spec.openOn)?.id,
      attributes: spec.attributes,
    };
  },

  observe: (live, wanted, scope) => ({
    ...live.fields,
    // An earlier release's snapshot does not say.
    ipAddressType: live.fields.ipAddressType ?? 'ipv4',
    targets:
      wanted.targets &&
      withoutMembers(registeredIn(live.id, live.fields.port, scope), { ...wanted, id: live.id }, scope),
    pools: wanted.pools && observePools(live, wanted.pools, scope),
    attributes:
      wanted.attributes &&
      givenAttributes(live.fields.attributes, wanted.attributes, targetGroupAttributes(live.fields)),
  }),

  parts: poolParts,

  isPreferred: hasStayingPool,

  forces(live, wanted, scope) {
    const { graph, node } = scope;
    const { id, facts } = live;
    if (goesWithOutgrownPool(live, scope)) return ['pool'];
    if (hasLoneTarget(wanted) && needsSuccessor(live, wanted, scope)) return ['targets'];
    // A group serves one load balancer, and the old one needs it until the new one is healthy.
    const sender = graph.index(sendersByGroup).get(node.address);
    const balancer = sender?.kind === 'ListenerRules' ? graph.wantedBy(sender)?.loadBalancer : sender?.id;
    const isLeft = (one: Id) => one !== balancer && isStacksAttachment(one, id, graph);
    return balancer && facts.balancers.some(isLeft) ? ['loadBalancer'] : [];
  },

  inherit(predecessor, wanted, scope) {
    const { id, fields } = predecessor;
    const hasSameTargets = fields.targetType === wanted.targetType && fields.vpc === wanted.vpc;
    const successor = {
      ...wanted,
      ipAddressType: hasSameTargets ? wanted.ipAddressType : (scope.node.declared?.spec.ipAddressType ?? 'ipv4'),
      attributes: { ...passOnAttributes(fields, wanted).inherited, ...wanted.attributes },
      extras: {
        controlPort: isHttp(wanted.protocol) ? fields.extras?.controlPort : undefined,
      },
    };
    if (wanted.targets || !hasSameTargets) return successor;
    const { current } = scope.node;
    const found = [
      ...registeredIn(id, fields.port, scope),
      ...(current ? registeredIn(current.id, wanted.port, scope) : []),
    ];
    return {
      ...successor,
      pools: observePools(predecessor, [], scope),
      targets: inheritTargets(withoutMembers(found, { ...wanted, id }, scope), wanted.port, scope),
    };
  },

  leftBehind: ({ fields }, wanted) => [
    ...passOnAttributes(fields, wanted).lost,
    ...diffSet(describeGroupExtras(fields), describeGroupExtras(wanted)).removed,
  ],

  create(wanted, steps) {
    const invoked = wanted.targets?.map(({ id }) => id).find(isFunction);
    steps.create('elbv2:CreateTargetGroup', {
      Name: steps.awsName,
      ...(wanted.targetType === 'lambda'
        ? { TargetType: wanted.targetType }
        : { VpcId: wanted.vpc, ...writeSettings(model.fields, wanted) }),
      IpAddressType: wanted.ipAddressType === 'ipv6' ? ('ipv6' as const) : undefined,
      TargetControlPort: wanted.extras?.controlPort,
      ...healthCheckInput(wanted),
      Tags: toAwsTags({ ...steps.tags, ...(invoked && { [FUNCTION_TAG]: invoked }) }),
    });
    return { ...withAttributes(model.fields, wanted), targets: wanted.targets && [], pools: wanted.pools && [] };
  },

  update(existing, wanted, steps) {
    const checked = steps.changing('healthCheck', () => setHealthCheck(existing, wanted, steps));
    guardGroupChecks(existing, wanted, { checked, attributed: setAttributes(existing, wanted, steps) }, steps);
    warnOfUnlistedTargets(wanted, steps);
    checkFrontCount(wanted, steps);
    const subnets = steps.graph.index(groupsGettingTraffic).get(steps.id);
    diffMembers(existing, { ...wanted, id: steps.id, subnets }, Boolean(hasListener(steps)), steps);
  },

  delete(live, steps) {
    const { id, fields } = live;
    detachPools(live, steps);
    const mayHaveConnections = !steps.graph.endsAllTraffic && !goesWithItsBalancer(id, steps);
    const drained = mayHaveConnections ? deregisterAll({ ...fields, id }, steps) : undefined;
    const leaving = mayHaveConnections ? [] : targetsIn(id, steps);
    const revoked = revokePermission(undefined, steps, { stage: 'leave', deletes: [id], after: [drained] });
    const relations = {
      stage: 'leave' as const,
      releases: leaving.map((target) => target.id),
      after: [drained, revoked],
    };
    relate(steps.delete('elbv2:DeleteTargetGroup', { TargetGroupArn: id }, relations), {
      frees: portsFreedBy(leaving, fields),
    });
  },

  show: ({ targets, pools, targetType, healthCheck }) => ({
    targets: showMembers(targets, pools),
    ...(targetType === 'lambda' && {
      ...Object.fromEntries(
        ['protocol', 'port', 'ipAddressType', 'protocolVersion', 'deregistrationDelay'].map((name) => [
          name,
          undefined,
        ]),
      ),
      healthCheck: healthCheck.enabled ? { ...healthCheck, protocol: undefined, port: undefined } : { enabled: false },
    }),
  }),
  hidden: ['pools', 'openOn'],

  draw: drawTargetGroup,
};
