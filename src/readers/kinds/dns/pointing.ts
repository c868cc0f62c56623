/** Finds the records that lead to a VPC's resources, for `import`. */
import { listZonesOfVpc } from '../../../aws/route53.js';
import { groupBy, isDefined, sortedSet } from '../../../model/collections.js';
import { normalName } from '../../../model/kinds/dns/names.js';
import { isResourceOf, type Resource } from '../../../model/snapshot.js';
import type { Reading } from '../../reader.js';
import { dnsRecord } from './dns-record.js';

/** What a record would say to lead to it. */
function targetOf(resource: Resource): string | undefined {
  if (isResourceOf(resource, 'LoadBalancer') || isResourceOf(resource, 'ClassicLoadBalancer'))
    return normalName(resource.facts.dnsName);
  if (isResourceOf(resource, 'ElasticIp')) return resource.facts.publicIp;
  return isResourceOf(resource, 'Instance') ? resource.facts.privateIp : undefined;
}

/** Here each `holds` what it leads to, so that it is imported only with that. */
export async function recordsPointingAt(found: Resource[], reading: Reading): Promise<Resource<'DnsRecord'>[]> {
  const byTarget = groupBy(found.filter(targetOf), targetOf);
  const vpc = found.find(({ kind }) => kind === 'Vpc');
  if (!vpc || byTarget.size === 0) return [];
  const [records, zonesOfVpc] = await Promise.all([dnsRecord.list(reading, []), listZonesOfVpc(reading.aws, vpc.id)]);
  return records.flatMap((record) => {
    const { zone, alias, values } = record.fields;
    const targets = [alias, ...values].filter(isDefined).flatMap((target) => byTarget.get(target) ?? []);
    // Another VPC may have the same private addresses.
    const holds = targets.filter(({ kind }) => kind !== 'Instance' || zonesOfVpc.includes(zone)).map(({ id }) => id);
    return holds.length > 0 ? { ...record, kind: 'DnsRecord' as const, holds: sortedSet(holds) } : [];
  });
}
