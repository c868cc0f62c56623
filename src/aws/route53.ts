/** Route 53's lists. The SDK has a paginator only for the first. */
import type { VPCRegion } from '@aws-sdk/client-route-53';
import { sortBy } from '../model/collections.js';
import { asId, type Id } from '../model/id.js';
import { normalName } from '../model/kinds/dns/names.js';
import { keyOfSet, type RecordSet } from '../model/kinds/dns/record-sets.js';
import type { HostedZone } from '../model/kinds/dns/zones.js';
import type { Aws } from './aws.js';
import { having } from './replies.js';
import type { Input } from './services.js';

/** Replies give the ids of zones and changes as paths. */
export const idInPath = (path: string): Id => asId(path.slice(path.lastIndexOf('/') + 1));

export async function listHostedZones(aws: Aws): Promise<HostedZone[]> {
  const found = await aws.list('route53:ListHostedZones', {}, (page) => page.HostedZones, ['Id', 'Name']);
  const zones = found.map(({ Id, Name, Config }) => ({
    id: idInPath(Id),
    name: normalName(Name),
    isPrivate: Config?.PrivateZone === true,
  }));
  return sortBy(zones, ({ id }) => id);
}

export async function listZonesOfVpc(aws: Aws, VPCId: Id): Promise<Id[]> {
  const ids: Id[] = [];
  let NextToken: string | undefined;
  do {
    const page = await aws.call('route53:ListHostedZonesByVPC', {
      VPCId,
      VPCRegion: aws.region as VPCRegion,
      NextToken,
    });
    ids.push(...(page.HostedZoneSummaries ?? []).map((zone) => idInPath(having(zone, 'HostedZoneId').HostedZoneId)));
    NextToken = page.NextToken;
  } while (NextToken);
  return ids.sort();
}

export async function listRecordSets(aws: Aws, HostedZoneId: string): Promise<RecordSet[]> {
  const sets: RecordSet[] = [];
  for (let input: Input<'route53:ListResourceRecordSets'> = { HostedZoneId }; ; ) {
    const page = await aws.call('route53:ListResourceRecordSets', input);
    sets.push(...(page.ResourceRecordSets ?? []).map((set) => having(set, 'Name', 'Type')));
    if (!page.IsTruncated) return sortBy(sets, keyOfSet);
    input = {
      HostedZoneId,
      StartRecordName: having(page, 'NextRecordName').NextRecordName,
      StartRecordType: page.NextRecordType,
      StartRecordIdentifier: page.NextRecordIdentifier,
    };
  }
}
