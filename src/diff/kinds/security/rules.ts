/** Security group rules in normal form, and as people and AWS write them. */
import type { IpPermission } from '@aws-sdk/client-ec2';
import { addressOf } from '../../../model/address.js';
import { isIpv6, looksLikeAddress } from '../../../model/cidr.js';
import { sortedSetBy } from '../../../model/collections.js';
import {
  countRules,
  type Direction,
  describeTraffic,
  isGroupPeer,
  MOST_RULES,
  type Peer,
  type Rule,
  type RuleSpec,
  ruleKey,
  tooManyRules,
} from '../../../model/kinds/security/rules.js';
import type { Reference } from '../../../model/reference.js';
import type { Scope } from '../../contract/scope.js';

export type RuleSets = Record<Direction, Rule[]>;

/** Of rules that differ only in their description, the first is kept. */
export const ruleSet = (rules: Rule[]): Rule[] => sortedSetBy(rules, ruleKey);

/** A bare name is a security group's, or else a prefix list's. */
function meaningOf(peer: Reference, { graph }: Scope): Reference {
  const isGroup = (address: string) => graph.at(address)?.declared || graph.part?.isPeer(address);
  const isOthers = 'name' in peer && !isGroup(addressOf(peer.refersTo, peer.name));
  return isOthers && peer.orElse ? { ...peer, refersTo: peer.orElse } : peer;
}

export const resolvePeers = (peers: readonly Peer[], scope: Scope): string[] =>
  peers.flatMap((peer) => (typeof peer === 'string' ? [peer] : scope.ids([meaningOf(peer, scope)])));

export function resolveRules(specs: RuleSpec[], scope: Scope): Rule[] {
  const resolved = specs.map((spec) => ({ ...spec, peers: resolvePeers(spec.peers, scope) }));
  // The manifest's own count took each lookup for one peer.
  if (countRules(resolved) > MOST_RULES) {
    scope.refuse('/spec', ...tooManyRules(countRules(resolved)));
    return [];
  }
  return ruleSet(
    resolved.flatMap(({ traffic, peers, ...notes }) =>
      peers.flatMap((peer) => traffic.map((one) => ({ ...one, peer, ...notes }))),
    ),
  );
}

export const describeRule = (rule: Rule, direction: Direction): string =>
  `${describeTraffic(rule)} ${direction === 'ingress' ? 'from' : 'to'} ${rule.peer}`;

export function showRules({ ingress, egress }: RuleSets): Record<Direction, string[]> {
  const line = (direction: Direction) => (rule: Rule) =>
    describeRule(rule, direction) + (rule.description ? ` (${rule.description})` : '');
  return { ingress: ingress.map(line('ingress')), egress: egress.map(line('egress')) };
}

export function toPermission({ protocol, fromPort, toPort, peer, description }: Rule): IpPermission {
  const Description = description || undefined;
  const traffic = { IpProtocol: protocol, ...(protocol !== '-1' && { FromPort: fromPort, ToPort: toPort }) };
  if (isGroupPeer(peer)) return { ...traffic, UserIdGroupPairs: [{ GroupId: peer, Description }] };
  if (!looksLikeAddress(peer)) return { ...traffic, PrefixListIds: [{ PrefixListId: peer, Description }] };
  return isIpv6(peer)
    ? { ...traffic, Ipv6Ranges: [{ CidrIpv6: peer, Description }] }
    : { ...traffic, IpRanges: [{ CidrIp: peer, Description }] };
}
