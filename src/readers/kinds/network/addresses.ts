import { ignoring } from '../../../aws/errors.js';
import * as listings from '../../../aws/listings.js';
import type { Id } from '../../../model/id.js';
import type { Reading } from '../../reader.js';

/** AWS gives every Elastic IP of the region in one reply. */
export const listAddresses = ({ aws }: Reading) => listings.listAddresses(aws, []);

export async function readReverseDns(id: Id, { aws }: Reading): Promise<string | null> {
  const found = await aws
    .list('ec2:DescribeAddressesAttribute', { AllocationIds: [id], Attribute: 'domain-name' }, (page) => page.Addresses)
    .catch(ignoring('InvalidAllocationID.NotFound'));
  return found?.[0]?.PtrRecord?.replace(/\.$/, '') || null;
}
