/** What only some plans need to know about instances. */
import { ignoring } from '../../../aws/errors.js';
import { listBy } from '../../../aws/filters.js';
import type { Id } from '../../../model/id.js';
import type { Protections } from '../../../model/kinds/machines/instance.js';
import { fingerprint, type UserData } from '../../../model/kinds/machines/user-data.js';
import type { Reading } from '../../reader.js';

export async function readUserData(InstanceId: Id, { aws }: Reading): Promise<UserData | null> {
  const { UserData } = await aws.call('ec2:DescribeInstanceAttribute', { InstanceId, Attribute: 'userData' });
  return UserData?.Value ? fingerprint(Buffer.from(UserData.Value, 'base64')) : null;
}

export async function readProfileAssociations(ids: Id[], { aws }: Reading): Promise<(Id | null)[]> {
  const found = await listBy('instance-id', ids, (Filters) =>
    aws.list('ec2:DescribeIamInstanceProfileAssociations', { Filters }, (page) => page.IamInstanceProfileAssociations),
  );
  const current = found.filter(({ State }) => State === 'associated' || State === 'associating');
  return ids.map((id) => current.find(({ InstanceId }) => InstanceId === id)?.AssociationId ?? null);
}

/** For `catch`: a new instance can be in one reply and missing from the next. */
export const ignoreUnlisted = ignoring('InvalidInstanceID.NotFound');

export async function readProtections(InstanceId: Id, { aws }: Reading): Promise<Protections> {
  const [termination, stop] = await Promise.all([
    aws.call('ec2:DescribeInstanceAttribute', { InstanceId, Attribute: 'disableApiTermination' }).catch(ignoreUnlisted),
    aws.call('ec2:DescribeInstanceAttribute', { InstanceId, Attribute: 'disableApiStop' }).catch(ignoreUnlisted),
  ]);
  return {
    termination: termination?.DisableApiTermination?.Value ?? false,
    stop: stop?.DisableApiStop?.Value ?? false,
  };
}
