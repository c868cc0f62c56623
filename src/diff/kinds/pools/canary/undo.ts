/** The steps that take a canary back: traffic returns first, and then what was made for it goes. */
import type { Id } from '../../../../model/id.js';
import { stringsIn } from '../../../../model/json.js';
import { alarmName } from '../../../../model/kinds/monitoring/alarm.js';
import { generationOf, NOTES_TAG } from '../../../../model/ownership.js';
import { isPlaceholder } from '../../../../model/placeholder.js';
import type { Draft } from '../../../contract/draft.js';
import type { Node } from '../../../contract/graph.js';
import { ec2Tags } from '../../../contract/ownership.js';
import { setAction } from '../../balancing/listeners/calls.js';
import { timeToEmpty } from '../../balancing/targets/settling.js';
import { type PoolFields, poolNameIn, type Steps, updatePool } from '../pool.js';
import { putSchedule } from '../schedules.js';
import type { Canary } from './canary.js';
import { actionBefore, nameOfPlace } from './places.js';
import { schedulesToGiveBack } from './schedules.js';

/** The new pool, and those of canaries that were given up. */
function newerPools({ stable }: Canary, { node }: Steps): Id[] {
  const newer = node.candidates.filter(({ tags }) => generationOf(tags) > generationOf(stable.tags));
  return [...new Set([node.id, ...newer.map(({ id }) => id)])];
}

function newerGroups({ places }: Canary, { graph }: Steps): Id[] {
  const newer = places.flatMap(({ groups: { stable, next } }) => {
    // The best to keep come first, and those are the newest.
    const all = graph.withId(next)?.candidates.map(({ id }) => id) ?? [];
    return [next, ...all.slice(0, all.indexOf(stable))];
  });
  return [...new Set(newer)];
}

/** `made` are the alarms that the plan has created by then. */
function deleteAlarms(watched: Id[], made: Node<'Alarm'>[], steps: Steps): void {
  for (const node of steps.graph.nodesOf('Alarm')) {
    const live = node.candidates.filter(({ facts }) => Object.values(facts.watched).some((id) => watched.includes(id)));
    const AlarmNames = [
      ...live.map(({ id }) => alarmName(id)),
      ...(made.includes(node) ? [node.newName?.name ?? []].flat() : []),
    ];
    if (AlarmNames.length > 0)
      steps.beside(node).call('delete the new alarm', 'cloudwatch:DeleteAlarms', { AlarmNames });
  }
}

function deletePools(pools: Id[], steps: Steps): void {
  for (const id of pools) {
    const pool = poolNameIn({ id });
    if (!steps.node.candidates.some((one) => one.id === id && one.isGoing))
      steps.call('delete the new pool', 'autoscaling:DeleteAutoScalingGroup', {
        AutoScalingGroupName: pool,
        ForceDelete: true,
      });
    steps.wait('wait until it is deleted', 'poolState', { pool, state: 'deleted' });
  }
}

/** The version goes too, unless anything else in the stack is to launch from that template. */
function deleteVersion({ stable }: Canary, { launchTemplate: { id, version } }: PoolFields, steps: Steps): void {
  const { graph, node } = steps;
  const template = graph.withId<'LaunchTemplate'>(id);
  const live = template?.current;
  if (!template || !live || stable.fields.launchTemplate.id !== id) return;
  const isLatest = isPlaceholder(version) || Number(version) === live.facts.latestVersion;
  const isShared = graph.nodes.some((other) => other !== node && stringsIn(other.wanted).includes(id));
  if (!isLatest || isShared || Number(version) === live.facts.defaultVersion) return;
  const own = steps.beside(template);
  own.call('delete the new version', 'ec2:DeleteLaunchTemplateVersions', { LaunchTemplateId: id, Versions: [version] });
  // The note says which image a lookup found, and a plan would look again if it named another than the latest version's.
  const notes = live.tags[NOTES_TAG];
  if (notes && template.wanted?.imageLookup && template.wanted.image !== live.fields.image)
    ec2Tags.set({ [NOTES_TAG]: notes }, own);
}

/** While a newer pool exists, an earlier run may have raised the least size, and only the manifest remembers it. */
function restoreLeastSize({ stable, stops }: Canary, wanted: PoolFields, steps: Steps): void {
  const { min, count } = stable.facts.capacity;
  const mayBeRaised = steps.node.candidates.length > 1 && !stable.facts.isTurnedDown;
  const MinSize = mayBeRaised ? Math.min(min, wanted.size.min) : min;
  if (MinSize < (stops.length > 0 ? count : min))
    updatePool(`let the old pool shrink to ${MinSize} again`, { MinSize }, steps.beside(steps.node, stable), {});
}

interface Progress {
  /** Whether the new side may have had requests. */
  hadTraffic: boolean;
  alarms: Node<'Alarm'>[];
}

export const takeBack = (canary: Canary, wanted: PoolFields, { hadTraffic, alarms }: Progress, steps: Steps): Draft[] =>
  steps.undoing(() => {
    const [pools, groups] = [newerPools(canary, steps), newerGroups(canary, steps)];
    for (const place of canary.places) {
      const summary = `send all of ${nameOfPlace(place)} back to ${steps.label(place.groups.stable)}`;
      setAction(summary, place, actionBefore(place), steps.beside(place.sender), {});
    }
    const seconds = Math.max(
      ...canary.places.flatMap(({ groups }) => groups.family.map((id) => timeToEmpty(id, steps))),
    );
    if (hadTraffic) steps.wait('wait for traffic to settle away from the new targets', 'settled', { seconds });
    restoreLeastSize(canary, wanted, steps);
    deleteAlarms([...pools, ...groups], alarms, steps);
    deletePools(pools, steps);
    for (const TargetGroupArn of groups) {
      const node = steps.graph.withId(TargetGroupArn) ?? steps.node;
      steps.beside(node).call('delete the new target group', 'elbv2:DeleteTargetGroup', { TargetGroupArn });
    }
    deleteVersion(canary, wanted, steps);
    // These come last, since AWS refuses one whose start has passed during the deploy.
    for (const schedule of schedulesToGiveBack(canary, wanted))
      putSchedule(schedule, steps.beside(steps.node, canary.stable));
  });
