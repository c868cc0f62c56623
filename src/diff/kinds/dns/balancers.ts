/** What the kinds that serve names through a load balancer need of DNS. */

import type { Action } from '../../../model/actions.js';
import { groupByEach } from '../../../model/collections.js';
import type { Declared } from '../../../model/desired.js';
import type { Id } from '../../../model/id.js';
import { asId } from '../../../model/id.js';
import { companionAddress, dnsEntriesOf } from '../../../model/kinds/dns/declared.js';
import type { BalancerKind } from '../../../model/kinds/dns/dns-record.js';
import { DNS_SERVICE } from '../../../model/kinds/dns/dns-record.js';
import { normalName } from '../../../model/kinds/dns/names.js';
import type { Reference } from '../../../model/reference.js';
import { placesIn } from '../../../model/services.js';
import type { Resource } from '../../../model/snapshot.js';
import { companionSpec } from '../../contract/declaring.js';
import { type Draft, type Relations, relate } from '../../contract/draft.js';
import type { Graph } from '../../contract/graph.js';
import type { Scope } from '../../contract/scope.js';
import { recordsByName } from './conflicts.js';
import { departureOf, listenersReady, namesLeft } from './moves.js';
import { balancerWithId } from './targets.js';

type LiveBalancer = Resource<'LoadBalancer'> | Resource<'ClassicLoadBalancer'>;

/** The companions for a manifest's `dns`. `balancer` may be someone else's. */
export function aliasRecords(declared: Declared, balancer: Reference<BalancerKind>): Declared<'DnsRecord'>[] {
  const { lifecycle } = companionSpec(declared.kind, declared.spec);
  return dnsEntriesOf(declared).map((entry) => {
    const { at, adopt, ...naming } = entry;
    const spec = { ...naming, alias: { ...balancer, at }, lifecycle: { ...lifecycle, renamedFrom: undefined, adopt } };
    return { kind: 'DnsRecord', name: entry.name, address: companionAddress(declared.address, entry), spec };
  });
}

export const ownAliasRecords = (declared: Declared<'LoadBalancer'> | Declared<'ClassicLoadBalancer'>) =>
  aliasRecords(declared, { refersTo: declared.kind, name: declared.name, at: '/spec/dns' });

/** For each resource, the records that leave it, each with what it becomes. That is nothing for one that goes. */
function leavers(graph: Graph) {
  const moves = graph.nodesOf('DnsRecord').flatMap((node) =>
    node.candidates.map((live) => {
      const wanted =
        node.wanted?.name === live.fields.name && node.wanted.zone === live.fields.zone ? node.wanted : undefined;
      return { wanted, left: departureOf(live, wanted, graph).left };
    }),
  );
  return groupByEach(moves, ({ left }) => left);
}

/** The gates of a step after which this resource no longer serves the names that leave it. */
export const afterNamesLeave = (id: Id, { graph }: Scope): NonNullable<Relations['gatedBy']> =>
  graph.index(leavers).has(id) ? [namesLeft(id)] : [];

/** These calls move no traffic, and so have no stage. Yet a name is served only while its certificate is there. */
const CERTIFICATE_CALLS: Partial<Record<Action, Relations['stage']>> = {
  'elbv2:AddListenerCertificates': 'join',
  'elbv2:ModifyListener': 'switch',
  'elb:SetLoadBalancerListenerSSLCertificate': 'switch',
  'elbv2:RemoveListenerCertificates': 'leave',
};

const effectOnCertificates = ({ work }: Draft) => ('call' in work ? CERTIFICATE_CALLS[work.call] : undefined);

/** Orders the steps on a load balancer's listeners: a name that arrives follows them, and one that leaves goes first. */
export function orderAroundNames(listenerSteps: Draft[], balancer: Id, scope: Scope): void {
  const gatedBy = afterNamesLeave(balancer, scope);
  for (const draft of listenerSteps) {
    const { stage = effectOnCertificates(draft) } = draft;
    if (stage === 'join' || stage === 'switch') relate(draft, { readies: [listenersReady(balancer)] });
    if (stage === 'switch' || (stage === 'leave' && !draft.stage)) relate(draft, { gatedBy });
  }
}

/** The names that will go on pointing at the load balancer, as far as they are in the zones that the stack uses. */
function strandedNames({ facts }: LiveBalancer, scope: Scope): string[] {
  const { graph } = scope;
  const noted = graph.part
    ? placesIn(scope.ask('services', graph.desired.stack.name) ?? [], DNS_SERVICE).map(asId)
    : [];
  const zones = new Set([...graph.candidatesOf('DnsRecord').map(({ fields }) => fields.zone), ...noted]);
  const found = [...zones].flatMap((zone) => [...recordsByName(zone, scope).values()].flat());
  const staying = [
    ...found.filter(({ id }) => !graph.withId(id)).map(({ fields }) => fields),
    ...graph.declaredOf('DnsRecord').flatMap(({ wanted }) => wanted ?? []),
  ];
  const target = normalName(facts.dnsName);
  return staying.filter(({ alias, values }) => alias === target || values.includes(target)).map(({ name }) => name);
}

/** Whether the successor takes the same clients on the same ports. */
export const takesOver = (successor: LiveBalancer['fields'] | undefined, { fields }: LiveBalancer): boolean =>
  (successor?.scheme === 'internet-facing' || successor?.scheme === fields.scheme) &&
  fields.listeners.every(({ port }) => successor.listeners.some((listener) => listener.port === port));

/**
 * For a load balancer that goes: whether its clients come by names that all move to another, which takes over
 * from it. Warns of the names that will be left pointing at nothing.
 */
export function handsOverByName(live: LiveBalancer, scope: Scope): boolean {
  const stranded = strandedNames(live, scope);
  for (const name of stranded)
    scope.warn(`${name} will point at a load balancer that is gone. Only the stack's own aliases follow it.`);
  const successors = (scope.graph.index(leavers).get(live.id) ?? []).flatMap(({ wanted }) =>
    wanted ? [balancerWithId(wanted.alias, scope)?.fields] : [],
  );
  return stranded.length === 0 && successors.length > 0 && successors.every((one) => takesOver(one, live));
}
