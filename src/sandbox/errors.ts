import { isBetween, lookup, type Table } from './data.js';
import type { Service } from './request.js';

export interface AwsError extends Error {
  Code: string;
  $fault: 'client' | 'server';
  $metadata: { httpStatusCode: number };
}

const suffixed = (suffix: string, codes: string): Table<string> =>
  Object.fromEntries(codes.split(/\s+/).map((code) => [code, code + suffix]));

const SHARED_ELB_CODES = `CertificateNotFound DuplicateListener DuplicateTagKeys InvalidConfigurationRequest InvalidScheme
  InvalidSecurityGroup InvalidSubnet ListenerNotFound OperationNotPermitted SubnetNotFound TooManyTags UnsupportedProtocol`;

/** The SDK names a modelled error after its class, which differs from the code on the wire. */
const CLASS_NAMES: Partial<Record<Service, Table<string>>> = {
  elbv2: suffixed(
    'Exception',
    `${SHARED_ELB_CODES} AllocationIdNotFound AvailabilityZoneNotSupported DuplicateLoadBalancerName
    DuplicateTargetGroupName HealthUnavailable IncompatibleProtocols InvalidLoadBalancerAction InvalidTarget
    LoadBalancerNotFound PriorityInUse ResourceInUse RuleNotFound SSLPolicyNotFound TargetGroupAssociationLimit
    TargetGroupNotFound TooManyActions TooManyCertificates TooManyListeners TooManyLoadBalancers TooManyRules
    TooManyTargetGroups TooManyTargets TooManyUniqueTargetGroupsPerLoadBalancer`,
  ),
  elb: {
    ...suffixed(
      'Exception',
      `${SHARED_ELB_CODES} DependencyThrottle DuplicatePolicyName PolicyNotFound PolicyTypeNotFound TooManyPolicies`,
    ),
    LoadBalancerNotFound: 'AccessPointNotFoundException',
    DuplicateLoadBalancerName: 'DuplicateAccessPointNameException',
    TooManyLoadBalancers: 'TooManyAccessPointsException',
    InvalidInstance: 'InvalidEndPointException',
  },
  iam: suffixed(
    'Exception',
    'DeleteConflict EntityAlreadyExists InvalidInput LimitExceeded MalformedPolicyDocument NoSuchEntity',
  ),
  autoscaling: suffixed(
    'Fault',
    `ActiveInstanceRefreshNotFound AlreadyExists InstanceRefreshInProgress IrreversibleInstanceRefresh LimitExceeded
    ResourceContention ResourceInUse ScalingActivityInProgress`,
  ),
};

const STATUSES: Table<number> = {
  AccessDenied: 403,
  UnauthorizedOperation: 403,
  DryRunOperation: 412,
  InternalError: 500,
  InternalFailure: 500,
  ResourceContention: 500,
  RequestLimitExceeded: 503,
  ServiceUnavailable: 503,
  SlowDown: 503,
};

/** An error as the SDK's client for that service would throw it. `code` is the code on the wire. */
export function awsError(service: Service, code: string, message: string, status?: number): AwsError {
  const isConflict = service === 'elb' && code === 'InvalidConfigurationRequest';
  const httpStatusCode = status ?? lookup(STATUSES, code) ?? (isConflict ? 409 : 400);
  return Object.assign(new Error(message), {
    name: lookup(CLASS_NAMES[service] ?? {}, code) ?? code,
    Code: code,
    $fault: httpStatusCode >= 500 ? ('server' as const) : ('client' as const),
    $metadata: { httpStatusCode },
  });
}

/** A handler's refusal. The dispatcher knows the service, and turns it into that service's error. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export function refuse(code: string, message: string, status?: number): never {
  throw new Refusal(code, message, status);
}

/** Gives the refusal, if there is one, instead of throwing it. */
export function refusalOf(work: () => unknown): Refusal | undefined {
  try {
    work();
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** How EC2 refuses most bad input. */
export function badValue(message: string): never {
  refuse('InvalidParameterValue', message);
}

/** How EC2 refuses parameters that do not go together. */
export function badCombination(message: string): never {
  refuse('InvalidParameterCombination', message);
}

/** How ELB refuses a request that is well formed but does not fit the resource. */
export function misconfigured(message: string): never {
  refuse('InvalidConfigurationRequest', message);
}

/** How ELB and Auto Scaling refuse most bad input. */
export function invalid(message: string): never {
  refuse('ValidationError', message);
}

export function checkRange(name: string, value: number | undefined, least: number, most: number): void {
  if (value !== undefined && !isBetween(value, least, most))
    invalid(`${name} '${value}' must be from ${least} to ${most}`);
}

/** AWS would accept the request, but the sandbox cannot tell what it would do. */
export class SandboxUnsupported extends Error {
  override name = 'SandboxUnsupported';
}

export function unsupported(what: string): never {
  throw new SandboxUnsupported(`The sandbox does not implement ${what}.`);
}
