/**
 * Every write is one batch that deletes a record's sets and markers as the plan saw them, and creates the wanted ones.
 * Route 53 refuses the whole batch if any of that has changed meanwhile, so nobody's record is ever overwritten.
 */
import type { RRType } from '@aws-sdk/client-route-53';
import { sortedSet } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { canonicalJson, differs } from '../../../model/json.js';
import type { DnsRecordFacts, DnsRecordFields } from '../../../model/kinds/dns/dns-record.js';
import { aliasOfSet, normalValuesOf } from '../../../model/kinds/dns/live.js';
import { writeMarker } from '../../../model/kinds/dns/markers.js';
import { normalName } from '../../../model/kinds/dns/names.js';
import { comparableSet, type RecordSet } from '../../../model/kinds/dns/record-sets.js';
import type { Tags } from '../../../model/tags.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { aliasTargetOf, balancerWithId, valueToSend } from './targets.js';

export type Steps = Drafter<'DnsRecord'>;

export const NOTHING: DnsRecordFacts = { sets: [], markers: [] };

/** A target or a value that stays keeps its spelling, and the checks of health that someone set stay too. */
function wantedSet(Type: RRType, wanted: DnsRecordFields, existing: RecordSet[], steps: Steps): RecordSet {
  const { name, alias, values, ttl, weight, setId } = wanted;
  const same = existing.find((set) => set.Type === Type);
  const { HealthCheckId, AliasTarget: before } = same ?? existing[0] ?? {};
  const set = { Name: name, Type, SetIdentifier: setId, Weight: weight, HealthCheckId };
  if (!alias) {
    const isSame = same && !differs(normalValuesOf(same), values);
    const ResourceRecords = isSame ? same.ResourceRecords : values.map((value) => ({ Value: valueToSend(value) }));
    return { ...set, TTL: ttl, ResourceRecords };
  }
  const balancer = balancerWithId(alias, steps);
  const stays = same && balancer?.live && aliasOfSet(same) === normalName(balancer.live.facts.dnsName);
  // An alias that `lifecycle.ignore` leaves as found may point at anything.
  if (stays || !balancer) return { ...set, AliasTarget: before };
  const EvaluateTargetHealth = before?.EvaluateTargetHealth ?? false;
  return { ...set, AliasTarget: { ...aliasTargetOf(balancer, Type, steps), EvaluateTargetHealth } };
}

export const wantedSets = (wanted: DnsRecordFields, existing: RecordSet[], steps: Steps): RecordSet[] =>
  wanted.type.map((type) => wantedSet(type, wanted, existing, steps));

export function withMarkers(sets: RecordSet[], tags: Tags, { graph }: Steps): DnsRecordFacts {
  const owner = { stack: graph.desired.stack.name, region: graph.inquiry.snapshot.region, tags };
  return { sets, markers: sets.map((marks) => writeMarker({ marks, ...owner })) };
}

export function setsDiffer(left: RecordSet[], right: RecordSet[]): boolean {
  const contentOf = (sets: RecordSet[]) => sortedSet(sets.map((set) => canonicalJson(comparableSet(set))));
  return differs(contentOf(left), contentOf(right));
}

/** What these sets have that no manifest can express, each as a noun. */
export function extrasOf(sets: RecordSet[]): string[] {
  const nouns = sets.flatMap(({ HealthCheckId, AliasTarget, SetIdentifier, Weight }) => [
    ...(HealthCheckId ? [`the health check ${HealthCheckId}`] : []),
    ...(AliasTarget?.EvaluateTargetHealth ? ["the check of its target's health"] : []),
    ...(SetIdentifier !== undefined && Weight === undefined ? ['its routing policy'] : []),
  ]);
  return sortedSet(nouns);
}

interface Swap {
  zone: Id;
  from: DnsRecordFacts;
  to: DnsRecordFacts;
}

export function swap(summary: string, { zone, from, to }: Swap, steps: Steps, relations?: Relations): Draft {
  const changes = (Action: 'DELETE' | 'CREATE', { sets, markers }: DnsRecordFacts) =>
    [...sets, ...markers].map((ResourceRecordSet) => ({ Action, ResourceRecordSet }));
  const ChangeBatch = { Changes: [...changes('DELETE', from), ...changes('CREATE', to)] };
  return steps.call(summary, 'route53:ChangeResourceRecordSets', { HostedZoneId: zone, ChangeBatch }, relations);
}
