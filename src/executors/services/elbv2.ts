import { listListenerRules } from '../../aws/listings.js';
import type { ActionOf } from '../../model/actions.js';
import { metricLabel } from '../../model/kinds/balancing/targets.js';
import { type Policies, UNTAGGING } from '../policy.js';

/** A certificate that was made a moment ago is not known to load balancing yet. */
const newCertificate = { errors: ['CertificateNotFound'], seconds: 120 };

const withLabel = (id = '') => ({ id, label: metricLabel(id) });

// The creates need no token: with the same name and settings, AWS returns what it made before.
export const ELBV2: Policies<ActionOf<'elbv2'>> = {
  'elbv2:RemoveTags': UNTAGGING,
  'elbv2:CreateTargetGroup': { outputs: ({ TargetGroups }) => withLabel(TargetGroups?.[0]?.TargetGroupArn) },
  'elbv2:RegisterTargets': { notYet: { errors: [/InvalidTarget.*not in a running state/], seconds: 120 } },
  'elbv2:DeleteTargetGroup': {
    deletes: ({ TargetGroupArn }) => TargetGroupArn,
    notYet: { errors: ['ResourceInUse'], seconds: 120 },
    done: ['TargetGroupNotFound'],
  },

  'elbv2:CreateLoadBalancer': { outputs: ({ LoadBalancers }) => withLabel(LoadBalancers?.[0]?.LoadBalancerArn) },
  'elbv2:SetSubnets': { notYet: { errors: ['ResourceInUse', 'PriorRequestNotComplete'], seconds: 300 } },
  'elbv2:DeleteLoadBalancer': { done: ['LoadBalancerNotFound'] },

  'elbv2:CreateListener': { outputs: ({ Listeners }) => ({ id: Listeners?.[0]?.ListenerArn }), notYet: newCertificate },
  'elbv2:ModifyListener': { notYet: newCertificate },
  'elbv2:AddListenerCertificates': { notYet: newCertificate },
  'elbv2:DeleteListener': { done: ['ListenerNotFound'] },

  'elbv2:CreateRule': {
    outputs: ({ Rules }) => ({ id: Rules?.[0]?.RuleArn }),
    doneOnResend: ['PriorityInUse'],
    async find(aws, { ListenerArn, Priority }) {
      const found = (await listListenerRules(aws, ListenerArn)).find((rule) => rule.Priority === String(Priority));
      return found && { id: found.RuleArn };
    },
  },
  'elbv2:DeleteRule': { done: ['RuleNotFound'] },
};
