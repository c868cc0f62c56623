import type { ResourceRecordSet, RRType } from '@aws-sdk/client-route-53';
import { normalName } from './names.js';

/** As Route 53 lists it, since a deletion has to repeat all of that. */
export type RecordSet = ResourceRecordSet & { Name: string; Type: RRType };

/** What a zone has one set for. */
export type SetKey = Pick<RecordSet, 'Name' | 'Type' | 'SetIdentifier'>;

export const nameOfSet = ({ Name }: SetKey): string => normalName(Name);

export const valuesOfSet = ({ ResourceRecords = [] }: RecordSet): string[] =>
  ResourceRecords.flatMap(({ Value }) => Value ?? []).sort();

/** An alias has none, though an emulator may say 0. */
export const ttlOfSet = ({ AliasTarget, TTL }: RecordSet): number | undefined =>
  AliasTarget?.DNSName ? undefined : TTL;

export const keyOfSet = (set: SetKey): string => `${nameOfSet(set)} ${set.Type} ${set.SetIdentifier ?? ''}`;

/** Equal for a set as it was sent and as it reads back. */
export const comparableSet = ({ AliasTarget, ...set }: RecordSet) => ({
  ...set,
  Name: nameOfSet(set),
  TTL: ttlOfSet({ AliasTarget, ...set }),
  ResourceRecords: valuesOfSet(set),
  AliasTarget: AliasTarget?.DNSName && { ...AliasTarget, DNSName: normalName(AliasTarget.DNSName) },
});
