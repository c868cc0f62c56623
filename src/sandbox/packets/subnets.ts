/** What a packet meets at the edge of a subnet: the route table and the network ACL. */
import type { NetworkAclEntry } from '@aws-sdk/client-ec2';
import { containsAddress, prefixLength } from '../cidr.js';
import { lookup, rowsOf } from '../data.js';
import { defaultEntriesOf } from '../ec2/network-acls.js';
import { blocksIn } from '../ec2/prefix-list-references.js';
import { isRouteActive } from '../ec2/routes.js';
import type { Subnet } from '../ec2/state.js';
import type { Flow } from '../firewall.js';
import type { SandboxState } from '../state.js';

export type Answer = 'yes' | 'no' | 'unknown';

/** The answer for a packet that has to pass every one of these. */
export function allOf(...checks: (Answer | boolean)[]): Answer {
  if (checks.includes(false) || checks.includes('no')) return 'no';
  return checks.includes('unknown') ? 'unknown' : 'yes';
}

/** The answer for a packet that may take any of these ways. */
export const anyOf = (...ways: Answer[]): Answer =>
  (['yes', 'unknown'] as const).find((answer) => ways.includes(answer)) ?? 'no';

/** The target of the route that wins: the longest prefix, and a block before a prefix list. A blackhole gives none. */
export function nextHop(state: SandboxState, subnet: Subnet, address: string): string | undefined {
  const vpc = state.vpcs[subnet.vpcId];
  const table = lookup(state.routeTables, subnet.routeTable?.id ?? vpc?.mainRouteTableId);
  const [best] = (table?.routes ?? [])
    .flatMap((route) =>
      blocksIn(state, route.destination)
        .filter((block) => containsAddress(block, address))
        .map((block) => ({ route, rank: 2 * prefixLength(block) + Number(block === route.destination) })),
    )
    .sort((left, right) => right.rank - left.rank);
  return table && best && isRouteActive(state, table, best.route) ? best.route.target : undefined;
}

/** A request leaves a subnet for `peer`, or enters it from `peer`. The reply crosses the other way. */
export interface Crossing {
  subnet: Subnet;
  leaves: boolean;
  peer: string;
}

const PROTOCOL_NUMBERS = { tcp: '6', udp: '17' };
const EPHEMERAL = { first: 1024, last: 65535 };

function entriesOf(state: SandboxState, { aclId, vpcId }: Subnet): NetworkAclEntry[] {
  return lookup(state.networkAcls, aclId)?.entries ?? rowsOf(state.vpcs, [vpcId]).flatMap(defaultEntriesOf);
}

/** The entries that a packet to or from `peer` meets, in order of number. */
const entriesFor = (state: SandboxState, { subnet, leaves, peer }: Crossing): NetworkAclEntry[] =>
  entriesOf(state, subnet)
    .filter(
      ({ Egress, Ipv6CidrBlock = '', CidrBlock = Ipv6CidrBlock }) =>
        Egress === leaves && containsAddress(CidrBlock, peer),
    )
    .sort((left, right) => Number(left.RuleNumber) - Number(right.RuleNumber));

const letsPass = (entries: NetworkAclEntry[], { protocol, port }: Flow): boolean =>
  entries.find(
    ({ Protocol, PortRange: { From = 0, To = 65535 } = {} }) =>
      Protocol === '-1' || (Protocol === PROTOCOL_NUMBERS[protocol] && From <= port && port <= To),
  )?.RuleAction === 'allow';

/** ACLs keep no state, so the reply has to pass too, on whichever port the client picked. */
export function passesAcls(state: SandboxState, crossings: Crossing[], flow: Flow): Answer {
  if (!crossings.every((crossing) => letsPass(entriesFor(state, crossing), flow))) return 'no';
  const back = crossings.map((crossing) => entriesFor(state, { ...crossing, leaves: !crossing.leaves }));
  const edges = back.flat().flatMap(({ PortRange: { From = 0, To = 65535 } = {} }) => [From, To + 1]);
  const replies = [EPHEMERAL.first, ...edges.filter((port) => port > EPHEMERAL.first && port <= EPHEMERAL.last)].map(
    (port) => back.every((entries) => letsPass(entries, { ...flow, port })),
  );
  if (!replies.includes(true)) return 'no';
  return replies.includes(false) ? 'unknown' : 'yes';
}
