/** The web ACL of an application load balancer. */

import type { Fields } from '../../../../model/kinds/index.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Draft } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { balancerActive } from '../keys.js';

type Balancer = Fields<'LoadBalancer'>;
type Steps = Drafter<'LoadBalancer'>;

/** Returns the step that no listener may come before, since requests would get past the web ACL. */
export function setWebAcl({ webAcl: found }: Balancer, { webAcl }: Balancer, steps: Steps): Draft | undefined {
  const { id: ResourceArn } = steps;
  if (webAcl === undefined || webAcl === found) return undefined;
  if (webAcl) {
    const input = { ResourceArn, WebACLArn: webAcl };
    return steps.call('associate the web ACL', 'wafv2:AssociateWebACL', input, { uses: [balancerActive(ResourceArn)] });
  }
  const hazards = { exposure: `removes the web ACL ${found}` };
  steps.call('disassociate the web ACL', 'wafv2:DisassociateWebACL', { ResourceArn }, { hazards });
  return undefined;
}

/** A successor gets only a web ACL that its manifest names, since no other stack's role may associate one. */
export function lostWebAcl({ id, fields }: Resource<'LoadBalancer'>, steps: Steps): string[] {
  const { current, wanted } = steps.node;
  const acl = fields.type === 'application' && !wanted?.webAcl && steps.check('webAcl', id);
  const mayHaveItsOwn = current?.fields.type === 'application' && wanted?.webAcl === undefined;
  return acl && !(mayHaveItsOwn && steps.check('webAcl', current.id)) ? [`the web ACL ${acl}`] : [];
}
