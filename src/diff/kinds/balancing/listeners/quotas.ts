/**
 * Making before breaking needs room for the old and the new at once. Where a load balancer's quota lacks that room,
 * rules are edited in place, and failing that something goes first.
 */

import { sumBy } from '../../../../model/collections.js';
import {
  isHttp,
  type Listener,
  type LiveListener,
  type LiveRule,
  targetGroupsIn,
  withAllRules,
} from '../../../../model/kinds/balancing/listeners.js';
import type { Scope } from '../../../contract/scope.js';
import { type Origins, removedRules } from '../../../sets/listener-rules.js';
import { diffCertificates, diffListeners } from '../../../sets/listeners.js';
import { originsOf } from './live.js';

/** AWS's defaults for one load balancer. An account can have them raised. */
export const QUOTAS = { listeners: 50, rules: 100, certificates: 25 };

/** The target groups of one application load balancer. This quota cannot be raised. */
const MOST_GROUPS = 100;

interface Room {
  /** For the rules of each listener that stays, by port. */
  origins: Map<number, Origins>;
  /** What has to go before anything is made. */
  listeners: LiveListener[];
  rules: Set<LiveRule>;
  certificateCount: number;
  /** Whether anything that is made has to wait for room. */
  isShort: boolean;
}

/**
 * Gives a function that says by how much a peak is over a quota. A count that exists or is wanted is taken to fit, since
 * the quota may have been raised.
 */
export function quotaFor(noun: string, quota: number, existing: number, wanted: number, scope: Scope) {
  if (wanted > Math.max(quota, existing))
    scope.warn(`It will have ${wanted} ${noun}. AWS allows ${quota}, unless that quota has been raised.`);
  return (peak: number) => Math.max(0, peak - Math.max(quota, existing, wanted));
}

function checkGroupCount(existing: Listener[], wanted: Listener[], scope: Scope): void {
  const countIn = (all: Listener[]) =>
    new Set(all.filter(({ protocol }) => isHttp(protocol)).flatMap(targetGroupsIn)).size;
  const peak = countIn([...existing, ...wanted]);
  if (peak <= Math.max(MOST_GROUPS, countIn(existing))) return;
  const isPassing = countIn(wanted) <= MOST_GROUPS;
  scope.refuse(
    scope.node.kind === 'LoadBalancer' ? '/spec/listeners' : '/spec/rules',
    `It would name ${peak} target groups${isPassing ? ' while the old ones serve' : ''}, and AWS allows ${MOST_GROUPS}.`,
    isPassing ? 'Change fewer in one apply, or remove some first.' : 'Move some to a second load balancer.',
  );
}

/** `remade` are the listeners that go first in any case, and `standing` the others. */
export function planRoom(remade: LiveListener[], standing: LiveListener[], wanted: Listener[], scope: Scope): Room {
  const existing = [...remade, ...standing];
  const { added, removed, kept } = diffListeners(standing, wanted);
  const spared = kept.map((pair) => ({ ...pair.wanted, rules: pair.existing.others }));
  checkGroupCount(standing.map(withAllRules), [...wanted, ...spared], scope);
  const rulesIn = (listeners: Listener[]) => sumBy(listeners, ({ rules }) => rules.length);
  const certificatesIn = (listeners: LiveListener[]) => sumBy(listeners, (one) => one.extraCertificates.length);
  const newCertificates = sumBy(wanted, ({ port, certificates }) => {
    const present = standing.find((one) => one.port === port)?.extraCertificates ?? [];
    return diffCertificates(present, certificates).added.length;
  });
  const wantedCertificates = sumBy(wanted, ({ certificates }) => certificates.slice(1).length);
  const excessListeners = quotaFor('listeners', QUOTAS.listeners, existing.length, wanted.length, scope);
  const excessRules = quotaFor(
    'rules',
    QUOTAS.rules,
    rulesIn(existing.map(withAllRules)),
    rulesIn([...wanted, ...spared]),
    scope,
  );
  const excessCertificates = quotaFor(
    'extra certificates',
    QUOTAS.certificates,
    certificatesIn(existing),
    wantedCertificates,
    scope,
  );

  const originsIf = (isShortOfRoom: boolean) =>
    new Map(kept.map((pair) => [pair.wanted.port, originsOf(pair.existing, pair.wanted, scope, isShortOfRoom)]));
  const excessWith = (origins: Room['origins'], present: LiveListener[]) => ({
    listeners: excessListeners(present.length + added.length),
    rules: excessRules(
      rulesIn(present.map(withAllRules)) + rulesIn(wanted) - sumBy([...origins.values()], ({ size }) => size),
    ),
    certificates: excessCertificates(certificatesIn(present) + newCertificates),
  });
  const usual = originsIf(false);
  const origins = excessWith(usual, standing).rules > 0 ? originsIf(true) : usual;
  const isShortWith = (present: LiveListener[]) => Object.values(excessWith(origins, present)).some(Boolean);

  const staying = kept.map((pair) => pair.existing);
  const excess = excessWith(origins, staying);
  const leavingRules = staying.flatMap(({ port, rules }) => removedRules(rules, origins.get(port) ?? new Map()));
  return {
    origins,
    listeners: isShortWith(standing) ? removed : [],
    rules: new Set(leavingRules.toReversed().slice(0, excess.rules)),
    certificateCount: excess.certificates,
    isShort: isShortWith(existing),
  };
}
