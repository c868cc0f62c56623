import { addressOf } from '../../../model/address.js';
import { stackNames } from '../../../model/desired.js';
import { PLAIN_LIFECYCLE } from '../../../model/kind.js';
import { DIRECTIONS, type Direction, type LiveRule, type Rule, ruleKey } from '../../../model/kinds/security/rules.js';
import type { Graph } from '../../contract/graph.js';
import type { KindDiff } from '../../contract/kind.js';
import { recordInParent } from '../../contract/ownership.js';
import type { Scope } from '../../contract/scope.js';
import { dropClaims, observeRules, type RuleHolding, syncRules } from './claims.js';
import { type RuleSets, resolveRules, showRules } from './rules.js';

const NO_RULES: RuleSets = { ingress: [], egress: [] };

const keyIn = (group: string, direction: Direction, rule: Rule) => `${group} ${direction} ${ruleKey(rule)}`;

/** A stack has one claim on a rule. Of the resources that want it, the first by address holds that claim. */
function claimants(graph: Graph): Map<string, string> {
  const wants = graph
    .declaredOf('SecurityGroupRules')
    .flatMap(({ address, wanted }) =>
      DIRECTIONS.flatMap(
        (direction) =>
          wanted?.[direction].map((rule) => [keyIn(wanted.group, direction, rule), address] as const) ?? [],
      ),
    );
  return new Map(wants.reverse());
}

function holding(group: string, record: string | undefined, scope: Scope): RuleHolding {
  const { graph } = scope;
  const [found] = group ? graph.inquiry.find('full', { kind: 'SecurityGroup' as const, key: group }) : [];
  const isRecorded = ({ claims }: LiveRule) =>
    stackNames(graph.desired.stack).some((stack) => claims[stack]?.split(' ')[0] === record);
  return { group, live: found?.facts.rules ?? [], tenure: 'guest', isMine: isRecorded };
}

/** Leaves out what another resource of the stack now holds the claim for. */
function ownShare(all: RuleHolding, wanted: RuleSets, scope: Scope): [RuleHolding, RuleSets] {
  const holders = scope.graph.index(claimants);
  const share = (direction: Direction) =>
    wanted[direction].filter((rule) => holders.get(keyIn(all.group, direction, rule)) === scope.node.address);
  const isMine = (rule: LiveRule) =>
    Boolean(all.isMine?.(rule)) && !holders.has(keyIn(all.group, rule.direction, rule));
  return [
    { ...all, isMine },
    { ingress: share('ingress'), egress: share('egress') },
  ];
}

export const securityGroupRules: KindDiff<'SecurityGroupRules'> = {
  ownership: recordInParent(({ fields, owner }, steps) => {
    const [{ live, isMine }] = ownShare(holding(fields.group, owner?.address, steps), NO_RULES, steps);
    dropClaims(
      live.filter((rule) => isMine?.(rule)),
      stackNames(steps.graph.desired.stack),
      steps,
    );
  }),
  isUnchecked: true,

  resolve(spec, scope) {
    const { id: group, node } = scope.one(spec.group);
    if (node) scope.refuse(spec.group.at, `${node.address} is this stack's own group.`, 'Declare the rules in it.');
    return { group, ingress: resolveRules(spec.ingress, scope), egress: resolveRules(spec.egress, scope) };
  },

  observe: ({ fields: { group }, owner }, wanted, scope) => ({
    group,
    ...observeRules(holding(group, owner?.address, scope), wanted, scope),
  }),

  declareOpenings: (group, rules) => ({
    kind: 'SecurityGroupRules',
    address: addressOf('SecurityGroupRules', group),
    name: group,
    spec: {
      group: { refersTo: 'SecurityGroup', id: group, at: '' },
      ingress: rules.map(({ peer, description, isDerived, ...traffic }) => ({
        traffic: [traffic],
        peers: [peer],
        description,
        isDerived,
      })),
      egress: [],
      lifecycle: PLAIN_LIFECYCLE,
    },
  }),

  // There is nothing to create but the rules.
  create: ({ group }) => ({ group, ...NO_RULES }),

  update: (_, wanted, steps) =>
    syncRules(...ownShare(holding(wanted.group, steps.live?.owner?.address, steps), wanted, steps), steps),

  delete: ({ fields, owner }, steps) =>
    syncRules(...ownShare(holding(fields.group, owner?.address, steps), NO_RULES, steps), steps),

  show: showRules,
};
