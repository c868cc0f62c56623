import type * as Ec2 from '@aws-sdk/client-ec2';
import { acceptOnly, need } from '../action.js';
import { canonicalCidr, isIpv6 } from '../cidr.js';
import { isBetween, lookup } from '../data.js';
import { badValue } from '../errors.js';
import type { Permission } from './state.js';

const PROTOCOL_NAMES = { 1: 'icmp', 6: 'tcp', 17: 'udp', 58: 'icmpv6' };
const hasPorts = (protocol: string): boolean => Object.values(PROTOCOL_NAMES).includes(protocol);

export function peerKind(peer: string): 'group' | 'prefixList' | 'ipv4' | 'ipv6' {
  if (peer.startsWith('sg-')) return 'group';
  if (peer.startsWith('pl-')) return 'prefixList';
  return isIpv6(peer) ? 'ipv6' : 'ipv4';
}

/** The description is no part of a rule's identity. */
export const identityOf = (rule: Permission): string =>
  `peer: ${rule.peer}, ${rule.protocol.toUpperCase()}, from port: ${rule.fromPort}, to port: ${rule.toPort}, ALLOW`;

export function checkDescription(text: string, what: string): void {
  if (!/^[a-zA-Z0-9 ._\-:/()#,@[\]+=&;{}!$*]{0,255}$/.test(text)) {
    badValue(
      `Invalid ${what}. Valid values are strings less than 256 characters from the following set:  a-zA-Z0-9. _-:/()#,@[]+=&;{}!$*`,
    );
  }
}

type PortFields = Pick<Ec2.IpPermission, 'IpProtocol' | 'FromPort' | 'ToPort'>;

function readPorts({ IpProtocol, FromPort, ToPort }: PortFields): Omit<Permission, 'peer'> {
  const text = need(IpProtocol, 'ipProtocol').toLowerCase();
  const protocol = lookup(PROTOCOL_NAMES, text) ?? text;
  if (!hasPorts(protocol)) {
    if (!/^-?\d+$/.test(protocol) || !isBetween(Number(protocol), -1, 255)) {
      badValue(`Invalid value '${IpProtocol}' for IP protocol. Unknown protocol.`);
    }
    return { protocol, fromPort: -1, toPort: -1 };
  }
  if (protocol !== 'icmpv6' && (FromPort === undefined || ToPort === undefined)) {
    badValue(`Invalid value for portRange. Must specify both from and to ports with ${protocol}.`);
  }
  const [fromPort, toPort] = [FromPort ?? -1, ToPort ?? -1];
  const valid = protocol.startsWith('icmp')
    ? isBetween(fromPort, -1, 255) && isBetween(toPort, -1, fromPort === -1 ? -1 : 255)
    : isBetween(fromPort, 0, 65535) && isBetween(toPort, fromPort, 65535);
  if (!valid) badValue(`Invalid ${protocol} port range (${fromPort}, ${toPort})`);
  return { protocol, fromPort, toPort };
}

function readPeer(kind: ReturnType<typeof peerKind>, text: string | undefined, description: string | undefined) {
  const given = need(text, `the ${kind} source`);
  const peer = kind === 'ipv4' || kind === 'ipv6' ? canonicalCidr(given) : given;
  if (!peer || peerKind(peer) !== kind) badValue(`The ${kind} source ${given} is malformed`);
  if (description) checkDescription(description, 'rule description');
  return { peer, description: description || undefined };
}

/** One rule for each source, in the form that AWS stores. */
export function fromIpPermission(permission: Ec2.IpPermission): Permission[] {
  for (const pair of permission.UserIdGroupPairs ?? []) {
    acceptOnly(pair, ['GroupId', 'UserId', 'Description'], 'UserIdGroupPairs');
  }
  const ports = readPorts(permission);
  return [
    ...(permission.IpRanges ?? []).map((range) => readPeer('ipv4', range.CidrIp, range.Description)),
    ...(permission.Ipv6Ranges ?? []).map((range) => readPeer('ipv6', range.CidrIpv6, range.Description)),
    ...(permission.PrefixListIds ?? []).map((list) => readPeer('prefixList', list.PrefixListId, list.Description)),
    ...(permission.UserIdGroupPairs ?? []).map((pair) => readPeer('group', pair.GroupId, pair.Description)),
  ].map((peer) => ({ ...ports, ...peer }));
}

export function fromRuleRequest(rule: Ec2.SecurityGroupRuleRequest): Permission {
  const sources = [
    ['ipv4', rule.CidrIpv4],
    ['ipv6', rule.CidrIpv6],
    ['prefixList', rule.PrefixListId],
    ['group', rule.ReferencedGroupId],
  ] as const;
  const [source, ...others] = sources.filter(([, text]) => text !== undefined);
  if (!source || others.length > 0) badValue('A rule must have exactly one source.');
  return { ...readPorts(rule), ...readPeer(source[0], source[1], rule.Description) };
}

/** Rules that share protocol and ports come back as one permission. */
export function toIpPermissions(rules: Permission[], account: string): Ec2.IpPermission[] {
  const grouped = new Map<string, Ec2.IpPermission>();
  for (const { protocol, fromPort, toPort, peer, description: Description } of rules) {
    const key = `${protocol} ${fromPort} ${toPort}`;
    const permission = grouped.get(key) ?? {
      IpProtocol: protocol,
      ...(hasPorts(protocol) ? { FromPort: fromPort, ToPort: toPort } : {}),
      IpRanges: [],
      Ipv6Ranges: [],
      PrefixListIds: [],
      UserIdGroupPairs: [],
    };
    grouped.set(key, permission);
    const kind = peerKind(peer);
    if (kind === 'ipv4') permission.IpRanges?.push({ CidrIp: peer, Description });
    if (kind === 'ipv6') permission.Ipv6Ranges?.push({ CidrIpv6: peer, Description });
    if (kind === 'prefixList') permission.PrefixListIds?.push({ PrefixListId: peer, Description });
    if (kind === 'group') permission.UserIdGroupPairs?.push({ GroupId: peer, UserId: account, Description });
  }
  return [...grouped.values()];
}
