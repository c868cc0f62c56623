import { countOf, isDefined, orNothing, sortBy, without } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import type { Spec } from '../../../model/kinds/index.js';
import type { Schedule, Size } from '../../../model/kinds/pools/turndown.js';
import { recordsMoreThan } from '../../../model/ownership.js';
import { isPlaceholder } from '../../../model/placeholder.js';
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
import { isOutgrown } from './canary/sides.js';
import { deployCanary, firstCapacity, groupsOf } from './canary/steps.js';
import { checkDeletable, checkPool } from './checks.js';
import { drawPool, drawPoolAsLaunched } from './drawing.js';
import { changeHooks, hookInput, hookPart, observeHooks } from './hooks.js';
import { definitionUrl, removeDefinition, storeDefinition, withKopsIdentity } from './kops.js';
import { lostBySuccessor } from './losses.js';
import { launchInput } from './mix.js';
import { holdBackTraffic } from './openings.js';
import { type Pool, poolNameIn, protectedMembers, type Steps } from './pool.js';
import { rollOut } from './rollout.js';
import { changePolicies, requestsLabel } from './scaling.js';
import { awaitMembers, awaitServing } from './serving.js';
import { changePoolSettings, initialSettings } from './settings.js';
import {
  capacityAfter,
  changeSize,
  inheritedTurndown,
  observeSize,
  resolveSchedules,
  sizeInput,
  turnDownOrUp,
} from './size.js';
import { observeHealthCheck } from './sparing.js';
import { nameTag, poolTags, tagInput, warnOfNewTags } from './tags.js';
import { ownTemplate, poolLaunchFrom } from './versions.js';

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
  const registries = [...fields.targetGroups, ...fields.classicLoadBalancers];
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

function describeSize({ min, max, count }: Size): number | string {
  if (min === max && (count ?? min) === min) return min;
  return count === undefined ? `${min} to ${max}` : `${min} to ${max}, now ${count}`;
}

const describeSchedule = ({ cron = 'once', timeZone = 'UTC', min, max }: Schedule) =>
  `${cron} ${timeZone}, to ${min === max ? min : `${min}-${max}`}`;

export const autoScalingGroup: KindDiff<'AutoScalingGroup'> = {
  ownership: poolTags,

  expand: withKopsIdentity,

  resolve(spec, scope) {
    const network = resolveNetwork(spec, scope);
    const size = { min: spec.size.min, max: spec.size.max, count: spec.size.isFixed ? spec.size.min : undefined };
    const requestsTo = spec.scaling.requestsPerTarget
      ? requestsLabel(scope.all(spec.targetGroups.slice(0, 1))[0], scope)
      : undefined;
    return {
      ...network,
      launchTemplate: poolLaunchFrom(scope.one(spec.launchTemplate), scope),
      size,
      healthCheck: spec.healthCheck,
      scaling: { ...spec.scaling, requestsTo },
      mix: spec.mix,
      hooks: sortBy(spec.hooks, ({ name }) => name),
      turndown: resolveSchedules(spec, size),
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

  leftBehind: (predecessor, wanted, scope) => [
    ...lostBySuccessor(predecessor, wanted, scope),
    ...othersAttachments(predecessor, wanted, scope).map((id) => `the attachment to ${scope.label(id)}`),
  ],

  notes: ({ kops }) => ({ kops }),

  parts: (wanted, scope) => [
    ...registriesOf(wanted).map((id) => attachmentPart(id, scope)),
    ...wanted.hooks.map(hookPart),
  ],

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
    return { targetGroups, classicLoadBalancers, scaling: {}, turndown: {} };
  },

  update(existing, wanted, steps) {
    checkPool(existing, wanted, steps);
    warnOfNewTags(steps);
    storeDefinition(wanted, steps);

    const hooked = steps.changing('hooks', () => changeHooks(existing.hooks, wanted.hooks, steps));
    const canary = steps.graph.index(canaries).get(steps.node.address);
    const resized = changeSize(existing, wanted, steps, canary !== undefined);
    const { attached, detached } = changeAttachments(existing, wanted, steps);
    const configured = changePoolSettings(existing, wanted, steps, hooked);
    steps.changing('scaling', () => changePolicies(existing, wanted, steps, attached));

    const prepared = [...hooked, configured].filter(isDefined);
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
    if (!rolledOut && !isShrinking && !canary) awaitMembers(wanted.size, steps, [resized, relaunched]);

    // The pool's calls name only the template, and any of them may launch a member.
    const role = ownTemplate(wanted.launchTemplate.id, steps)?.fields?.role;
    if (role) for (const call of steps.drafts.filter(isCall)) relate(call, { uses: [role] });
    if (canary) deployCanary(canary, wanted, steps, attached);
  },

  delete(live, steps) {
    if (live.isGoing) return awaitDeleted(steps);
    checkDeletable(live, steps);
    const drained = drainMembers(live, steps);
    const definitionRemoved = removeDefinition(live, steps, drained);
    // Without force the pool would first have to scale in, which protected members would block.
    const input = { AutoScalingGroupName: poolNameIn(live), ForceDelete: true };
    const deleted = steps.call('delete', 'autoscaling:DeleteAutoScalingGroup', input, {
      stage: 'leave',
      touches: registriesOf(live.fields),
      settles: live.facts.members.length > 0 ? settlingToEmpty(live, steps) : undefined,
      after: [...drained, definitionRemoved],
      hazards: { downtime: downtimeOfDeleting(live, steps) },
    });
    awaitDeleted(steps, deleted);
  },

  turn: turnDownOrUp,

  show: ({ launchTemplate: { id, version }, size, scaling, hooks, turndown: { down, up }, mix }) => ({
    launchTemplate: id && `${id}, ${isPlaceholder(version) ? 'the new version' : `version ${version}`}`,
    size: describeSize(size),
    scaling: { ...scaling, requestsTo: undefined },
    mix: mix && { ...mix, types: mix.types.join(', ') },
    hooks: hooks.map(
      ({ name, on, timeout, defaultResult }) => `${name}: on ${on}, ${defaultResult} after ${timeout} s`,
    ),
    turndown: { down: down && describeSchedule(down), up: up && describeSchedule(up) },
  }),
  hidden: ['vpc'],

  draw: drawPool,
  drawAsLaunched: drawPoolAsLaunched,
};
