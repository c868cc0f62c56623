import type { ActionOf } from '../../model/actions.js';
import { type Policies, UNTAGGING } from '../policy.js';

const newCertificate = { errors: ['CertificateNotFound'], seconds: 120 };

export const ELB: Policies<ActionOf<'elb'>> = {
  'elb:CreateLoadBalancer': {
    // The reply has no id, so the name is made into the ARN that the readers use.
    async outputs(_, { LoadBalancerName: name = '' }, aws) {
      return { id: await aws.arn('elasticloadbalancing', `loadbalancer/${name}`), name };
    },
    notYet: newCertificate,
    doneOnResend: ['DuplicateLoadBalancerName'],
  },
  // A port and a zone stay taken for a moment after they were given up.
  'elb:CreateLoadBalancerListeners': { notYet: { errors: ['CertificateNotFound', 'DuplicateListener'], seconds: 120 } },
  'elb:AttachLoadBalancerToSubnets': { notYet: { errors: [/multiple subnets in the same AZ/i], seconds: 300 } },
  'elb:SetLoadBalancerListenerSSLCertificate': { notYet: newCertificate },
  'elb:RemoveTags': UNTAGGING,
  'elb:DeleteLoadBalancer': { done: ['LoadBalancerNotFound'] },
  'elb:CreateLoadBalancerPolicy': { doneOnResend: ['DuplicatePolicyName'] },
  'elb:DeregisterInstancesFromLoadBalancer': { done: ['InvalidInstance'] },
};
