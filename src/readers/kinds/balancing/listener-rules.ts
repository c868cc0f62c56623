import { ignoring } from '../../../aws/errors.js';
import { type Listed, listListeners } from '../../../aws/listings.js';
import { groupBy, sortedSet } from '../../../model/collections.js';
import { asId } from '../../../model/id.js';
import { certificateClaimsIn } from '../../../model/kinds/balancing/claims.js';
import { pathOfBalancer, ruleSetOf, SHARED_LISTENERS } from '../../../model/kinds/balancing/listener-rules.js';
import { groupsNamedBy } from '../../../model/kinds/balancing/listeners.js';
import { ownerOf } from '../../../model/ownership.js';
import type { Tags } from '../../../model/tags.js';
import type { Found, Reader, Reading } from '../../reader.js';
import { notedPlaces } from '../../services.js';
import { readListener, readTagsOnListener } from './listeners.js';
import { listBalancers } from './listings.js';

type AwsBalancer = Listed<typeof listBalancers>;

const BY_LISTENER = 'listener';

/** Each guest of a listener. The rules that no stack owns come as one more under the listener's ARN, to be adopted. */
async function readGuests(balancer: AwsBalancer, found: Listed<typeof listListeners>, reading: Reading) {
  const { LoadBalancerArn: loadBalancer, VpcId: vpc, DNSName = '', CanonicalHostedZoneId = '' } = balancer;
  const [{ listener, ids }, tagsByArn] = await Promise.all([
    readListener(reading, found),
    readTagsOnListener(found.ListenerArn, reading),
  ]);
  const idOf = (tags: Tags) => (ownerOf(tags) ? asId(`${ids.arn}/${ruleSetOf(tags)}`) : ids.arn);
  const tagged = ids.rules.flatMap((place, index) => {
    const [rule, tags] = [listener.rules[index], tagsByArn[place.arn]];
    return rule && tags ? [{ place, rule, tags }] : [];
  });
  const rulesById = groupBy(tagged, ({ tags }) => idOf(tags));
  const claimsById = groupBy(certificateClaimsIn(tagsByArn[ids.arn]), ({ tags }) => idOf(tags));

  return sortedSet([ids.arn, ...rulesById.keys(), ...claimsById.keys()]).map((id): Found<'ListenerRules'> => {
    const [own, claims] = [rulesById.get(id) ?? [], claimsById.get(id) ?? []];
    const rules = own.map(({ rule }) => rule);
    const certificates = sortedSet(claims.map((one) => one.certificate)).filter((one) =>
      listener.certificates.includes(one),
    );
    return {
      id,
      tags: (id !== ids.arn && (own[0] ?? claims[0])?.tags) || {},
      fields: { vpc, loadBalancer, port: listener.port, rules, certificates },
      facts: {
        listener: ids.arn,
        protocol: listener.protocol,
        rules: own.map(({ place }) => place),
        dnsName: DNSName,
        hostedZoneId: CanonicalHostedZoneId,
      },
      holds: [...rules.flatMap(({ action }) => groupsNamedBy(action)), ...certificates.map(asId)],
    };
  });
}

/** What guests have on the application load balancers that are chosen by their paths. */
export async function readListenerRules(reading: Reading, isChosen: (path: string) => boolean) {
  const balancers = (await listBalancers(reading)).filter(
    ({ Type, LoadBalancerArn }) => Type === 'application' && isChosen(pathOfBalancer(LoadBalancerArn)),
  );
  // The owner may be deleting either one.
  const reads = balancers.map(async (balancer) => {
    const listeners = await listListeners(reading.aws, balancer.LoadBalancerArn).catch(
      ignoring('LoadBalancerNotFound'),
    );
    return Promise.all(
      (listeners ?? []).map(
        async (one) => (await readGuests(balancer, one, reading).catch(ignoring('ListenerNotFound'))) ?? [],
      ),
    );
  });
  return (await Promise.all(reads)).flat(2);
}

/** AWS has no such thing: each is put together from the rules of one listener that carry the same tags. */
export const listenerRules: Reader<'ListenerRules'> = {
  filters: { id: BY_LISTENER },

  async list(reading, filters) {
    const listeners = filters.find(({ Name }) => Name === BY_LISTENER)?.Values;
    if (listeners)
      return readListenerRules(reading, (path) => listeners.some((arn) => arn.includes(`:listener/${path}/`)));
    // Until the stack's note names the load balancers that it is a guest of, it may be any.
    const noted = await notedPlaces(SHARED_LISTENERS, reading);
    return readListenerRules(reading, (path) => noted.length === 0 || noted.includes(path));
  },
};
