import type { CreateVpcRequest, Vpc } from '@aws-sdk/client-ec2';
import { cidrContains, cidrsOverlap, networkCidr } from '../../cidr.js';
import { defineKind } from '../../kind.js';
import type { Refuse } from '../../problem.js';
import { defaulted, optional, required } from '../../schema.js';
import { readBy, settingsIn, writeBy } from '../../setting.js';
import { flag, list } from '../../values.js';
import { flowLogs } from './flow-log.js';
import { ipv6In, type RangeAssociation } from './ranges.js';

export interface VpcFacts {
  /** Its IPv4 ranges, secondary ones included. */
  ranges: string[];
  hasIpv6: boolean;
  associations?: RangeAssociation[] | undefined;
}

/** A secondary range may lie in one of these only if the first range does. */
const EXCLUSIVE_RANGES = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '198.19.0.0/16'];

function checkSecondaryCidrs(first: string, others: string[], refuse: Refuse): void {
  for (const [index, range] of others.entries()) {
    const at = `/spec/secondaryCidrs/${index}`;
    const rival = [first, ...others.slice(0, index)].find((earlier) => cidrsOverlap(earlier, range));
    const whole = EXCLUSIVE_RANGES.find((one) => cidrContains(one, range));
    if (rival) refuse(at, `${range} overlaps ${rival}.`, 'Give ranges that lie apart.');
    else if (whole && !cidrContains(whole, first))
      refuse(
        at,
        `AWS does not add a part of ${whole} to ${first}.`,
        'Stay in one private range, or use 100.64.0.0/10.',
      );
  }
}

const setting = settingsIn<Vpc, CreateVpcRequest>();

export const vpc = defineKind<object, VpcFacts>()({
  summary: 'A private network.',
  ownedBy: { tags: 'ec2', type: 'vpc' },
  implies: (spec) => (spec.flowLogs ? ['FlowLog'] : []),
  fields: {
    cidr: setting(required(networkCidr, 'Its IPv4 range.', { change: 'replace' }), { at: 'CidrBlock' }),
    secondaryCidrs: setting(
      optional(list(networkCidr, { maxItems: 49 }), 'More IPv4 ranges. Any other is removed.', { leftAsFound: true }),
      { awsDefault: [] },
    ),
    ipv6: setting(optional(flag, 'Whether it has an IPv6 range, a /56 that AWS picks.', { leftAsFound: true }), {
      awsDefault: false,
    }),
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
    flowLogs,
  },
  check: ({ cidr, secondaryCidrs = [] }, refuse) => checkSecondaryCidrs(cidr, secondaryCidrs, refuse),
  status: ({ cidr, secondaryCidrs }, { associations }) => ({ cidr, secondaryCidrs, ipv6: ipv6In(associations)?.cidr }),
});
