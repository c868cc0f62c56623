import type { ProtocolEnum, TargetTypeEnum } from '@aws-sdk/client-elastic-load-balancing-v2';
import { addressOf } from '../../model/address.js';
import type { Attributes } from '../../model/attributes.js';
import type { Fields, Spec } from '../../model/kinds/index.js';
import { fullHealthCheck, innateSettings } from '../../model/kinds/target-group.js';
import { actionsOf, forwardsOf, isHttp } from '../../model/listeners.js';
import { toAwsTags } from '../../model/tags.js';
import { targetKey } from '../../model/targets.js';
import { asAttributes, diffAttributes, givenAttributes, inheritAttributes } from '../balancers/attributes.js';
import { differs } from '../diff-set.js';
import type { Drafter } from '../drafter.js';
import type { Graph } from '../graph.js';
import type { KindDiff } from '../kind.js';
import { keptPools, observePools, poolPart, resolvePools, withoutMembers } from '../targets/attachments.js';
import { fedGroups, targetsIn } from '../targets/health.js';
import { detachPools, diffMembers } from '../targets/members.js';
import { goesWithItsBalancer, lagOf } from '../targets/settling.js';
import { deregister, inheritTargets, registeredIn, resolveTargets } from '../targets/targets.js';

type Group = Fields<'TargetGroup'>;

const DAY = 86_400;

const ATTRIBUTE_DEFAULTS = {
  'slow_start.duration_seconds': '0',
  'target_group_health.dns_failover.minimum_healthy_targets.count': '1',
  'target_group_health.unhealthy_state_routing.minimum_healthy_targets.count': '1',
  'target_health_state.unhealthy.connection_termination.enabled': 'true',
  'target_health_state.unhealthy.draining_interval_seconds': '0',
};

function resolveStickiness({ stickiness, protocol }: Spec<'TargetGroup'>): Group['stickiness'] {
  if (!stickiness || !isHttp(protocol)) return stickiness && { type: 'source_ip' };
  const { cookie, duration = DAY } = stickiness;
  return { type: cookie ? 'app_cookie' : 'lb_cookie', duration, cookie };
}

const attributesOf = ({ stickiness, ...group }: Group): Attributes =>
  asAttributes({
    ...group.attributes,
    'deregistration_delay.timeout_seconds': group.deregistrationDelay,
    'proxy_protocol_v2.enabled': group.proxyProtocol,
    'preserve_client_ip.enabled': group.preserveClientIp,
    'stickiness.enabled': stickiness !== undefined,
    'stickiness.type': stickiness?.type,
    [`stickiness.${stickiness?.type}.duration_seconds`]: stickiness?.duration,
    'stickiness.app_cookie.cookie_name': stickiness?.cookie,
  });

const healthCheckInput = ({ healthCheck: check, protocolVersion }: Group) => ({
  HealthCheckProtocol: check.protocol.toUpperCase() as ProtocolEnum,
  HealthCheckPort: String(check.port),
  HealthCheckPath: check.path,
  Matcher: check.codes ? { [protocolVersion === 'grpc' ? 'GrpcCode' : 'HttpCode']: check.codes } : undefined,
  HealthCheckIntervalSeconds: check.interval,
  HealthCheckTimeoutSeconds: check.timeout,
  HealthyThresholdCount: check.healthyThreshold,
  UnhealthyThresholdCount: check.unhealthyThreshold,
});

/** The load balancer whose manifest names each group. */
const balancersByGroup = (graph: Graph) =>
  new Map(
    graph.declaredOf('LoadBalancer').flatMap((balancer) =>
      balancer.declared.spec.listeners
        .flatMap(actionsOf)
        .flatMap(forwardsOf)
        .flatMap(({ targetGroup: to }) =>
          'name' in to ? [[addressOf('TargetGroup', to.name), balancer] as const] : [],
        ),
    ),
  );

/** With no listener AWS checks no target, and there is no health to wait for. */
const hasListener = ({ id, live, graph }: Drafter<'TargetGroup'>) =>
  graph.memo(fedGroups).has(id) || live?.facts.balancers.some((balancer) => !graph.withId(balancer));

export const targetGroup: KindDiff<'TargetGroup'> = {
  resolve(spec, scope) {
    const { protocol, port, targetType } = spec;
    const { vpc } = scope;
    const innate = innateSettings(spec);
    return {
      vpc,
      protocol,
      port,
      targetType,
      protocolVersion: isHttp(protocol) ? (spec.protocolVersion ?? 'http1') : undefined,
      targets: spec.targets && resolveTargets(spec.targets, { vpc, port }, scope),
      pools: resolvePools(spec.targets, '/spec/targets', scope),
      healthCheck: fullHealthCheck(spec.healthCheck, spec),
      deregistrationDelay: spec.deregistrationDelay,
      proxyProtocol: spec.proxyProtocol ?? innate.proxyProtocol,
      preserveClientIp: spec.preserveClientIp ?? innate.preserveClientIp,
      stickiness: resolveStickiness(spec),
      openOn: scope.maybe(spec.openOn)?.id,
      attributes: spec.attributes,
    };
  },

  observe: (live, wanted, scope) => ({
    ...live.fields,
    targets:
      wanted.targets &&
      withoutMembers(registeredIn(live.id, live.fields.port, scope), { ...wanted, id: live.id }, scope),
    pools: wanted.pools && observePools(live, wanted.pools, scope),
    attributes: givenAttributes(live.fields.attributes, wanted.attributes),
  }),

  parts: ({ pools }, scope) => (pools ?? keptPools(scope)).map(poolPart),

  // A group serves one load balancer, and the old one needs it until the new one is healthy.
  forces({ facts }, _, { graph, node }) {
    const balancer = graph.memo(balancersByGroup).get(node.address);
    return balancer && facts.balancers.some((id) => id !== balancer.id && graph.withId(id)) ? ['loadBalancer'] : [];
  },

  inherit(predecessor, wanted, scope) {
    const { id, fields } = predecessor;
    const isAlike = isHttp(fields.protocol) === isHttp(wanted.protocol);
    const attributes = isAlike
      ? inheritAttributes(fields.attributes, wanted.attributes, ATTRIBUTE_DEFAULTS)
      : wanted.attributes;
    if (wanted.targets || fields.targetType !== wanted.targetType || fields.vpc !== wanted.vpc)
      return { ...wanted, attributes };
    const { keeper } = scope.node;
    const found = [
      ...registeredIn(id, fields.port, scope),
      ...(keeper ? registeredIn(keeper.id, wanted.port, scope) : []),
    ];
    return {
      ...wanted,
      attributes,
      pools: observePools(predecessor, [], scope),
      targets: inheritTargets(withoutMembers(found, { ...wanted, id }, scope), wanted.port, scope),
    };
  },

  create(wanted, steps) {
    const input = {
      Name: steps.awsName,
      VpcId: wanted.vpc,
      Protocol: wanted.protocol.toUpperCase() as ProtocolEnum,
      ProtocolVersion: wanted.protocolVersion?.toUpperCase(),
      Port: wanted.port,
      TargetType: wanted.targetType as TargetTypeEnum,
      ...healthCheckInput(wanted),
      Tags: toAwsTags(steps.tags),
    };
    steps.call('create', 'elbv2:CreateTargetGroup', input, { produces: steps.id });
    return { ...wanted, ...innateSettings(wanted), targets: [], pools: [] };
  },

  update(existing, wanted, steps) {
    const TargetGroupArn = steps.id;
    if (differs(existing.healthCheck, wanted.healthCheck)) {
      const input = { TargetGroupArn, ...healthCheckInput(wanted) };
      const lags = existing.healthCheck.port === wanted.healthCheck.port ? undefined : lagOf(steps.id, steps);
      steps.call('change the health check', 'elbv2:ModifyTargetGroup', input, { stage: 'join', lags });
    }
    const Attributes = diffAttributes(attributesOf(existing), attributesOf(wanted), ['stickiness.']);
    if (Attributes.length > 0) {
      const relations = steps.live ? { stage: 'join' as const } : { readies: [TargetGroupArn] };
      steps.call('set attributes', 'elbv2:ModifyTargetGroupAttributes', { TargetGroupArn, Attributes }, relations);
    }
    const subnets = steps.graph.memo(fedGroups).get(steps.id);
    diffMembers(existing, { ...wanted, id: steps.id, subnets }, Boolean(hasListener(steps)), steps);
  },

  delete(live, steps) {
    const { id, fields } = live;
    detachPools(live, steps);
    const mayHaveConnections = !steps.graph.options.destroy && !goesWithItsBalancer(id, steps);
    const drained = mayHaveConnections
      ? deregister(registeredIn(id, fields.port, steps), { ...fields, id }, steps, { deletes: [id] })
      : undefined;
    const releases = mayHaveConnections ? [] : targetsIn(id, steps).map((target) => target.id);
    steps.call(
      'delete',
      'elbv2:DeleteTargetGroup',
      { TargetGroupArn: id },
      { stage: 'leave', deletes: [id], releases, after: [drained] },
    );
  },

  show: ({ targets, pools = [] }) => ({
    targets: [...(targets ?? []).map(targetKey), ...pools.map((name) => `the Auto Scaling group ${name}`)],
    pools: undefined,
    openOn: undefined,
  }),
};
