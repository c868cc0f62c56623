/** Whether load balancers can call the providers of their logins. */
import type { Id } from '../model/id.js';
import { entriesOf, type Network } from '../model/network.js';
import { isIpv6Range } from './addresses.js';
import { Atlas } from './atlas.js';
import { type Breach, breachOfMust } from './demands.js';
import { loginPortsOf } from './links.js';
import { placesOfHosts, placesOfParty, THE_INTERNET } from './parties.js';

/** Of the load balancers that a plan redraws, those that surely have no way out for their logins, each with the cause. */
export function failingLogins(before: Network, after: Network): (Breach & { balancer: Id })[] {
  const concerned = entriesOf(after.balancers).filter(
    ([id, balancer]) => balancer !== before.balancers[id] && loginPortsOf(balancer).length > 0,
  );
  if (concerned.length === 0) return [];
  const atlas = new Atlas(after);
  const to = placesOfParty(atlas, THE_INTERNET).filter(({ range }) => !isIpv6Range(range));
  return concerned.flatMap(([id, balancer]) => {
    const from = placesOfHosts(atlas, atlas.hostsOf(id));
    const breach = breachOfMust(atlas, { from, to, ports: loginPortsOf(balancer), internet: 'to' });
    return breach?.isSure ? { ...breach, balancer: id } : [];
  });
}
