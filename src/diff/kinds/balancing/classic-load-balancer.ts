import type { LoadBalancerAttributes } from '@aws-sdk/client-elastic-load-balancing';
import { sortBy, sortedSet } from '../../../model/collections.js';
import { differs } from '../../../model/json.js';
import {
  CLASSIC_SSL_POLICY,
  type ClassicFields,
  type ClassicHealthCheck,
  DESYNC_MODE_KEY,
  isEncrypted,
} from '../../../model/kinds/balancing/classic-load-balancer.js';
import { isHttp } from '../../../model/kinds/balancing/listeners.js';
import { DEFAULT_IDLE_TIMEOUT, type SubnetMapping } from '../../../model/kinds/balancing/load-balancer.js';
import { targetKey } from '../../../model/kinds/balancing/targets.js';
import type { Spec } from '../../../model/kinds/index.js';
import { internetOf } from '../../../model/snapshot.js';
import { toAwsTags } from '../../../model/tags.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { KindDiff } from '../../contract/kind.js';
import { ownTags } from '../../contract/ownership.js';
import { orDefaultGroup, swapGroups } from '../security/group-swap.js';
import { checkPlacement } from './balancers/placement.js';
import { awaitInterfaces, diffSubnets, orderSubnets, resolveSubnets, showSubnets } from './balancers/subnets.js';
import {
  checkWiring,
  frontGroup,
  groupsOfBalancer,
  hasAllowFrom,
  openBackend,
  opensTargets,
  trafficOn,
} from './balancers/wiring.js';
import { joiningLate, leavingEarly, leavingZones } from './balancers/zones.js';
import { targetsHealthy } from './keys.js';
import { checkClassicListeners } from './listeners/checks.js';
import { diffClassicListeners, toAwsListener } from './listeners/classic.js';
import { uninheritedPolicies } from './listeners/classic-policies.js';
import { keptPools, observePools, poolPart, resolvePools, withoutMembers } from './targets/attachments.js';
import { backendsOf } from './targets/backends.js';
import { isHealthy, targetsIn } from './targets/health.js';
import { detachPools, diffMembers } from './targets/members.js';
import { classicNameOf, type Registry } from './targets/registry.js';
import { lagOf } from './targets/settling.js';
import { inheritTargets, resolveTargets } from './targets/targets.js';

type Steps = Drafter<'ClassicLoadBalancer'>;

const registryOf = (id: string, { vpc, instances, pools }: ClassicFields): Registry => ({
  id,
  vpc,
  port: 0,
  targets: instances,
  pools,
});

function resolveHealthCheck(given: Spec<'ClassicLoadBalancer'>['healthCheck'], usualPort: number): ClassicHealthCheck {
  const { protocol = given.path ? 'http' : 'tcp', port = usualPort, timeout = Math.min(5, given.interval - 1) } = given;
  return { protocol, port, path: isHttp(protocol) ? '/' : undefined, ...given, timeout };
}

const attributesOf = ({
  crossZone,
  idleTimeout,
  connectionDraining,
  accessLogs,
  desyncMode,
}: ClassicFields): LoadBalancerAttributes => ({
  CrossZoneLoadBalancing: { Enabled: crossZone },
  ConnectionSettings: { IdleTimeout: idleTimeout },
  ConnectionDraining: { Enabled: Boolean(connectionDraining), Timeout: connectionDraining || undefined },
  AccessLog: {
    Enabled: accessLogs !== undefined,
    S3BucketName: accessLogs?.bucket,
    S3BucketPrefix: accessLogs?.prefix,
    EmitInterval: accessLogs && accessLogs.interval / 60,
  },
  ...(desyncMode && { AdditionalAttributes: [{ Key: DESYNC_MODE_KEY, Value: desyncMode }] }),
});

/** It takes one subnet a zone and must keep one, so a subnet is swapped by leaving its zone and returning. */
function moveSubnets(existing: ClassicFields, wanted: ClassicFields, steps: Steps): void {
  const { added, blocking, blocked, removed, swapped } = orderSubnets(existing.subnets, wanted.subnets, 1, steps);
  let last: Draft | undefined;
  const inputFor = (subnets: SubnetMapping[]) => ({
    LoadBalancerName: classicNameOf(steps.id),
    Subnets: subnets.map(({ subnet }) => subnet),
  });
  const zonesOf = (subnets: SubnetMapping[]) => subnets.map(({ zone }) => zone).join(' and ');

  function join(subnets: SubnetMapping[], relations: Relations): void {
    last = steps.call(`join ${zonesOf(subnets)}`, 'elb:AttachLoadBalancerToSubnets', inputFor(subnets), {
      ...relations,
      after: [last],
    });
  }
  function leave(subnets: SubnetMapping[], relations: Relations): void {
    const input = inputFor(subnets);
    last = steps.call(`leave ${zonesOf(subnets)}`, 'elb:DetachLoadBalancerFromSubnets', input, {
      ...relations,
      after: [last],
      releases: input.Subnets,
    });
    last = awaitInterfaces(subnets, steps, { after: [last] }) ?? last;
  }

  if (added.length > 0) join(added, { stage: 'join' });
  if (blocking.length > 0) {
    leave(blocking, leavingEarly([steps.id], existing.subnets, blocking, steps));
    join(blocked, joiningLate([steps.id], blocked, steps));
  }
  for (const pair of swapped) {
    leave([pair.existing], {
      hazards: { downtime: `stops serving ${pair.existing.zone} until it has returned there` },
    });
    join([pair.wanted], joiningLate([steps.id], [pair.wanted], steps));
  }
  if (removed.length === 0) return;
  leave(removed, leavingZones([steps.id], existing.subnets, wanted.subnets, steps));
}

export const classicLoadBalancer: KindDiff<'ClassicLoadBalancer'> = {
  ownership: ownTags({
    set: (tags, steps) =>
      steps.call('set tags', 'elb:AddTags', { LoadBalancerNames: [classicNameOf(steps.id)], Tags: toAwsTags(tags) }),
    remove: (keys, steps) =>
      steps.call('remove tags', 'elb:RemoveTags', {
        LoadBalancerNames: [classicNameOf(steps.id)],
        Tags: keys.map((Key) => ({ Key })),
      }),
  }),
  isUnchecked: true,

  companions: (declared) => (hasAllowFrom(declared.spec) ? [frontGroup(declared)] : []),

  resolve(spec, scope) {
    const { scheme, crossZone, idleTimeout, connectionDraining, accessLogs } = spec;
    const { vpc, subnets } = resolveSubnets(
      spec.subnets.map((subnet) => ({ subnet })),
      scope,
    );
    const listeners = sortBy(spec.listeners, ({ port }) => port).map(({ allowFrom, ...listener }) => ({
      ...listener,
      sslPolicy: isEncrypted(listener.protocol) ? (listener.sslPolicy ?? CLASSIC_SSL_POLICY) : undefined,
    }));
    const instancePorts = listeners.map(({ instancePort }) => instancePort);
    checkWiring(spec, vpc, scope);
    checkClassicListeners(spec, scope);
    return {
      vpc,
      scheme,
      subnets,
      listeners,
      securityGroups: orDefaultGroup(sortedSet(groupsOfBalancer(spec, scope)), vpc, scope),
      instances: spec.instances && resolveTargets(spec.instances, { vpc, port: 0 }, scope),
      pools: resolvePools(spec.instances, '/spec/instances', scope),
      healthCheck: resolveHealthCheck(spec.healthCheck, instancePorts[0] ?? 0),
      proxyProtocol: spec.proxyProtocol ? sortBy(new Set(instancePorts), (port) => port) : [],
      crossZone,
      idleTimeout,
      connectionDraining,
      accessLogs: accessLogs && { ...accessLogs, interval: accessLogs.interval * (accessLogs.interval > 60 ? 1 : 60) },
      openOn: scope.maybe(spec.openOn)?.id,
    };
  },

  observe: (live, wanted, scope) => ({
    ...live.fields,
    instances: wanted.instances && withoutMembers(live.fields.instances ?? [], registryOf(live.id, wanted), scope),
    pools: wanted.pools && observePools(live, wanted.pools, scope),
  }),

  parts: ({ pools }, scope) => (pools ?? keptPools(scope)).map(poolPart),

  forces({ fields }, wanted) {
    const { added, swapped } = diffSubnets(fields.subnets, wanted.subnets);
    return swapped.length > 0 && fields.subnets.length + added.length === 1 ? ['subnets'] : [];
  },

  inherit(predecessor, wanted, scope) {
    const { id, fields } = predecessor;
    const heir = { ...wanted, desyncMode: fields.desyncMode };
    if (wanted.instances || fields.vpc !== wanted.vpc) return heir;
    const found = [fields, scope.node.current?.fields].flatMap((one) => one?.instances ?? []);
    return {
      ...heir,
      pools: observePools(predecessor, [], scope),
      instances: inheritTargets(withoutMembers(found, registryOf(id, wanted), scope), 0, scope),
    };
  },

  leftBehind: (predecessor, { node: { wanted } }) =>
    (wanted ? uninheritedPolicies(predecessor, wanted) : []).map((name) => `the policy ${name}`),

  openings(wanted, scope) {
    const { declared, id, current } = scope.node;
    if (!declared || !opensTargets(declared.spec)) return [];
    const ports = [...wanted.listeners.map(({ instancePort }) => instancePort), wanted.healthCheck?.port ?? []].flat();
    const flows = [
      { traffic: ports.flatMap((port) => trafficOn(port)), peers: groupsOfBalancer(declared.spec, scope).slice(0, 1) },
    ];
    const backends = backendsOf(registryOf(id, wanted), () => current?.fields.instances ?? [], scope);
    return backends.flatMap((backend) => openBackend(backend, wanted.openOn, flows, scope));
  },

  create(wanted, steps) {
    const input = {
      LoadBalancerName: steps.awsName,
      Scheme: wanted.scheme,
      Subnets: wanted.subnets.map(({ subnet }) => subnet),
      SecurityGroups: wanted.securityGroups.length > 0 ? wanted.securityGroups : undefined,
      Listeners: wanted.listeners.map(toAwsListener),
      Tags: toAwsTags(steps.tags),
    };
    steps.call('create', 'elb:CreateLoadBalancer', input, {
      produces: steps.id,
      uses: wanted.scheme === 'internal' ? [] : [internetOf(wanted.vpc)],
    });
    const listeners = wanted.listeners.map((listener) => ({ ...listener, sslPolicy: undefined }));
    const innate = {
      crossZone: false,
      idleTimeout: DEFAULT_IDLE_TIMEOUT,
      connectionDraining: 0,
      accessLogs: undefined,
      desyncMode: undefined,
    };
    return { ...wanted, ...innate, listeners, instances: [], pools: [], healthCheck: undefined, proxyProtocol: [] };
  },

  update(existing, wanted, steps) {
    const LoadBalancerName = classicNameOf(steps.id);
    checkPlacement(wanted, steps.live?.fields, steps);
    moveSubnets(existing, wanted, steps);
    swapGroups(existing.securityGroups, wanted.securityGroups, steps, (summary, SecurityGroups, relations) =>
      steps.call(summary, 'elb:ApplySecurityGroupsToLoadBalancer', { LoadBalancerName, SecurityGroups }, relations),
    );
    const check = wanted.healthCheck;
    if (check && differs(existing.healthCheck, check)) {
      const HealthCheck = {
        Target: `${check.protocol.toUpperCase()}:${check.port}${check.path ?? ''}`,
        Interval: check.interval,
        Timeout: check.timeout,
        HealthyThreshold: check.healthyThreshold,
        UnhealthyThreshold: check.unhealthyThreshold,
      };
      steps.call(
        'set the health check',
        'elb:ConfigureHealthCheck',
        { LoadBalancerName, HealthCheck },
        {
          stage: 'join',
          lags: existing.healthCheck && existing.healthCheck.port !== check.port ? lagOf(steps.id, steps) : undefined,
        },
      );
    }
    const before = attributesOf(existing);
    const changed = Object.entries(attributesOf(wanted)).filter(([name, value]) =>
      differs(Reflect.get(before, name), value),
    );
    if (changed.length > 0) {
      const input = { LoadBalancerName, LoadBalancerAttributes: Object.fromEntries(changed) };
      steps.call('set attributes', 'elb:ModifyLoadBalancerAttributes', input, { stage: 'join' });
    }
    diffClassicListeners(existing, wanted, steps);
    diffMembers(
      registryOf(steps.id, existing),
      { ...registryOf(steps.id, wanted), subnets: wanted.subnets },
      true,
      steps,
    );
  },

  delete(live, steps) {
    const { id, facts } = live;
    detachPools(live, steps);
    const targets = targetsIn(id, steps);
    const isServing = targets.some(isHealthy);
    const deleted = steps.call(
      'delete',
      'elb:DeleteLoadBalancer',
      { LoadBalancerName: classicNameOf(id) },
      {
        stage: 'leave',
        deletes: [id],
        releases: targets.map((target) => target.id),
        gatedBy: isServing ? [targetsHealthy(steps.node.id)] : [],
        hazards: {
          downtime: isServing && `clients of ${facts.dnsName} are cut off`,
          'address-change': `${facts.dnsName} goes away`,
        },
      },
    );
    const values = [`ELB ${classicNameOf(id)}`];
    steps.wait('wait for its interfaces to go', 'interfacesGone', { by: 'description', values }, { after: [deleted] });
  },

  show: ({ subnets, listeners, instances, pools = [], proxyProtocol }) => ({
    vpc: undefined,
    openOn: undefined,
    desyncMode: undefined,
    subnets: showSubnets(subnets),
    instances: [...(instances ?? []).map(targetKey), ...pools.map((name) => `the Auto Scaling group ${name}`)],
    pools: undefined,
    proxyProtocol: proxyProtocol.map((port) => `to port ${port}`),
    listeners: undefined,
    ...Object.fromEntries(
      listeners.flatMap(({ port, protocol, instancePort, instanceProtocol, certificate, sslPolicy }) => [
        [`listener ${port}`, `${protocol}, to ${instanceProtocol} ${instancePort}`],
        [`listener ${port} certificate`, certificate],
        [`listener ${port} sslPolicy`, sslPolicy],
      ]),
    ),
  }),
};
