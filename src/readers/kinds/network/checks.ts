/** What only some plans need to know about networks. */

import { ignoring } from '../../../aws/errors.js';
import { listBy } from '../../../aws/filters.js';
import { listInternetGateways, listPrefixLists } from '../../../aws/listings.js';
import { sortedSet } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import type { PrefixList } from '../../../model/kinds/security/rules.js';
import type { Reading } from '../../reader.js';

/** What AWS's own lists count as. The API does not tell; these are from the VPC guide. Any other counts as one. */
const WEIGHTS: [name: RegExp, weight: number][] = [
  [/\.cloudfront\.origin-facing$/, 55],
  [/\.route53-healthchecks$/, 25],
  [/\.vpc-lattice$/, 10],
  [/\.s3express$/, 6],
  [/\.groundstation$/, 5],
  [/\.ec2-instance-connect$/, 2],
];

export async function readPrefixLists(ids: string[], { aws }: Reading): Promise<(PrefixList | null)[]> {
  const found = await listBy('prefix-list-id', ids, (filters) => listPrefixLists(aws, filters));
  return ids.map((id) => {
    const list = found.find(({ PrefixListId }) => PrefixListId === id);
    if (!list) return null;
    const weight = list.MaxEntries ?? WEIGHTS.find(([name]) => list.PrefixListName?.match(name))?.[1] ?? 1;
    return { isIpv6: list.AddressFamily === 'IPv6', weight };
  });
}

export async function readAttachedGateways(vpcs: Id[], { aws }: Reading): Promise<(Id | null)[]> {
  const found = await listBy('attachment.vpc-id', vpcs, (filters) => listInternetGateways(aws, filters));
  return vpcs.map(
    (vpc) =>
      found.find(({ Attachments = [] }) => Attachments.some(({ VpcId }) => VpcId === vpc))?.InternetGatewayId ?? null,
  );
}

export async function readZones(_region: string, { aws }: Reading): Promise<string[]> {
  const { AvailabilityZones = [] } = await aws.call('ec2:DescribeAvailabilityZones', {});
  return sortedSet(AvailabilityZones.flatMap(({ ZoneName }) => ZoneName ?? []));
}

export async function readReverseDns(id: Id, { aws }: Reading): Promise<string | null> {
  const found = await aws
    .list('ec2:DescribeAddressesAttribute', { AllocationIds: [id], Attribute: 'domain-name' }, (page) => page.Addresses)
    .catch(ignoring('InvalidAllocationID.NotFound'));
  return found?.[0]?.PtrRecord?.replace(/\.$/, '') || null;
}
