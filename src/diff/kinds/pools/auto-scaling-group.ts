import { countOf, sortBy } from '../../../model/collections.js';
import { differs } from '../../../model/json.js';
import type { Schedule } from '../../../model/kinds/pools/turndown.js';
import { isRecorded, recordsMoreThan } from '../../../model/ownership.js';
import { internetOf, type Resource } from '../../../model/snapshot.js';
import { type Draft, isCall } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { retireesOf } from '../../contract/graph.js';
import type { KindDiff } from '../../contract/kind.js';
import type { Scope } from '../../contract/scope.js';
import { userTagsOf } from '../../contract/tags.js';
import { changedEntries, diffSet } from '../../sets/diff-set.js';
import { attach, awaitDetached, detach, MOST_ATTACHMENTS_A_CALL } from '../balancing/targets/attaching.js';
import { registriesOf } from '../balancing/targets/attachments.js';
import { settlingToEmpty } from '../balancing/targets/in-use.js';
import { classicNameOf, registryKind } from '../balancing/targets/registry.js';
import { orNothing } from '../machines/input.js';
import { checkDeletable, checkPool } from './checks.js';
import { hookInput, launchInput, poolNameIn, poolTags, settingsInput, tagInput } from './input.js';
import { definitionUrl, removeDefinition, storeDefinition, withKopsIdentity } from './kops.js';
import { lostBySuccessor } from './losses.js';
import { checkOpened, holdBackTraffic } from './openings.js';
import { rollOut } from './rollout.js';
import { diffHooks, diffPolicies, hookPart, requestsLabel } from './scaling.js';
import { awaitMembers, awaitServing } from './serving.js';
import { diffSize, endsEmpty, observeSize, resolveSchedules, sizeAtBirth, sizeInput, turn } from './size.js';
import { poolLaunchFrom } from './versions.js';

type Steps = Drafter<'AutoScalingGroup'>;

/** By name, which unlike the ARN is known before the registry exists. */
function attachmentPart(id: string, { graph }: Scope): string {
  const name = graph.withId(id)?.id === id ? graph.withId(id)?.newName?.name : undefined;
  return `${registryKind(id)} ${name ?? id.split('/')[1]}`;
}

/** What it recorded, and what belongs to the stack and is going. */
const isOurs = (id: string, { tags }: Resource, scope: Scope) =>
  isRecorded(tags, attachmentPart(id, scope)) || scope.graph.isRetiring(id);

/** The target groups and Classic load balancers that others attached, which a successor will not be behind. */
function othersAttachments(pool: Resource<'AutoScalingGroup'>, scope: Scope<'AutoScalingGroup'>): string[] {
  const { wanted } = scope.node;
  const kept = wanted ? registriesOf(wanted) : [];
  return registriesOf(pool.fields).filter((id) => !kept.includes(id) && !isOurs(id, pool, scope));
}

/** The registries that are to be deleted, and that the pool has or, by its record, has only just let go of. */
const retiringFrom = (live: Resource<'AutoScalingGroup'>, scope: Scope): string[] =>
  [...scope.graph.nodesOf('TargetGroup'), ...scope.graph.nodesOf('ClassicLoadBalancer')]
    .flatMap((node): Resource[] => retireesOf(node))
    .map(({ id }) => id)
    .filter((id) => live.holds.includes(id) || isRecorded(live.tags, attachmentPart(id, scope)));

/** A group is named after itself, unless its manifest or someone else has given it another `Name`. */
function nameTag({ tags, awsName, node: { predecessor, declared } }: Steps) {
  const isFormerName = tags.Name === predecessor?.awsName && !declared?.spec.tags?.Name;
  return { Name: isFormerName ? awsName : (tags.Name ?? awsName) };
}

/** AWS gives a group's tags to a member at its launch. */
function warnOfNewTags(steps: Steps): void {
  const { live } = steps;
  if (!live?.facts.members.length || Object.keys(changedEntries(live.tags, userTagsOf(steps.tags))).length === 0)
    return;
  steps.warn('The new tags reach the members that are launched from now on.');
}

const describeSchedule = (schedule: Schedule | undefined) =>
  schedule &&
  `${schedule.cron} ${schedule.timeZone ?? 'UTC'}, to ${schedule.min === schedule.max ? schedule.min : `${schedule.min}-${schedule.max}`}`;

export const autoScalingGroup: KindDiff<'AutoScalingGroup'> = {
  ownership: poolTags,
  isUnchecked: true,

  expand: withKopsIdentity,

  resolve(spec, scope) {
    const { healthCheck, mix, capacityRebalance } = spec;
    const subnets = scope.all(spec.subnets);
    const vpc = subnets[0]?.fields?.vpc ?? '';
    const targetGroups = scope.all(spec.targetGroups);
    const classics = scope.all(spec.classicLoadBalancers);
    if (subnets.length === 0 && !scope.graph.inquiry.isBlocked)
      scope.refuse('/spec/subnets', 'It has no subnet.', 'Give at least one.');
    scope.requireInVpc(vpc, subnets, '/spec/subnets');
    scope.requireInVpc(vpc, [...targetGroups, ...classics], '/spec/targetGroups');
    for (const { id } of targetGroups.filter(({ fields }) => fields && fields.targetType !== 'instance')) {
      scope.refuse(
        '/spec/targetGroups',
        `${scope.label(id)} does not take instances.`,
        'Give it targetType: instance.',
      );
    }
    const size = { min: spec.size.min, max: spec.size.max, count: spec.size.isFixed ? spec.size.min : undefined };
    const requestsTo = spec.scaling.requestsPerTarget
      ? requestsLabel(scope.all(spec.targetGroups.slice(0, 1))[0], scope)
      : undefined;
    return {
      vpc,
      launchTemplate: poolLaunchFrom(scope.one(spec.launchTemplate), scope),
      subnets: subnets.map(({ id }) => id),
      size,
      targetGroups: targetGroups.map(({ id }) => id),
      classicLoadBalancers: classics.map(({ id }) => id),
      healthCheck,
      scaling: { ...spec.scaling, requestsTo },
      mix,
      capacityRebalance,
      hooks: sortBy(spec.hooks, ({ name }) => name),
      turndown: resolveSchedules(spec, size),
      kops: scope.node.declared && definitionUrl(scope.node.declared),
    };
  },

  observe(live, wanted, scope) {
    const { fields, tags, awsName = '' } = live;
    const known = (ids: string[]) => ids.filter((id) => registriesOf(wanted).includes(id) || isOurs(id, live, scope));
    const hasOtherRecords = recordsMoreThan(
      tags,
      registriesOf(fields).map((id) => attachmentPart(id, scope)),
    );
    const hooks = (wanted.hooks.length > 0 || hasOtherRecords ? scope.ask('hooks', awsName) : []) ?? [];
    const [subnet = ''] = fields.subnets;
    return {
      ...fields,
      vpc: wanted.subnets.includes(subnet)
        ? wanted.vpc
        : (scope.withId('Subnet', subnet)?.live?.fields.vpc ?? wanted.vpc),
      size: observeSize(live, wanted.size),
      targetGroups: known(fields.targetGroups),
      classicLoadBalancers: known(fields.classicLoadBalancers),
      hooks: hooks
        .filter((hook) => wanted.hooks.some(({ name }) => name === hook.name) || isRecorded(tags, hookPart(hook)))
        .map(({ notifies: _, ...hook }) => hook),
    };
  },

  // Only this group's tags remember where its definition is.
  forces: ({ fields }, wanted) => (fields.kops && fields.kops !== wanted.kops ? ['kops'] : []),

  leftBehind: (predecessor, scope) => [
    ...lostBySuccessor(predecessor, scope),
    ...othersAttachments(predecessor, scope).map((id) => `the attachment to ${scope.label(id)}`),
  ],

  notes: ({ kops }) => ({ kops }),

  parts: (wanted, scope) => [
    ...registriesOf(wanted).map((id) => attachmentPart(id, scope)),
    ...wanted.hooks.map(hookPart),
  ],

  create(wanted, steps) {
    const { capacity, tags } = sizeAtBirth(wanted, steps);
    const targetGroups = wanted.targetGroups.slice(0, MOST_ATTACHMENTS_A_CALL);
    const classicLoadBalancers = wanted.classicLoadBalancers.slice(0, MOST_ATTACHMENTS_A_CALL);
    const { predecessor } = steps.node;
    const input = {
      ...predecessor?.facts.extras?.settings,
      AutoScalingGroupName: steps.awsName,
      ...launchInput(wanted, predecessor),
      ...settingsInput(wanted, predecessor),
      ...sizeInput(capacity),
      TargetGroupARNs: orNothing(targetGroups),
      LoadBalancerNames: orNothing(classicLoadBalancers.map(classicNameOf)),
      // The first members launch at once, so hooks cannot wait for a call of their own.
      LifecycleHookSpecificationList: orNothing(wanted.hooks.map(hookInput)),
      Tags: tagInput({ ...steps.tags, ...nameTag(steps), ...tags }, steps.awsName, predecessor),
    };
    steps.call('create', 'autoscaling:CreateAutoScalingGroup', input, {
      produces: steps.id,
      stage: 'join',
      uses: [...wanted.subnets, internetOf(wanted.vpc ?? '')],
    });
    return { ...wanted, targetGroups, classicLoadBalancers, scaling: {}, turndown: {} };
  },

  update(existing, wanted, steps) {
    const { id, live } = steps;
    const name = poolNameIn(id);
    checkPool(existing, wanted, steps);
    warnOfNewTags(steps);
    storeDefinition(wanted, steps, { after: live ? [] : [...steps.drafts] });
    const hooked = diffHooks(existing.hooks, wanted.hooks, steps);
    const resized = diffSize(existing, wanted, steps);

    const { added, removed } = diffSet(registriesOf(existing), registriesOf(wanted));
    checkOpened(added, wanted, steps);
    // Members that are all about to go need not pass in a new registry.
    const attached = attach(name, endsEmpty(steps.node) ? undefined : live, added, steps);
    const inTheWay = removed.filter((registry) => steps.graph.holdsWantedName(registry));
    const outlasting = removed.filter((registry) => !inTheWay.includes(registry));
    const detached = live ? [...detach(live, inTheWay, steps, []), ...detach(live, outlasting, steps, attached)] : [];
    if (live) awaitDetached(live, retiringFrom(live, steps), steps, detached);
    let configured: Draft | undefined;
    if (differs(settingsInput(existing, live), settingsInput(wanted, live))) {
      const input = { AutoScalingGroupName: name, ...settingsInput(wanted, live) };
      const releases = diffSet(existing.subnets, wanted.subnets).removed;
      configured = steps.call('change its settings', 'autoscaling:UpdateAutoScalingGroup', input, {
        after: hooked,
        uses: wanted.subnets,
        releases,
      });
    }
    diffPolicies(existing, wanted, steps, attached);
    const prepared = [...hooked, configured];
    const relaunched = rollOut(existing, wanted, steps, { prepared, resized, settled: [...attached, ...detached] });
    const isRolling = relaunched && !isCall(relaunched);
    if (isRolling) holdBackTraffic(relaunched, wanted, steps);
    // A member that was registered directly is drained as the pool shrinks only once the pool is attached.
    if (resized?.stage === 'leave') resized.after = [...(resized.after ?? []), ...attached];
    // What it launches as it grows has the new hooks, subnets and, short of a rollout, template.
    if (resized) resized.after = [...(resized.after ?? []), ...prepared, isRolling ? undefined : relaunched];
    awaitServing(wanted, steps, attached);
    // A rollout waits for itself, and may be the cure for a group that cannot fill.
    if (!isRolling && resized?.stage !== 'leave') awaitMembers(wanted.size, steps, [resized, relaunched]);
  },

  delete(live, steps) {
    const { id, facts, fields, isGoing } = live;
    const AutoScalingGroupName = poolNameIn(id);
    let deleted: Draft | undefined;
    if (!isGoing) {
      checkDeletable(live, steps);
      // Deleting by force drains nothing, and waits for no scale-in that protection would block.
      const staying =
        facts.members.length > 0
          ? registriesOf(fields).filter((registry) => !steps.graph.isRetiring(registry) || steps.node.declared)
          : [];
      const drained = detach(live, staying, steps, []);
      const guarded = facts.members.filter(({ isProtected }) => isProtected).map((member) => member.id);
      const despite =
        guarded.length > 0
          ? `, though ${guarded.join(', ')} ${guarded.length > 1 ? 'are' : 'is'} protected from scale-in`
          : '';
      // A successor with another name runs beside it first, though not behind what others attached.
      const { declared } = steps.node;
      const isRelieved =
        declared &&
        declared.spec.awsName !== live.awsName &&
        guarded.length === 0 &&
        (live !== steps.node.predecessor || othersAttachments(live, steps).length === 0);
      const isCutting = facts.members.length > 0 && !isRelieved;
      deleted = steps.call(
        'delete',
        'autoscaling:DeleteAutoScalingGroup',
        { AutoScalingGroupName, ForceDelete: true },
        {
          stage: 'leave',
          touches: registriesOf(fields),
          settles: facts.members.length > 0 ? settlingToEmpty(live, steps) : undefined,
          after: [...drained, removeDefinition(live, steps, { stage: 'leave', after: drained })],
          hazards: { downtime: isCutting && `terminates ${countOf(facts.members, 'member')}${despite}` },
        },
      );
    }
    steps.wait(
      'wait until it is deleted',
      'poolState',
      { pool: AutoScalingGroupName, state: 'deleted' },
      { after: [deleted], keep: deleted && 'required' },
    );
  },

  turn,

  show: ({ launchTemplate: { id, version }, size, scaling, hooks, turndown, mix }) => ({
    vpc: undefined,
    launchTemplate: id && `${id}, ${version.startsWith('<') ? 'the new version' : `version ${version}`}`,
    size:
      size.min === size.max && (size.count ?? size.min) === size.min
        ? size.min
        : `${size.min} to ${size.max}${size.count === undefined ? '' : `, now ${size.count}`}`,
    scaling: { ...scaling, requestsTo: undefined },
    mix: mix && { ...mix, types: mix.types.join(', ') },
    hooks: hooks.map(
      ({ name, on, timeout, defaultResult }) => `${name}: on ${on}, ${defaultResult} after ${timeout} s`,
    ),
    turndown: { down: describeSchedule(turndown.down), up: describeSchedule(turndown.up) },
  }),
};
