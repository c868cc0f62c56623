import { networkCidr } from '../../cidr.js';
import { defineKind } from '../../kind.js';
import { defaulted, flag, required } from '../../schema.js';

export interface VpcFields {
  cidr: string;
  dnsHostnames?: boolean | undefined;
}

export interface VpcFacts {
  /** Its IPv4 ranges, secondary ones included. */
  ranges: string[];
  hasIpv6: boolean;
}

export const vpc = defineKind<VpcFields, VpcFacts>()({
  summary: 'A private network.',
  tagging: 'ec2',
  fields: {
    cidr: required(networkCidr, 'Its IPv4 range.', { change: 'replace' }),
    dnsHostnames: defaulted(flag, true, 'Whether instances get DNS names.'),
  },
  status: ({ cidr }) => ({ cidr }),
});
