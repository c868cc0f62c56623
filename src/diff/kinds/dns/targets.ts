/** What a record points at: from its manifest's references, and back from what Route 53 lists. */

import type { AliasTarget } from '@aws-sdk/client-route-53';
import { looksLikeAddress } from '../../../model/cidr.js';
import { groupByEach, isDefined, sortedSet } from '../../../model/collections.js';
import { asId, type Id, kindOfId } from '../../../model/id.js';
import type { BalancerKind, DnsRecordFields } from '../../../model/kinds/dns/dns-record.js';
import { normalName } from '../../../model/kinds/dns/names.js';
import { isPlaceholder, outputOf, placeholder } from '../../../model/placeholder.js';
import type { Reference } from '../../../model/reference.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Graph } from '../../contract/graph.js';
import type { Entry } from '../../contract/part.js';
import { follow, type Referent } from '../../contract/references.js';
import type { Scope } from '../../contract/scope.js';

export type Balancer = Referent<'LoadBalancer'> | Referent<'ClassicLoadBalancer'>;

export function resolveBalancer(reference: Reference<BalancerKind>, scope: Scope): Balancer {
  const other = { ...reference, refersTo: reference.orElse ?? reference.refersTo };
  const meant = [reference, other].find((one) => follow(scope.graph, one, () => scope.vpc).length > 0);
  return scope.one(meant ?? reference) as Balancer;
}

export function balancerWithId(id: string | undefined, scope: Scope): Balancer | undefined {
  const kind = id && (scope.graph.withId(id)?.kind ?? kindOfId(id));
  if (!id || (kind !== 'LoadBalancer' && kind !== 'ClassicLoadBalancer')) return undefined;
  return scope.withId(kind, asId(id)) as Balancer | undefined;
}

export const hasIpv6 = ({ fields }: Balancer): boolean =>
  fields !== undefined && 'ipAddressType' in fields && fields.ipAddressType !== 'ipv4';

/** Until AWS has picked the address, the resource's placeholder stands for it. */
export function resolveAddress(reference: Reference<'ElasticIp' | 'Instance'>, scope: Scope) {
  if (reference.refersTo === 'ElasticIp') {
    const { id, live } = scope.one({ ...reference, refersTo: 'ElasticIp' });
    if (live && !live.facts.publicIp) scope.refuse(reference.at, `${id} has no public address.`, 'Name another.');
    return { id, address: live?.facts.publicIp ?? id, vpc: undefined };
  }
  const { id, live, fields } = scope.one({ ...reference, refersTo: 'Instance' });
  return { id, address: live?.facts.privateIp ?? fields?.privateIp ?? id, vpc: fields?.vpc };
}

export const valueToSend = (value: string): string => (isPlaceholder(value) ? outputOf(value, 'address') : value);

/** The reply that creates a Classic load balancer lacks its hosted zone, so a later read gives that. */
function sourceOfNewName({ id, node }: Balancer, steps: Drafter): Id {
  if (node?.kind !== 'ClassicLoadBalancer') return id;
  const produces = placeholder(`${steps.node.address} target`);
  if (!steps.drafts.some((draft) => draft.produces === produces))
    steps.wait(`wait until ${steps.label(id)} has a name`, 'classicAliasTarget', { balancer: id }, { produces });
  return produces;
}

export function aliasTargetOf(
  balancer: Balancer,
  type: string,
  steps: Drafter,
): Omit<AliasTarget, 'EvaluateTargetHealth'> {
  const { live, fields } = balancer;
  const output = (name: string) => outputOf(sourceOfNewName(balancer, steps), name);
  // An application load balancer may give its IPv6 addresses only under this prefix.
  const prefix = type === 'AAAA' && fields && 'type' in fields && fields.type === 'application' ? 'dualstack.' : '';
  return {
    DNSName: prefix + (live ? normalName(live.facts.dnsName) : output('dnsName')),
    HostedZoneId: live ? live.facts.hostedZoneId : output('hostedZoneId'),
  };
}

/** The stack's resources, under the name or the address that a record would have for each. */
function ownByTarget(graph: Graph) {
  const balancers = [...graph.candidatesOf('LoadBalancer'), ...graph.candidatesOf('ClassicLoadBalancer')];
  const all = [
    ...balancers.map(({ id, facts }) => ({ id, target: normalName(facts.dnsName) })),
    ...graph.candidatesOf('ElasticIp').map(({ id, facts }) => ({ id, target: facts.publicIp })),
    ...graph.candidatesOf('Instance').map(({ id, facts }) => ({ id, target: facts.privateIp })),
  ];
  return groupByEach(all, ({ target }) => (target ? [target] : []));
}

/** The stack's resources that these fields send clients to, whether they name them by id or by value. */
export function ownTargetsOf({ alias, values }: DnsRecordFields, graph: Graph): Id[] {
  const targets = [alias, ...values].filter(isDefined);
  const idsOf = (target: string) =>
    graph.withId(target) ? [asId(target)] : (graph.index(ownByTarget).get(target) ?? []).map(({ id }) => id);
  return sortedSet(targets.flatMap(idsOf));
}

/** A live alias by the id of its load balancer, where that is the wanted one or the stack's. */
export function observeAlias(existing: DnsRecordFields, wanted: DnsRecordFields, scope: Scope): string | undefined {
  if (!existing.alias) return undefined;
  const live = balancerWithId(wanted.alias, scope)?.live;
  if (live && normalName(live.facts.dnsName) === existing.alias) return live.id;
  return ownTargetsOf(existing, scope.graph)[0] ?? existing.alias;
}

/** The unread resources that a record may point at by their addresses or their names in DNS. */
export function possibleTargets({ graph, node }: Scope<'DnsRecord'>): Entry[] {
  const values = [node.wanted, ...node.candidates.map(({ fields }) => fields)]
    .flatMap((fields) => (fields ? [fields.alias, ...fields.values] : []))
    .filter(isDefined)
    .filter((value) => !graph.index(ownByTarget).has(value));
  return [
    ...(values.some(looksLikeAddress) ? graph.unreadOf('ElasticIp', 'Instance') : []),
    ...(values.some((value) => value.includes('.elb.')) ? graph.unreadOf('LoadBalancer', 'ClassicLoadBalancer') : []),
  ];
}
