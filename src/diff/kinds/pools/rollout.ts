/** Brings a pool's members to its template and its subnets, by a rollout. AWS's word for one is an instance refresh. */

import { countOf } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import {
  isOutsideMix,
  type LaunchGoal,
  type Member,
  machinesOf,
} from '../../../model/kinds/pools/auto-scaling-group.js';
import type { RolloutSettings } from '../../../model/kinds/pools/rollout.js';
import { rolloutIn } from '../../../model/kinds/pools/rollout.js';
import { placeholder } from '../../../model/placeholder.js';
import { addHazard, type Draft, type Relations, relate } from '../../contract/draft.js';
import type { Graph, Node } from '../../contract/graph.js';
import { PreviousRecord } from '../../contract/previous.js';
import { memberIdsOf, registriesOf } from '../balancing/targets/attachments.js';
import { settlingToShrink } from '../balancing/targets/settling.js';
import { rolesLeftBy } from '../identity/users.js';
import { checkRollout } from './checks.js';
import { lostAtLaunch } from './losses.js';
import { detailsGivenIn, launchInput, overridingTemplates } from './mix.js';
import {
  droppedTemplates,
  GOAL_FIELDS,
  isOtherGoal,
  type Pool,
  type PoolFields,
  poolNameIn,
  recordedGoal,
  type Steps,
  updatePool,
} from './pool.js';
import { checkpointsOf, pausedFor, refreshInput, stopRefresh } from './refresh.js';
import { alarmsForAws, RolloutGuard } from './rollback.js';
import { firstChecks, memberChecks } from './serving.js';
import { capacityAfter } from './size.js';
import { poolTags } from './tags.js';
import { isAlias, keepsOlderVersion, latestVersionSlot, launchedBy, launchedMachine, settingsOf } from './versions.js';
import { keepsWarmMachines } from './warm-pool.js';

/** A type's own template is held to its version only where the manifest gives it. */
export function staleMembers(
  pool: Pool,
  { launchTemplate, mix }: LaunchGoal,
  { declared }: Node<'AutoScalingGroup'>,
): Member[] {
  const isGiven = detailsGivenIn(declared?.spec.mix).includes('templates');
  const overriding = isGiven ? [] : overridingTemplates(pool, mix);
  function hasOtherTemplate({ launch, type = '' }: Member): boolean {
    const own = (isGiven && mix?.templates?.[type]) || launchTemplate;
    return differs(launch, own) && (launch.id === own.id || !overriding.includes(launch.id));
  }
  return pool.facts.members.filter((member) => hasOtherTemplate(member) || isOutsideMix(member, mix));
}

/** The machines in a warm pool become members later, so a rollout has to bring them along. */
const withWarmMembers = (pool: Pool): Pool => ({
  ...pool,
  facts: { ...pool.facts, members: machinesOf(pool.facts) },
});

/** The security groups and subnets that the plan deletes, any of which a member may hold. */
const retiringNetwork = (graph: Graph) => graph.retiringIdsOf('SecurityGroup', 'Subnet');

/** The retiring roles that the pool no longer launches with. Only they make it worth reading someone else's template. */
function rolesLeft(wanted: PoolFields, steps: Steps): Id[] {
  const { graph } = steps;
  return graph.retiringIdsOf('Role').length > 0 ? rolesLeftBy(launchedMachine(wanted, steps), graph) : [];
}

/** The subnet of each member that is in one which the pool leaves. */
const subnetsLeft = ({ facts }: Pool, { subnets }: PoolFields): Id[] =>
  facts.members.flatMap(({ subnet }) => subnet ?? []).filter((subnet) => !subnets.includes(subnet));

/** Without a rollout, nothing takes the members out of a subnet that has to go. */
function checkSubnetsStay(left: Id[], steps: Steps): void {
  const doomed = left.filter((subnet) => steps.graph.isRetiring(subnet));
  if (doomed.length === 0) return;
  const cause = `A subnet that has to go still has ${countOf(doomed, 'member')}, which this group leaves alone.`;
  steps.refuse('/spec/rollout', cause, 'Allow a rollout, or keep the subnet until they are gone.');
}

/** Whether a list of types that is being dropped has left members of another type than the template's. */
function hasTypesOfMix({ fields, facts }: Pool, wanted: PoolFields, steps: Steps): boolean {
  if (!fields.mix?.types.length || wanted.mix?.types.length) return false;
  const type = launchedMachine(wanted, steps)?.type;
  return facts.members.some((member) => member.type !== type);
}

/** Members that are on their way out still hold their subnets, security groups and roles. */
function awaitLeavers(leavers: Id[], steps: Steps, after?: Draft): void {
  const releases = [...steps.graph.index(retiringNetwork), ...steps.graph.retiringIdsOf('Role')];
  for (const instance of releases.length > 0 ? leavers : []) {
    const input = { instance, state: 'terminated' } as const;
    const wait = steps.wait(`wait until ${instance} is terminated`, 'instanceState', input, {
      releases,
      after: [after],
    });
    // With the pool as its subject, the wait would let go for the members that stay too.
    wait.subject = instance;
  }
}

/** Relations for the step after which no member is left of those that a rollout replaces. */
const replacingMembers = (existing: PoolFields, wanted: PoolFields, steps: Steps): Relations => ({
  stage: 'leave',
  releases: [...droppedTemplates(existing, wanted), ...steps.graph.index(retiringNetwork), ...rolesLeft(wanted, steps)],
});

/** For a rollout that trueup cannot take back. Under `elb` health checks AWS does that, so it is left to judge. */
function awaitUnguarded(refresh: Id, wanted: PoolFields, steps: Steps, relations: Relations): Draft {
  const { wait } = rolloutIn(steps.node.declared?.spec);
  const checks = wanted.healthCheck.type === 'elb' ? undefined : memberChecks(wanted, steps);
  const input = { pool: poolNameIn(steps), refresh, mustSucceed: true, checks, paused: pausedFor(steps) };
  return steps.wait('wait for the rollout', 'refreshEnded', input, {
    ...relations,
    keep: wait ? 'required' : undefined,
    // The pool takes its mix only at the end, so its tags go on recording the old one until then.
    onBehalfOf: differs(steps.live?.fields.mix, wanted.mix) ? steps.id : undefined,
  });
}

/** Changes what new members launch from, and leaves the present ones alone. */
const relaunch = (summary: string, goal: LaunchGoal, steps: Steps, relations: Relations) =>
  updatePool(summary, launchInput(goal, steps.live), steps, relations);

/** AWS rolls back only to a numbered version. */
function pinVersion(
  { launchTemplate: { id, version }, mix }: LaunchGoal,
  steps: Steps,
  cleared: Draft | undefined,
): Draft {
  const { latestVersion, defaultVersion } = steps.withId('LaunchTemplate', id)?.live?.facts ?? {};
  const launchTemplate = { id, version: String(version === '$Latest' ? latestVersion : defaultVersion) };
  return relaunch(`pin version ${launchTemplate.version} in place of ${version}`, { launchTemplate, mix }, steps, {
    after: [cleared],
    frees: [latestVersionSlot(id)],
  });
}

/** AWS cannot roll back from or to a template that names its image by an SSM parameter. */
function imageParameter(live: Pool, { launchTemplate }: LaunchGoal, steps: Steps): string | undefined {
  const images = [launchedBy(live, steps), settingsOf(launchTemplate, steps)].map((one) => one?.machine.image);
  return images.find((image) => image?.startsWith('resolve:ssm:'));
}

function warnOfNoWayBack(parameter: string | undefined, goal: PoolFields, steps: Steps): void {
  if (parameter) steps.warn(`AWS cannot roll this rollout back if it fails, because of the image ${parameter}.`);
  if (registriesOf(goal).length > 0 && goal.healthCheck.type === 'ec2')
    steps.warn(
      'AWS goes on with this rollout even if its members fail their load balancer\'s checks. "healthCheck: {type: elb}" makes it roll back.',
    );
}

/** The pool itself takes the new template only when the refresh succeeds, so one that fails leaves the change still to be made. */
function startRefresh(
  live: Pool,
  goal: PoolFields,
  settings: RolloutSettings,
  { SkipMatching, isGuarded }: { SkipMatching: boolean; isGuarded: boolean },
  steps: Steps,
  relations: Relations,
): void {
  checkRollout(live, goal, steps);
  const parameter = imageParameter(live, goal, steps);
  if (!isGuarded) warnOfNoWayBack(parameter, goal, steps);
  const { Alarms, ready } = isGuarded ? {} : alarmsForAws(goal, steps);
  const preferences = { SkipMatching, AutoRollback: !parameter || undefined, AlarmSpecification: Alarms && { Alarms } };
  const input = refreshInput(goal, settings, { ...preferences, ...checkpointsOf(settings) }, steps);
  const started = steps.call('start the rollout', 'autoscaling:StartInstanceRefresh', input, relations);
  relate(started, { after: [ready] });
  const keepsNone = settings.minHealthyPercent === 0 && live.facts.members.length > 0;
  addHazard(started, 'downtime', keepsNone && 'minHealthyPercent: 0 lets AWS terminate every member at once');
}

/** The steps that come before members are replaced. */
interface Earlier {
  /** Those that change what a new member gets: hooks and settings. */
  prepared: Draft[];
  resized: Draft | undefined;
  /** Those that attach and detach, which have to deal with the members that the plan saw. */
  trafficMoved: Draft[];
}

/** The step after which the pool launches what is wanted: a call that leaves its members alone, or a rollout's end. */
interface Outcome {
  relaunched?: Draft | undefined;
  rolledOut?: Draft | undefined;
}

export function rollOut(existing: PoolFields, wanted: PoolFields, steps: Steps, earlier: Earlier): Outcome {
  const { node, graph } = steps;
  if (!steps.live || !node.declared) return {};
  const { prepared, resized, trafficMoved } = earlier;
  const { max } = capacityAfter(node, wanted.size);
  const staysWarm = keepsWarmMachines(wanted, max, steps);
  const live = staysWarm ? withWarmMembers(steps.live) : steps.live;
  // A range at 0 is not emptied: its autoscaler may keep the present members after all.
  const isEmptied = max === 0 && !staysWarm;
  const losesWarm = !staysWarm && (!wanted.warmPool || node.givenSettings.includes('warmPool'));
  awaitLeavers(live.facts.leavers, steps);
  if (isEmptied) awaitLeavers(memberIdsOf(live), steps, resized);
  if (losesWarm) awaitLeavers(live.facts.warmMembers?.map(({ id }) => id) ?? [], steps, resized);

  const { rollout, lifecycle } = node.declared.spec;
  const settings = lifecycle.ignore.includes('launchTemplate') ? false : rollout;
  const left = settings || graph.index(retiringNetwork).length > 0 ? subnetsLeft(live, wanted) : [];
  if (!settings) checkSubnetsStay(left, steps);
  // AWS would skip these members as matching, since their version does.
  const hasMisfits = left.length > 0 || hasTypesOfMix(live, wanted, steps);
  const isBehind = settings && (hasMisfits || staleMembers(live, wanted, node).length > 0);
  // A rollout to a version that the manifest has gone back on may not have launched a member yet.
  const isOffCourse = settings && keepsOlderVersion(wanted, steps) && Boolean(steps.ask('refresh', poolNameIn(steps)));
  const isDue = (isBehind || isOffCourse) && !isEmptied;
  const isUnseen = recordedGoal(live) !== undefined;
  if (!isDue && !isUnseen && !isOtherGoal(existing, wanted)) return {};

  // A rollout that has replaced its last member has yet to give the pool its template.
  const isAhead = !isAlias(existing.launchTemplate) && staleMembers(live, existing, node).length > 0;
  const underWay = isBehind || isAhead || isOffCourse || isUnseen ? steps.ask('refresh', poolNameIn(steps)) : undefined;
  // A running refresh never revisits members it has replaced, so any it launched in a dropped subnet would stay there.
  const leavesUsedSubnet = existing.subnets.some((subnet) => left.includes(subnet));
  const isOnTheWay =
    underWay?.state === 'running' &&
    !leavesUsedSubnet &&
    !isOtherGoal(underWay.goal ?? existing, wanted) &&
    !(underWay.skipsMatching && hasMisfits);
  // An alarm that fires may be the doing of members that an earlier run launched, and must then take those back.
  const hasBegun = isOnTheWay || (isUnseen && staleMembers(live, wanted, node).length < live.facts.members.length);
  const isWatched = settings && !isEmptied && (isDue || isOnTheWay || isUnseen);
  const guard = isWatched ? RolloutGuard.of(wanted, settings, !hasBegun, steps) : undefined;
  const forget = (after: Relations['after']) => isUnseen && new PreviousRecord(poolTags, steps).remove({ after });

  function awaitRollout(refresh: Id, after: Relations['after']): Draft {
    const relations = { ...replacingMembers(existing, wanted, steps), after };
    if (guard) return guard.watch(refresh, relations);
    const ended = awaitUnguarded(refresh, wanted, steps, relations);
    forget(ended.keep ? [ended] : after);
    return ended;
  }

  if (isOnTheWay) {
    steps.needsNoStep(GOAL_FIELDS);
    return { rolledOut: awaitRollout(underWay.id, [guard?.prepare([])]) };
  }

  const cancelled = underWay ? stopRefresh('obsolete rollout', underWay.id, underWay.state, steps) : undefined;
  // The subnets change only afterwards, since the dropped one is how a later run tells that the refresh is obsolete.
  if (cancelled && leavesUsedSubnet) for (const draft of prepared) relate(draft, { after: [cancelled] });
  const drops = lostAtLaunch(live, wanted, steps);
  if (!settings || !isDue) {
    const keepsOldMembers = !isEmptied && staleMembers(live, wanted, node).length > 0;
    const releases = [...droppedTemplates(existing, wanted), ...(keepsOldMembers ? [] : rolesLeft(wanted, steps))];
    const relations: Relations = { stage: 'join', after: [...prepared, cancelled], releases, drops };
    const summary = 'launch new members from the new template';
    const relaunched = isOtherGoal(existing, wanted)
      ? steps.changing(GOAL_FIELDS, () => relaunch(summary, wanted, steps, relations))
      : undefined;
    if (
      wanted.mix?.requirements &&
      differs(existing.mix?.requirements, wanted.mix.requirements) &&
      live.facts.members.length > 0
    )
      steps.warn('The new requirements hold for the members that are launched from now on.');
    const after = [cancelled, relaunched];
    if (!guard) forget(after);
    return { relaunched, rolledOut: guard?.watch(undefined, { ...replacingMembers(existing, wanted, steps), after }) };
  }

  const refresh = placeholder(`${node.address}:refresh`);
  const pinned = isAlias(existing.launchTemplate) ? pinVersion(existing, steps, cancelled) : undefined;
  const ready = [...prepared, resized, ...trafficMoved, cancelled, pinned];
  const after = [...ready, guard?.prepare(ready)];
  const settles = settlingToShrink(registriesOf(wanted), steps);
  const relations: Relations = {
    produces: refresh,
    stage: 'leave',
    after,
    drops,
    settles,
    uses: firstChecks(wanted, steps),
  };
  // AWS may refuse to skip matching members where requirements pick the types.
  const manner = { SkipMatching: !hasMisfits && !wanted.mix?.requirements, isGuarded: guard !== undefined };
  steps.changing(GOAL_FIELDS, () => startRefresh(live, wanted, settings, manner, steps, relations));
  return { rolledOut: awaitRollout(refresh, after) };
}
