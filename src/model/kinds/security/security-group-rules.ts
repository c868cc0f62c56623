import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { defaulted, required } from '../../schema.js';
import { egressRules, ingressRules, type Rule } from './rules.js';

export interface SecurityGroupRulesFields {
  group: Id;
  ingress: Rule[];
  egress: Rule[];
}

export const securityGroupRules = defineKind<SecurityGroupRulesFields>()({
  summary: "Rules in someone else's security group. Each is claimed by a tag, and goes with its last claim.",
  ownedBy: 'a record',
  inVpc: 'implied',
  fields: {
    group: required(reference('SecurityGroup'), 'The group.', { change: 'replace' }),
    ingress: defaulted(ingressRules, [], 'What may come in.'),
    egress: defaulted(egressRules, [], 'What may go out.'),
  },
  status: ({ group, ingress, egress }) => ({ group, rules: ingress.length + egress.length }),
});
