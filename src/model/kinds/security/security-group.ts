import type { CreateSecurityGroupRequest, SecurityGroup } from '@aws-sdk/client-ec2';
import { defineKind } from '../../kind.js';
import { defaulted, optional } from '../../schema.js';
import { settingsIn } from '../../setting.js';
import { oneOf } from '../../values.js';
import { egressRules, GROUP_TEXT, groupText, ingressRules, type LiveRule, type Rule } from './rules.js';

export interface SecurityGroupFields {
  ingress: Rule[];
  egress: Rule[];
  otherRules?: 'remove' | 'keep';
}

const setting = settingsIn<SecurityGroup, CreateSecurityGroupRequest>();

export const securityGroup = defineKind<SecurityGroupFields, { rules: LiveRule[] }>()({
  summary: 'A firewall for the interfaces that use it.',
  ownedBy: { tags: 'ec2', type: 'security-group' },
  inVpc: 'needed',
  awsName: {
    pattern: `^(?!sg-)[${GROUP_TEXT}]+$`,
    title: 'letters, digits, spaces and ._-:/()#,@[]+=&;{}!$*, not starting with "sg-"',
    longest: 255,
    uniqueIn: 'vpc',
    ignoresCase: true,
  },
  fields: {
    description: setting(optional(groupText, 'Set at creation: AWS cannot change it.', { change: 'uncompared' }), {
      at: 'Description',
    }),
    ingress: defaulted(ingressRules, [], 'What may come in.'),
    egress: optional(egressRules, 'What may go out; by default everything.'),
    otherRules: defaulted(
      oneOf('remove', 'keep'),
      'remove',
      'What becomes of rules that trueup did not make. Those that another stack claims always stay.',
      { change: 'uncompared' },
    ),
  },
});
