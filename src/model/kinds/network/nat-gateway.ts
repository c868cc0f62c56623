import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { optional, required } from '../../schema.js';

export interface NatGatewayFields {
  vpc: Id;
  /** Someone else's gateway may be a regional one, which is in no subnet. */
  subnet?: Id | undefined;
  elasticIp?: Id | undefined;
}

export interface NatGatewayFacts {
  phase: string;
  privateIp?: string | undefined;
  publicIp?: string | undefined;
}

export const natGateway = defineKind<NatGatewayFields, NatGatewayFacts>()({
  summary: "A private subnet's way out to the internet.",
  ownedBy: { tags: 'ec2', type: 'natgateway' },
  inVpc: 'implied',
  fields: {
    subnet: required(reference('Subnet'), 'A public subnet.', { change: 'replace' }),
    elasticIp: optional(reference('ElasticIp'), 'By default it gets one of its own, which goes with it.', {
      change: 'replace',
    }),
  },
  status: (_, facts) => ({ ...facts }),
});
