/** A target group of the type `lambda` or `alb` has one target at most, and AWS checks more of it. */
import type { Cloud } from '../cloud.js';
import { lookup, unique } from '../data.js';
import { invalid, misconfigured, refuse } from '../errors.js';
import { mayInvoke } from '../lambda.js';
import type { SandboxState } from '../state.js';
import type { Target, TargetGroup } from './state.js';

export const hasLoneTarget = ({ targetType }: Pick<TargetGroup, 'targetType'>): boolean =>
  targetType === 'lambda' || targetType === 'alb';

/** The groups in which an application load balancer is a target, on this port or on any. A draining one counts. */
export const groupsInFrontOf = (state: SandboxState, balancer: string, port?: number): TargetGroup[] =>
  Object.values(state.targetGroups).filter(({ targets }) =>
    Object.values(targets).some((target) => target.id === balancer && target.port === (port ?? target.port)),
  );

export function checkNotTargeted({ state }: Cloud, balancer: string, port?: number): void {
  const [group] = groupsInFrontOf(state, balancer, port);
  if (group) refuse('ResourceInUse', `'${balancer}' is in use as a registered target of '${group.arn}'`);
}

/** `front` is a network load balancer that is about to send to the target. */
export function checkFrontCount({ state }: Cloud, target: string, front: string | undefined): void {
  const fronts = [front, ...groupsInFrontOf(state, target).map(({ loadBalancerArn }) => loadBalancerArn)];
  if (unique(fronts.filter(Boolean)).length > 2)
    misconfigured('An Application Load Balancer can be the target of at most two Network Load Balancers');
}

export function checkLoneTarget(cloud: Cloud, group: TargetGroup, { id, port }: Pick<Target, 'id' | 'port'>): void {
  if (group.targetType === 'lambda') {
    if (mayInvoke(cloud.state, group.arn, id)) return;
    const cause = `elasticloadbalancing principal does not have permission to invoke ${id} from target group ${group.arn}`;
    refuse('AccessDenied', cause);
  }
  const balancer = lookup(cloud.state.loadBalancers, id);
  if (!balancer || !cloud.sees(id) || balancer.vpcId !== group.vpcId)
    refuse('InvalidTarget', `The following targets are not in the target group VPC '${group.vpcId}': '${id}'`);
  // Whether AWS takes one that is still provisioning is not known, so this refuses.
  if (balancer.state !== 'active')
    refuse('InvalidTarget', `The following targets are not in a running state and cannot be registered: '${id}'`);
  if (!balancer.listeners.some((listener) => listener.port === port && cloud.sees(listener.arn)))
    invalid('If the target type is ALB, the target must have at least one listener that matches the target group port');
  checkFrontCount(cloud, id, group.loadBalancerArn);
}
