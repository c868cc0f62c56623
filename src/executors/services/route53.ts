import type { Aws } from '../../aws/aws.js';
import { having } from '../../aws/replies.js';
import { idInPath, listRecordSets } from '../../aws/route53.js';
import type { ActionOf } from '../../model/actions.js';
import { asId } from '../../model/id.js';
import { differs } from '../../model/json.js';
import { comparableSet, keyOfSet } from '../../model/kinds/dns/record-sets.js';
import type { Policies, Sent } from '../policy.js';

/** Stands for the id of a change whose reply was lost. No read gives it again. */
export const UNKNOWN_CHANGE = asId('unknown');

/** Whether the zone is as the batch leaves it. */
async function isApplied(aws: Aws, { HostedZoneId, ChangeBatch }: Sent<'route53:ChangeResourceRecordSets'>) {
  const found = new Map((await listRecordSets(aws, HostedZoneId)).map((set) => [keyOfSet(set), comparableSet(set)]));
  const outcomes = (ChangeBatch.Changes ?? []).map(({ Action, ResourceRecordSet }) => {
    const set = having(ResourceRecordSet, 'Name', 'Type');
    return [keyOfSet(set), Action === 'DELETE' ? undefined : comparableSet(set)] as const;
  });
  // Of a deletion and a creation of the same set, the map keeps the later.
  return [...new Map(outcomes)].every(([key, set]) => !differs(found.get(key), set));
}

export const ROUTE_53: Policies<ActionOf<'route53'>> = {
  'route53:ChangeResourceRecordSets': {
    resend: 'refused',
    refusals: ['InvalidChangeBatch'],
    find: async (aws, input) => ((await isApplied(aws, input)) ? { id: UNKNOWN_CHANGE } : undefined),
    outputs: ({ ChangeInfo }) => ({ id: idInPath(having(ChangeInfo, 'Id').Id) }),
    advice: [
      [
        /already exists|was not found|do not match|conflict/,
        'Someone changed this name after the plan was made, and their record stands. Plan again, which says how to adopt it.',
      ],
    ],
  },
};
