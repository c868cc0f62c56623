/** Watches a serving registry after a change to how its targets are checked, and puts the old settings back if they fail. */
import { isDefined, orNothing, sortedSet, without } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { differs } from '../../../../model/json.js';
import { type Checks, recordedChecks } from '../../../../model/kinds/balancing/previous-checks.js';
import { isHealthy, isInstance, targetKey } from '../../../../model/kinds/balancing/targets.js';
import type { Rule } from '../../../../model/kinds/security/rules.js';
import { type Draft, type Relations, relate } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { TagCalls } from '../../../contract/ownership.js';
import { PreviousRecord } from '../../../contract/previous.js';
import { endsEmpty } from '../../pools/size.js';
import { poolsHeeding, setHealthCheckType } from '../../pools/sparing.js';
import { checksJudged, heedsChecksAgain } from '../keys.js';
import { isSentTo, othersBalancerOf } from '../senders.js';
import { leavingMembers, memberIdsOf, ownPoolsOf, poolOfTarget, registriesOf } from './attachments.js';
import { targetsIn } from './health.js';
import { registryWithId } from './registry.js';
import { lagOf } from './settling.js';

const FIELDS = ['healthCheck', 'proxyProtocol'] as const;

interface CheckChange<T extends Checks> {
  existing: T;
  wanted: T;
  /** The calls that make the change. None is left if an earlier run made them. */
  calls: (Draft | undefined)[];
}

/** A group that stands by at weight 0 may fail its checks at no cost. */
function getsTraffic({ id, live, graph }: Drafter): boolean {
  const group = graph.withId<'TargetGroup'>(id)?.current;
  return (
    live?.kind === 'ClassicLoadBalancer' ||
    isSentTo(id, graph) ||
    othersBalancerOf({ id, live: group }, graph) !== undefined
  );
}

/** The nodes have to hear of the settings, and then to make enough checks in a row. One check may be under way. */
const secondsFor = (checks: number, { healthCheck }: Checks, steps: Drafter) =>
  lagOf(steps.id, steps) + healthCheck.interval * (checks + 1);

function awaitRecovery(previous: Checks, steps: Drafter, relations?: Relations): Draft {
  const input = { registry: steps.id, seconds: secondsFor(previous.healthCheck.healthyThreshold, previous, steps) };
  return steps.wait('wait for its targets to recover', 'targetsRecovered', input, relations);
}

/** The targets that go in this plan or by a turndown, for whom nobody opens the way to a new check. */
function leavingFrom(isOnNewPort: boolean, steps: Drafter): Id[] {
  const registry = registryWithId(steps.id, steps);
  const emptied = ownPoolsOf(steps.id, steps).flatMap((pool) => (endsEmpty(pool) && pool.current) || []);
  const listed = isOnNewPort ? registry?.targets?.map(({ id }) => id) : undefined;
  const found = listed ? targetsIn(steps.id, steps).filter((one) => !poolOfTarget(one.id, steps)) : [];
  const dropped = without(
    found.map(({ id }) => id),
    listed ?? [],
  );
  return [...(registry ? leavingMembers(registry, steps) : []), ...emptied.flatMap(memberIdsOf), ...dropped];
}

const movesPort = (previous: Checks, wanted: Checks) => previous.healthCheck.port !== wanted.healthCheck.port;

function keepsServing(isOnNewPort: boolean, steps: Drafter): boolean {
  const leaving = leavingFrom(isOnNewPort, steps);
  return targetsIn(steps.id, steps).some((target) => isHealthy(target) && !leaving.includes(target.id));
}

function watchInput({ existing, wanted }: CheckChange<Checks>, previous: Checks, steps: Drafter) {
  const { healthyThreshold, unhealthyThreshold } = wanted.healthCheck;
  const found = targetsIn(steps.id, steps);
  // Where an earlier run made the change, a target that fails now may have passed before it.
  const isMade = FIELDS.some(
    (name) => differs(existing[name], previous[name]) && !differs(existing[name], wanted[name]),
  );
  const leaving = leavingFrom(movesPort(previous, wanted), steps);
  const isRecovering = !isMade && !found.some(isHealthy);
  return {
    registry: steps.id,
    seconds: secondsFor(Math.max(unhealthyThreshold, isRecovering ? healthyThreshold : 0), wanted, steps),
    except: orNothing(found.filter((one) => leaving.includes(one.id) || !(isMade || isHealthy(one))).map(targetKey)),
    isRecovering: isRecovering || undefined,
  };
}

/** Rules are derived only for the groups that stay, so a machine that is still in the old ones cannot pass on a new port. */
function refuseUnreachable({ existing, wanted }: CheckChange<Checks>, steps: Drafter): void {
  const { graph } = steps;
  const { port } = wanted.healthCheck;
  if (typeof port !== 'number' || !movesPort(existing, wanted)) return;
  const admits = ({ protocol, fromPort, toPort }: Rule) => protocol === '-1' || (fromPort <= port && port <= toPort);
  const isClosed = (group: Id) =>
    graph.isRetiring(group) && !steps.withId('SecurityGroup', group)?.fields?.ingress.some(admits);
  const leaving = leavingFrom(true, steps);
  const staying = targetsIn(steps.id, steps).filter(
    (one) => isHealthy(one) && isInstance(one.id) && !leaving.includes(one.id),
  );
  const groupsOf = (id: Id) => steps.withId('Instance', id)?.fields?.securityGroups ?? [];
  const closed =
    graph.retiringIdsOf('SecurityGroup').length > 0 &&
    staying.find(({ id }) => groupsOf(id).length > 0 && groupsOf(id).every(isClosed));
  if (!closed) return;
  const cause = `${steps.label(closed.id)} would have to pass its health check on port ${port} in security groups that are being replaced.`;
  steps.refuse('/spec/healthCheck', cause, 'Change the port and the security groups in two applies.');
}

/** `putBack` drafts the calls that undo the change. Returns whether the change is watched. */
export function guardChecks<T extends Checks>(
  change: CheckChange<T>,
  tags: TagCalls,
  steps: Drafter,
  putBack: (previous: T) => void,
): boolean {
  const { id, live, graph } = steps;
  const { existing, wanted } = change;
  const calls = change.calls.filter(isDefined);
  const recorded = recordedChecks<T>(live?.tags);
  const previous = recorded ?? existing;
  const isChanged = FIELDS.some((name) => differs(previous[name], wanted[name]));
  const isWatched = Boolean(
    live &&
      isChanged &&
      !graph.options.unguarded &&
      (recorded || (getsTraffic(steps) && keepsServing(movesPort(previous, wanted), steps))),
  );
  if (!isWatched && !recorded) return false;
  if (isWatched) refuseUnreachable(change, steps);

  const record = new PreviousRecord(tags, steps);
  const pools = poolsHeeding(id, steps);
  // At this stage, the old port of the check stays open and no target leaves until the change has passed.
  const stage = calls.every((call) => call.stage === 'join') ? 'join' : undefined;
  function finish(judged: Draft): void {
    const heeding = pools.map((pool) =>
      setHealthCheckType(pool, 'elb', steps, {
        stage,
        uses: registriesOf(pool.fields).map(checksJudged),
        readies: [heedsChecksAgain(pool.id)],
      }),
    );
    record.remove({ stage, after: [judged, ...heeding] });
  }
  const judging: Relations = { stage, readies: [checksJudged(id)], keep: 'required' };
  if (!isWatched) {
    finish(awaitRecovery(wanted, steps, { ...judging, after: calls }));
    return false;
  }

  const names = sortedSet([...(recorded?.pools ?? []), ...pools.flatMap(({ awsName }) => awsName ?? [])]);
  const written = record.write({ ...previous, pools: names });
  const spared = pools
    .filter(({ fields }) => fields.healthCheck.type === 'elb')
    .map((pool) => setHealthCheckType(pool, 'ec2', steps, { after: [written] }));
  for (const call of calls) relate(call, { after: [written, ...spared] });
  const undo = steps.undoing(() => {
    putBack(previous);
    finish(awaitRecovery(previous, steps));
  });
  const relations = { ...judging, after: [written, ...spared, ...calls], undo };
  finish(steps.wait('watch its targets', 'targetsHold', watchInput(change, previous, steps), relations));
  return true;
}
