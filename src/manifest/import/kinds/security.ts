import { addressOf } from '../../../model/address.js';
import { ANYWHERE_V4, ANYWHERE_V6 } from '../../../model/cidr.js';
import { groupBy } from '../../../model/collections.js';
import { isPrefixList } from '../../../model/id.js';
import { canonicalJson } from '../../../model/json.js';
import { type Direction, hasPorts, isIcmp, type LiveRule, type Traffic } from '../../../model/kinds/security/rules.js';
import { guardDutyGroupName, hasGuardDutyTag, isClusterTag } from '../../../model/managers.js';
import type { Resource } from '../../../model/snapshot.js';
import { unless } from '../../write.js';
import type { SpecWriter, Writing } from '../writer.js';

export const isGuardDutyGroup = ({ awsName, fields: { vpc }, tags }: Resource<'SecurityGroup'>): boolean =>
  vpc !== undefined && awsName === guardDutyGroupName(vpc) && hasGuardDutyTag(tags);

const portsOf = ({ fromPort, toPort }: Traffic) => (fromPort === toPort ? fromPort : `${fromPort}-${toPort}`);

export function writtenTraffic(alike: [Traffic, ...Traffic[]]) {
  const [{ protocol, fromPort, toPort }] = alike;
  if (hasPorts(protocol)) return { protocol, ports: alike.length > 1 ? alike.map(portsOf) : portsOf(alike[0]) };
  if (isIcmp(protocol)) return { protocol, type: unless(fromPort, -1), code: unless(toPort, -1) };
  return { protocol: protocol === '-1' ? 'all' : Number(protocol) };
}

/** AWS keeps a rule for each port and peer. Here a peer's ports are joined, and then the peers that have the same. */
function joinRules(all: LiveRule[], direction: Direction, { stack, refer }: Writing) {
  const isUnclaimed = ({ claims }: LiveRule) => Object.hasOwn(claims, stack) || Object.keys(claims).length === 0;
  const rules = all.filter((rule) => rule.direction === direction && isUnclaimed(rule));
  const byPeer = groupBy(rules, ({ id, protocol, peer, description }) =>
    hasPorts(protocol) ? `${protocol} ${peer} ${description}` : id,
  );
  const lines = Array.from(byPeer.values(), (alike) => ({ ...alike[0], traffic: writtenTraffic(alike) }));
  return Array.from(
    groupBy(lines, ({ traffic, description }) => canonicalJson([traffic, description])).values(),
    (alike) => ({
      ...alike[0].traffic,
      [direction === 'ingress' ? 'from' : 'to']: alike
        .map(({ peer }) =>
          isPrefixList(peer) && refer(peer) !== peer ? addressOf('PrefixList', refer(peer)) : refer(peer),
        )
        .sort(),
      description: alike[0].description,
    }),
  );
}

export const securityGroup: SpecWriter<'SecurityGroup'> = ({ facts: { rules }, tags }, writing) => {
  const anywhere = writing.inventory.vpc.facts.hasIpv6 ? [ANYWHERE_V4, ANYWHERE_V6] : [ANYWHERE_V4];
  return {
    ingress: joinRules(rules, 'ingress', writing),
    egress: unless(joinRules(rules, 'egress', writing), [{ protocol: 'all', to: anywhere, description: '' }]),
    // A cluster's controllers open ports on its groups as Services come.
    otherRules: Object.keys(tags).some(isClusterTag) ? 'keep' : 'remove',
  };
};
