import { ignoring } from '../../aws/errors.js';
import { having } from '../../aws/replies.js';
import { classicName } from '../../model/kinds/balancing/classic-load-balancer.js';
import { letSettle } from '../countdown.js';
import { UNKNOWN_CHANGE } from '../services/route53.js';
import type { Watches } from './watch.js';

/** Twice what Route 53 says that a change generally takes. */
const BLIND_SECONDS = 120;

export const DNS_WATCHES = {
  inSync: {
    seconds: 1800,
    async pending({ change }, job) {
      if (change === UNKNOWN_CHANGE) return letSettle({ seconds: BLIND_SECONDS, behind: 'resolvers' }, job);
      const { ChangeInfo } = await job.aws.call('route53:GetChange', { Id: change });
      return ChangeInfo?.Status === 'INSYNC' ? undefined : 'not every name server of Route 53 has the change';
    },
  },

  classicAliasTarget: {
    seconds: 300,
    async pending({ balancer }, { aws }) {
      const input = { LoadBalancerNames: [classicName(balancer)] };
      const [found] =
        (await aws
          .list('elb:DescribeLoadBalancers', input, (page) => page.LoadBalancerDescriptions)
          .catch(ignoring('LoadBalancerNotFound'))) ?? [];
      if (!found) return 'it is not listed yet';
      const { DNSName, CanonicalHostedZoneNameID } = having(found, 'DNSName', 'CanonicalHostedZoneNameID');
      return { dnsName: DNSName, hostedZoneId: CanonicalHostedZoneNameID };
    },
  },
} satisfies Partial<Watches>;
