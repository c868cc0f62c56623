/** The records that manifests ask for, in a `DnsRecord` or in a `dns` list. */
import { addressOf } from '../../address.js';
import { type Declared, isOfKind } from '../../desired.js';
import { type DnsEntry, entryKey } from './dns-record.js';
import type { ZoneChoice } from './zones.js';

export interface DeclaredName {
  address: string;
  name: string;
  zone?: ZoneChoice | undefined;
}

export const companionAddress = (parent: string, entry: DnsEntry): string =>
  addressOf('DnsRecord', `${parent}/${entryKey(entry)}`);

export const dnsEntriesOf = ({ spec }: Declared): DnsEntry[] => ('dns' in spec && spec.dns) || [];

export const namesDeclaredIn = (resources: readonly Declared[]): DeclaredName[] =>
  resources.flatMap((declared): DeclaredName | DeclaredName[] => {
    const { address } = declared;
    if (isOfKind(declared, 'DnsRecord')) return { address, name: declared.spec.name, zone: declared.spec.zone };
    return dnsEntriesOf(declared).map((entry) => ({ ...entry, address: companionAddress(address, entry) }));
  });
