/** The calls that add and remove rules, in an order that stays within a group's quota. */
import { isIpv6, looksLikeAddress } from '../../../model/cidr.js';
import { append, sortBy, without } from '../../../model/collections.js';
import { type Direction, isIcmp, type LiveRule, type Rule } from '../../../model/kinds/security/rules.js';
import type { Tags } from '../../../model/tags.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Graph } from '../../contract/graph.js';
import type { Scope } from '../../contract/scope.js';
import { tagSpecifications } from '../../contract/tags.js';
import { lockoutBy } from '../balancing/balancers/lockouts.js';
import { settlingToClose } from '../balancing/targets/in-use.js';
import { describeRule, isGroupPeer, toPermission } from './rules.js';
import { lastSuccessors } from './successors.js';

const RULE_QUOTA = 60;
/** A full group changes one rule at a time, or as many as it takes to be done in this many turns. */
const MOST_TURNS = 60;

const CALLS = {
  ingress: { authorize: 'ec2:AuthorizeSecurityGroupIngress', revoke: 'ec2:RevokeSecurityGroupIngress' },
  egress: { authorize: 'ec2:AuthorizeSecurityGroupEgress', revoke: 'ec2:RevokeSecurityGroupEgress' },
} as const;

interface RuleChanges {
  group: string;
  direction: Direction;
  /** Every rule that the group has in this direction. */
  present: LiveRule[];
  added: Rule[];
  revoked: LiveRule[];
  /** The tags of the new rules. */
  claim?: Tags | undefined;
}

const groupPeers = (rules: Rule[]) => rules.map(({ peer }) => peer).filter(isGroupPeer);

const remainingAfter = ({ present, revoked, added }: RuleChanges): Rule[] => [...without(present, revoked), ...added];

function describe(rules: Rule[], direction: Direction, steps: Drafter): string {
  if (rules.length > 2) return `${rules.length} ${direction} rules`;
  return rules.map((rule) => describeRule({ ...rule, peer: steps.label(rule.peer) }, direction)).join(' and ');
}

const isExposing = ({ peer, protocol, isDerived }: Rule) =>
  !isDerived && !isIcmp(protocol) && looksLikeAddress(peer) && /\/[01]$/.test(peer);

function authorize({ group, direction, claim }: RuleChanges, rules: Rule[], steps: Drafter, after?: Draft): Draft {
  const exposing = direction === 'ingress' ? rules.filter(isExposing) : [];
  const input = {
    GroupId: group,
    IpPermissions: rules.map(toPermission),
    TagSpecifications: claim && tagSpecifications(claim, 'security-group-rule'),
  };
  return steps.call(`allow ${describe(rules, direction, steps)}`, CALLS[direction].authorize, input, {
    stage: 'open',
    after: [after],
    touches: [group, ...groupPeers(rules)],
    hazards: {
      exposure: exposing.length > 0 && `opens ${exposing.map((rule) => describeRule(rule, direction)).join(', ')}`,
    },
  });
}

/** Another stack may have claimed a rule since the plan was made, and it is not under this stack's lock. */
function recheckClaims(group: string, rules: LiveRule[], steps: Drafter): Draft | undefined {
  const claimed = rules.filter(({ claims }) => Object.keys(claims).length > 0);
  if (claimed.length === 0) return undefined;
  const claimants = Object.fromEntries(claimed.map(({ id, claims }) => [id, Object.keys(claims).sort()]));
  return steps.wait('check that no other stack has claimed the rules', 'claimsUnchanged', { group, claimants });
}

function revoke(changes: RuleChanges, rules: LiveRule[], steps: Drafter, after?: Draft): Draft[] {
  const { group, direction, revoked } = changes;
  const hazards = { downtime: direction === 'ingress' && lockoutBy(revoked, remainingAfter(changes), group, steps) };
  // The default rules of a group that does not exist yet have no ids.
  const which = rules.every(({ id }) => id)
    ? { SecurityGroupRuleIds: rules.map(({ id }) => id) }
    : { IpPermissions: rules.map(toPermission) };
  const recheck = recheckClaims(group, rules, steps);
  const settles = rules.every(({ id }) => id) ? settlingToClose(group, rules, direction, steps) : undefined;
  const order = { stage: 'close' as const, touches: [group, ...groupPeers(rules)], settles };
  const call = steps.call(
    `revoke ${describe(rules, direction, steps)}`,
    CALLS[direction].revoke,
    { GroupId: group, ...which },
    { ...order, after: [after, recheck], releases: groupPeers(rules), hazards },
  );
  return recheck ? [call, Object.assign(recheck, order, { after: [after] })] : [call];
}

/**
 * The quota is per address family. A rule that names a group counts in both, and one that names a prefix list counts
 * as all the entries that the list has room for. Gives the use after each rule.
 */
function runningUse(rules: Rule[], scope: Scope): number[] {
  let [ipv4, ipv6] = [0, 0];
  return rules.map(({ peer }) => {
    const list = peer.startsWith('pl-') ? scope.check('prefixList', peer) : undefined;
    const isOfIpv6 = list?.isIpv6 ?? isIpv6(peer);
    if (!isOfIpv6) ipv4 += list?.weight ?? 1;
    if (isOfIpv6 || !(list || looksLikeAddress(peer))) ipv6 += list?.weight ?? 1;
    return Math.max(ipv4, ipv6);
  });
}

/** By group and direction, what other resources of the stack add and revoke there. Their steps may run at any time. */
const changesSoFar = (_: Graph) => new Map<string, RuleChanges[]>();

/** Adds, then revokes. Where that would pass the quota, the two take turns, and rules with a successor go last. */
export function draftRuleChanges(changes: RuleChanges, steps: Drafter): void {
  const { present, added, revoked, direction } = changes;
  if (added.length === 0) {
    if (revoked.length > 0) revoke(changes, revoked, steps);
    return;
  }
  const quotaUse = (some: Rule[]) => runningUse(some, steps).at(-1) ?? 0;
  const key = `${changes.group} ${direction}`;
  const others = [...(steps.graph.memo(changesSoFar).get(key) ?? [])];
  append(steps.graph.memo(changesSoFar), key, changes);
  const othersAdded = others.flatMap((other) => other.added);
  const othersRevoked = others.flatMap((other) => other.revoked);
  const finalUse = quotaUse([...without(remainingAfter(changes), othersRevoked), ...othersAdded]);
  if (finalUse > RULE_QUOTA) {
    steps.warn(`${finalUse} ${direction} rules are more than AWS's default quota of ${RULE_QUOTA} a group.`);
  }
  const quota = Math.max(RULE_QUOTA, quotaUse(present), finalUse);
  let rules: Rule[] = [...present, ...othersAdded];
  const pending = [...added];
  const successors = revoked.length > 0 ? lastSuccessors(revoked, added) : undefined;
  const hasSuccessor = (old: Rule) => (successors?.get(old) ?? -1) >= added.length - pending.length;
  const fewest = Math.max(1, Math.ceil(revoked.length / MOST_TURNS));
  let leaving = revoked;
  let last: Draft | undefined;

  while (pending.length > 0) {
    const fitting = runningUse([...rules, ...pending], steps).filter((use) => use <= quota);
    const batch = pending.splice(0, leaving.length > 0 ? fitting.length - rules.length : pending.length);
    if (batch.length > 0) last = authorize(changes, batch, steps, last);
    if (pending.length === 0) break;

    leaving = sortBy(leaving, (rule) => Number(hasSuccessor(rule)));
    const early = leaving.splice(0, Math.max(fewest, Math.min(batch.length, pending.length)));
    const drafts = revoke(changes, early, steps, last);
    // Out of the stages, these may go before later additions without counting as downtime.
    if (!early.some(hasSuccessor)) for (const draft of drafts) draft.stage = undefined;
    [last] = drafts;
    rules = [...without(rules, early), ...batch];
  }
  if (leaving.length > 0) revoke(changes, leaving, steps, last);
}
