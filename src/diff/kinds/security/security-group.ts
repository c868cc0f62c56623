import { stackNames } from '../../../model/desired.js';
import type { Id } from '../../../model/id.js';
import type { Fields } from '../../../model/kinds/index.js';
import { ipv6Of } from '../../../model/kinds/network/ranges.js';
import { DIRECTIONS, type Direction, defaultEgress } from '../../../model/kinds/security/rules.js';
import { securityGroup as model } from '../../../model/kinds/security/security-group.js';
import { writeSettings } from '../../../model/setting.js';
import type { Resource } from '../../../model/snapshot.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import type { Scope } from '../../contract/scope.js';
import { tagSpecifications } from '../../contract/tags.js';
import { refuseDeleting, warnOfAdopting } from '../network/built-in.js';
import { hasIpv6 } from '../network/vpc-ranges.js';
import { diffRules, type GroupView, observeRules } from './claims.js';
import { changeRulesAroundIpv6 } from './ipv6.js';
import { describeRule, resolveRules, ruleSet, showRules } from './rules.js';
import { addAndRevoke } from './steps.js';

const GENERATED_DESCRIPTION = /^\w+\/\S+ in \S+$/;

const defaultEgressIn = (vpc: Id | undefined, scope: Scope) => defaultEgress(hasIpv6(scope.withId('Vpc', vpc)));

/** Without `live`, the group is as AWS will create it. */
const viewOf = (
  live: Resource<'SecurityGroup'> | undefined,
  wanted: Fields<'SecurityGroup'>,
  scope: Scope,
): GroupView => ({
  group: live?.id ?? scope.node.id,
  rules:
    live?.facts.rules ??
    defaultEgressIn(wanted.vpc, scope).map((rule) => ({ ...rule, direction: 'egress', claims: {} })),
  stacks: stackNames(scope.graph.desired.stack),
  role: wanted.otherRules === 'keep' ? 'shared' : 'whole',
});

export const securityGroup: KindDiff<'SecurityGroup'> = {
  sharing: 'shared',
  ownership: ec2Tags,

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

  observe: (live, wanted, scope) => ({ ...live.fields, ...observeRules(viewOf(live, wanted, scope), wanted) }),

  leftBehind(live, wanted, scope) {
    const { description } = live.fields;
    const isLost = description && description !== wanted.description && !GENERATED_DESCRIPTION.test(description);
    const foreign = DIRECTIONS.flatMap(
      (direction) => diffRules(viewOf(live, wanted, scope), wanted, direction).foreign,
    );
    return [
      ...(isLost ? [`the description "${description}"`] : []),
      ...foreign.map((rule) => `the ${rule.direction} rule ${describeRule(rule, rule.direction)}`),
    ];
  },

  withOpenings(wanted, openings) {
    const going = (way: Direction) =>
      ruleSet([
        ...wanted[way],
        ...openings.flatMap(({ direction = 'ingress', rule }) => (direction === way ? rule : [])),
      ]);
    return { ...wanted, ingress: going('ingress'), egress: going('egress') };
  },

  create(wanted, steps) {
    const input = {
      ...writeSettings(model.fields, wanted),
      GroupName: steps.awsName,
      Description: wanted.description,
      VpcId: wanted.vpc,
      TagSpecifications: tagSpecifications(steps.tags, 'security-group'),
    };
    // Its first rules depend on whether the VPC has IPv6.
    steps.create('ec2:CreateSecurityGroup', input, { occupies: wanted.vpc && [ipv6Of(wanted.vpc)] });
    return observeRules(viewOf(undefined, wanted, steps), wanted);
  },

  update(_, wanted, steps) {
    if (steps.live?.awsName === 'default') warnOfAdopting('default group', steps);
    changeRulesAroundIpv6(viewOf(steps.live, wanted, steps), wanted, steps);
  },

  delete({ id, awsName, facts }, steps) {
    if (awsName === 'default') refuseDeleting('default group', steps);
    // Groups that name each other can only go once those rules have.
    for (const direction of DIRECTIONS) {
      const present = facts.rules.filter((rule) => rule.direction === direction);
      const revoked = present.filter(({ peer }) => peer !== id && steps.graph.isRetiring(peer));
      addAndRevoke({ group: id, direction, present, added: [], revoked }, steps);
    }
    steps.delete('ec2:DeleteSecurityGroup', { GroupId: id });
  },

  show: showRules,
  hidden: ['description', 'otherRules'],

  draw(network, { vpc }, scope) {
    const { id, current } = scope.node;
    if (vpc && !current) network.groups[id] = { vpc, ingress: [], egress: defaultEgressIn(vpc, scope) };
  },

  derivedRules: ({ ingress }, { node }) =>
    ingress.flatMap((rule) => (rule.isDerived ? [{ group: node.id, rule }] : [])),
};
