/** The filters that a connection meets: security groups and network ACLs. */
import { remembered } from '../model/collections.js';
import type { Id } from '../model/id.js';
import { isPrefixList } from '../model/id.js';
import type { Direction } from '../model/kinds/security/rules.js';
import type { AclEntry, Host } from '../model/network.js';
import { cidrsOf } from './addresses.js';
import type { Atlas, Place } from './atlas.js';
import { describePorts, EVERYTHING, NOTHING, type Ports, portsOf, repliedTo } from './ports.js';
import { covers, intersect, subtract, unite } from './spans.js';

/** One thing on a connection's way, and what it lets pass. */
export interface Hop {
  /** The resources that decide, such as an interface's security groups. */
  by: Id[];
  surely: Ports;
  /** With what cannot be known, such as all beyond a transit gateway. */
  perhaps: Ports;
  /** A NAT gateway, which is the source from here on. */
  source?: Host;
  /** A route to a transit gateway or the like, beyond which nothing is known. */
  isEdge?: true;
  /** For people, about ports that the hop treats alike. */
  explain(ports: Ports): Explanation;
}

export interface Explanation {
  text: string;
  /** The same as the cause of a loss, where the path stands beside it. */
  cause?: string;
  /** For a hop that stops the ports: what would open it, and where in the manifest of the first of `by`. */
  fix?: { text: string; at: string };
}

export const overlaps = (left: Ports, right: Ports): boolean => intersect(left, right).length > 0;

export const describePlace = (atlas: Atlas, { host, range, label }: Place): string =>
  host ? atlas.name(host.owner) : (label ?? cidrsOf(range).slice(0, 1).join());

const TOWARDS = { ingress: 'from', egress: 'to' };

/** Groups are stateful, so only the request meets them. `groups` are those by which a rule may name the peer. */
export function groupsHop(atlas: Atlas, host: Host, direction: Direction, peer: Place, groups: readonly Id[]): Hop[] {
  if (host.groups.length === 0) return [];
  const all = atlas.rulesOf(host, direction);
  const matching = all.filter(
    ({ peer: named }) => groups.some((id) => id === named) || covers(atlas.rangesOf(named) ?? [], peer.range),
  );
  const unread = all.filter(({ peer: named }) => isPrefixList(named) && !atlas.rangesOf(named));
  const surely = unite(...matching.map(portsOf));

  function explain(ports: Ports): Explanation {
    const nameOf = (named: string) => (atlas.network.names as Record<string, string>)[named] ?? named;
    const [verb, towards] = [direction === 'ingress' ? 'admit' : 'allow', TOWARDS[direction]];
    const rule = [...matching, ...unread].find((one) => overlaps(portsOf(one), ports));
    if (rule) {
      const text = `${atlas.name(rule.group)} ${verb}s ${describePorts(portsOf(rule))} ${towards} ${nameOf(rule.peer)}`;
      return { text: unread.includes(rule) ? `${text}, which could not be read` : text };
    }
    // "Does not admit all" would read as if some ports passed.
    const asked = describePorts(ports);
    const [refused, wanted] = asked === 'all' ? ['anything', 'the ports that are needed'] : [asked, asked];
    const names = host.groups.map((id) => atlas.name(id));
    const peerName = groups[0] ? atlas.name(groups[0]) : describePlace(atlas, { ...peer, host: undefined });
    return {
      text: `${names.join(' and ')} ${names.length > 1 ? 'do' : 'does'} not ${verb} ${refused} ${towards} ${describePlace(atlas, peer)}`,
      cause: `${names.join(' and ')} no longer ${verb}${names.length > 1 ? '' : 's'} it`,
      fix: {
        text: `Add an ${direction} rule for ${wanted} ${towards} ${peerName}.`,
        at: `/spec/${direction}`,
      },
    };
  }

  return [{ by: host.groups, surely, perhaps: unite(surely, ...unread.map(portsOf)), explain }];
}

const OPPOSITE = { ingress: 'egress', egress: 'ingress' } as const;

/** The lowest number decides, so each entry overrules those after it. */
const allowedBy = remembered((entries: AclEntry[]) =>
  entries.reduceRight((rest, entry) => (entry.isAllowed ? unite : subtract)(rest, portsOf(entry)), NOTHING),
);

const answeredBy = remembered(repliedTo);

/** The ports on which a host's subnet lets in the reply to a request that it has sent. */
export function replyPorts(atlas: Atlas, host: Host, peer: Place): Ports {
  const entries = atlas.entriesFor(host, 'ingress', peer);
  return entries ? allowedBy(entries) : EVERYTHING;
}

/**
 * An ACL is stateless, so the reply meets it too. `direction` is that of the request, and `peer` is beyond the subnet.
 * A reply has one port, so it can only use those that the sender's ACL has left `open`.
 */
export function aclHops(atlas: Atlas, host: Host, direction: Direction, peer: Place, open = EVERYTHING): Hop[] {
  const { acl } = atlas.subnetOf(host);
  const back = OPPOSITE[direction];
  const [requests, replies] = [atlas.entriesFor(host, direction, peer), atlas.entriesFor(host, back, peer)];
  if (!acl || !requests || !replies) return [];
  const [passing, answering] = [allowedBy(requests), allowedBy(replies)];
  const own = answeredBy(answering);
  const isNarrowed = !answering.every((span) => covers(open, span));
  const replied = isNarrowed
    ? { ...own, perhaps: unite(own.surely, repliedTo(intersect(answering, open)).perhaps) }
    : own;
  const name = `The network ACL ${atlas.name(acl)} of ${atlas.name(host.subnet)}`;
  const addEntry = (side: Direction, what: string) => ({
    text: `Add an ${side} entry that allows ${what} ${TOWARDS[side]} ${describePlace(atlas, { ...peer, host: undefined })}.`,
    at: `/spec/${side}`,
  });

  function explainRequest(ports: Ports): Explanation {
    const entry = requests?.find((one) => overlaps(portsOf(one), ports));
    const text = `${name} ${entry?.isAllowed ? 'allows' : 'denies'} it, by ${entry ? `${direction} entry ${entry.number}` : 'default'}`;
    return entry?.isAllowed ? { text } : { text, fix: addEntry(direction, describePorts(ports)) };
  }

  function explainReply(ports: Ports): Explanation {
    if (overlaps(replied.surely, ports)) return { text: `${name} allows the reply` };
    const text = overlaps(own.perhaps, ports) ? 'allows the reply only on some ephemeral ports' : 'denies the reply';
    return { text: `${name} ${text}`, fix: addEntry(back, 'the ports 1024-65535') };
  }

  return [
    { by: [acl], surely: passing, perhaps: passing, explain: explainRequest },
    { by: [acl], ...replied, explain: explainReply },
  ];
}

/** A hop that treats all ports alike. */
export function plainHop(by: Id | undefined, answer: 'yes' | 'no' | 'unknown', explain: () => Explanation): Hop {
  const [surely, perhaps] = [answer === 'yes' ? EVERYTHING : NOTHING, answer === 'no' ? NOTHING : EVERYTHING];
  return { by: by ? [by] : [], surely, perhaps, explain };
}
