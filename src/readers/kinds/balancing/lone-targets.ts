/** What has to be known of a function or a load balancer that is a target. */
import { ignoring } from '../../../aws/errors.js';
import { listHealth } from '../../../aws/listings.js';
import { isRecord, sortBy } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { stringsIn, valueAt } from '../../../model/json.js';
import { BALANCING_PRINCIPAL, type FunctionPermission } from '../../../model/kinds/balancing/functions.js';
import { isDraining } from '../../../model/kinds/balancing/targets.js';
import { matchesPattern } from '../../../model/reference.js';
import type { Answer } from '../../../model/snapshot.js';
import type { Reading } from '../../reader.js';
import { listTargetGroups } from './listings.js';

function toPermission(statement: unknown): FunctionPermission[] {
  const textsAt = (key: string) => stringsIn(valueAt(statement, key));
  const has = (key: string, value: string) => textsAt(key).some((pattern) => matchesPattern(value, pattern));
  if (!has('Effect', 'Allow') || !has('Principal', BALANCING_PRINCIPAL) || !has('Action', 'lambda:InvokeFunction'))
    return [];
  const sources = Object.values(valueAt(statement, 'Condition') ?? {})
    .filter(isRecord)
    .flatMap(Object.entries)
    .flatMap(([key, values]) => (key.toLowerCase() === 'aws:sourcearn' ? stringsIn(values) : []));
  return [{ id: textsAt('Sid').join(), sources: sources.length > 0 ? sources : ['*'] }];
}

/** Lambda answers alike for a function that has no policy and for one that does not exist. */
export async function readFunctionPermissions(FunctionName: string, { aws }: Reading): Promise<FunctionPermission[]> {
  const reply = await aws.call('lambda:GetPolicy', { FunctionName }).catch(ignoring('ResourceNotFoundException'));
  const statements = [valueAt(JSON.parse(reply?.Policy ?? '{}'), 'Statement') ?? []].flat();
  return sortBy(statements.flatMap(toPermission), ({ id }) => id);
}

export async function readGroupsInFront(balancers: Id[], reading: Reading): Promise<Answer<'groupsInFront'>[]> {
  const groups = (await listTargetGroups(reading)).filter(({ TargetType }) => TargetType === 'alb');
  const reads = groups.map(async ({ TargetGroupArn: group }) => {
    const targets = (await listHealth(reading.aws, group).catch(ignoring('TargetGroupNotFound'))) ?? [];
    return targets.filter((target) => !isDraining(target)).map(({ id, port }) => ({ id, group, port }));
  });
  const found = sortBy((await Promise.all(reads)).flat(), ({ group }) => group);
  return balancers.map((balancer) => found.flatMap(({ id, ...place }) => (id === balancer ? place : [])));
}
