/** Stops and starts an instance, and changes what can only change in between. */

import type { Id } from '../../../model/id.js';
import type { InstanceFields } from '../../../model/kinds/machines/instance.js';
import type { Resource } from '../../../model/snapshot.js';
import { completing, type Draft, type Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';
import { changeSettings } from '../../contract/settings.js';
import { targetDrained } from '../balancing/keys.js';
import { targetIdsOf } from '../balancing/targets/health.js';
import { settlingToStop } from '../balancing/targets/in-use.js';
import { checkUnprotected } from './instance-checks.js';
import { typeNamed } from './launchable.js';
import { restartOf } from './restart-order.js';
import { leaveAndRejoin } from './restarts.js';
import { changesWhileStopped } from './stopped-changes.js';

type Steps = Drafter<'Instance'>;

export const awaitState = (state: 'running' | 'stopped' | 'terminated', steps: Steps, relations: Relations): Draft =>
  steps.wait(`wait until it is ${state}`, 'instanceState', { instance: steps.id, state }, relations);

/** Why it is downtime to take a disk or an interface off an instance, if that runs. */
export const takenFromRunning = (what: string, instance: Id, scope: Scope): string | false =>
  scope.withId('Instance', instance)?.live?.fields.state === 'running' &&
  `takes ${what} off ${scope.label(instance)}, which is running`;

/** AWS takes back a public address that is no Elastic IP from an instance that stops. */
function lentAddressOf({ id, fields, facts }: Resource<'Instance'>, { node }: Steps): string[] {
  const isLent = facts.publicIp && !fields.elasticIp && facts.interfaces[0]?.isInline;
  return isLent && node.id === id ? [`the public address ${facts.publicIp}`] : [];
}

/** Returns the step after which the instance is stopped, if it is not yet. A new instance has no `live`. */
export function stop(
  live: Resource<'Instance'> | undefined,
  reason: string,
  steps: Steps,
  relations: Relations = {},
): Draft | undefined {
  const phase = live?.facts.phase ?? 'pending';
  if (phase === 'stopped') return undefined;
  if (live && phase !== 'stopping') checkUnprotected(live, 'stop', steps);
  const started = phase === 'pending' ? awaitState('running', steps, {}) : undefined;
  const hasStore = live && typeNamed(live.fields.type, steps)?.hasInstanceStore;
  const hazards = { downtime: live && reason, 'data-loss': hasStore && 'stopping it wipes its instance store' };
  const order = () => ({
    after: [started],
    uses: (live ? targetIdsOf(live) : [steps.id]).map(targetDrained),
    settles: live && settlingToStop(live, steps),
    drops: live && lentAddressOf(live, steps),
    hazards,
  });
  const stopped =
    phase === 'stopping' ? undefined : steps.call('stop', 'ec2:StopInstances', { InstanceIds: [steps.id] }, order());
  return awaitState('stopped', steps, { ...relations, ...completing(stopped) });
}

/** Returns the step after which the instance has settled in its wanted state, if it has not yet. */
export function bringToState(found: InstanceFields, wanted: InstanceFields, steps: Steps): Draft | undefined {
  const { id, live, node, graph } = steps;
  // Whether AWS keeps the counts of cores and threads through a change of type depends on the two types.
  const existing = found.type === wanted.type ? found : { ...found, cpu: undefined };
  const changes = changesWhileStopped(existing, wanted);
  if (changes.length === 0 && existing.state === 'running' && wanted.state === 'running') {
    // A spot instance that AWS has interrupted counts as running.
    if (live?.facts.phase === 'running' || live?.fields.state === 'stopped') return undefined;
    const running = awaitState('running', steps, {
      readies: [id],
      stage: restartOf(node, graph) ? undefined : 'join',
      keep: live ? undefined : 'required',
    });
    leaveAndRejoin(running, steps);
    return running;
  }

  const reason = wanted.state === 'stopped' ? 'stops it' : `stops it to change its ${changes.join(' and ')}`;
  let last = stop(live, reason, steps, { readies: [id] });
  for (const name of changes) last = changeSettings(existing, wanted, steps, { after: [last] }, [name])[0] ?? last;
  if (wanted.state === 'stopped') return last;
  const started = steps.call('start', 'ec2:StartInstances', { InstanceIds: [id] }, { after: [last] });
  const running = awaitState('running', steps, { ...completing(started), readies: [id] });
  leaveAndRejoin(running, steps);
  return running;
}
