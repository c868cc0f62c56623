import type { CreateSubnetRequest, Subnet } from '@aws-sdk/client-ec2';
import { networkCidr } from '../../cidr.js';
import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { defaulted, optional, required } from '../../schema.js';
import { settingsIn, writeBy } from '../../setting.js';
import { flag, lowerCase } from '../../values.js';

export interface SubnetFields {
  vpc: Id;
  routeTable?: Id | undefined;
}

export const zone = lowerCase('^[a-z]{2,4}(-[a-z0-9]+)+[a-z0-9]$', 'an availability zone such as us-east-1a');

const setting = settingsIn<Subnet, CreateSubnetRequest>();

export const subnet = defineKind<SubnetFields, { associationId?: Id | undefined }>()({
  summary: 'A range of a VPC in one zone.',
  ownedBy: { tags: 'ec2', type: 'subnet' },
  inVpc: 'needed',
  fields: {
    cidr: setting(required(networkCidr, "Its IPv4 range, within the VPC's.", { change: 'replace' }), {
      at: 'CidrBlock',
      // Someone else's subnet may have IPv6 alone.
      awsDefault: '',
    }),
    zone: setting(required(zone, 'Its availability zone.', { change: 'replace' }), { at: 'AvailabilityZone' }),
    routeTable: optional(reference('RouteTable'), "By default the VPC's main table."),
    publicIps: setting(defaulted(flag, false, 'Whether new instances get a public address.'), {
      reply: 'MapPublicIpOnLaunch',
      write: writeBy('ec2:ModifySubnetAttribute', (SubnetId, Value) => ({ SubnetId, MapPublicIpOnLaunch: { Value } })),
      awsDefault: false,
      noun: 'public addresses',
      isNeededForUse: true,
    }),
  },
  status: ({ cidr, zone }) => ({ cidr, zone }),
});
