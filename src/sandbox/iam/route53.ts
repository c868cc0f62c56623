import type * as Route53 from '@aws-sdk/client-route-53';
import { storedName } from '../route53/names.js';
import { bareId } from '../route53/zones.js';
import type { Check } from './policy.js';

type Input = Partial<Route53.ChangeResourceRecordSetsRequest & Route53.GetChangeRequest>;

/** Route 53 is global: its ARNs have no region or account, and its calls count as made in us-east-1. */
export function route53Checks(action: string, { HostedZoneId, Id = HostedZoneId, ChangeBatch }: Input): Check[] {
  const resource = Id ? `arn:aws:route53:::${action === 'GetChange' ? 'change' : 'hostedzone'}/${bareId(Id)}` : '*';
  const changes = ChangeBatch?.Changes ?? [];
  const sets = changes.flatMap(({ ResourceRecordSet }) => ResourceRecordSet ?? []);
  const keys = {
    'aws:RequestedRegion': 'us-east-1',
    'route53:ChangeResourceRecordSetsActions': changes.flatMap(({ Action }) => Action ?? []),
    'route53:ChangeResourceRecordSetsRecordTypes': sets.flatMap(({ Type }) => Type ?? []),
    'route53:ChangeResourceRecordSetsNormalizedRecordNames': sets.map(({ Name = '' }) => storedName(Name).slice(0, -1)),
  };
  const dependent = action === 'ListHostedZonesByVPC' ? [{ action: 'ec2:DescribeVpcs', resource: '*' }] : [];
  return [{ action: `route53:${action}`, resource, keys }, ...dependent];
}
