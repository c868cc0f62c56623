import type { NetworkAclEntry } from '@aws-sdk/client-ec2';
import { listBy } from '../../../aws/filters.js';
import { listNetworkAcls } from '../../../aws/listings.js';
import { having } from '../../../aws/replies.js';
import { canonicalCidr } from '../../../model/cidr.js';
import { sortBy } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { type AclAssociation, LAST_ACL_NUMBER } from '../../../model/kinds/network/network-acl.js';
import { type Direction, trafficOf } from '../../../model/kinds/security/rules.js';
import type { AclEntry } from '../../../model/network.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader, Reading } from '../../reader.js';

/** In order of number, with AWS's closing denials. */
export function entriesIn(all: NetworkAclEntry[] = [], direction: Direction): AclEntry[] {
  const entries = all.flatMap((given) => {
    const { RuleNumber, Protocol, PortRange, IcmpTypeCode, Egress = false } = having(given, 'RuleNumber', 'Protocol');
    const cidr = given.CidrBlock ?? given.Ipv6CidrBlock;
    if (!cidr || Egress !== (direction === 'egress')) return [];
    const traffic = trafficOf(Protocol, PortRange?.From ?? IcmpTypeCode?.Type, PortRange?.To ?? IcmpTypeCode?.Code);
    return [{ number: RuleNumber, isAllowed: given.RuleAction === 'allow', cidr: canonicalCidr(cidr), ...traffic }];
  });
  return sortBy(entries, ({ number }) => number);
}

const unnumbered = (entries: AclEntry[]) => entries.map(({ number, ...rule }) => rule);

export const networkAcl: Reader<'NetworkAcl'> = {
  filters: { id: 'network-acl-id' },
  avoidsIdFilter: true,

  list: async ({ aws }, filters) =>
    (await listNetworkAcls(aws, filters)).map(({ NetworkAclId, VpcId, IsDefault = false, Entries, Tags }) => {
      const own = (direction: Direction) =>
        entriesIn(Entries, direction).filter(({ number }) => number <= LAST_ACL_NUMBER);
      const [ingress, egress] = [own('ingress'), own('egress')];
      return {
        id: NetworkAclId,
        tags: fromAwsTags(Tags),
        fields: { vpc: VpcId, ingress: unnumbered(ingress), egress: unnumbered(egress) },
        facts: { isDefault: IsDefault, ingress, egress },
        holds: [VpcId],
      };
    }),
};

/** Null for a subnet that is too new to be listed. */
export async function readSubnetAcls(subnets: Id[], { aws }: Reading): Promise<(AclAssociation | null)[]> {
  const acls = await listBy('association.subnet-id', subnets, (filters) => listNetworkAcls(aws, filters));
  const bySubnet = new Map(
    acls.flatMap(({ NetworkAclId: acl, IsDefault: isDefault = false, Associations = [] }) =>
      Associations.map(
        ({ SubnetId, NetworkAclAssociationId: id }) => [SubnetId, id && { id, acl, isDefault }] as const,
      ),
    ),
  );
  return subnets.map((subnet) => bySubnet.get(subnet) ?? null);
}
