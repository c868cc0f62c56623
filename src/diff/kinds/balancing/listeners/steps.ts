/**
 * The steps from one set of listeners to another, in five waves: new listeners and parked groups, new rules, the new
 * order, changed actions, deletions. So a group is named in its new place before it leaves the old one.
 */

import { without } from '../../../../model/collections.js';
import { differs } from '../../../../model/json.js';
import {
  actionsOf,
  activeGroupsOf,
  groupsNamedBy,
  isSecure,
  type Listener,
  type ListenerRule,
  type LiveListener,
  targetGroupsIn,
  withAllRules,
} from '../../../../model/kinds/balancing/listeners.js';
import { type Draft, isCall, type Relations, relate } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { diffListeners } from '../../../sets/listeners.js';
import { afterCanaries, awaitPromotions, awaitProvenPools } from '../../pools/canary/promotion.js';
import { mayTurnSticky } from '../keys.js';
import { lagOfListeners } from '../targets/settling.js';
import { lossOfClients, mustBeRemade, releaseWantedNames, withoutRules } from './breaks.js';
import { deleteListener, deleteRule, setAction } from './calls.js';
import { changeCertificates, fitCertificates } from './certificates.js';
import { createListener } from './creation.js';
import { lossesInPlace, showLosses, warnOfCognito } from './extras.js';
import { Handover, releasingGroups } from './handover.js';
import { toActions, toSettings } from './input.js';
import { checkGroupsOfOthers } from './neighbours.js';
import { actionChangesOf, deleting, mustSwitch, type Pair, pairUp, planHandovers, switching } from './pairs.js';
import { createProbes } from './probes.js';
import { planRoom } from './quotas.js';
import { addAndOrderRules, deleteRules, modifyRules } from './rule-steps.js';
import { changedAttributes, compareSettings, recordAround, setAttributes } from './setting-steps.js';

/** Adds the groups that the handover parks, at weight 0, so that AWS starts to check their targets. */
function park(
  { existing: listener, main, rules, removed }: Pair,
  handover: Handover,
  steps: Drafter,
  after: Draft[],
): Draft[] {
  const places = [
    { change: main, rule: undefined },
    ...rules.map(({ change, live }) => ({ change, rule: live })),
    ...removed,
  ];
  return places.flatMap(({ change: { existing, parked }, rule }) => {
    if (!parked || !existing) return [];
    const arriving = without(groupsNamedBy(parked), groupsNamedBy(existing));
    const summary = `add ${arriving.map((group) => steps.label(group)).join(' and ')} to listener ${listener.port} at weight 0`;
    const relations = { stage: 'join' as const, after, ...handover.naming(parked) };
    return setAction(summary, { listener, rule }, parked, steps, relations);
  });
}

function modifyListener({ existing, wanted, main }: Pair, handover: Handover, steps: Drafter, after: Draft[]): Draft[] {
  const { port, protocol, action, settings } = wanted;
  const { extras, secret, isLoginChanged, isMutualTlsChanged } = compareSettings(existing, wanted, port, steps);
  const isSwitching = mustSwitch(main);
  const changes = {
    ...(differs(toSettings(existing), toSettings(wanted)) && toSettings(wanted)),
    ...((isSwitching || isLoginChanged) && { DefaultActions: toActions(action, { protocol, extras, secret }) }),
    // A listener that stops being secure loses its mutual TLS by itself.
    ...(isMutualTlsChanged && isSecure(protocol) && { MutualAuthentication: extras.mutualTls ?? { Mode: 'off' } }),
  };
  const relations: Relations = { after, ...(changes.DefaultActions && switching(main, action, handover, steps)) };
  const downtime = relations.hazards?.downtime ?? lossOfClients(existing, wanted, steps);
  const [summary, input] = [
    `${isSwitching ? 'switch' : 'change'} listener ${port}`,
    { ListenerArn: existing.arn, ...changes },
  ];
  const modified =
    Object.keys(changes).length > 0
      ? steps.call(summary, 'elbv2:ModifyListener', input, { ...relations, hazards: { downtime } })
      : undefined;
  changeCertificates(existing, wanted, modified, steps);
  // Which attributes a listener takes depends on its protocol.
  const order = existing.protocol === protocol ? undefined : { after: [modified] };
  const attributed = setAttributes(existing, changedAttributes(existing, wanted, steps), steps, order);
  recordAround([modified, attributed], existing, { settings, isSecretSent: Boolean(secret) }, port, steps);
  return modified ? [modified] : [];
}

/** Takes away what has to go before anything is made: for a name, a protocol or a quota. */
function clearTheWay(existing: LiveListener[], wanted: Listener[], steps: Drafter) {
  const remade = existing.filter((listener) => mustBeRemade(listener, wanted, steps));
  const releases = existing.filter((one) => !remade.includes(one)).map((one) => releaseWantedNames(one, steps));
  const released = releases.flatMap(({ drafts }) => drafts);
  const left = releases.map(({ listener }) => listener);
  const room = planRoom(remade, left, wanted, steps);
  const closed = [...remade, ...room.listeners].map((listener) =>
    deleteListener(listener, steps, {
      ...releasingGroups(actionsOf(withAllRules(listener)), steps),
      after: room.isShort ? released : [],
    }),
  );
  const thinnings = left
    .filter((one) => !room.listeners.includes(one))
    .map((one) => withoutRules(one, room.rules, wanted, steps, released));
  const madeRoom = room.isShort ? [...closed, ...thinnings.flatMap(({ drafts }) => drafts)] : [];
  return { ...room, standing: thinnings.map(({ listener }) => listener), released, madeRoom };
}

/** AWS lets a target group turn sticky only once it shares no action that is not. Any of the `calls` may change one. */
function readyForStickiness(existing: Listener[], calls: Draft[]): void {
  const readies = existing
    .flatMap(actionsOf)
    .filter((action) => 'forward' in action && action.forward.length > 1 && !action.stickiness)
    .flatMap(groupsNamedBy)
    .map(mayTurnSticky);
  for (const call of calls) relate(call, { readies });
}

/** What AWS and a manifest both know of listeners: AWS has no names for rules, and a manifest no extras. */
export const comparable = (listeners: Listener[]): Listener[] =>
  listeners.map(({ extras, rules, ...listener }) => ({ ...listener, rules: comparableRules(rules) }));

export const comparableRules = (rules: ListenerRule[]): ListenerRule[] =>
  rules.map(({ conditions, action, settings }) => ({ conditions, action, settings }));

export function changeListeners(live: LiveListener[], wanted: Listener[], steps: Drafter): void {
  const existing = afterCanaries(live, steps);
  const drafted = steps.fromNow();
  for (const pair of diffListeners(existing, wanted).kept) checkGroupsOfOthers(pair.existing, steps);
  const { standing, released, madeRoom, origins, certificateCount } = clearTheWay(existing, wanted, steps);
  const { added, removed, kept } = diffListeners(standing, wanted);
  const pairs = kept.map((pair) =>
    pairUp(pair.existing, pair.wanted, origins.get(pair.wanted.port) ?? new Map(), steps),
  );
  const changes = [
    ...pairs.flatMap(actionChangesOf),
    ...removed.flatMap((one) => actionsOf(one).map((action) => ({ protocol: one.protocol, existing: action }))),
  ];
  const isGuest = existing.some(({ guestNumber }) => guestNumber !== undefined);
  const handover = new Handover(changes, added.flatMap(targetGroupsIn), steps, isGuest);
  for (const pair of pairs) planHandovers(pair, handover);
  for (const change of changes) handover.anchor(change);

  const cleared = [...released, ...madeRoom];
  const probes = pairs.flatMap((pair) => createProbes(pair, handover, steps, cleared));
  const created = added.flatMap((one) => createListener(one, handover, steps, madeRoom));
  const parked = pairs.flatMap((pair) => park(pair, handover, steps, cleared));
  const withoutRequests = [...cleared, ...probes.map((probe) => probe.created), ...parked];
  const opened = [...withoutRequests, ...created];
  const ordered = [...opened, ...pairs.flatMap((pair) => addAndOrderRules(pair, handover, steps, opened))];
  const modified = pairs.flatMap((pair) => [
    ...modifyRules(pair, handover, steps, ordered),
    ...modifyListener(pair, handover, steps, ordered),
  ]);
  const after = [...ordered, ...modified];

  for (const { rule, port } of probes) deleteRule(rule, port, steps, { after });
  for (const pair of pairs) deleteRules(pair, handover, steps, after);
  for (const listener of removed) {
    // A run that stopped half way has already made the new listener, but its groups still name their predecessors.
    const actions = actionsOf(withAllRules(listener));
    const ofRetirees = actions
      .flatMap(activeGroupsOf)
      .filter((id) => steps.graph.isRetiring(id))
      .flatMap((id) => steps.graph.withId(id)?.id ?? []);
    const successors = [...handover.withoutTraffic(added.flatMap(actionsOf)), ...ofRetirees];
    deleteListener(listener, steps, { ...deleting(actions, successors, steps), after });
  }
  fitCertificates(certificateCount, madeRoom, steps);

  const calls = drafted().filter(isCall);
  awaitPromotions(calls, steps);
  awaitProvenPools(without(calls, withoutRequests), steps);
  readyForStickiness(existing, calls);
  warnOfCognito(calls, wanted, steps);
  const diverting = drafted().filter(({ stage }) => stage === 'switch' || stage === 'leave');
  const lags = existing.length > 0 && diverting.length > 0 ? lagOfListeners(existing, wanted, steps) : undefined;
  for (const draft of diverting) draft.lags = lags;
  // While a predecessor stands, the step that deletes the predecessor shows the losses.
  if (calls[0] && !steps.node.predecessor) showLosses(calls[0], lossesInPlace(existing, wanted, origins, steps));
}
