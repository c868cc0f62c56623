/** What other services put on a load balancer. The sandbox has no more of those services than this. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import type * as Waf from '@aws-sdk/client-wafv2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, unique } from '../data.js';
import { refuse } from '../errors.js';
import type { LoadBalancer } from './state.js';

function findProtectable({ state }: Cloud, arn: string): LoadBalancer {
  const balancer = lookup(state.loadBalancers, arn) ?? refuse('WAFNonexistentItemException', `'${arn}' does not exist`);
  return balancer.type === 'application'
    ? balancer
    : refuse('WAFInvalidParameterException', `'${arn}' takes no web ACL`);
}

export const wafActions = {
  AssociateWebACL: action(['WebACLArn!', 'ResourceArn!'], (cloud, input) => {
    const balancer = findProtectable(cloud, input.ResourceArn);
    if (!input.WebACLArn.startsWith(cloud.arn('wafv2', 'regional/webacl/')))
      refuse('WAFInvalidParameterException', `'${input.WebACLArn}' is no web ACL of this account and region`);
    if (cloud.servingClient && (balancer.state !== 'active' || !cloud.sees(balancer.arn)))
      refuse('WAFUnavailableEntityException', 'AWS WAF could not retrieve the resource that you requested.');
    balancer.webAclArn = input.WebACLArn;
  }),

  DisassociateWebACL: action(['ResourceArn!'], (cloud, input) => {
    delete findProtectable(cloud, input.ResourceArn).webAclArn;
  }),

  GetWebACLForResource: action(['ResourceArn!'], (cloud, input) => {
    const ARN = findProtectable(cloud, input.ResourceArn).webAclArn;
    return { WebACL: ARN ? { ARN, Name: ARN.split('/').at(-2) } : undefined };
  }),
} satisfies Actions<Waf.WAFV2>;

export const endpointServiceActions = {
  CreateVpcEndpointServiceConfiguration: action(
    ['NetworkLoadBalancerArns!'],
    (cloud, { NetworkLoadBalancerArns: arns = [] }) => {
      const balancers = arns.map((arn) => {
        const balancer = lookup(cloud.state.loadBalancers, arn);
        return balancer?.type === 'network' && !balancer.endpointServiceId
          ? balancer
          : refuse('InvalidParameter', `'${arn}' is not a network load balancer that no service uses`);
      });
      const ServiceId = `vpce-svc-${cloud.newHex(17)}`;
      for (const balancer of balancers) balancer.endpointServiceId = ServiceId;
      return { ServiceConfiguration: { ServiceId, NetworkLoadBalancerArns: arns } };
    },
  ),

  DescribeVpcEndpointServiceConfigurations: action([], ({ state }, _) => {
    const balancers = Object.values(state.loadBalancers);
    const ServiceIds = unique(balancers.flatMap(({ endpointServiceId }) => endpointServiceId ?? []));
    const arnsOf = (id: string) => balancers.filter((one) => one.endpointServiceId === id).map(({ arn }) => arn);
    return { ServiceConfigurations: ServiceIds.map((id) => ({ ServiceId: id, NetworkLoadBalancerArns: arnsOf(id) })) };
  }),
} satisfies Actions<Ec2.EC2>;
