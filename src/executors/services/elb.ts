import type { Aws } from '../../aws/aws.js';
import type { ActionOf } from '../../model/actions.js';
import { deletedOn, doneOn, type Policies, refusedOnResend, SAFE, type Sent, UNTAGGING } from '../policy.js';
import { NEW_CERTIFICATE } from './elbv2.js';

/** The reply to a create has no id, so the name is made into the ARN that the readers use. */
const named = async (aws: Aws, { LoadBalancerName: name }: Sent<'elb:CreateLoadBalancer'>) => ({
  id: await aws.arn('elasticloadbalancing', `loadbalancer/${name}`),
  name,
});

export const ELB: Policies<ActionOf<'elb'>> = {
  'elb:AddTags': SAFE,
  'elb:RemoveTags': UNTAGGING,

  'elb:CreateLoadBalancer': {
    resend: 'refused',
    outputs: (_, input, aws) => named(aws, input),
    refusals: ['DuplicateLoadBalancerName'],
    find: named,
    notYet: NEW_CERTIFICATE,
  },
  'elb:ConfigureHealthCheck': SAFE,
  'elb:ModifyLoadBalancerAttributes': SAFE,
  'elb:ApplySecurityGroupsToLoadBalancer': SAFE,
  // A zone stays taken for a moment after it was given up.
  'elb:AttachLoadBalancerToSubnets': {
    ...SAFE,
    notYet: { errors: [/multiple subnets in the same AZ/i], seconds: 300 },
  },
  'elb:DetachLoadBalancerFromSubnets': SAFE,
  'elb:RegisterInstancesWithLoadBalancer': SAFE,
  'elb:DeregisterInstancesFromLoadBalancer': doneOn('InvalidInstance'),
  'elb:DeleteLoadBalancer': deletedOn('LoadBalancerNotFound'),

  // AWS accepts a listener that it already has, but a port stays taken for a moment after it was given up.
  'elb:CreateLoadBalancerListeners': {
    ...SAFE,
    notYet: { errors: ['CertificateNotFound', 'DuplicateListener'], seconds: 120 },
  },
  'elb:SetLoadBalancerListenerSSLCertificate': { ...SAFE, notYet: NEW_CERTIFICATE },
  'elb:DeleteLoadBalancerListeners': SAFE,

  'elb:CreateLoadBalancerPolicy': refusedOnResend('DuplicatePolicyName'),
  'elb:SetLoadBalancerPoliciesOfListener': SAFE,
  'elb:SetLoadBalancerPoliciesForBackendServer': SAFE,
  'elb:DeleteLoadBalancerPolicy': SAFE,
};
