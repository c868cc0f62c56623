/**
 * Watches a rollout, and takes it back if it fails. AWS's own rollback heeds no load balancer under `ec2` health checks,
 * takes an hour under `elb`, and is impossible once the refresh has ended. So the way back is a second refresh.
 */
import { orNothing } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import type { LaunchGoal } from '../../../model/kinds/pools/auto-scaling-group.js';
import { alarmsIn, type RolloutSettings } from '../../../model/kinds/pools/rollout.js';
import { placeholder } from '../../../model/placeholder.js';
import type { Draft, Relations } from '../../contract/draft.js';
import { PreviousRecord } from '../../contract/previous.js';
import { registriesOf } from '../balancing/targets/attachments.js';
import { type GateAlarm, gateAlarms } from './alarms.js';
import { launchInput } from './mix.js';
import {
  droppedTemplates,
  isOtherGoal,
  type Pool,
  type PoolFields,
  poolNameIn,
  recordedGoal,
  type Steps,
  updatePool,
} from './pool.js';
import { pausedFor, refreshInput, stopRefresh } from './refresh.js';
import { memberChecks } from './serving.js';
import { poolTags } from './tags.js';
import { isAlias } from './versions.js';

/** What the pool ran before this rollout began. A launch configuration is nothing that a refresh can head for. */
function goalBefore(live: Pool, wanted: LaunchGoal): LaunchGoal | undefined {
  const { launchTemplate, mix } = live.fields;
  const running = live.facts.members.map(({ launch }) => launch);
  // Under `rollout: false` the pool may have been given a version that no member has ever run.
  const launches = running.some((one) => !differs(one, launchTemplate))
    ? [launchTemplate]
    : [...running, launchTemplate];
  const recorded = recordedGoal(live);
  const goals = recorded ? [recorded] : launches.map((launch) => ({ launchTemplate: launch, mix }));
  return goals.find((goal) => goal.launchTemplate.id && !isAlias(goal.launchTemplate) && isOtherGoal(goal, wanted));
}

export class RolloutGuard {
  readonly #record: PreviousRecord;
  readonly #alarms: GateAlarm[];

  /** Undefined where nobody stays to watch, or there is nothing to watch or to go back to. */
  static of(wanted: PoolFields, settings: RolloutSettings, isStarting: boolean, steps: Steps) {
    const { live, node, graph } = steps;
    const hasSigns = registriesOf(wanted).length > 0 || alarmsIn(node.declared?.spec).length > 0;
    const back = live && settings.wait && hasSigns && !graph.options.unguarded && goalBefore(live, wanted);
    return back ? new RolloutGuard(back, wanted, settings, isStarting, steps) : undefined;
  }

  private constructor(
    private readonly back: LaunchGoal,
    private readonly wanted: PoolFields,
    private readonly settings: RolloutSettings,
    isStarting: boolean,
    private readonly steps: Steps,
  ) {
    this.#record = new PreviousRecord(poolTags, steps);
    this.#alarms = gateAlarms(steps, isStarting);
  }

  /** Returns the step, if any, that has to come before a member is replaced. */
  prepare(after: Relations['after']): Draft | undefined {
    return this.#record.write(this.back, { after, uses: this.#alarms.flatMap(({ id }) => id ?? []) });
  }

  /** `refresh` is undefined if it ended while nobody watched. Returns the step after which there is no way back. */
  watch(refresh: Id | undefined, relations: Relations): Draft {
    const { back, wanted, steps } = this;
    const input = {
      pool: poolNameIn(steps),
      refresh,
      launch: differs(back.launchTemplate, wanted.launchTemplate) ? wanted.launchTemplate : undefined,
      checks: memberChecks(wanted, steps),
      paused: refresh ? pausedFor(steps) : undefined,
      alarms: orNothing(this.#alarms.map(({ name }) => name)),
    };
    const undo = steps.undoing(() => this.#rollBack(refresh));
    const summary = refresh ? 'wait for the rollout' : 'watch the members of the last rollout';
    const watched = steps.wait(summary, 'rolloutPassed', input, { ...relations, keep: 'required', undo });
    const releases = [...(relations.releases ?? []), ...droppedTemplates(back, wanted)];
    return this.#record.remove({ stage: relations.stage, after: [watched], releases }) ?? watched;
  }

  /** Each step does nothing where AWS has rolled back by itself. */
  #rollBack(rollout: Id | undefined): void {
    const { back, wanted, settings, steps } = this;
    if (rollout) stopRefresh('rollout', rollout, 'running', steps);
    const summary = `launch from version ${back.launchTemplate.version} of ${steps.label(back.launchTemplate.id)} again`;
    updatePool(summary, launchInput(back, steps.live), steps, {});
    // With no list of types to go by, AWS would skip every member whose version matches.
    const canTell = differs(back.launchTemplate, wanted.launchTemplate) || Boolean(back.mix?.types.length);
    const SkipMatching = canTell && !back.mix?.requirements;
    const refresh = placeholder(`${steps.node.address}:rollback`);
    const input = refreshInput(back, settings, { SkipMatching }, steps);
    steps.call('replace the new members', 'autoscaling:StartInstanceRefresh', input, { produces: refresh });
    steps.wait('wait for the rollback', 'refreshEnded', { pool: poolNameIn(steps), refresh, mustSucceed: true });
    this.#record.remove();
  }
}

/** For a rollout that trueup does not guard: the alarms for AWS to watch, and the step after which AWS takes them. */
export function alarmsForAws(wanted: PoolFields, steps: Steps): { Alarms?: string[]; ready?: Draft } {
  const recorded = steps.live && recordedGoal(steps.live);
  // An alarm may be the very reason for going back.
  const all = recorded && !isOtherGoal(recorded, wanted) ? [] : gateAlarms(steps, true);
  if (all.length === 0) return {};
  const Alarms = all.map(({ name }) => name);
  const uses = all.flatMap(({ id }) => id ?? []);
  return { Alarms, ready: steps.wait('wait until its alarms are OK', 'alarmsOk', { alarms: Alarms }, { uses }) };
}
