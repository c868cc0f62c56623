/** IAM deletes a role whatever runs with it, so this search is all that keeps machines from losing theirs. */
import { equalTo } from '../../aws/filters.js';
import { listInstances } from '../../aws/listings.js';
import type { Id } from '../../model/id.js';
import { iamName, isSameName, profileArnOf } from '../../model/kinds/identity/names.js';
import { poolId } from '../../model/kinds/pools/auto-scaling-group.js';
import { fromAwsTags } from '../../model/tags.js';
import { ignoreMissing } from '../kinds/identity/role.js';
import { POOL_TAG } from '../kinds/machines/instance.js';
import { readLaunchSettings } from '../kinds/machines/machine-sources.js';
import { listPools } from '../kinds/pools/pools.js';
import type { Reading } from '../reader.js';
import { type Holding, holding, idsOf, type Search } from './search.js';

const namedBy = (profile: string | undefined, roles: Id[]) => roles.filter((role) => isSameName(role, profile));

/** Some emulators have no filter on the profile, so the region's machines are sifted here. */
async function machines(roles: Id[], { aws }: Reading): Promise<Holding[]> {
  const alive = equalTo('instance-state-name', ['pending', 'running', 'stopping', 'stopped']);
  return (await listInstances(aws, [alive])).map(({ InstanceId, IamInstanceProfile, Tags }) => {
    const pool = fromAwsTags(Tags)[POOL_TAG];
    return {
      ids: [InstanceId, ...(pool ? [poolId(pool)] : [])],
      description: `instance ${InstanceId}`,
      holds: namedBy(IamInstanceProfile?.Arn, roles),
    };
  });
}

/** A pool that is empty now needs the profile for its next launch. */
async function pools(roles: Id[], reading: Reading): Promise<Holding[]> {
  const reads = (await listPools(reading)).map(async ({ AutoScalingGroupName: name }) => {
    const launched = await readLaunchSettings({ from: 'autoScalingGroup', name }, reading);
    const holds = namedBy(launched?.machine.instanceProfile, roles);
    return { ids: [poolId(name)], description: `Auto Scaling group ${name}`, holds };
  });
  return Promise.all(reads);
}

async function otherProfiles(role: Id, { aws }: Reading): Promise<Holding[]> {
  const input = { RoleName: iamName(role) };
  const profiles = await aws
    .list('iam:ListInstanceProfilesForRole', input, (page) => page.InstanceProfiles, ['Arn'])
    .catch(ignoreMissing);
  const others = profiles?.filter(({ Arn }) => Arn !== profileArnOf(role)) ?? [];
  return others.map(({ Arn }) => holding('instance profile', Arn, [role]));
}

export const roleUsers: Search = async (ids, reading) => {
  const roles = idsOf('Role', ids);
  if (roles.length === 0) return [];
  const reads = [machines(roles, reading), pools(roles, reading), ...roles.map((role) => otherProfiles(role, reading))];
  return (await Promise.all(reads)).flat();
};
