import { ipAddress } from '../../cidr.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { defaulted, flag, oneOrMany, optional, required, text } from '../../schema.js';

export interface NetworkInterfaceFields {
  vpc: string;
  subnet: string;
  privateIp?: string | undefined;
  secondaryIps: string[];
  securityGroups: string[];
  elasticIp?: string | undefined;
  description: string;
  sourceDestCheck: boolean;
}

export interface NetworkInterfaceFacts {
  phase: string;
  zone: string;
  publicIp?: string | undefined;
  addressAssociation?: string | undefined;
  instance?: string | undefined;
}

/** The interface that has a private address. */
export interface AddressUser {
  id: string;
  description: string;
  instance?: string | undefined;
  /** The stack that its tags name. */
  stack?: string | undefined;
}

export const networkInterface = defineKind<NetworkInterfaceFields, NetworkInterfaceFacts>()({
  summary: 'Addresses and security groups that outlive the machines that they are attached to.',
  ownedBy: { tags: 'ec2', type: 'network-interface' },
  inVpc: 'implied',
  fields: {
    subnet: required(reference('Subnet'), 'Where it is.', { change: 'replace' }),
    privateIp: optional(ipAddress, 'Its primary address; by default AWS picks one.', { change: 'replace' }),
    secondaryIps: defaulted(oneOrMany(ipAddress), [], 'Its other addresses.'),
    securityGroups: optional(oneOrMany(reference('SecurityGroup'), { minItems: 1 }), "By default the VPC's own group."),
    elasticIp: optional(reference('ElasticIp'), 'For its primary address.'),
    description: defaulted(text({ maxLength: 255 }), '', 'Shown in the console.'),
    sourceDestCheck: optional(flag, 'On by default, unless a route of the stack leads through the interface.'),
  },
  check({ privateIp = '', secondaryIps }, refuse) {
    if (secondaryIps.includes(privateIp))
      refuse('/spec/secondaryIps', `${privateIp} is its primary address.`, 'Remove it here.');
  },
  status: ({ privateIp, secondaryIps }, { phase, zone, publicIp, instance }) => ({
    phase,
    zone,
    privateIp,
    secondaryIps,
    publicIp,
    instance,
  }),
});
