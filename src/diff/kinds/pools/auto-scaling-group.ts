import { addressOf } from '../../../model/address.js';
import { countOf, isDefined, orNothing, sortBy, without } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import type { Spec } from '../../../model/kinds/index.js';
import { policyPart } from '../../../model/kinds/pools/policies.js';
import { alarmsIn } from '../../../model/kinds/pools/rollout.js';
import { schedulePart } from '../../../model/kinds/pools/schedules.js';
import { whileTurnedDown } from '../../../model/kinds/pools/warm-pool.js';
import { recordsMoreThan } from '../../../model/ownership.js';
import { internetOf } from '../../../model/snapshot.js';
import { completing, type Draft, isCall, type Reason, relate } from '../../contract/draft.js';
import type { KindDiff } from '../../contract/kind.js';
import type { Scope } from '../../contract/scope.js';
import { MOST_ATTACHMENTS_A_CALL } from '../balancing/targets/attaching.js';
import { registriesOf } from '../balancing/targets/attachments.js';
import { groupsGettingTraffic } from '../balancing/targets/health.js';
import { settlingToEmpty } from '../balancing/targets/in-use.js';
import { classicNameOf } from '../balancing/targets/registry.js';
import { isLosingTraffic } from '../balancing/targets/settling.js';
import { attachmentPart, changeAttachments, drainMembers, othersAttachments } from './attachments.js';
import { canaries } from './canary/canary.js';
import { heldBackBy } from './canary/schedules.js';
import { isOutgrown } from './canary/sides.js';
import { deployCanary, firstCapacity, groupsOf } from './canary/steps.js';
import { checkDeletable, checkPool } from './checks.js';
import { drawPool, drawPoolAsLaunched } from './drawing.js';
import { changeHooks, hookInput, hookParts, observeHooks } from './hooks.js';
import { definitionUrl, removeDefinition, storeDefinition, withKopsIdentity } from './kops.js';
import { declaredSize, sizeInForce } from './limits.js';
import { lostBySuccessor } from './losses.js';
import { launchInput, mixParts, resolveMix } from './mix.js';
import { holdBackTraffic } from './openings.js';
import { changeScaling, deletePolicy, observePolicies, resolvePolicies } from './policies.js';
import { launchesOf, oldestAt, type Pool, poolNameIn, protectedMembers, type Steps } from './pool.js';
import { rollOut } from './rollout.js';
import { requestsLabel } from './scaling.js';
import { observeSchedules, resolveSchedules } from './schedules.js';
import { awaitMembers, awaitServing } from './serving.js';
import { boundSettingsOf, changePoolSettings, initialSettings, withoutBoundSettings } from './settings.js';
import { showPool } from './show.js';
import {
  capacityAfter,
  changeSize,
  inheritedTurndown,
  isDown,
  observeSize,
  resolveTurndown,
  sizeInput,
} from './size.js';
import { observeHealthCheck } from './sparing.js';
import { changeMetrics, resumeProcesses, suspendProcesses } from './switches.js';
import { nameTag, poolTags, tagInput, warnOfNewTags } from './tags.js';
import { turnDownOrUp } from './turn.js';
import { ownTemplate, poolLaunchFrom } from './versions.js';
import { putWarmPool, removeWarmPool } from './warm-pool.js';

/** Where the members run, and what they stand behind. The subnets say which VPC that is. */
function resolveNetwork(spec: Spec<'AutoScalingGroup'>, scope: Scope) {
  const subnets = scope.all(spec.subnets);
  const targetGroups = scope.all(spec.targetGroups);
  const classics = scope.all(spec.classicLoadBalancers);
  const vpc = scope.vpcOf(subnets);
  scope.requireInVpc(vpc, [...targetGroups, ...classics], '/spec/targetGroups');
  for (const { id } of targetGroups.filter(({ fields }) => fields && fields.targetType !== 'instance'))
    scope.refuse('/spec/targetGroups', `${scope.label(id)} does not take instances.`, 'Give it targetType: instance.');
  return {
    vpc,
    subnets: subnets.map(({ id }) => id),
    targetGroups: targetGroups.map(({ id }) => id),
    classicLoadBalancers: classics.map(({ id }) => id),
  };
}

/** Whether the pool stands behind target groups, and no listener will send to any of them or to their successors. */
function isOutOfService({ fields }: Pool, steps: Steps): boolean {
  const registries = registriesOf(fields);
  const isIdle = (id: Id) =>
    isLosingTraffic(id, steps) && !steps.graph.index(groupsGettingTraffic).has(steps.graph.withId(id)?.id ?? id);
  return registries.length > 0 && registries.every(isIdle);
}

/** Deleting a pool is no downtime where its traffic has gone elsewhere, or a successor first takes over all that it does. */
function downtimeOfDeleting(live: Pool, steps: Steps): Reason {
  const { declared, predecessor, wanted } = steps.node;
  const guarded = protectedMembers(live);
  const runsBeside = declared && declared.spec.awsName !== live.awsName;
  const losesAttachments = live === predecessor && othersAttachments(live, wanted, steps).length > 0;
  const isNeedless = declared ? runsBeside && !losesAttachments : isOutOfService(live, steps);
  if (live.facts.members.length === 0 || (isNeedless && guarded.length === 0)) return false;
  const reason = `terminates ${countOf(live.facts.members, 'member')}`;
  if (guarded.length === 0) return reason;
  return `${reason}, though ${guarded.join(', ')} ${guarded.length > 1 ? 'are' : 'is'} protected from scale-in`;
}

function awaitDeleted(steps: Steps, deleted?: Draft): void {
  const input = { pool: poolNameIn(steps), state: 'deleted' } as const;
  steps.wait('wait until it is deleted', 'poolState', input, completing(deleted));
}

export const autoScalingGroup: KindDiff<'AutoScalingGroup'> = {
  uses: ({ spec }) => alarmsIn(spec).map((name) => addressOf('Alarm', name)),
  ownership: poolTags,

  expand: withKopsIdentity,

  resolve(spec, scope) {
    const network = resolveNetwork(spec, scope);
    const { cpu, requestsPerTarget } = spec.scaling;
    const pool = oldestAt(scope.node);
    const size = sizeInForce(spec, pool, scope);
    const staysDown = pool !== undefined && isDown(pool, size);
    const requestsTo = requestsPerTarget ? requestsLabel(spec, 'requestsPerTarget', scope) : undefined;
    return {
      ...network,
      launchTemplate: poolLaunchFrom(scope.one(spec.launchTemplate), scope),
      size,
      healthCheck: spec.healthCheck,
      scaling: { cpu, requestsPerTarget, requestsTo, policies: resolvePolicies(spec, pool, scope) },
      schedules: resolveSchedules(spec, staysDown, scope),
      warmPool: spec.warmPool && staysDown ? whileTurnedDown(spec.warmPool) : spec.warmPool,
      mix: spec.mix && resolveMix(spec.mix, pool, scope),
      hooks: sortBy(spec.hooks, ({ name }) => name),
      turndown: resolveTurndown(spec, declaredSize(spec)),
      kops: scope.node.declared && definitionUrl(scope.node.declared),
    };
  },

  observe(live, wanted, scope) {
    const { fields, tags } = live;
    const others = othersAttachments(live, wanted, scope);
    // Hooks take a read of their own, which is made only where one is wanted or may be recorded.
    const attachments = registriesOf(fields).map((id) => attachmentPart(id, scope));
    const mayHaveHooks = wanted.hooks.length > 0 || recordsMoreThan(tags, attachments);
    // AWS does not say which VPC a pool is in. A subnet that is not wanted any more may be in another.
    const [droppedSubnet] = without(fields.subnets.slice(0, 1), wanted.subnets);
    return {
      ...fields,
      ...boundSettingsOf(live),
      scaling: { ...fields.scaling, policies: observePolicies(live, wanted.scaling.policies) },
      schedules: observeSchedules(live, wanted.schedules),
      hooks: mayHaveHooks ? observeHooks(live, wanted.hooks, scope) : [],
      vpc: scope.withId('Subnet', droppedSubnet)?.live?.fields.vpc ?? wanted.vpc,
      healthCheck: observeHealthCheck(live, scope),
      size: observeSize(live, wanted.size),
      targetGroups: without(fields.targetGroups, others),
      classicLoadBalancers: without(fields.classicLoadBalancers, others),
    };
  },

  forces: (live, wanted, { node, graph }) => [
    // Only this pool's tags remember where its definition is, so the definition has to go with the pool.
    ...(live.fields.kops && live.fields.kops !== wanted.kops ? ['kops'] : []),
    ...(isOutgrown(live, wanted, node, graph) ? ['launchTemplate'] : []),
  ],

  inherit: (_, wanted, scope) => withoutBoundSettings(wanted, scope),

  leftBehind: (predecessor, wanted, scope) => [
    ...lostBySuccessor(predecessor, wanted, scope),
    ...othersAttachments(predecessor, wanted, scope).map((id) => `the attachment to ${scope.label(id)}`),
  ],

  notes: ({ kops }) => ({ kops }),

  parts(wanted, scope) {
    const spec = scope.node.declared?.spec;
    // A schedule that is over or set aside is still the manifest's.
    const schedules = spec?.lifecycle.ignore.includes('schedules') ? wanted.schedules : spec?.schedules;
    return [
      ...registriesOf(wanted).map((id) => attachmentPart(id, scope)),
      ...wanted.hooks.flatMap(hookParts),
      ...(wanted.scaling.policies ?? []).map(policyPart),
      ...(schedules ?? []).map(schedulePart),
      ...(spec?.lifecycle.ignore.includes('mix') ? [] : mixParts(spec?.mix)),
    ];
  },

  create(wanted, steps) {
    const { node, awsName } = steps;
    const { predecessor } = node;
    const canary = steps.graph.index(canaries).get(node.address);
    const targetGroups = wanted.targetGroups.slice(0, MOST_ATTACHMENTS_A_CALL);
    const classicLoadBalancers = wanted.classicLoadBalancers.slice(0, MOST_ATTACHMENTS_A_CALL);
    const tags = { ...steps.tags, ...nameTag(steps), ...inheritedTurndown(predecessor, wanted.size) };
    const input = {
      AutoScalingGroupName: awsName,
      ...initialSettings(wanted, predecessor),
      ...launchInput(wanted, predecessor),
      ...sizeInput(canary ? firstCapacity(canary, steps) : capacityAfter(node, wanted.size)),
      TargetGroupARNs: orNothing(targetGroups),
      LoadBalancerNames: orNothing(classicLoadBalancers.map(classicNameOf)),
      // The first members launch at once, so hooks cannot wait for a call of their own.
      LifecycleHookSpecificationList: orNothing(wanted.hooks.map(hookInput)),
      Tags: tagInput(tags, awsName, predecessor),
    };
    const uses = [...wanted.subnets, ...(wanted.vpc ? [internetOf(wanted.vpc)] : [])];
    steps.create('autoscaling:CreateAutoScalingGroup', input, { stage: 'join', uses });
    return { targetGroups, classicLoadBalancers, scaling: {}, schedules: [], turndown: {} };
  },

  update(existing, wanted, steps) {
    checkPool(existing, wanted, steps);
    warnOfNewTags(steps);
    storeDefinition(wanted, steps);

    const hooked = steps.changing('hooks', () => changeHooks(existing.hooks, wanted.hooks, steps));
    const canary = steps.graph.index(canaries).get(steps.node.address);
    const resized = changeSize(existing, wanted, steps, canary && { heldBack: heldBackBy(canary, wanted) });
    const { attached, detached } = changeAttachments(existing, wanted, steps);
    const configured = changePoolSettings(existing, wanted, steps, hooked);
    steps.changing('scaling', () => changeScaling(existing, wanted, steps, attached));
    steps.changing('metrics', () => changeMetrics(existing, wanted, steps));
    const resumed = steps.changing('suspend', () => resumeProcesses(existing, wanted, steps));
    const cooled = steps.changing('warmPool', () => removeWarmPool(existing, wanted, steps));

    const prepared = [...hooked, configured, resumed, cooled].filter(isDefined);
    const trafficMoved = [...attached, ...detached];
    const { relaunched, rolledOut } = rollOut(existing, wanted, steps, { prepared, resized, trafficMoved });
    if (rolledOut) holdBackTraffic(rolledOut, wanted, steps);

    // A member that was registered directly is drained as the pool shrinks only once the pool is attached.
    const isShrinking = resized?.stage === 'leave';
    if (isShrinking) relate(resized, { after: attached });
    // Members that the pool launches as it grows get the new hooks, the new subnets and, without a rollout, the template.
    if (resized) relate(resized, { after: [...prepared, relaunched] });

    const targetGroups = without(wanted.targetGroups, canary ? groupsOf(canary) : []);
    awaitServing({ ...wanted, targetGroups }, steps, attached);
    // A rollout has a wait of its own, and may be the cure for a pool that cannot fill.
    const awaitsMembers = !rolledOut && !isShrinking && !canary;
    const filled = awaitsMembers ? awaitMembers(wanted.size, steps, [resized, relaunched]) : undefined;

    // Warm machines are launched only from what is wanted, and AWS changes no warm pool during a rollout.
    const changed = [...prepared, resized, relaunched, canary ? undefined : rolledOut];
    const warmed = steps.changing('warmPool', () =>
      putWarmPool(existing.warmPool, wanted.warmPool, steps, { after: changed }),
    );
    const settled = { changed: [...changed, ...trafficMoved, warmed], filled };
    steps.changing('suspend', () => suspendProcesses(existing, wanted, steps, settled));

    // The pool's calls name only its templates, and any of them may launch a member.
    const roles = launchesOf(wanted).flatMap(({ id }) => ownTemplate(id, steps)?.fields?.role || []);
    if (roles.length > 0) for (const call of steps.drafts.filter(isCall)) relate(call, { uses: roles });
    if (canary) deployCanary(canary, existing, wanted, steps, attached);
  },

  delete(live, steps) {
    if (live.isGoing) return awaitDeleted(steps);
    checkDeletable(live, steps);
    const drained = drainMembers(live, steps);
    const definitionRemoved = removeDefinition(live, steps, drained);
    // AWS deletes an alarm along with a pool whose policies are its only actions, so the policies go first.
    const unhooked = (observePolicies(live) ?? [])
      .filter(({ type }) => type === 'steps')
      .map((policy) => deletePolicy(policy, steps, { stage: 'leave', after: drained }));
    // Without force the pool would first have to scale in, which protected members would block.
    const input = { AutoScalingGroupName: poolNameIn(live), ForceDelete: true };
    const deleted = steps.call('delete', 'autoscaling:DeleteAutoScalingGroup', input, {
      stage: 'leave',
      touches: registriesOf(live.fields),
      settles: live.facts.members.length > 0 ? settlingToEmpty(live, steps) : undefined,
      after: [...drained, ...unhooked, definitionRemoved],
      hazards: { downtime: downtimeOfDeleting(live, steps) },
    });
    awaitDeleted(steps, deleted);
  },

  turn: turnDownOrUp,

  show: showPool,
  hidden: ['vpc'],

  draw: drawPool,
  drawAsLaunched: drawPoolAsLaunched,
};
