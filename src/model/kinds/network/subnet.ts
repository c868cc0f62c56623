import { networkCidr } from '../../cidr.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { defaulted, flag, lowerCase, optional, required } from '../../schema.js';

export interface SubnetFields {
  vpc: string;
  cidr: string;
  zone: string;
  routeTable?: string | undefined;
  publicIps: boolean;
}

export const zone = lowerCase('^[a-z]{2,4}(-[a-z0-9]+)+[a-z0-9]$', 'an availability zone such as us-east-1a');

export const subnet = defineKind<SubnetFields, { associationId?: string | undefined }>()({
  summary: 'A range of a VPC in one zone.',
  tagging: 'ec2',
  inVpc: 'needed',
  fields: {
    cidr: required(networkCidr, "Its IPv4 range, within the VPC's.", { change: 'replace' }),
    zone: required(zone, 'Its availability zone.', { change: 'replace' }),
    routeTable: optional(reference('RouteTable'), "By default the VPC's main table."),
    publicIps: defaulted(flag, false, 'Whether new instances get a public address.'),
  },
  status: ({ cidr, zone }) => ({ cidr, zone }),
});
