/** A group whose VPC gains IPv6. */
import { ANYWHERE_V6 } from '../../../model/cidr.js';
import type { Fields } from '../../../model/kinds/index.js';
import { ipv6Of } from '../../../model/kinds/network/ranges.js';
import { defaultEgress, isUneditedEgress } from '../../../model/kinds/security/rules.js';
import { relate } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { groupsExpectIpv6 } from '../network/keys.js';
import { gainsIpv6 } from '../network/vpc-ranges.js';
import { changeRules, type GroupView } from './claims.js';
import { addAndRevoke } from './steps.js';

/**
 * As a VPC gets IPv6, AWS opens each group that has only its first egress rule to `::/0`. No read tells when it has, so
 * such a group gets the rule beforehand, and loses it afterwards if it is not wanted.
 */
export function changeRulesAroundIpv6(
  view: GroupView,
  wanted: Fields<'SecurityGroup'>,
  steps: Drafter<'SecurityGroup'>,
): void {
  const vpc = steps.live && steps.withId('Vpc', wanted.vpc);
  const present = view.rules.filter(({ direction }) => direction === 'egress');
  const added =
    gainsIpv6(vpc) && isUneditedEgress(present) ? defaultEgress(true).filter(({ peer }) => peer === ANYWHERE_V6) : [];
  const drafted = steps.fromNow();
  steps.changing('egress', () =>
    addAndRevoke({ group: view.group, direction: 'egress', present, added, revoked: [] }, steps),
  );
  const early = drafted();
  const rules = [...view.rules, ...added.map((rule) => ({ ...rule, direction: 'egress' as const, claims: {} }))];
  changeRules({ ...view, rules }, wanted, steps);
  if (!vpc) return;
  for (const draft of drafted()) {
    const call = 'call' in draft.work ? draft.work.call : '';
    if (early.includes(draft)) relate(draft, { readies: [groupsExpectIpv6(vpc.id)] });
    else if (call.endsWith('Egress')) relate(draft, { uses: [ipv6Of(vpc.id)] });
  }
}
