import { listVpcs } from '../../../aws/listings.js';
import { sortedSet } from '../../../model/collections.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';

export const vpc: Reader<'Vpc'> = {
  filters: { id: 'vpc-id' },

  list: async ({ aws }, filters) =>
    (await listVpcs(aws, filters)).map(({ VpcId = '', CidrBlock = '', Tags, ...found }) => ({
      id: VpcId,
      tags: fromAwsTags(Tags),
      fields: { cidr: CidrBlock },
      facts: {
        ranges: sortedSet([CidrBlock, ...(found.CidrBlockAssociationSet ?? []).flatMap((one) => one.CidrBlock ?? [])]),
        hasIpv6: (found.Ipv6CidrBlockAssociationSet ?? []).some(
          (one) => one.Ipv6CidrBlockState?.State === 'associated',
        ),
      },
      holds: [],
    })),

  complete: ({ aws }, vpcs) =>
    Promise.all(
      vpcs.map(async (one) => {
        const reply = await aws.call('ec2:DescribeVpcAttribute', { VpcId: one.id, Attribute: 'enableDnsHostnames' });
        return { ...one, fields: { ...one.fields, dnsHostnames: reply.EnableDnsHostnames?.Value ?? false } };
      }),
    ),
};
