import type { Aws } from '../../aws/aws.js';
import { equalTo } from '../../aws/filters.js';
import { listNetworkAcls, listSubnets, listVpcs } from '../../aws/listings.js';
import { IPV6, listedAssociations, stemOf } from '../../model/kinds/network/ranges.js';
import { StepError } from '../job.js';
import type { Watches } from './watch.js';

/** With those that have left. Undefined if AWS does not list the VPC or the subnet. */
export async function rangesOf(aws: Aws, kind: 'Vpc' | 'Subnet', id: string) {
  const [found] = await (kind === 'Vpc'
    ? listVpcs(aws, [equalTo('vpc-id', [id])])
    : listSubnets(aws, [equalTo('subnet-id', [id])]));
  return found && listedAssociations(found);
}

export const NETWORK_WATCHES = {
  rangeState: {
    seconds: 300,
    async pending({ kind, id, association, state }, { aws }) {
      const listed = await rangesOf(aws, kind, id);
      const found = listed?.find((one) => one.id === association);
      if (!found) return listed && state === 'disassociated' ? undefined : `${association} is not listed yet`;
      if (found.state.startsWith('fail'))
        throw new StepError(`AWS could not give ${id} the range ${found.cidr ?? found.range}.`);
      if (found.state !== state) return `${association} is ${found.state}`;
      return { stem: found.range === IPV6 && found.cidr ? stemOf(found.cidr) : undefined };
    },
  },

  aclAssociation: {
    seconds: 300,
    async pending({ subnet }, { aws }) {
      const acls = await listNetworkAcls(aws, [equalTo('association.subnet-id', [subnet])]);
      const found = acls.flatMap(({ Associations = [] }) => Associations).find(({ SubnetId }) => SubnetId === subnet);
      return found ? { id: found.NetworkAclAssociationId } : `${subnet} is not listed yet`;
    },
  },
} satisfies Partial<Watches>;
