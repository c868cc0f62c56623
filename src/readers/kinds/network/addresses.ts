import { ignoring } from '../../../aws/errors.js';
import type { Id } from '../../../model/id.js';
import type { Reading } from '../../reader.js';

/** AWS gives every Elastic IP of the region in one reply. */
export const listAddresses = async ({ aws }: Reading) => (await aws.call('ec2:DescribeAddresses', {})).Addresses ?? [];

export async function readReverseDns(id: Id, { aws }: Reading): Promise<string | null> {
  const found = await aws
    .list('ec2:DescribeAddressesAttribute', { AllocationIds: [id], Attribute: 'domain-name' }, (page) => page.Addresses)
    .catch(ignoring('InvalidAllocationID.NotFound'));
  return found?.[0]?.PtrRecord?.replace(/\.$/, '') || null;
}
