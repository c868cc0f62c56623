import type { CreateVpcRequest, Vpc } from '@aws-sdk/client-ec2';
import { networkCidr } from '../../cidr.js';
import { defineKind } from '../../kind.js';
import { defaulted, required } from '../../schema.js';
import { readBy, settingsIn, writeBy } from '../../setting.js';
import { flag } from '../../values.js';

export interface VpcFacts {
  /** Its IPv4 ranges, secondary ones included. */
  ranges: string[];
  hasIpv6: boolean;
}

const setting = settingsIn<Vpc, CreateVpcRequest>();

export const vpc = defineKind<object, VpcFacts>()({
  summary: 'A private network.',
  ownedBy: { tags: 'ec2', type: 'vpc' },
  fields: {
    cidr: setting(required(networkCidr, 'Its IPv4 range.', { change: 'replace' }), { at: 'CidrBlock' }),
    dnsHostnames: setting(defaulted(flag, true, 'Whether instances get DNS names.'), {
      read: readBy(
        'ec2:DescribeVpcAttribute',
        ([VpcId]) => ({ VpcId, Attribute: 'enableDnsHostnames' }),
        (reply) => reply.EnableDnsHostnames?.Value,
      ),
      write: writeBy('ec2:ModifyVpcAttribute', (VpcId, Value) => ({ VpcId, EnableDnsHostnames: { Value } })),
      awsDefault: false,
      noun: 'DNS host names',
      isNeededForUse: true,
    }),
  },
  status: ({ cidr }) => ({ cidr }),
});
