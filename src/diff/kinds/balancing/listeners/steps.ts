/**
 * The steps from one set of listeners to another, in five waves: new listeners and parked groups, new rules, the new
 * order, changed actions, deletions. So a group is named in its new place before it leaves the old one.
 */
import { differs } from '../../../../model/json.js';
import {
  actionsOf,
  activeGroupsOf,
  groupsNamedBy,
  type Listener,
} from '../../../../model/kinds/balancing/listeners.js';
import { type Draft, isCall, type Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { diffSet } from '../../../sets/diff-set.js';
import { serves } from '../targets/health.js';
import { evict, lossOfClients, mustBeRemade, withoutRules } from './breaks.js';
import { diffCertificates, fitCertificates } from './certificates.js';
import { createListener, passOnAttributes } from './creation.js';
import { lossesInPlace, showLosses, warnOfCognito } from './extras.js';
import { Handover, releasingGroups } from './handover.js';
import { setAction, toActions, toSettings } from './input.js';
import { holderOf, type LiveListener, liveListeners } from './live.js';
import { hasMoved, leaving, type Pair, pairUp, planHandovers, slotsOf, switching } from './pairs.js';
import { planRoom } from './quotas.js';
import { addAndOrderRules, deleteRules, modifyRules } from './rule-steps.js';
import { readyForStickiness } from './stickiness.js';

type Steps = Drafter<'LoadBalancer'>;

function park(
  { existing: listener, main, rules, removed }: Pair,
  handover: Handover,
  steps: Steps,
  after: Draft[],
): Draft[] {
  const hosts = [{ slot: main, rule: undefined }, ...rules.map(({ slot, live }) => ({ slot, rule: live })), ...removed];
  return hosts.flatMap(({ slot: { existing, parked }, rule }) => {
    if (!parked || !existing) return [];
    const guests = groupsNamedBy(parked).filter((group) => !groupsNamedBy(existing).includes(group));
    const summary = `add ${guests.map((group) => steps.label(group)).join(' and ')} to listener ${listener.port} at weight 0`;
    const relations = { stage: 'join' as const, after, ...handover.naming(parked) };
    return setAction(summary, holderOf(listener, rule), parked, steps, relations);
  });
}

function modifyListener({ existing, wanted, main }: Pair, handover: Handover, steps: Steps, after: Draft[]): Draft[] {
  const { port, protocol, action, extras } = wanted;
  const settings = differs(toSettings(existing), toSettings(wanted)) ? toSettings(wanted) : undefined;
  const isSwitching = hasMoved(main);
  const input = {
    ListenerArn: existing.arn,
    ...settings,
    DefaultActions: isSwitching ? toActions(action, { protocol, extras: existing.extras }) : undefined,
  };
  const relations: Relations = { after, ...(isSwitching && switching(main, action, handover, steps)) };
  const modified =
    settings || isSwitching
      ? steps.call(`${isSwitching ? 'switch' : 'change'} listener ${port}`, 'elbv2:ModifyListener', input, {
          ...relations,
          hazards: { downtime: relations.hazards?.downtime ?? lossOfClients(existing, wanted, steps) },
        })
      : undefined;
  diffCertificates(existing, wanted, modified, steps);
  const isOwed = Object.keys(extras?.attributes ?? {}).length > 0;
  if (isOwed) passOnAttributes(existing.arn, wanted, steps.check('listenerAttributes', existing.arn) ?? {}, steps);
  return modified ? [modified] : [];
}

function deleteListener(listener: LiveListener, steps: Steps, relations: Relations): Draft {
  const { port, arn } = listener;
  const isServing = actionsOf(listener).some((action) => serves(action, steps));
  return steps.call(
    `delete listener ${port}`,
    'elbv2:DeleteListener',
    { ListenerArn: arn },
    {
      ...relations,
      frees: [...(relations.frees ?? []), `${steps.id}:${port}`],
      hazards: { downtime: isServing && `closes port ${port}, which serves traffic` },
    },
  );
}

/** Takes away what has to go before anything is made: for a name, a protocol or a quota. */
function clearTheWay(existing: LiveListener[], wanted: Listener[], steps: Steps) {
  const remade = existing.filter((listener) => mustBeRemade(listener, wanted, steps));
  const evictions = existing.filter((one) => !remade.includes(one)).map((one) => evict(one, steps));
  const evicted = evictions.flatMap(({ drafts }) => drafts);
  const left = evictions.map(({ listener }) => listener);
  const room = planRoom(remade, left, wanted, steps);
  const closed = [...remade, ...room.listeners].map((listener) =>
    deleteListener(listener, steps, {
      ...releasingGroups(actionsOf(listener), steps),
      after: room.isShort ? evicted : [],
    }),
  );
  const thinnings = left
    .filter((one) => !room.listeners.includes(one))
    .map((one) => withoutRules(one, room.rules, wanted, steps, evicted));
  const madeRoom = room.isShort ? [...closed, ...thinnings.flatMap(({ drafts }) => drafts)] : [];
  return { ...room, standing: thinnings.map(({ listener }) => listener), evicted, madeRoom };
}

export function diffListeners(wanted: Listener[], steps: Steps): void {
  const start = steps.drafts.length;
  const existing = steps.live ? liveListeners(steps.live) : [];
  const { standing, evicted, madeRoom, origins, certificateCount } = clearTheWay(existing, wanted, steps);
  const { added, removed, kept } = diffSet<Listener, LiveListener>(standing, wanted, ({ port }) => port);
  const pairs = kept.map((pair) => pairUp(pair.existing, pair.wanted, origins.get(pair.wanted.port) ?? new Map()));
  const slots = [
    ...pairs.flatMap(slotsOf),
    ...removed.flatMap((one) => actionsOf(one).map((action) => ({ protocol: one.protocol, existing: action }))),
  ];
  const handover = new Handover(slots, added.flatMap(actionsOf).flatMap(groupsNamedBy), steps);
  for (const pair of pairs) planHandovers(pair, handover);
  for (const slot of slots) handover.anchor(slot);

  const cleared = [...evicted, ...madeRoom];
  const opened = [
    ...cleared,
    ...added.flatMap((one) => createListener(one, handover, steps, madeRoom)),
    ...pairs.flatMap((pair) => park(pair, handover, steps, cleared)),
  ];
  const ordered = [...opened, ...pairs.flatMap((pair) => addAndOrderRules(pair, handover, steps, opened))];
  const modified = pairs.flatMap((pair) => [
    ...modifyRules(pair, handover, steps, ordered),
    ...modifyListener(pair, handover, steps, ordered),
  ]);
  const after = [...ordered, ...modified];

  for (const pair of pairs) deleteRules(pair, handover, steps, after);
  for (const listener of removed) {
    // A run that stopped half way has already made the new listener, but its groups still name their predecessors.
    const actions = actionsOf(listener);
    const successors = actions
      .flatMap(activeGroupsOf)
      .filter((id) => steps.graph.isRetiring(id))
      .flatMap((id) => steps.graph.withId(id)?.id ?? []);
    const heirs = [...handover.withoutTraffic(added.flatMap(actionsOf)), ...successors];
    deleteListener(listener, steps, { ...leaving(actions, heirs, steps), after });
  }
  fitCertificates(certificateCount, madeRoom, steps);

  const calls = steps.drafts.slice(start).filter(isCall);
  readyForStickiness(existing, calls);
  warnOfCognito(calls, steps);
  // While a predecessor stands, what counts is what that one loses.
  if (calls[0] && !steps.node.predecessor) showLosses(calls[0], lossesInPlace(existing, wanted, origins, steps));
}
