/** A path is wanted while something still asks for it. Losing one that is wanted is an outage, and any other a decision. */
import type { Id } from '../model/id.js';
import type { Direction } from '../model/kinds/security/rules.js';
import type { GroupRule } from '../model/network.js';
import { isWholeInternet } from './addresses.js';
import type { Atlas, Place } from './atlas.js';
import { overlaps } from './hops.js';
import { balancerAt, type Link, linkOf, listenerPorts } from './links.js';
import { EVERYTHING, NOTHING, type Ports, portsOf, THROUGH_NAT } from './ports.js';
import { covers, intersect, unite } from './spans.js';

/** A rule names a host by its group, or by a range that is less than its whole VPC. A wider one only fails to forbid. */
export function names(atlas: Atlas, { peer }: GroupRule, { host, range }: Place): boolean {
  if (host?.groups.some((group) => group === peer)) return true;
  const vpcRanges = host ? atlas.vpcRanges(atlas.subnetOf(host).vpc) : [];
  return (atlas.rangesOf(peer) ?? []).some(
    (named) => covers([named], range) && !vpcRanges.some((whole) => covers([named], whole)),
  );
}

function portsNaming(
  atlas: Atlas,
  { host }: Place,
  direction: Direction,
  peer: Place,
  only: IsDerived = () => true,
): Ports {
  const rules = host ? atlas.rulesOf(host, direction) : [];
  return unite(...rules.filter((rule) => names(atlas, rule, peer) && only(rule)).map(portsOf));
}

export function wantedPorts(atlas: Atlas, { from, to, offered, entrance }: Link): Ports {
  // A listener asks for its targets.
  if (balancerAt(atlas, from)) return offered;
  if (entrance?.node.host?.groups.length) {
    const atFront = wantedPorts(atlas, linkOf(from, entrance.node, []));
    return overlaps(atFront, entrance.ports) ? offered : NOTHING;
  }
  const admitted = to.host?.groups.length === 0 && !from.host ? EVERYTHING : portsNaming(atlas, to, 'ingress', from);
  // A rule for all traffic does not ask for the rare protocols that a NAT gateway drops.
  const usual = intersect(portsNaming(atlas, from, 'egress', to), THROUGH_NAT);
  const named = portsNaming(atlas, from, 'egress', to, ({ protocol }) => protocol !== '-1');
  const asked = unite(admitted, usual, named);
  const balancer = balancerAt(atlas, to);
  return balancer ? intersect(asked, unite(...balancer.listeners.map(listenerPorts))) : asked;
}

/** Whether a rule of a group follows from a load balancer's `allowFrom`. */
export type IsDerived = (rule: GroupRule & { group: Id }) => boolean;

/** The ports that a load balancer's `allowFrom` opens to the link's source. */
export function intendedPorts(atlas: Atlas, { from, to, offered, through }: Link, isDerived: IsDerived): Ports {
  const derived = portsNaming(atlas, to, 'ingress', from, isDerived);
  const [node] = through ? atlas.hostsOf(through) : [];
  // A load balancer with no security group stops nobody, so only the rules of its targets tell.
  if (!node) return balancerAt(atlas, to) && to.host?.groups.length === 0 ? offered : derived;
  const isOpenedByHand = derived.length === 0 && portsNaming(atlas, to, 'ingress', from).length > 0;
  return node.groups.length === 0 && isOpenedByHand ? NOTHING : offered;
}

/** The ports on which a group admits the whole internet, other than by a load balancer's `allowFrom`. */
export function portsOpenToAll(atlas: Atlas, group: Id, isDerived: IsDerived): Ports {
  const { ingress = [] } = atlas.network.groups[group] ?? {};
  const open = ingress.filter((rule) => isWholeInternet(atlas.rangesOf(rule.peer) ?? []));
  return unite(...open.filter((rule) => !isDerived({ ...rule, group })).map(portsOf));
}
