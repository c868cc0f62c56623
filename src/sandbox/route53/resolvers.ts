/**
 * What a name resolves to. Each name server hears of a change in its own time, and each resolver then keeps an answer
 * for its TTL. So there is no one resolver here, but every answer that some resolver may give.
 */
import { canonical } from '../data.js';
import { SECONDS } from '../timings.js';
import { isWithin, keyOf, parentOf, storedName, WILDCARD } from './names.js';
import { valuesOf } from './record-rules.js';
import type { HostedZone, RecordSet, Route53State } from './state.js';

type State = Route53State & { now: number };

export interface DnsQuestion {
  name: string;
  type: string;
  /** Where it is asked. Without a VPC, on the internet. */
  vpcId?: string | undefined;
}

/** One record set's answer. It is empty where the name has no such record. A CNAME is given and not followed. */
export interface DnsAnswer {
  type?: string;
  values?: string[];
  /** The name that an alias stands for, as its owner spells it: with no `dualstack.` and no final dot. */
  alias?: string;
}

/** The most specific private zone of the VPC answers, with no fallback. Of two public namesakes, the older is delegated. */
function zoneFor({ hostedZones }: State, name: string, vpcId: string | undefined): HostedZone | undefined {
  const fitting = Object.values(hostedZones)
    .filter((zone) => isWithin(name, zone.name))
    .sort((left, right) => right.name.length - left.name.length);
  return (
    fitting.find(({ vpcIds }) => vpcId && vpcIds.includes(vpcId)) ?? fitting.find(({ vpcIds }) => vpcIds.length === 0)
  );
}

/** The zone as it is and as it was, newest first. `until` is when the last name server stopped serving that version. */
function* versionsOf({ records, changes }: HostedZone): Generator<{ sets: RecordSet[]; until: number }> {
  let sets = Object.values(records);
  yield { sets, until: Number.POSITIVE_INFINITY };
  for (const { added, removed, inSyncAt } of changes.toReversed()) {
    const newer = new Set(added.map(keyOf));
    sets = [...sets.filter((set) => !newer.has(keyOf(set))), ...removed];
    yield { sets, until: inSyncAt };
  }
}

/** A name exists once anything lies beneath it, and a wildcard answers only for names that do not (RFC 4592). */
function ownerName(sets: RecordSet[], name: string): string {
  const exists = (one: string) => one === '' || sets.some(({ Name }) => isWithin(Name, one));
  if (exists(name)) return name;
  let encloser = parentOf(name);
  while (!exists(encloser)) encloser = parentOf(encloser);
  return `${WILDCARD}.${encloser}`;
}

function answersIn(sets: RecordSet[], name: string, type: string): { answer: DnsAnswer; ttl: number }[] {
  const owner = ownerName(sets, name);
  const matching = sets.filter(({ Name, Type }) => Name === owner && (Type === type || Type === 'CNAME'));
  if (matching.length === 0) return [{ answer: {}, ttl: SECONDS.missingNameCached }];
  // Weights that are all zero mean equal shares.
  const weighted = matching.filter(({ Weight }) => Weight !== 0);
  return (weighted.length > 0 ? weighted : matching).map((set) => {
    const alias = set.AliasTarget?.DNSName?.replace(/^dualstack\.|\.$/g, '');
    return {
      answer: { type: set.Type, ...(alias ? { alias } : { values: valuesOf(set) }) },
      ttl: set.TTL ?? SECONDS.aliasCached,
    };
  });
}

function answersHeld(state: State, question: DnsQuestion, isHeld: (until: number, ttl: number) => boolean) {
  const name = storedName(question.name);
  const zone = zoneFor(state, name, question.vpcId);
  if (!zone) return [{}];
  const held = [...versionsOf(zone)].flatMap(({ sets, until }) =>
    answersIn(sets, name, question.type).filter(({ ttl }) => isHeld(until, ttl)),
  );
  return [...new Map(held.map(({ answer }) => [canonical(answer), answer])).values()];
}

/** What resolvers will answer once they have all caught up. Weighted records give several answers. */
export const finalAnswers = (state: State, question: DnsQuestion): DnsAnswer[] =>
  answersHeld(state, question, (until) => until === Number.POSITIVE_INFINITY);

/** What any of Route 53's name servers may answer now, to a resolver with an empty cache. */
export const servedAnswers = (state: State, question: DnsQuestion): DnsAnswer[] =>
  answersHeld(state, question, (until) => state.now < until);

/** What any resolver may answer now, from its cache or from a name server. */
export const cachedAnswers = (state: State, question: DnsQuestion): DnsAnswer[] =>
  answersHeld(state, question, (until, ttl) => state.now < until + ttl * 1000);
