import type { LoadBalancerAttributes } from '@aws-sdk/client-elastic-load-balancing';
import { orNothing, sortBy } from '../../../model/collections.js';
import { differs, valueAt } from '../../../model/json.js';
import {
  CLASSIC_ATTRIBUTES,
  CLASSIC_SETTINGS,
  CLASSIC_SSL_POLICY,
  type ClassicHealthCheck,
  DESYNC_MODE_KEY,
  fullClassicCheck,
  isEncrypted,
} from '../../../model/kinds/balancing/classic-load-balancer.js';
import { certificatesOn } from '../../../model/kinds/balancing/listeners.js';
import type { Fields } from '../../../model/kinds/index.js';
import { readSettings, requestedSettings, writeSettings } from '../../../model/setting.js';
import { internetOf } from '../../../model/snapshot.js';
import { toAwsTags } from '../../../model/tags.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { KindDiff } from '../../contract/kind.js';
import { ownTags } from '../../contract/ownership.js';
import { swapsOnlyZone } from '../../sets/subnets.js';
import {
  autoCertificate,
  certificatesSought,
  orderAroundCertificates,
  resolveCertificate,
} from '../certificates/listeners.js';
import { orderAroundNames, ownAliasRecords } from '../dns/balancers.js';
import { orDefaultGroup, swapGroups } from '../security/group-swap.js';
import { deleteClassicBalancer } from './balancers/deletion.js';
import { openInstances } from './balancers/openings.js';
import { checkPlacement } from './balancers/placement.js';
import { moveClassicSubnets } from './balancers/subnet-moves.js';
import { resolveSubnets, showSubnets } from './balancers/subnets.js';
import { hasAllowFrom, ownGroup, resolveGroups } from './balancers/wiring.js';
import { drawClassic } from './drawing.js';
import { checkClassicListeners } from './listeners/checks.js';
import { changeClassicListeners, toAwsListener } from './listeners/classic.js';
import { uninheritedPolicies } from './listeners/classic-policies.js';
import { showClassicListeners } from './listeners/text.js';
import { observePools, poolParts, resolvePools, showMembers, withoutMembers } from './targets/attachments.js';
import { guardChecks } from './targets/check-guard.js';
import { diffMembers } from './targets/members.js';
import { classicNameOf, classicRegistry } from './targets/registry.js';
import { lagOf } from './targets/settling.js';
import { inheritTargets, resolveTargets } from './targets/targets.js';
import { groupsBehind } from './targets/unread.js';

type Balancer = Fields<'ClassicLoadBalancer'>;

const classicTags = ownTags({
  set: (tags, steps) =>
    steps.call('set tags', 'elb:AddTags', { LoadBalancerNames: [classicNameOf(steps.id)], Tags: toAwsTags(tags) }),
  remove: (keys, steps) =>
    steps.call('remove tags', 'elb:RemoveTags', {
      LoadBalancerNames: [classicNameOf(steps.id)],
      Tags: keys.map((Key) => ({ Key })),
    }),
});

function configureCheck(summary: string, check: ClassicHealthCheck, steps: Drafter, relations?: Relations): Draft {
  const HealthCheck = {
    Target: [`${check.protocol.toUpperCase()}:${check.port}`, check.path].join(''),
    Interval: check.interval,
    Timeout: check.timeout,
    HealthyThreshold: check.healthyThreshold,
    UnhealthyThreshold: check.unhealthyThreshold,
  };
  const input = { LoadBalancerName: classicNameOf(steps.id), HealthCheck };
  return steps.call(summary, 'elb:ConfigureHealthCheck', input, relations);
}

function setHealthCheck(existing: ClassicHealthCheck | undefined, wanted: ClassicHealthCheck, steps: Drafter): void {
  const lags = existing && existing.port !== wanted.port ? lagOf(steps.id, steps) : undefined;
  const configured = differs(existing, wanted)
    ? configureCheck('set the health check', wanted, steps, { stage: 'join', lags })
    : undefined;
  if (!existing) return;
  const change = { existing: { healthCheck: existing }, wanted: { healthCheck: wanted }, calls: [configured] };
  guardChecks(change, classicTags, steps, ({ healthCheck }) =>
    configureCheck('put the health check back', healthCheck, steps),
  );
}

const attributesOf = ({ accessLogs, desyncMode, ...settings }: Balancer): LoadBalancerAttributes => ({
  ...writeSettings(CLASSIC_ATTRIBUTES, settings),
  AccessLog: {
    Enabled: accessLogs !== undefined,
    S3BucketName: accessLogs?.bucket,
    S3BucketPrefix: accessLogs?.prefix,
    EmitInterval: accessLogs && accessLogs.interval / 60,
  },
  ...(desyncMode && { AdditionalAttributes: [{ Key: DESYNC_MODE_KEY, Value: desyncMode }] }),
});

/** One call sets every attribute that differs. AWS leaves those that the call omits as they are. */
function setAttributes(existing: Balancer, wanted: Balancer, steps: Drafter<'ClassicLoadBalancer'>): void {
  const before = attributesOf(existing);
  const changed = Object.entries(attributesOf(wanted)).filter(([name, value]) => differs(valueAt(before, name), value));
  if (changed.length === 0) return;
  const input = { LoadBalancerName: classicNameOf(steps.id), LoadBalancerAttributes: Object.fromEntries(changed) };
  steps.changing([...requestedSettings(CLASSIC_ATTRIBUTES), 'accessLogs'], () =>
    steps.call('set attributes', 'elb:ModifyLoadBalancerAttributes', input, { stage: 'join' }),
  );
}

export const classicLoadBalancer: KindDiff<'ClassicLoadBalancer'> = {
  uses: certificatesSought,
  groupsBehind,
  ownership: classicTags,
  uncompared: ['desyncMode'],

  companions: (declared) => [
    ...(hasAllowFrom(declared.spec) ? [ownGroup(declared)] : []),
    ...ownAliasRecords(declared),
    ...autoCertificate(declared),
  ],

  resolve(spec, scope) {
    const { accessLogs } = spec;
    const { vpc, subnets } = resolveSubnets(
      spec.subnets.map((subnet) => ({ subnet })),
      scope,
    );
    const resolved = spec.listeners.map(({ allowFrom, certificate, ...listener }, index) => ({
      ...listener,
      certificate: certificate && resolveCertificate(certificate, `/spec/listeners/${index}/certificate`, scope),
      sslPolicy: isEncrypted(listener.protocol) ? (listener.sslPolicy ?? CLASSIC_SSL_POLICY) : undefined,
    }));
    const listeners = sortBy(resolved, ({ port }) => port);
    const instancePorts = listeners.map(({ instancePort }) => instancePort);
    const groups = resolveGroups(spec, vpc, scope);
    checkClassicListeners(spec, scope);
    return {
      vpc,
      subnets,
      listeners,
      securityGroups: orDefaultGroup(groups, vpc, scope),
      instances: spec.instances && resolveTargets(spec.instances, { vpc, port: 0 }, scope),
      pools: resolvePools(spec.instances, '/spec/instances', scope),
      healthCheck: fullClassicCheck(spec.healthCheck, listeners),
      proxyProtocol: spec.proxyProtocol ? sortBy(new Set(instancePorts), (port) => port) : [],
      // An interval of 5 or 60 is in minutes.
      accessLogs: accessLogs && { ...accessLogs, interval: accessLogs.interval * (accessLogs.interval > 60 ? 1 : 60) },
      openOn: scope.maybe(spec.openOn)?.id,
    };
  },

  observe: (live, wanted, scope) => ({
    ...live.fields,
    instances: wanted.instances && withoutMembers(live.fields.instances ?? [], classicRegistry(live.id, wanted), scope),
    pools: wanted.pools && observePools(live, wanted.pools, scope),
  }),

  parts: poolParts,

  forces: ({ fields }, wanted) => (swapsOnlyZone(fields.subnets, wanted.subnets) ? ['subnets'] : []),

  inherit(predecessor, wanted, scope) {
    const { id, fields } = predecessor;
    const successor = { ...wanted, desyncMode: fields.desyncMode };
    if (wanted.instances || fields.vpc !== wanted.vpc) return successor;
    const found = [fields, scope.node.current?.fields].flatMap((one) => one?.instances ?? []);
    return {
      ...successor,
      pools: observePools(predecessor, [], scope),
      instances: inheritTargets(withoutMembers(found, classicRegistry(id, wanted), scope), 0, scope),
    };
  },

  leftBehind: (predecessor, wanted) => uninheritedPolicies(predecessor, wanted).map((name) => `the policy ${name}`),

  openings: openInstances,

  create(wanted, steps) {
    const input = {
      LoadBalancerName: steps.awsName,
      ...writeSettings(CLASSIC_SETTINGS, wanted),
      Subnets: wanted.subnets.map(({ subnet }) => subnet),
      SecurityGroups: orNothing(wanted.securityGroups),
      Listeners: wanted.listeners.map(toAwsListener),
      Tags: toAwsTags(steps.tags),
    };
    steps.create('elb:CreateLoadBalancer', input, {
      uses: wanted.scheme === 'internal' ? [] : [internetOf(wanted.vpc)],
    });
    return {
      ...readSettings(CLASSIC_ATTRIBUTES, {}),
      listeners: wanted.listeners.map((listener) => ({ ...listener, sslPolicy: undefined })),
      instances: wanted.instances && [],
      pools: wanted.pools && [],
      healthCheck: undefined,
      proxyProtocol: [],
      accessLogs: undefined,
      desyncMode: undefined,
    };
  },

  update(existing, wanted, steps) {
    const LoadBalancerName = classicNameOf(steps.id);
    const { subnets, healthCheck } = wanted;
    checkPlacement(wanted, steps.live?.fields, steps);
    steps.changing('subnets', () => moveClassicSubnets(existing.subnets, subnets, steps));
    steps.changing('securityGroups', () =>
      swapGroups(existing.securityGroups, wanted.securityGroups, steps, (summary, SecurityGroups, relations) =>
        steps.call(summary, 'elb:ApplySecurityGroupsToLoadBalancer', { LoadBalancerName, SecurityGroups }, relations),
      ),
    );
    if (healthCheck) steps.changing('healthCheck', () => setHealthCheck(existing.healthCheck, healthCheck, steps));
    setAttributes(existing, wanted, steps);
    const drafted = steps.fromNow();
    steps.changing(['listeners', 'proxyProtocol'], () => changeClassicListeners(existing, wanted, steps));
    orderAroundCertificates(drafted(), certificatesOn(existing.listeners), certificatesOn(wanted.listeners));
    orderAroundNames(drafted(), steps.id, steps);
    diffMembers(classicRegistry(steps.id, existing), { ...classicRegistry(steps.id, wanted), subnets }, true, steps);
  },

  delete: deleteClassicBalancer,

  show: ({ subnets, listeners, instances, pools, proxyProtocol }) => ({
    subnets: showSubnets(subnets),
    instances: showMembers(instances, pools),
    proxyProtocol: proxyProtocol.map((port) => `to port ${port}`),
    ...showClassicListeners(listeners),
  }),
  hidden: ['vpc', 'openOn', 'pools', 'listeners'],

  draw: drawClassic,
};
