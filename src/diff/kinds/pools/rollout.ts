/** Brings a pool's members to its template and its subnets, by an instance refresh. */

import { countOf } from '../../../model/collections.js';
import { differs } from '../../../model/json.js';
import type { Spec } from '../../../model/kinds/index.js';
import type { Member, PoolFields, Refresh } from '../../../model/kinds/pools/auto-scaling-group.js';
import { placeholder } from '../../../model/placeholder.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Graph } from '../../contract/graph.js';
import { registriesOf } from '../balancing/targets/attachments.js';
import { settlingToShrink } from '../balancing/targets/settling.js';
import { checkRollout } from './checks.js';
import { launchedMachine, launchInput, poolNameIn } from './input.js';
import { lostAtLaunch } from './losses.js';
import { overridingTemplates } from './mix.js';
import { memberChecks } from './serving.js';
import { isAlias, keepsOlderVersion, launchedBy, settingsOf } from './versions.js';

type Pool = Resource<'AutoScalingGroup'>;
type Steps = Drafter<'AutoScalingGroup'>;
type Goal = Pick<PoolFields, 'launchTemplate' | 'mix'>;
type Settings = Exclude<Spec<'AutoScalingGroup'>['rollout'], false>;

const goalOf = ({ launchTemplate, mix }: Goal): Goal => ({ launchTemplate, mix });

/** The exclusive slot of a group that follows `$Latest`, and so would launch a new version unasked. */
export const latestOf = (template: string): string => `the latest version of ${template}`;

export function staleMembers(pool: Pool, { launchTemplate, mix }: Goal): Member[] {
  const overriding = overridingTemplates(pool, mix);
  const hasOtherTemplate = ({ launch }: Member) =>
    differs(launch, launchTemplate) && (launch.id === launchTemplate.id || !overriding.includes(launch.id));
  const hasOtherType = ({ type }: Member) => Boolean(mix?.types.length) && !mix?.types.includes(type);
  return pool.facts.members.filter((member) => hasOtherTemplate(member) || hasOtherType(member));
}

const retiring = (graph: Graph) =>
  [...graph.nodesOf('SecurityGroup'), ...graph.nodesOf('Subnet')].flatMap(({ candidates }) =>
    candidates.map(({ id }) => id).filter((id) => graph.isRetiring(id)),
  );

/** The subnets that the group leaves, and that still have members. */
const subnetsLeft = ({ facts }: Pool, { subnets }: PoolFields): string[] =>
  facts.members.flatMap(({ subnet }) => subnet ?? []).filter((subnet) => !subnets.includes(subnet));

/** Whether a list of types that is being dropped has left members of another type than the template's. */
function hasTypesOfMix({ fields, facts }: Pool, wanted: PoolFields, steps: Steps): boolean {
  if (!fields.mix?.types.length || wanted.mix?.types.length) return false;
  const type = launchedMachine(wanted, steps)?.type;
  return facts.members.some((member) => member.type !== type);
}

/** Members that are on their way out still hold their subnets and security groups. */
function awaitLeavers(leavers: string[], steps: Steps, after?: Draft): void {
  const releases = steps.graph.index(retiring);
  for (const instance of releases.length > 0 ? leavers : [])
    steps.wait(
      `wait until ${instance} is terminated`,
      'instanceState',
      { instance, state: 'terminated' },
      { releases, after: [after] },
    );
}

const relaunch = (summary: string, goal: Goal, steps: Steps, relations: Relations) =>
  steps.call(
    summary,
    'autoscaling:UpdateAutoScalingGroup',
    { AutoScalingGroupName: poolNameIn(steps.id), ...launchInput(goal, steps.live) },
    relations,
  );

function cancel({ id, state }: Refresh, steps: Steps): Draft {
  const input = { AutoScalingGroupName: poolNameIn(steps.id) };
  const cancelled =
    state === 'running'
      ? steps.call('cancel the obsolete rollout', 'autoscaling:CancelInstanceRefresh', input)
      : undefined;
  const awaited = { pool: poolNameIn(steps.id), refresh: id, mustSucceed: false };
  return steps.wait('wait for the obsolete rollout to end', 'refreshEnded', awaited, { after: [cancelled] });
}

/** AWS rolls back only to a numbered version. */
function pin({ launchTemplate: { id, version }, mix }: Goal, steps: Steps, cleared: Draft | undefined): Draft {
  const { latestVersion, defaultVersion } = steps.withId('LaunchTemplate', id)?.live?.facts ?? {};
  const launchTemplate = { id, version: String(version === '$Latest' ? latestVersion : defaultVersion) };
  return relaunch(`pin version ${launchTemplate.version} in place of ${version}`, { launchTemplate, mix }, steps, {
    after: [cleared],
    frees: [latestOf(id)],
  });
}

/** AWS cannot roll back from or to a template that names its image by an SSM parameter. */
function canRollBack(live: Pool, { launchTemplate }: Goal, steps: Steps): boolean {
  const images = [launchedBy(live, steps), settingsOf(launchTemplate, steps)].map((one) => one?.machine.image);
  const parameter = images.find((image) => image?.startsWith('resolve:ssm:'));
  if (parameter) steps.warn(`AWS cannot roll this rollout back if it fails, because of the image ${parameter}.`);
  return !parameter;
}

/** The group itself moves only when the refresh succeeds, so one that fails leaves the change still to be made. */
function start(
  live: Pool,
  goal: PoolFields,
  settings: Settings,
  SkipMatching: boolean,
  steps: Steps,
  relations: Relations,
): void {
  checkRollout(live, goal, steps);
  const input = {
    AutoScalingGroupName: poolNameIn(steps.id),
    Strategy: 'Rolling' as const,
    DesiredConfiguration: launchInput(goal, live),
    Preferences: {
      MinHealthyPercentage: settings.minHealthyPercent,
      MaxHealthyPercentage: settings.maxHealthyPercent,
      InstanceWarmup: settings.warmup,
      SkipMatching,
      AutoRollback: canRollBack(live, goal, steps) || undefined,
    },
  };
  steps.call('start the rollout', 'autoscaling:StartInstanceRefresh', input, relations);
}

/**
 * Returns the step after which the group launches what is wanted, if it needs one. Members are replaced only once
 * `settled`, so that the steps which move traffic deal with the members that the plan saw.
 */
export function rollOut(
  existing: PoolFields,
  wanted: PoolFields,
  steps: Steps,
  { prepared, resized, settled }: { prepared: (Draft | undefined)[]; resized: Draft | undefined; settled: Draft[] },
): Draft | undefined {
  const { live, node, graph } = steps;
  if (!live || !node.declared) return undefined;
  const { leavers, members, isTurnedDown, capacity } = live.facts;
  const isEmptying = wanted.size.max === 0 || (isTurnedDown && capacity.max === 0);
  const emptied = isEmptying ? members.map(({ id }) => id) : [];
  awaitLeavers(leavers, steps);
  awaitLeavers(emptied, steps, resized);
  const { rollout, lifecycle } = node.declared.spec;
  const settings = lifecycle.ignore.includes('launchTemplate') ? false : rollout;
  const left = settings || graph.index(retiring).length > 0 ? subnetsLeft(live, wanted) : [];
  const doomed = settings ? [] : left.filter((subnet) => graph.isRetiring(subnet));
  if (doomed.length > 0) {
    const cause = `A subnet that has to go still has ${countOf(doomed, 'member')}, which this group leaves alone.`;
    steps.refuse('/spec/rollout', cause, 'Allow a rollout, or keep the subnet until they are gone.');
  }
  // AWS may take these members to match, since their version does.
  const hasMisfits = left.length > 0 || hasTypesOfMix(live, wanted, steps);
  const isBehind = settings && (hasMisfits || staleMembers(live, wanted).length > 0);
  // A rollout to a version that the manifest has gone back on may not have launched a member yet.
  const isOffCourse =
    settings && keepsOlderVersion(wanted, steps) && Boolean(steps.ask('refresh', poolNameIn(steps.id)));
  const isDue = (isBehind || isOffCourse) && !isEmptying;
  if (!isDue && !differs(goalOf(existing), goalOf(wanted))) return undefined;

  // A rollout that has replaced its last member has yet to move the group.
  const isAhead = !isAlias(existing.launchTemplate) && staleMembers(live, existing).length > 0;
  const underWay = isBehind || isAhead || isOffCourse ? steps.ask('refresh', poolNameIn(steps.id)) : undefined;
  // A running refresh never revisits members it has replaced, so any it launched in a dropped subnet would stay there.
  const leavesUsedSubnet = existing.subnets.some((subnet) => left.includes(subnet));
  const isOnTheWay =
    underWay?.state === 'running' &&
    !leavesUsedSubnet &&
    !differs(underWay.goal ?? goalOf(existing), goalOf(wanted)) &&
    !(underWay.skipsMatching && hasMisfits);
  const cleared = underWay && !isOnTheWay ? cancel(underWay, steps) : undefined;
  // Until the group's subnets change, a later run can still tell that.
  if (cleared && leavesUsedSubnet)
    for (const draft of prepared) if (draft) draft.after = [...(draft.after ?? []), cleared];
  const oldTemplate = existing.launchTemplate.id === wanted.launchTemplate.id ? [] : [existing.launchTemplate.id];
  const drops = lostAtLaunch(live, wanted, steps);
  if (!isOnTheWay && !isDue) {
    const relations = { stage: 'join' as const, after: [...prepared, cleared], releases: oldTemplate, drops };
    return relaunch('launch new members from the new template', wanted, steps, relations);
  }

  const refresh = isOnTheWay ? underWay.id : placeholder(`${node.address}:refresh`);
  if (!isOnTheWay && settings) {
    const pinned = isAlias(existing.launchTemplate) ? pin(existing, steps, cleared) : undefined;
    const after = [...prepared, resized, ...settled, cleared, pinned];
    const settles = settlingToShrink(registriesOf(wanted), steps);
    start(live, wanted, settings, !hasMisfits, steps, { produces: refresh, stage: 'leave', after, drops, settles });
  }
  const awaited = { pool: poolNameIn(steps.id), refresh, mustSucceed: true, checks: memberChecks(wanted, steps) };
  return steps.wait('wait for the rollout', 'refreshEnded', awaited, {
    stage: 'leave',
    releases: [...oldTemplate, ...graph.index(retiring)],
    keep: rollout !== false && rollout.wait ? 'required' : undefined,
  });
}
