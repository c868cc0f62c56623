import type { Cloud } from '../cloud.js';
import { lookup } from '../data.js';
import { invalid, refuse } from '../errors.js';
import type { Listener, LoadBalancer, Rule, TargetGroup } from './state.js';

const FORMS = {
  'load balancer': /:loadbalancer\/(app|net)\/[\w-]+\/\w+$/,
  'target group': /:targetgroup\/[\w-]+\/\w+$/,
  listener: /:listener\/(app|net)\/[\w-]+\/\w+\/\w+$/,
  rule: /:listener-rule\/(app|net)\/[\w-]+\/\w+\/\w+\/\w+$/,
};

export function checkArn(noun: keyof typeof FORMS, arn: string): void {
  if (!arn.startsWith('arn:') || !FORMS[noun].test(arn)) invalid(`'${arn}' is not a valid ${noun} ARN`);
}

function visible<Row extends { arn: string }>(cloud: Cloud, row: Row | undefined, code: string, name: string): Row {
  return row && cloud.sees(row.arn) ? row : refuse(code, `'${name}' not found`);
}

export function findBalancer(cloud: Cloud, arn: string): LoadBalancer {
  checkArn('load balancer', arn);
  return visible(cloud, lookup(cloud.state.loadBalancers, arn), 'LoadBalancerNotFound', arn);
}

export const balancerNamed = (cloud: Cloud, name: string): LoadBalancer | undefined =>
  Object.values(cloud.state.loadBalancers).find((balancer) => balancer.name === name);

export const findBalancerByName = (cloud: Cloud, name: string): LoadBalancer =>
  visible(cloud, balancerNamed(cloud, name), 'LoadBalancerNotFound', name);

export function findTargetGroup(cloud: Cloud, arn: string): TargetGroup {
  checkArn('target group', arn);
  return visible(cloud, lookup(cloud.state.targetGroups, arn), 'TargetGroupNotFound', arn);
}

export const targetGroupNamed = ({ state }: Cloud, name: string): TargetGroup | undefined =>
  lookup(state.targetGroups, lookup(state.targetGroupArns, name));

export const findTargetGroupByName = (cloud: Cloud, name: string): TargetGroup =>
  visible(cloud, targetGroupNamed(cloud, name), 'TargetGroupNotFound', name);

/** By its own ARN, or by a listener's or a rule's, which start with the load balancer's path. */
export function balancerAt(cloud: Cloud, arn: string): LoadBalancer | undefined {
  return lookup(cloud.state.loadBalancers, arn.replace(/:listener(?:-rule)?((?:\/[^/]+){3}).*/, ':loadbalancer$1'));
}

export function findListener(cloud: Cloud, arn: string): { balancer: LoadBalancer; listener: Listener } {
  checkArn('listener', arn);
  const balancer = balancerAt(cloud, arn) ?? refuse('ListenerNotFound', `'${arn}' not found`);
  const listener = balancer.listeners.find((each) => each.arn === arn);
  return { balancer, listener: visible(cloud, listener, 'ListenerNotFound', arn) };
}

export function findRule(cloud: Cloud, arn: string): { balancer: LoadBalancer; listener: Listener; rule: Rule } {
  checkArn('rule', arn);
  const balancer = balancerAt(cloud, arn);
  for (const listener of balancer?.listeners ?? []) {
    if (listener.defaultRuleArn === arn) refuse('OperationNotPermitted', `Default rule '${arn}' cannot be modified`);
    const rule = listener.rules.find((each) => each.arn === arn);
    if (balancer && rule && cloud.sees(arn)) return { balancer, listener, rule };
  }
  return refuse('RuleNotFound', `'${arn}' not found`);
}

export const newRuleArn = (cloud: Cloud, listenerArn: string): string =>
  `${listenerArn.replace(':listener/', ':listener-rule/')}/${cloud.newHex(16)}`;

export const isHttp = (protocol: string): boolean => protocol === 'HTTP' || protocol === 'HTTPS';

export const PROTOCOLS = { application: ['HTTP', 'HTTPS'], network: ['TCP', 'TLS', 'UDP', 'TCP_UDP'] };
