/** Which network ACL a subnet has. That takes a read of its own, which is made only where a manifest names one, or did. */
import type { Id } from '../../../model/id.js';
import type { Fields } from '../../../model/kinds/index.js';
import { isRecorded } from '../../../model/ownership.js';
import { placeholder } from '../../../model/placeholder.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';
import { leftBySubnets } from './keys.js';

/** Records that trueup gave a subnet its ACL. */
export const ACL_PART = 'networkAcl';

/** Undefined for the VPC's default ACL, and for one that someone else chose. */
export function observeAcl({ id, tags }: Resource<'Subnet'>, wanted: Id | undefined, scope: Scope): Id | undefined {
  const found = wanted || isRecorded(tags, ACL_PART) ? scope.ask('subnetAcl', id) : undefined;
  return found && (!found.isDefault || found.acl === wanted) ? found.acl : undefined;
}

/** A move names the subnet's present association, and AWS makes a new subnet's without telling its id. */
function associationOf(steps: Drafter<'Subnet'>): Id {
  const found = steps.live && steps.ask('subnetAcl', steps.id);
  if (found) return found.id;
  const produces = placeholder(`${steps.node.address}/${ACL_PART}`);
  steps.wait('find its network ACL', 'aclAssociation', { subnet: steps.id }, { produces });
  return produces;
}

export function changeAcl(
  existing: Id | undefined,
  { vpc, networkAcl }: Fields<'Subnet'>,
  steps: Drafter<'Subnet'>,
): void {
  const NetworkAclId = networkAcl ?? steps.ask('aclEntries', vpc)?.find(({ isDefault }) => isDefault)?.id;
  steps.call(
    `use ${networkAcl ? steps.label(networkAcl) : "the VPC's default network ACL"}`,
    'ec2:ReplaceNetworkAclAssociation',
    { AssociationId: associationOf(steps), NetworkAclId },
    { readies: [steps.id, ...(existing ? [leftBySubnets(existing)] : [])], releases: existing ? [existing] : [] },
  );
}
