/** A row of the tables in `reads.ts` and `writes.ts`: some calls, when a stack needs them, and how IAM confines them. */
import type { Kind } from '../address.js';
import type { CallName, Service } from '../sdk.js';

/** A kind, for a stack that owns one, or something that a stack's resources do. */
export type Need =
  | 'always'
  | Kind
  | `adopted ${Kind}`
  /** A manifest names one, which may be someone else's. */
  | `named ${Kind}`
  /** The role may change instances, and not only plan. */
  | 'changed Instance'
  /** Some manifest gives this setting of the kind, perhaps through a template. */
  | `${Kind} with ${string}`
  | 'spot instance'
  /** A machine names a placement group or a capacity reservation. */
  | 'placed machine'
  /** An adopted instance is a spot instance, whose request has no owner tag. */
  | 'adopted spot'
  /** A load balancer adds rules to the security groups of its targets. */
  | 'opened targets'
  /** An instance or an interface has an Elastic IP. */
  | 'addressed machine'
  /** Settings come from a machine or a launch template outside the stack. */
  | 'copied machine'
  /** The stack keeps a note of its optional services. */
  | 'optional service'
  /** A pool has `rollout.canary`. */
  | 'canary'
  /** A pool has `rollout.alarms`. */
  | 'gate alarms'
  /** A listener finds a certificate by its domain. */
  | 'certificate lookup'
  /** A listener or a rule has a login, mutual TLS, a rewrite or attributes. */
  | 'listener settings'
  /** A login's client secret is in SSM. */
  | 'secret parameter'
  | 'web ACL'
  /** A target group is of the type `lambda`. */
  | 'function target'
  /** These three are for a VPC, a subnet and a machine whose manifest gives IPv6, or for a VPC more ranges. */
  | 'VPC ranges'
  | 'subnet range'
  | `${'adopted ' | ''}IPv6 addresses`
  | 'instance profile'
  | 'spot';

/** IAM checks a call once for each resource that the call involves. */
export interface Grant<Call extends string = string> {
  service: Service;
  /** The grant is given to a stack that has any one of these. */
  needs: Need[];
  /**
   * - `read`: anything in the region.
   * - `global read`: anything, in a service that has no regions.
   * - `new`: the request carries the owner tag.
   * - `unowned`: the same, and the resource carries none. For a call that makes no difference between new and old.
   * - `owned`: the resource carries the owner tag.
   * - `GuardDuty`: the resource carries GuardDuty's tag.
   * - `any`: only the types that `besides` lists.
   * - `named`: what the manifests name, by a statement of its own in `policy.ts`.
   */
  on: 'read' | 'global read' | 'new' | 'unowned' | 'owned' | 'GuardDuty' | 'any' | 'named';
  calls: Call[];
  /** The types of resource that the calls also involve, which may be anyone's. */
  besides: string[];
}

const grantsIn =
  <S extends Service>(service: S) =>
  <Name extends CallName<S>>(
    needs: Need[],
    on: Grant['on'],
    names: readonly Name[],
    besides: string[] = [],
  ): Grant<`${S}:${Name}`> => ({
    service,
    needs,
    on,
    calls: names.map((name) => `${service}:${name}` as const),
    besides,
  });

export const ec2 = grantsIn('ec2');
export const elbv2 = grantsIn('elbv2');
export const elb = grantsIn('elb');
export const autoscaling = grantsIn('autoscaling');
export const iam = grantsIn('iam');
export const lambda = grantsIn('lambda');
export const route53 = grantsIn('route53');
export const acm = grantsIn('acm');
export const s3 = grantsIn('s3');
export const ssm = grantsIn('ssm');
export const wafv2 = grantsIn('wafv2');
export const cloudwatch = grantsIn('cloudwatch');
