/** A load balancer's listeners as their owner sees them, with guests' rules and certificates set apart. */

import { sortedSet } from '../../../../model/collections.js';
import { BLANK } from '../../../../model/id.js';
import { canonicalJson, mapStrings } from '../../../../model/json.js';
import { certificateClaimsIn, certificatePart } from '../../../../model/kinds/balancing/claims.js';
import {
  certificateOrder,
  isHttp,
  isSecure,
  type Listener,
  type ListenerRule,
  type LiveListener,
  type LiveRule,
  targetGroupsIn,
  withTheirRules,
} from '../../../../model/kinds/balancing/listeners.js';
import { isRecorded, ownerOf } from '../../../../model/ownership.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Scope } from '../../../contract/scope.js';
import { opensTargets } from '../balancers/wiring.js';
import { observeRules, observeSettings, withRecord } from './given.js';
import { liveListeners } from './live.js';

type Live = Resource<'LoadBalancer'>;
type Host = Scope<'LoadBalancer'>;

/** The owner's rules have no tags. Where it keeps rules that no stack owns, it records its own to tell them apart. */
const rulePart = (port: number, { conditions }: ListenerRule) => `rule ${port} ${canonicalJson(conditions)}`;

const keepsOtherRules = (port: number, { node }: Host) =>
  node.declared?.spec.listeners.some((one) => one.port === port && one.otherRules === 'keep');

/** Tags take a read, which is made only for a listener that has more than what is wanted of it. */
function mayBeShared(listener: LiveListener, wanted: Listener | undefined, { graph }: Scope): boolean {
  // A blank is still being looked up.
  if (!isHttp(listener.protocol) || (wanted && [...targetGroupsIn(wanted), ...wanted.certificates].includes(BLANK)))
    return false;
  const keyOf = ({ conditions, action }: ListenerRule) =>
    canonicalJson([conditions, mapStrings(action, (id) => graph.withId(id)?.address ?? id)]);
  const keys = new Set(wanted?.rules.map(keyOf));
  const isUnwanted = (certificate: string) => wanted && !wanted.certificates.includes(certificate);
  // A wanted rule accounts for one live rule only.
  return listener.rules.some((rule) => !keys.delete(keyOf(rule))) || listener.certificates.some(isUnwanted);
}

function setApart(listener: LiveListener, wanted: Listener | undefined, live: Live, scope: Host): LiveListener {
  const { arn, port, rules, certificates } = listener;
  if (!mayBeShared(listener, wanted, scope)) return listener;
  const tags = scope.ask('tagsOnListener', arn);
  const tagsOf = (rule: LiveRule) => (tags ? tags[rule.arn] : {});
  const wantedParts = new Set(wanted?.rules.map((rule) => rulePart(port, rule)));
  function isOwn(rule: LiveRule): boolean {
    const found = tagsOf(rule);
    if (found && ownerOf(found)) return false;
    const part = rulePart(port, rule);
    // A rule whose tags could not be read may be one that a guest has just made.
    return wantedParts.has(part) || isRecorded(live.tags, part) || (Boolean(found) && !keepsOtherRules(port, scope));
  }
  const claims = certificateClaimsIn(tags?.[arn]).filter(({ certificate }) => certificates.includes(certificate));
  const isGuests = (one: string) =>
    !wanted?.certificates.includes(one) && claims.some((claim) => claim.certificate === one);
  return {
    ...listener,
    rules: rules.filter(isOwn),
    others: rules.flatMap((rule) => (isOwn(rule) ? [] : { ...rule, owner: ownerOf(tagsOf(rule) ?? {}) })),
    certificates: certificates.filter((one, index) => index === 0 || !isGuests(one)),
    claims,
  };
}

/** Listeners and rules keep their own records. This part says that there may be some, so that no other plan reads them. */
const SETTINGS_PART = 'listener settings';

const givesSettings = ({ node }: Host) =>
  withTheirRules(node.declared?.spec.listeners ?? []).some(({ settings }) => settings);

/** Adds the records of the listener and of the owner's rules, but for what is left as found. */
function withRecords(listener: LiveListener, live: Live, scope: Host): LiveListener {
  const ignore = scope.node.declared?.spec.lifecycle.ignore ?? [];
  if (ignore.includes('listeners') || !(givesSettings(scope) || isRecorded(live.tags, SETTINGS_PART))) return listener;
  const { arn, protocol, rules } = listener;
  // A network listener has no rules of its owner's.
  const tags =
    (isHttp(protocol) ? scope.ask('tagsOnListener', arn) : { [arn]: scope.ask('listenerTags', arn) ?? {} }) ?? {};
  const recorded = ignore.includes('listeners.rules') ? rules : rules.map((rule) => withRecord(rule, tags));
  return withRecord({ ...listener, rules: recorded }, tags);
}

export function hostListeners(live: Live, wanted: Listener[], scope: Host): LiveListener[] {
  const { declared, predecessor } = scope.node;
  // Whose the rules are makes no difference while nothing is done with them.
  const isLeftAlone = declared?.spec.lifecycle.ignore.includes('listeners') && !opensTargets(declared.spec);
  if (isLeftAlone && !predecessor) return liveListeners(live);
  const wantedOn = (port: number) => wanted.find((one) => one.port === port);
  return liveListeners(live).map((listener) =>
    withRecords(setApart(listener, wantedOn(listener.port), live, scope), live, scope),
  );
}

/** What is the owner's, in normal form. */
export const observeListeners = (live: Live, wanted: Listener[], scope: Host): Listener[] =>
  hostListeners(live, wanted, scope).map((found) => {
    const { arn, record, others, extraCertificates, claims, rules, ...listener } = found;
    const match = wanted.find(({ port }) => port === listener.port);
    const settings = observeSettings(found, match?.settings, scope);
    return { ...listener, settings, rules: observeRules(rules, match?.rules ?? [], scope) };
  });

/** The wanted listeners, with the certificates that guests claim on them. */
export const withClaimedCertificates = (wanted: Listener[], existing: LiveListener[]): Listener[] =>
  wanted.map((listener) => {
    const { claims = [] } = (isSecure(listener.protocol) && existing.find(({ port }) => port === listener.port)) || {};
    const claimed = claims.map(({ certificate }) => certificate);
    return { ...listener, certificates: certificateOrder([...listener.certificates, ...claimed]) };
  });

/** The parts that tell the owner's rules from those that it keeps, and its certificates from those that guests may remove. */
export function listenerParts(wanted: Listener[], scope: Host): string[] {
  const { current } = scope.node;
  const existing = current ? hostListeners(current, wanted, scope) : [];
  const parts = wanted.flatMap(({ port, rules, certificates }) => {
    const claims = existing.find((one) => one.port === port)?.claims ?? [];
    const isContested = (one: string) =>
      claims.some(({ certificate, isAdded }) => isAdded && certificate === one) ||
      isRecorded(current?.tags ?? {}, certificatePart(port, one));
    return [
      ...(keepsOtherRules(port, scope) ? rules.map((rule) => rulePart(port, rule)) : []),
      ...certificates.filter(isContested).map((one) => certificatePart(port, one)),
    ];
  });
  return sortedSet([...parts, ...(givesSettings(scope) ? [SETTINGS_PART] : [])]);
}
