import type { Fields } from '../../../model/kinds/index.js';
import { DIRECTIONS, type LiveRule } from '../../../model/kinds/security/rules.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import type { Scope } from '../../contract/scope.js';
import { tagSpecifications } from '../../contract/tags.js';
import { observeRules, othersRules, type RuleHolding, syncRules } from './claims.js';
import { defaultEgress, describeRule, resolveRules, ruleSet, showRules } from './rules.js';
import { draftRuleChanges } from './steps.js';

const defaultEgressIn = (vpc: string, scope: Scope) =>
  defaultEgress(scope.withId('Vpc', vpc)?.live?.facts.hasIpv6 ?? false);

const holding = (group: string, live: LiveRule[], { otherRules }: Fields<'SecurityGroup'>): RuleHolding => ({
  group,
  live,
  tenure: otherRules === 'keep' ? 'shared' : 'whole',
});

export const securityGroup: KindDiff<'SecurityGroup'> = {
  ownership: ec2Tags,
  isUnchecked: true,

  resolve(spec, scope) {
    const { vpc } = scope;
    return {
      vpc,
      description:
        spec.description || `${scope.node.parent ?? scope.node.address} in ${scope.graph.desired.stack.name}`,
      ingress: resolveRules(spec.ingress, scope),
      egress: spec.egress ? resolveRules(spec.egress, scope) : defaultEgressIn(vpc, scope),
      otherRules: spec.otherRules,
    };
  },

  observe: ({ id, fields, facts }, wanted, scope) => ({
    ...fields,
    ...observeRules(holding(id, facts.rules, wanted), wanted, scope),
  }),

  leftBehind({ id, fields: { description }, facts }, scope) {
    const { wanted } = scope.node;
    if (!wanted) return [];
    const isGenerated = /^\w+\/\S+ in \S+$/.test(description);
    return [
      ...(description === wanted.description || isGenerated ? [] : [`the description "${description}"`]),
      ...othersRules(holding(id, facts.rules, wanted), wanted, scope).map(
        (rule) => `the ${rule.direction} rule ${describeRule(rule, rule.direction)}`,
      ),
    ];
  },

  withOpenings: (wanted, rules) => ({ ...wanted, ingress: ruleSet([...wanted.ingress, ...rules]) }),

  create(wanted, steps) {
    const input = {
      GroupName: steps.awsName,
      Description: wanted.description,
      VpcId: wanted.vpc,
      TagSpecifications: tagSpecifications(steps.tags, 'security-group'),
    };
    steps.call('create', 'ec2:CreateSecurityGroup', input, { produces: steps.id });
    return { ...wanted, ingress: [], egress: defaultEgressIn(wanted.vpc, steps) };
  },

  update(existing, wanted, steps) {
    const innate = existing.egress.map((rule): LiveRule => ({ ...rule, id: '', direction: 'egress', claims: {} }));
    syncRules(holding(steps.id, steps.live?.facts.rules ?? innate, wanted), wanted, steps);
  },

  delete({ id, facts }, steps) {
    // Groups that name each other can only go once those rules have.
    for (const direction of DIRECTIONS) {
      const present = facts.rules.filter((rule) => rule.direction === direction);
      const revoked = present.filter(({ peer }) => peer !== id && steps.graph.isRetiring(peer));
      draftRuleChanges({ group: id, direction, present, added: [], revoked }, steps);
    }
    steps.call('delete', 'ec2:DeleteSecurityGroup', { GroupId: id }, { deletes: [id], after: [...steps.drafts] });
  },

  show: (fields) => ({ ...showRules(fields), description: undefined, otherRules: undefined }),
};
