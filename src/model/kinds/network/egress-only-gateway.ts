import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';

export const egressOnlyGateway = defineKind<{ vpc: Id }>()({
  summary: "A VPC's way out to the internet over IPv6, by which no connection comes in.",
  ownedBy: { tags: 'ec2', type: 'egress-only-internet-gateway' },
  optionalService: 'egress-only-gateways',
  inVpc: 'needed',
  fields: {},
});
