import { ANYWHERE_V4, ANYWHERE_V6, cidrContains } from '../../../model/cidr.js';
import { groupBy } from '../../../model/collections.js';
import { canonicalJson } from '../../../model/json.js';
import { rangesIn } from '../../../model/kinds/network/routes.js';
import { type Direction, hasPorts, isIcmp, type LiveRule } from '../../../model/kinds/security/rules.js';
import { isClusterTag } from '../../../model/managers.js';
import { unless } from '../../write.js';
import type { SpecWriter, Writing } from '../writer.js';

export const subnet: SpecWriter<'Subnet'> = ({ fields: { routeTable } }, { refer }) => ({
  routeTable: routeTable && refer(routeTable),
});

export const natGateway: SpecWriter<'NatGateway'> = ({ fields: { subnet, elasticIp } }, { refer, leave }) => ({
  subnet: refer(subnet),
  elasticIp: elasticIp ? refer(elasticIp) : leave('elasticIp', 'It is a private gateway, with no public address.'),
});

const ROUTE_TARGETS = new Map(
  Object.entries({
    igw: 'internetGateway',
    nat: 'natGateway',
    i: 'instance',
    eni: 'networkInterface',
    tgw: 'transitGateway',
    pcx: 'peeringConnection',
  }),
);

export const routeTable: SpecWriter<'RouteTable'> = ({ fields, tags }, { refer, find, leave }) => {
  const routeSets = rangesIn(tags);
  const own = fields.routes.filter(({ to }) => !routeSets.some(({ within }) => cidrContains(within, to)));
  const routes = own.map(({ to, via, viaInterface = '', isBlackhole }) => {
    const target = find('NetworkInterface', viaInterface)?.id ?? via;
    const type = ROUTE_TARGETS.get(target.split('-')[0] ?? '');
    if (!type) return leave('routes', `A manifest cannot describe the route to ${to} via ${target}.`);
    if (isBlackhole && !find('Instance', via)) return leave('routes', `The route to ${to} leads nowhere.`);
    return { to, via: { [type]: refer(target) } };
  });
  return { routes };
};

const portsOf = ({ fromPort, toPort }: LiveRule) => (fromPort === toPort ? fromPort : `${fromPort}-${toPort}`);

function trafficOf(alike: [LiveRule, ...LiveRule[]]) {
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
  const lines = Array.from(byPeer.values(), (alike) => ({ ...alike[0], traffic: trafficOf(alike) }));
  return Array.from(
    groupBy(lines, ({ traffic, description }) => canonicalJson([traffic, description])).values(),
    (alike) => ({
      ...alike[0].traffic,
      [direction === 'ingress' ? 'from' : 'to']: alike.map(({ peer }) => refer(peer)).sort(),
      description: alike[0].description,
    }),
  );
}

export const securityGroup: SpecWriter<'SecurityGroup'> = ({ fields, facts: { rules }, tags }, writing) => {
  const anywhere = writing.inventory.vpc.facts.hasIpv6 ? [ANYWHERE_V4, ANYWHERE_V6] : [ANYWHERE_V4];
  return {
    description: fields.description || undefined,
    ingress: joinRules(rules, 'ingress', writing),
    egress: unless(joinRules(rules, 'egress', writing), [{ protocol: 'all', to: anywhere, description: '' }]),
    // A cluster's controllers open ports on its groups as Services come.
    otherRules: Object.keys(tags).some(isClusterTag) ? 'keep' : 'remove',
  };
};
