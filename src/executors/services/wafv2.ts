import type { ActionOf } from '../../model/actions.js';
import { type Policies, SAFE } from '../policy.js';

export const WAFV2: Policies<ActionOf<'wafv2'>> = {
  'wafv2:AssociateWebACL': {
    ...SAFE,
    // WAF hears late of a new load balancer, and of a new web ACL.
    notYet: { errors: ['WAFUnavailableEntityException'], seconds: 600 },
    advice: [['WAFNonexistentItemException', 'trueup makes no web ACLs: check the ARN.']],
  },
  'wafv2:DisassociateWebACL': SAFE,
};
