/** A shared listener has no lock and no conditional write, so a guest looks again for what others did meanwhile. */
import { listRulesInOrder } from '../../aws/listings.js';
import { certificateClaimsIn } from '../../model/kinds/balancing/claims.js';
import { hides } from '../../model/kinds/balancing/overlap.js';
import { fromAwsTags } from '../../model/tags.js';
import { StepError } from '../job.js';
import type { Watches } from './watch.js';

export const GUEST_WATCHES = {
  certificateUnclaimed: {
    seconds: 0,
    async pending({ listener, certificate, except }, { aws }) {
      const { TagDescriptions } = await aws.call('elbv2:DescribeTags', { ResourceArns: [listener] });
      const claims = certificateClaimsIn(fromAwsTags(TagDescriptions?.[0]?.Tags));
      const rival = claims.find((one) => one.certificate === certificate && !except.includes(one.owner.stack));
      if (rival)
        throw new StepError(`The stack "${rival.owner.stack}" has just claimed ${certificate}, so it has to stay.`);
      return undefined;
    },
  },

  rulesInForce: {
    seconds: 300,
    async pending({ listener, changed, own }, { aws }) {
      const rules = await listRulesInOrder(aws, listener);
      const fresh = rules.filter(({ arn }) => changed.includes(arn));
      if (fresh.length < changed.length) return 'a new rule is not listed yet';
      for (const other of rules.filter(({ arn }) => !changed.includes(arn) && !own.includes(arn))) {
        for (const rule of fresh) {
          const [first, second] = rule.priority < other.priority ? [rule, other] : [other, rule];
          if (!hides(first.conditions, second.conditions)) continue;
          const cause = `Someone else has just added the rule at priority ${other.priority}`;
          throw new StepError(
            first === rule
              ? `${cause}, which this stack's at ${rule.priority} hides. Plan again.`
              : `${cause}, which hides this stack's at ${rule.priority}. The next plan names its owner.`,
          );
        }
      }
      return undefined;
    },
  },
} satisfies Partial<Watches>;
