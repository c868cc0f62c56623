import { defineKind } from '../../kind.js';

export interface InternetGatewayFields {
  state?: 'detached' | undefined;
}

export const internetGateway = defineKind<InternetGatewayFields>()({
  summary: "A VPC's way to and from the internet.",
  ownedBy: { tags: 'ec2', type: 'internet-gateway' },
  inVpc: 'needed',
  fields: {},
});
