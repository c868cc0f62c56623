/** The load balancing APIs have no filters and give no tags in lists, so everything is listed and its tags read. */
import { hasCode } from '../../../aws/errors.js';
import type { Kind } from '../../../model/address.js';
import { chunks } from '../../../model/collections.js';
import { asId, type Id } from '../../../model/id.js';
import type { Attributes } from '../../../model/kinds/balancing/attributes.js';
import { type AwsTag, fromAwsTags, type Tags } from '../../../model/tags.js';
import { type Found, type IsSought, listWhole, type Reader, type Reading } from '../../reader.js';

const MOST_TAG_READS = 20;

export const listBalancers = ({ aws }: Reading) =>
  aws.list('elbv2:DescribeLoadBalancers', { PageSize: 400 }, (page) => page.LoadBalancers, [
    'LoadBalancerArn',
    'VpcId',
  ]);

export const listTargetGroups = ({ aws }: Reading) =>
  aws.list('elbv2:DescribeTargetGroups', { PageSize: 400 }, (page) => page.TargetGroups, ['TargetGroupArn']);

/** The Classic API knows only names, so each is given the ARN that IAM knows it by. */
export async function listClassicBalancers({ aws }: Reading) {
  const [prefix, found] = await Promise.all([
    aws.arn('elasticloadbalancing', 'loadbalancer/'),
    aws.list('elb:DescribeLoadBalancers', { PageSize: 400 }, (page) => page.LoadBalancerDescriptions, [
      'LoadBalancerName',
      'VPCId',
      'DNSName',
    ]),
  ]);
  return found.map((balancer) => ({ ...balancer, arn: asId(prefix + balancer.LoadBalancerName) }));
}

/** Tags by id. One id that has vanished since it was listed fails its whole batch, which is then halved to find that id. */
export async function readTagsInBatches<Key extends string>(
  ids: Key[],
  read: (batch: Key[]) => Promise<[Key, AwsTag[] | undefined][]>,
): Promise<Map<Key, Tags>> {
  const readSurvivors = (batch: Key[]): ReturnType<typeof read> =>
    read(batch).catch(async (error) => {
      if (!hasCode(error, 'LoadBalancerNotFound', 'TargetGroupNotFound', 'ListenerNotFound', 'RuleNotFound'))
        throw error;
      if (batch.length === 1) return [];
      return (await Promise.all(chunks(batch, Math.ceil(batch.length / 2)).map(readSurvivors))).flat();
    });
  const found = await Promise.all(chunks(ids.toSorted(), MOST_TAG_READS).map(readSurvivors));
  return new Map(found.flat().map(([id, tags]) => [id, fromAwsTags(tags)]));
}

export const readElbv2Tags = ({ aws }: Reading, arns: Id[]) =>
  readTagsInBatches(arns, async (ResourceArns) => {
    const { TagDescriptions = [] } = await aws.call('elbv2:DescribeTags', { ResourceArns });
    const tags = new Map(TagDescriptions.map(({ ResourceArn, Tags }) => [ResourceArn, Tags]));
    return ResourceArns.map((arn) => [arn, tags.get(arn)]);
  });

/** Attributes have the shape of tags. */
export const fromAwsAttributes = (attributes: AwsTag[] | undefined): Attributes => fromAwsTags(attributes);

/**
 * A reader's `list` and `among`, from a list that has no tags. A reading keeps the tags, so that none is read twice in
 * another batch.
 */
export function withTagsApart<K extends Kind>(
  untagged: Pick<Reader<K>, 'list'>,
  readTags: (reading: Reading, ids: Id[]) => Promise<Map<Id, Tags>>,
): Required<Pick<Reader<K>, 'list' | 'among'>> {
  async function among(reading: Reading, isSought: IsSought): Promise<Found<K>[]> {
    const all = await listWhole(untagged, reading);
    const sought = all.filter(({ id, awsName = id }) => isSought(id) || isSought(awsName));
    const unread = sought.map(({ id }) => id).filter((id) => !reading.tags.has(id));
    const batch = readTags(reading, unread);
    for (const id of unread)
      reading.tags.set(
        id,
        batch.then((tags) => tags.get(id)),
      );
    const tags = await Promise.all(sought.map(({ id }) => reading.tags.get(id)));
    return sought.flatMap((one, index) => (tags[index] ? [{ ...one, tags: tags[index] }] : []));
  }
  return { among, list: (reading) => among(reading, () => true) };
}
