import { addressOf } from '../../../model/address.js';
import { groupBy } from '../../../model/collections.js';
import { stackNames } from '../../../model/desired.js';
import type { Id } from '../../../model/id.js';
import { PLAIN_LIFECYCLE } from '../../../model/kind.js';
import { DIRECTIONS, type Direction, type Rule, ruleKey } from '../../../model/kinds/security/rules.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Graph, Node } from '../../contract/graph.js';
import type { KindDiff } from '../../contract/kind.js';
import { marksItself } from '../../contract/ownership.js';
import { withOthersGroups } from '../balancing/targets/unread.js';
import { changeRules, diffRules, dropClaims, type GroupView, observeRules } from './claims.js';
import { type RuleSets, resolveRules, showRules } from './rules.js';

type Live = Resource<'SecurityGroupRules'>;

const NO_RULES: RuleSets = { ingress: [], egress: [] };

const keyIn = (group: Id, direction: Direction, rule: Rule) => `${group} ${direction} ${ruleKey(rule)}`;

/** A stack has one claim on a rule. Of the nodes that want the rule, the first by address is to hold that claim. */
function claimants(graph: Graph): Map<string, Node> {
  const wishes = graph.declaredOf('SecurityGroupRules').flatMap((node) => {
    const { wanted } = node;
    if (!wanted) return [];
    return DIRECTIONS.flatMap((way) => wanted[way].map((rule) => [keyIn(wanted.group, way, rule), node] as const));
  });
  return new Map(wishes.reverse());
}

const claimantOf = (group: Id, direction: Direction, rule: Rule, graph: Graph) =>
  graph.index(claimants).get(keyIn(group, direction, rule));

/** The resource holds the claims that record its address. One that is new holds none. */
function viewOf(group: Id, live: Live | undefined, graph: Graph): Required<GroupView> {
  const [found] = group ? graph.inquiry.find('full', { kind: 'SecurityGroup' as const, key: group }) : [];
  const stacks = stackNames(graph.desired.stack);
  const isOwnRecord = (record: string | undefined) => record && record.split(' ')[0] === live?.owner?.address;
  return {
    group,
    rules: found?.facts.rules ?? [],
    stacks,
    role: 'guest',
    holdsClaim: ({ claims }) => stacks.some((stack) => isOwnRecord(claims[stack])),
  };
}

/** Like `viewOf`, but a rule that any resource of the stack wants is not this one's to give up. */
function viewToChange(group: Id, live: Live | undefined, graph: Graph): Required<GroupView> {
  const view = viewOf(group, live, graph);
  return { ...view, holdsClaim: (rule) => view.holdsClaim(rule) && !claimantOf(group, rule.direction, rule, graph) };
}

/** Of the rules that a node wants, those whose claims it is to hold. */
function shareOf(node: Node, wanted: Live['fields'], graph: Graph): RuleSets {
  const share = (direction: Direction) =>
    wanted[direction].filter((rule) => claimantOf(wanted.group, direction, rule, graph) === node);
  return { ingress: share('ingress'), egress: share('egress') };
}

/** By group and direction, the diff of each node there, in the order of their addresses. */
function diffsByGroup(graph: Graph) {
  const diffs = graph.declaredOf('SecurityGroupRules').flatMap((node) => {
    const { current, wanted } = node;
    if (!wanted) return [];
    const [view, share] = [viewToChange(wanted.group, current, graph), shareOf(node, wanted, graph)];
    return DIRECTIONS.map((direction) => ({ node, group: view.group, ...diffRules(view, share, direction) }));
  });
  return groupBy(diffs, ({ group, direction }) => `${group} ${direction}`);
}

/** What the nodes that get a group's free room before this one add and revoke there. */
function earlierDiffs(node: Node, group: Id, direction: Direction, graph: Graph) {
  const diffs = graph.index(diffsByGroup).get(`${group} ${direction}`) ?? [];
  const position = diffs.findIndex((diff) => diff.node === node);
  return diffs.slice(0, position).filter(({ added }) => added.length > 0);
}

export const securityGroupRules: KindDiff<'SecurityGroupRules'> = {
  concerns: ({ graph }) => [...graph.unreadOf('SecurityGroupRules'), ...withOthersGroups(graph)],
  ownership: marksItself((live, steps) => {
    const { rules, holdsClaim, stacks } = viewToChange(live.fields.group, live, steps.graph);
    dropClaims(rules.filter(holdsClaim), stacks, steps);
  }),

  resolve(spec, scope) {
    const { id: group, node } = scope.one(spec.group);
    if (node) scope.refuse(spec.group.at, `${node.address} is this stack's own group.`, 'Declare the rules in it.');
    return { group, ingress: resolveRules(spec.ingress, scope), egress: resolveRules(spec.egress, scope) };
  },

  observe(live, wanted, { graph }) {
    const { group } = live.fields;
    return { group, ...observeRules(viewOf(group, live, graph), wanted) };
  },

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

  // There is nothing to create but the rules, and the group may have some of those already.
  create: (wanted, { graph }) => observeRules(viewOf(wanted.group, undefined, graph), wanted),

  update(existing, wanted, steps) {
    const { graph, node, live } = steps;
    const { group } = wanted;
    const earlier = (direction: Direction) => earlierDiffs(node, group, direction, graph);
    changeRules(viewToChange(group, live, graph), shareOf(node, wanted, graph), steps, earlier);
    for (const direction of DIRECTIONS) {
      // Another node's steps see to a rule whose claim that node is to hold.
      const isAnothers = (rule: Rule) => (claimantOf(group, direction, rule, graph) ?? node) !== node;
      if ([...existing[direction], ...wanted[direction]].some(isAnothers)) steps.needsNoStep(direction);
    }
  },

  delete: (live, steps) => changeRules(viewToChange(live.fields.group, live, steps.graph), NO_RULES, steps),

  show: showRules,

  derivedRules: ({ group, ingress }) => ingress.flatMap((rule) => (rule.isDerived ? [{ group, rule }] : [])),
};
