import { DEFAULT_TTL } from '../../../model/kinds/dns/dns-record.js';
import { normalName } from '../../../model/kinds/dns/names.js';
import { isResourceOf, type Resource } from '../../../model/snapshot.js';
import { unless } from '../../write.js';
import type { SpecWriter, Writing } from '../writer.js';

function referToBalancer(dnsName: string, { inventory, refer }: Writing) {
  const found = inventory.resources.find(
    (one) =>
      (isResourceOf(one, 'LoadBalancer') || isResourceOf(one, 'ClassicLoadBalancer')) &&
      normalName(one.facts.dnsName) === dnsName,
  );
  if (!found) return { alias: undefined, hasIpv6: false };
  const name = refer(found.id);
  const hasIpv6 = isResourceOf(found, 'LoadBalancer') && found.fields.ipAddressType !== 'ipv4';
  return { alias: found.kind === 'LoadBalancer' || name === found.id ? name : `${found.kind}/${name}`, hasIpv6 };
}

/** A reference lets the record follow a replacement. */
function referToAddress(value: string, { imported, refer }: Writing) {
  const referTo = (found: Resource | undefined) => found && refer(found.id);
  const elasticIp = referTo(imported('ElasticIp').find(({ facts }) => facts.publicIp === value));
  const instance = referTo(imported('Instance').find(({ facts }) => facts.privateIp === value));
  return elasticIp ? { elasticIp } : instance ? { instance } : value;
}

/** The zone is given by id, since the default could be another. */
export const dnsRecord: SpecWriter<'DnsRecord'> = ({ fields }, writing) => {
  const { name, zone, type, values, ttl, weight, setId } = fields;
  const naming = { name, zone, weight, setId };
  if (!fields.alias) {
    const written = values.map((value) => (type[0] === 'A' ? referToAddress(value, writing) : value));
    return { ...naming, type: type[0], values: written, ttl: unless(ttl, DEFAULT_TTL) };
  }
  const { alias, hasIpv6 } = referToBalancer(fields.alias, writing);
  const isUsual = type.join() === (hasIpv6 ? 'A,AAAA' : 'A');
  return { ...naming, alias, type: isUsual ? undefined : type[0] };
};
