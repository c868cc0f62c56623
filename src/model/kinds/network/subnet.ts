import type { CreateSubnetRequest, Subnet } from '@aws-sdk/client-ec2';
import { cidr, isIpv6, networkCidr } from '../../cidr.js';
import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { decoded, defaulted, InvalidValue, optional, required } from '../../schema.js';
import { settingsIn, writeBy } from '../../setting.js';
import { anyOf, flag, integer, lowerCase, oneOf } from '../../values.js';
import { ipv6In, type RangeAssociation } from './ranges.js';

export interface SubnetFields {
  vpc: Id;
  routeTable?: Id | undefined;
  networkAcl?: Id | undefined;
}

export interface SubnetFacts {
  /** With its route table. */
  associationId?: Id | undefined;
  associations?: RangeAssociation[] | undefined;
}

export const zone = lowerCase('^[a-z]{2,4}(-[a-z0-9]+)+[a-z0-9]$', 'an availability zone such as us-east-1a');

const ipv6Range = decoded(cidr, (range) => {
  if (isIpv6(range) && /\/(44|48|52|56|60|64)$/.test(range)) return range;
  throw new InvalidValue(`AWS does not take ${range} for a subnet's IPv6 range.`, 'Give a number, or a /64.');
});

const setting = settingsIn<Subnet, CreateSubnetRequest>();

export const subnet = defineKind<SubnetFields, SubnetFacts>()({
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
    ipv6: setting(
      optional(
        anyOf(integer(0, 255), oneOf(false), ipv6Range),
        "Which /64 of the VPC's IPv6 range it has, counted from 0. Also the range itself, or `false`.",
        { leftAsFound: true },
      ),
      { awsDefault: false },
    ),
    assignIpv6: setting(optional(flag, 'Whether new interfaces get an IPv6 address.', { leftAsFound: true }), {
      reply: 'AssignIpv6AddressOnCreation',
      write: writeBy('ec2:ModifySubnetAttribute', (SubnetId, Value) => ({
        SubnetId,
        AssignIpv6AddressOnCreation: { Value },
      })),
      awsDefault: false,
      noun: 'IPv6 addresses',
      isNeededForUse: true,
    }),
    networkAcl: optional(reference('NetworkAcl'), "A new subnet has the VPC's default one.", {
      leftAsFound: 'until set',
    }),
  },
  status: ({ cidr, zone }, { associations }) => ({ cidr, zone, ipv6: ipv6In(associations)?.cidr }),
});
