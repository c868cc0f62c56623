import type * as Elb from '@aws-sdk/client-elastic-load-balancing';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup } from '../data.js';
import { isShutDown } from '../ec2/instance-lifecycle.js';
import { peek } from '../ec2/resources.js';
import type { Instance } from '../ec2/state.js';
import { invalid, refuse } from '../errors.js';
import { healthOf, registerIn, unchecked } from '../health.js';
import { runHealthChecks } from '../health-rounds.js';
import { findClassic } from './resources.js';
import type { ClassicLoadBalancer } from './state.js';

export function registerInstance(balancer: ClassicLoadBalancer, { id, zone }: Instance): void {
  registerIn(balancer.instances, id, { id, zone, health: unchecked() });
}

export function deregisterInstance(cloud: Cloud, balancer: ClassicLoadBalancer, id: string): void {
  const instance = lookup(balancer.instances, id);
  if (!instance || instance.drainedAt !== undefined) return;
  const { Enabled, Timeout = 0 } = balancer.attributes.ConnectionDraining ?? {};
  if (!Enabled) {
    delete balancer.instances[id];
    return;
  }
  instance.drainedAt = cloud.now + Timeout * 1000;
  cloud.schedule('classicInstancesDrained', balancer.name, Timeout);
}

export function renderInstances({ instances }: ClassicLoadBalancer): Elb.Instance[] {
  return Object.values(instances).flatMap(({ id, drainedAt }) => (drainedAt === undefined ? [{ InstanceId: id }] : []));
}

function idsOf(instances: Elb.Instance[]): string[] {
  return instances.length > 0
    ? instances.map(({ InstanceId }) => need(InstanceId, 'InstanceId'))
    : invalid('At least one instance must be specified');
}

function findInstance(cloud: Cloud, balancer: ClassicLoadBalancer, id: string): Instance {
  const instance = peek(cloud, 'instances', id);
  return instance && !isShutDown(instance) && instance.vpcId === balancer.vpcId
    ? instance
    : refuse('InvalidInstance', `EC2 instance ${id} is not in the VPC of the load balancer`);
}

const NOT_IN_ZONE =
  'Instance is in the EC2 Availability Zone for which LoadBalancer is not configured to route traffic to.';
const FAILED_CHECKS = 'Instance has failed at least the UnhealthyThreshold number of health checks consecutively.';

type HealthFields = [state: string, reasonCode: string, description: string];

function healthFields(cloud: Cloud, balancer: ClassicLoadBalancer, id: string): HealthFields {
  const instance = lookup(balancer.instances, id);
  if (!instance) {
    findInstance(cloud, balancer, id);
    return ['OutOfService', 'N/A', 'Instance is not currently registered with the LoadBalancer.'];
  }
  const { state, reason } = healthOf(instance, cloud.now);
  if (state === 'healthy') return ['InService', 'N/A', 'N/A'];
  if (state === 'draining') return ['InService', 'N/A', 'Instance deregistration currently in progress.'];
  if (state === 'initial') return ['OutOfService', 'ELB', 'Instance registration is still in progress.'];
  if (state === 'unhealthy') return ['OutOfService', 'Instance', FAILED_CHECKS];
  if (reason === 'Target.NotInUse') return ['OutOfService', 'ELB', NOT_IN_ZONE];
  return ['OutOfService', 'Instance', `Instance is in ${cloud.state.instances[id]?.state} state.`];
}

export const instanceActions = {
  RegisterInstancesWithLoadBalancer: action(['LoadBalancerName!', 'Instances!'], (cloud, input) => {
    const balancer = findClassic(cloud, input.LoadBalancerName);
    for (const instance of idsOf(input.Instances).map((id) => findInstance(cloud, balancer, id)))
      registerInstance(balancer, instance);
    return { Instances: renderInstances(balancer) };
  }),

  DeregisterInstancesFromLoadBalancer: action(['LoadBalancerName!', 'Instances!'], (cloud, input) => {
    const balancer = findClassic(cloud, input.LoadBalancerName);
    for (const id of idsOf(input.Instances)) deregisterInstance(cloud, balancer, id);
    return { Instances: renderInstances(balancer) };
  }),

  DescribeInstanceHealth: action(['LoadBalancerName!', 'Instances'], (cloud, input) => {
    const balancer = findClassic(cloud, input.LoadBalancerName);
    runHealthChecks(cloud);
    const ids = input.Instances?.length ? idsOf(input.Instances) : Object.keys(balancer.instances);
    const InstanceStates = ids.map((InstanceId) => {
      const [State, ReasonCode, Description] = healthFields(cloud, balancer, InstanceId);
      return { InstanceId, State, ReasonCode, Description };
    });
    return { InstanceStates };
  }),
} satisfies Actions<Elb.ElasticLoadBalancing>;
