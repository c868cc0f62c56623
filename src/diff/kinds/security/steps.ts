/** The calls that add, reword and revoke rules. */

import type { Id } from '../../../model/id.js';
import { type Direction, groupsNamedIn, idsHeldBy, type Rule, ruleKey } from '../../../model/kinds/security/rules.js';
import type { Network } from '../../../model/network.js';
import type { Tags } from '../../../model/tags.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { tagSpecifications } from '../../contract/tags.js';
import type { ExistingRule } from '../../sets/ip-permissions.js';
import { settlingToClose } from '../balancing/targets/in-use.js';
import { mayNeed } from '../balancing/targets/unread.js';
import { inBatches, type Turnover } from './quota.js';
import { describeRule, toPermission } from './rules.js';

const SUFFIX = { ingress: 'Ingress', egress: 'Egress' } as const;

interface RuleChanges extends Turnover {
  group: Id;
  /** The tags of the new rules. */
  claim?: Tags | undefined;
}

export const idsOf = (rules: ExistingRule[]): Id[] => rules.flatMap(({ id }) => id ?? []);

function describe(rules: Rule[], direction: Direction, steps: Drafter): string {
  if (rules.length > 2) return `${rules.length} ${direction} rules`;
  return rules.map((rule) => describeRule({ ...rule, peer: steps.label(rule.peer) }, direction)).join(' and ');
}

const redrawing = (group: Id, direction: Direction, added: Rule[], revoked: Rule[]) => (network: Network) => {
  const found = network.groups[group];
  const gone = new Set(revoked.map(ruleKey));
  if (found)
    network.groups[group] = {
      ...found,
      [direction]: [...found[direction].filter((rule) => !gone.has(ruleKey(rule))), ...added],
    };
};

function authorize({ group, direction, claim }: RuleChanges, rules: Rule[], steps: Drafter, after?: Draft): Draft {
  const input = {
    GroupId: group,
    IpPermissions: rules.map(toPermission),
    TagSpecifications: claim && tagSpecifications(claim, 'security-group-rule'),
  };
  const summary = `allow ${describe(rules, direction, steps)}`;
  return steps.call(summary, `ec2:AuthorizeSecurityGroup${SUFFIX[direction]}`, input, {
    stage: 'open',
    after: [after],
    touches: [group, ...groupsNamedIn(rules)],
    redraws: redrawing(group, direction, rules, []),
  });
}

export function reword({ group, direction }: RuleChanges, rules: Rule[], steps: Drafter): void {
  if (rules.length === 0) return;
  const input = { GroupId: group, IpPermissions: rules.map(toPermission) };
  steps.call('change the descriptions of rules', `ec2:UpdateSecurityGroupRuleDescriptions${SUFFIX[direction]}`, input);
}

/** Another stack may have claimed a rule since the plan was made, and this stack's lock does not hold it back. */
function recheckClaims(group: Id, rules: ExistingRule[], steps: Drafter, order: Relations): Draft | undefined {
  const claimed = rules.filter(({ claims }) => Object.keys(claims).length > 0);
  if (claimed.length === 0) return undefined;
  const claimants = Object.fromEntries(claimed.map(({ id, claims }) => [id, Object.keys(claims).sort()]));
  return steps.wait('check that no other stack has claimed the rules', 'claimsUnchanged', { group, claimants }, order);
}

function revoke(changes: RuleChanges, rules: ExistingRule[], steps: Drafter, { stage, after = [] }: Relations): Draft {
  const { group, direction } = changes;
  const isLive = rules.every(({ id }) => id);
  const which = isLive ? { SecurityGroupRuleIds: idsOf(rules) } : { IpPermissions: rules.map(toPermission) };
  if (isLive) steps.graph.need(mayNeed(rules, steps.graph));
  const settles = isLive ? settlingToClose(group, rules, direction, steps) : undefined;
  const order = { stage, after, settles, touches: [group, ...groupsNamedIn(rules)] };
  const recheck = recheckClaims(group, rules, steps, order);
  return steps.call(
    `revoke ${describe(rules, direction, steps)}`,
    `ec2:RevokeSecurityGroup${SUFFIX[direction]}`,
    { GroupId: group, ...which },
    {
      ...order,
      after: [...after, recheck],
      releases: idsHeldBy(rules),
      redraws: redrawing(group, direction, [], rules),
    },
  );
}

export function addAndRevoke(changes: RuleChanges, steps: Drafter, earlier: Turnover[] = []): void {
  let last: Draft | undefined;
  for (const batch of inBatches(changes, earlier, steps)) {
    if ('added' in batch) last = authorize(changes, batch.added, steps, last);
    // With no stage, a revocation may precede later additions without counting as downtime.
    else
      last = revoke(changes, batch.revoked, steps, { after: [last], stage: batch.isUnrelated ? undefined : 'close' });
  }
}
