import type { Aws } from '../../aws/aws.js';
import { listRulesInOrder } from '../../aws/listings.js';
import type { ActionOf } from '../../model/actions.js';
import type { Id } from '../../model/id.js';
import { differs } from '../../model/json.js';
import { fromAwsConditions } from '../../model/kinds/balancing/aws-conditions.js';
import { statementIdOf } from '../../model/kinds/balancing/functions.js';
import { LAST_PRIORITY } from '../../model/kinds/balancing/listeners.js';
import { hides, mayOverlap } from '../../model/kinds/balancing/overlap.js';
import { metricLabel } from '../../model/kinds/balancing/targets.js';
import { ownerOf } from '../../model/ownership.js';
import { fromAwsTags } from '../../model/tags.js';
import { deletedOn, type PassingErrors, type Policies, SAFE, type Sent, UNTAGGING } from '../policy.js';

/** A certificate that was made a moment ago is not known to load balancing yet. */
export const NEW_CERTIFICATE = { errors: ['CertificateNotFound', 'UnsupportedCertificate'], seconds: 120 };

const NEW_TRUST_STORE = { errors: ['TrustStoreNotReady'], seconds: 300 };

/** Load balancing hears late that it may invoke a function, and no read tells when it has. */
const NEW_PERMISSION: PassingErrors = {
  errors: [/does not have permission to invoke/],
  seconds: 120,
  isInevitable: true,
};

/** A load balancer that has left a target group counts as its target for a moment more. */
const STILL_A_TARGET = { errors: ['ResourceInUse'], seconds: 120 };

const withLabel = (id: Id | undefined) => ({ id, label: id && metricLabel(id) });

const MOST_PRIORITIES_PASSED = 9;

const PLAN_AGAIN = 'Someone has changed the listener since the plan was made. Plan again.';

/**
 * A guest that loses its priority to a newcomer goes right behind that one, as it would have by planning later. It
 * passes no further rule that may match the same requests, since their order was planned.
 */
async function nextPriority(aws: Aws, planned: Sent<'elbv2:CreateRule'>, tried: Sent<'elbv2:CreateRule'>) {
  const { ListenerArn, Priority, Conditions, Tags } = tried;
  const last = Math.min(planned.Priority + MOST_PRIORITIES_PASSED, LAST_PRIORITY);
  if (!ownerOf(fromAwsTags(Tags)) || Priority >= last) return undefined;
  const winner = (await listRulesInOrder(aws, ListenerArn)).find(({ priority }) => priority === Priority);
  const isInTheWay = Priority === planned.Priority ? hides : mayOverlap;
  return winner && isInTheWay(winner.conditions, fromAwsConditions(Conditions))
    ? undefined
    : { ...tried, Priority: Priority + 1 };
}

export const ELBV2: Policies<ActionOf<'elbv2'>> = {
  'elbv2:AddTags': SAFE,
  'elbv2:RemoveTags': UNTAGGING,
  'elbv2:CreateTargetGroup': {
    resend: 'same reply',
    outputs: ({ TargetGroups: [{ TargetGroupArn: id } = {}] = [] }) => ({
      ...withLabel(id),
      statementId: id && statementIdOf(id),
    }),
  },
  'elbv2:ModifyTargetGroup': SAFE,
  'elbv2:ModifyTargetGroupAttributes': SAFE,
  'elbv2:RegisterTargets': {
    ...SAFE,
    notYet: [{ errors: [/InvalidTarget.*not in a running state/], seconds: 120 }, NEW_PERMISSION],
  },
  'elbv2:DeregisterTargets': SAFE,
  'elbv2:DeleteTargetGroup': {
    ...deletedOn('TargetGroupNotFound'),
    deletes: ({ TargetGroupArn }) => TargetGroupArn,
    notYet: { errors: ['ResourceInUse'], seconds: 120 },
  },

  'elbv2:CreateLoadBalancer': {
    resend: 'same reply',
    outputs: ({ LoadBalancers: [found] = [] }) => ({
      ...withLabel(found?.LoadBalancerArn),
      dnsName: found?.DNSName,
      hostedZoneId: found?.CanonicalHostedZoneId,
    }),
  },
  'elbv2:ModifyLoadBalancerAttributes': SAFE,
  'elbv2:SetSecurityGroups': SAFE,
  'elbv2:SetIpAddressType': SAFE,
  'elbv2:SetSubnets': { ...SAFE, notYet: { errors: ['ResourceInUse', 'PriorRequestNotComplete'], seconds: 300 } },
  'elbv2:DeleteLoadBalancer': { ...deletedOn('LoadBalancerNotFound'), notYet: STILL_A_TARGET },

  'elbv2:CreateListener': {
    resend: 'same reply',
    outputs: ({ Listeners }) => ({ id: Listeners?.[0]?.ListenerArn }),
    notYet: [NEW_CERTIFICATE, NEW_TRUST_STORE],
  },
  'elbv2:ModifyListener': { ...SAFE, notYet: [NEW_CERTIFICATE, NEW_TRUST_STORE] },
  'elbv2:ModifyListenerAttributes': SAFE,
  'elbv2:AddListenerCertificates': { ...SAFE, notYet: NEW_CERTIFICATE },
  'elbv2:RemoveListenerCertificates': SAFE,
  'elbv2:DeleteListener': { ...deletedOn('ListenerNotFound'), notYet: STILL_A_TARGET },

  'elbv2:CreateRule': {
    resend: 'refused',
    outputs: ({ Rules }) => ({ id: Rules?.[0]?.RuleArn }),
    refusals: ['PriorityInUse'],
    async find(aws, { ListenerArn, Priority, Conditions }) {
      const found = (await listRulesInOrder(aws, ListenerArn)).find(({ priority }) => priority === Priority);
      return found && !differs(found.conditions, fromAwsConditions(Conditions)) ? { id: found.arn } : undefined;
    },
    ifTaken: { errors: ['PriorityInUse'], instead: nextPriority },
    advice: [['PriorityInUse', PLAN_AGAIN]],
  },
  'elbv2:ModifyRule': SAFE,
  'elbv2:SetRulePriorities': { ...SAFE, advice: [['PriorityInUse', PLAN_AGAIN]] },
  'elbv2:DeleteRule': deletedOn('RuleNotFound'),
};
