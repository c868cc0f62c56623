/** What IAM is asked about a write to either generation of load balancing, which it knows as one service. */
import type * as Elbv2 from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Cloud } from '../cloud.js';
import { lookup, type Tags } from '../data.js';
import { lagKey } from '../elb/resources.js';
import { balancerAt } from '../elbv2/resources.js';
import { linkingRole, requestTagKeys, resourceTagKeys } from './keys.js';
import type { Check } from './policy.js';

const SERVICE = 'elasticloadbalancing';

/** AWS makes these reads with the caller's rights when it creates a load balancer. */
const READS_FOR_CREATE = ['DescribeAccountAttributes', 'DescribeInternetGateways', 'GetSecurityGroupsForVpc'];

interface Input {
  Name?: string;
  Type?: string;
  LoadBalancerName?: string;
  LoadBalancerNames?: string[];
  LoadBalancerArn?: string;
  TargetGroupArn?: string;
  ListenerArn?: string;
  RuleArn?: string;
  ResourceArns?: string[];
  RulePriorities?: Elbv2.RulePriorityPair[];
  Tags?: Elbv2.Tag[];
  TagKeys?: string[];
}

function tagsAt(cloud: Cloud, arn: string): Tags | undefined {
  const balancer = balancerAt(cloud, arn);
  const parts = balancer ? [balancer, ...balancer.listeners.flatMap((listener) => [listener, ...listener.rules])] : [];
  const found = lookup(cloud.state.targetGroups, arn) ?? parts.find((part) => part.arn === arn);
  return cloud.sees(arn) ? found?.tags : undefined;
}

function existingIn(cloud: Cloud, input: Input): { resource: string; tags: Tags | undefined }[] {
  const names = input.LoadBalancerNames ?? [input.LoadBalancerName ?? []].flat();
  const arns = input.ResourceArns ??
    input.RulePriorities?.map(({ RuleArn }) => RuleArn) ?? [
      input.RuleArn ?? input.ListenerArn ?? input.LoadBalancerArn ?? input.TargetGroupArn,
    ];
  return [
    ...arns.flatMap((arn) => (arn ? { resource: arn, tags: tagsAt(cloud, arn) } : [])),
    ...names.map((name) => ({
      resource: cloud.arn(SERVICE, `loadbalancer/${name}`),
      tags: cloud.sees(lagKey(name)) ? lookup(cloud.state.classicLoadBalancers, name)?.tags : undefined,
    })),
  ];
}

/** The ARN of what a create makes, with `*` for the id that it has yet to get. */
function createdBy(cloud: Cloud, action: string, input: Input): string | undefined {
  const type = input.Type === 'network' ? 'net' : 'app';
  const arns = {
    CreateTargetGroup: cloud.arn(SERVICE, `targetgroup/${input.Name}/*`),
    CreateLoadBalancer: cloud.arn(SERVICE, `loadbalancer/${input.LoadBalancerName ?? `${type}/${input.Name}/*`}`),
    CreateListener: `${input.LoadBalancerArn?.replace(':loadbalancer/', ':listener/')}/*`,
    CreateRule: `${input.ListenerArn?.replace(':listener/', ':listener-rule/')}/*`,
  };
  return lookup(arns, action);
}

export function balancingChecks(cloud: Cloud, name: string, input: Input): Check[] {
  const action = `${SERVICE}:${name}`;
  const keys = requestTagKeys(input.Tags ?? input.TagKeys?.map((Key) => ({ Key })));
  const created = createdBy(cloud, name, input);
  // Creating a listener or a rule is judged on its parent.
  const standsAlone = created && !input.LoadBalancerArn && !input.ListenerArn;
  const checks: Check[] = standsAlone
    ? [{ action, resource: created, keys }]
    : existingIn(cloud, input).map(({ resource, tags }) => ({
        action,
        resource,
        keys: { ...keys, ...resourceTagKeys(SERVICE, tags) },
      }));
  if (created && input.Tags)
    checks.push({
      action: `${SERVICE}:AddTags`,
      resource: created,
      keys: { ...keys, [`${SERVICE}:CreateAction`]: name },
    });
  if (name === 'CreateLoadBalancer')
    checks.push(
      linkingRole(cloud, SERVICE),
      ...READS_FOR_CREATE.map((read) => ({ action: `ec2:${read}`, resource: '*' })),
    );
  return checks;
}

/** WAF changes a load balancer with the caller's rights. */
export function webAclChecks(cloud: Cloud, name: string, input: { ResourceArn?: string; WebACLArn?: string }): Check[] {
  const { ResourceArn = '', WebACLArn = '*' } = input;
  const action = `wafv2:${name}`;
  if (name.startsWith('Get')) return [{ action, resource: ResourceArn }];
  const association = `${name === 'AssociateWebACL' ? 'Create' : 'Delete'}WebACLAssociation`;
  return [{ action, resource: WebACLArn }, ...balancingChecks(cloud, association, { LoadBalancerArn: ResourceArn })];
}
