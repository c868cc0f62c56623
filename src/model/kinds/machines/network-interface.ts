import type { CreateNetworkInterfaceRequest, NetworkInterface } from '@aws-sdk/client-ec2';
import { ipAddress } from '../../cidr.js';
import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { defaulted, optional, required } from '../../schema.js';
import { settingsIn, writeBy } from '../../setting.js';
import { flag, oneOrMany, text } from '../../values.js';
import { checkIpv6, IPV6_FIELDS } from './ipv6.js';

export interface NetworkInterfaceFields {
  vpc: Id;
  subnet: Id;
  secondaryIps: string[];
  securityGroups: Id[];
  elasticIp?: Id | undefined;
  sourceDestCheck: boolean;
}

export interface NetworkInterfaceFacts {
  phase?: string | undefined;
  zone?: string | undefined;
  publicIp?: string | undefined;
  ipv6?: string[] | undefined;
  addressAssociation?: Id | undefined;
  instance?: Id | undefined;
}

/** The interface that has a private address. */
export interface AddressUser {
  id: Id;
  description: string;
  instance?: Id | undefined;
  /** The stack that its tags name. */
  stack?: string | undefined;
}

const setting = settingsIn<NetworkInterface, CreateNetworkInterfaceRequest>();

export const networkInterface = defineKind<NetworkInterfaceFields, NetworkInterfaceFacts>()({
  summary: 'Addresses and security groups that outlive the machines that they are attached to.',
  ownedBy: { tags: 'ec2', type: 'network-interface' },
  inVpc: 'implied',
  fields: {
    subnet: required(reference('Subnet'), 'Where it is.', { change: 'replace' }),
    privateIp: setting(optional(ipAddress, 'Its primary address; by default AWS picks one.', { change: 'replace' }), {
      at: 'PrivateIpAddress',
    }),
    secondaryIps: defaulted(oneOrMany(ipAddress), [], 'Its other addresses.'),
    ...IPV6_FIELDS,
    securityGroups: optional(oneOrMany(reference('SecurityGroup'), { minItems: 1 }), "By default the VPC's own group."),
    elasticIp: optional(reference('ElasticIp'), 'For its primary address.'),
    description: setting(defaulted(text({ maxLength: 255 }), '', 'Shown in the console.'), {
      at: 'Description',
      write: writeBy('ec2:ModifyNetworkInterfaceAttribute', (NetworkInterfaceId, Value) => ({
        NetworkInterfaceId,
        Description: { Value },
      })),
      awsDefault: '',
      noun: 'the description',
    }),
    sourceDestCheck: optional(flag, 'On by default, unless a route of the stack leads through the interface.'),
  },
  check({ privateIp, secondaryIps, ...spec }, refuse) {
    checkIpv6(spec, refuse);
    if (privateIp && secondaryIps.includes(privateIp))
      refuse('/spec/secondaryIps', `${privateIp} is its primary address.`, 'Remove it here.');
  },
  status: ({ privateIp, secondaryIps }, { phase, zone, publicIp, ipv6, instance }) => ({
    phase,
    zone,
    privateIp,
    secondaryIps,
    publicIp,
    ipv6,
    instance,
  }),
});
