/** The load balancing APIs have no filters and give no tags in lists, so everything is listed and its tags read. */
import { hasCode } from '../../../aws/errors.js';
import { chunks } from '../../../model/collections.js';
import { asId, type Id } from '../../../model/id.js';
import type { Attributes } from '../../../model/kinds/balancing/attributes.js';
import { type AwsTag, fromAwsTags, type Tags } from '../../../model/tags.js';
import type { Reading } from '../../reader.js';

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
