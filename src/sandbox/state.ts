import type { ServerSideEncryption } from '@aws-sdk/client-s3';
import type { AcmState } from './acm/state.js';
import type { AutoScalingState } from './autoscaling/state.js';
import type { CloudWatchState } from './cloudwatch/state.js';
import type { Table, Tags } from './data.js';
import type { Ec2State } from './ec2/state.js';
import type { ClassicState } from './elb/state.js';
import type { Elbv2State } from './elbv2/state.js';
import type { NodeState } from './node-state.js';
import type { RoleState } from './roles/state.js';
import type { Route53State } from './route53/state.js';

export type TransitionKind =
  | 'reveal'
  | 'instanceSettles'
  | 'instanceForgotten'
  | 'spotRequestReopens'
  | 'spotRequestForgotten'
  | 'volumeSettles'
  | 'volumeAttachmentSettles'
  | 'volumeModificationAdvances'
  | 'interfaceReleased'
  | 'natGatewaySettles'
  | 'natGatewayForgotten'
  | 'blockSettles'
  | 'endpointSettles'
  | 'prefixListSettles'
  | 'prefixListForgotten'
  | 'loadBalancerActive'
  | 'healthChanges'
  | 'targetsDrained'
  | 'classicInstancesDrained'
  | 'dnsChangeInSync'
  | 'groupReconciles'
  | 'scheduledActionsRun';

/** Something that AWS will do by itself. It is data, so that a saved sandbox carries on where it stopped. */
interface Transition {
  at: number;
  kind: TransitionKind;
  id: string;
}

/** Picks targets by all the fields given. `targetGroup` is an ARN, or the name of a Classic load balancer. */
export interface TargetMatch {
  id?: string;
  port?: number;
  targetGroup?: string;
  imageId?: string;
  /** Text that the machine's user data holds. */
  userData?: string;
  /** The path that the health check asks for. */
  checkPath?: string;
  /** Whether the target is sent the PROXY header. */
  proxyProtocol?: boolean;
}

/** Picks the targets whose answers to requests a hook changes. */
export type AnswerMatch = Omit<TargetMatch, 'checkPath' | 'proxyProtocol'>;

export interface FailureOptions {
  /** Only in the even minutes of the hour. */
  everyOtherMinute?: boolean;
  /** The target drops the connection, so the error is the load balancer's own 502. */
  unanswered?: boolean;
}

/** For a time, a share of the matching targets' requests take `seconds`, or else fail. */
export interface RequestFault extends FailureOptions {
  match: AnswerMatch;
  share: number;
  seconds?: number;
  from: number;
  until?: number;
}

export interface BucketEncryption {
  /** The ARN of the key that the bucket encrypts with by default. With none it uses S3's own. */
  kmsKey?: string;
  /** The bucket's policy denies a put that does not name the default. */
  mustBeNamed?: boolean;
}

interface HookState {
  /** Without `seconds` the targets never pass. */
  ailingTargets: { match: TargetMatch; seconds?: number }[];
  /** Oldest first. Without `balancer`, an ARN, a rate is every load balancer's. */
  requestRates: { from: number; perSecond: number; balancer?: string }[];
  requestFaults: RequestFault[];
  /** When each certificate, by ARN, becomes usable; null if it does not exist. */
  certificates: Table<number | null>;
  /** The same for instance profiles, by name. */
  instanceProfiles: Table<number | null>;
  /** Entries of the form `ec2:RunInstances`. */
  deniedActions: string[];
  mountedVolumes: string[];
  missingBuckets: string[];
  bucketEncryption: Table<BucketEncryption>;
  /** ARNs. */
  disabledKeys: string[];
  /** Until this time, the account may launch nothing. */
  verifiedAt: number;
  accountPlan: 'paid' | 'free';
  /** Whether an instance that is shutting down still shows its network. */
  dyingInstances: 'whole' | 'bare';
  missingKeyPairs: string[];
  missingPlacementGroups: string[];
  /** ARNs. */
  missingFunctions: string[];
  /** The names of managed policies. */
  missingPolicies: string[];
  routeQuota: number;
  /** Entries of the form `t3.micro us-east-1e`. */
  withdrawnTypes: string[];
  /** Each is an endpoint service's name, alone or with a zone. */
  withdrawnServices: string[];
  /** The value of each metric that a hook has set, by the metric as canonical JSON. */
  metrics: Table<number>;
}

export interface S3Object {
  /** Base64. */
  body: string;
  etag: string;
  modifiedAt: number;
  contentType?: string;
  encryption: ServerSideEncryption;
  metadata: Table<string>;
  tags: Tags;
}

/** A statement of a Lambda function's policy. */
export interface FunctionPermission {
  id: string;
  principal: string;
  action: string;
  sourceArn?: string;
  /** From when load balancing knows of it. */
  seenAt: number;
}

export interface SandboxState
  extends Ec2State,
    Elbv2State,
    ClassicState,
    AutoScalingState,
    Route53State,
    RoleState,
    AcmState,
    NodeState,
    CloudWatchState {
  account: string;
  region: string;
  /** Virtual epoch milliseconds. */
  now: number;
  idCounter: number;
  /** Earliest first. */
  transitions: Transition[];
  /** The ids of new resources that clients cannot see yet. */
  lagging: Table<true>;
  clientTokens: Table<{ digest: string; ids: string[] }>;
  parameters: Table<{ value: string; version: number; modifiedAt: number }>;
  /** By the function's ARN. */
  functionPolicies: Table<{ arn: string; permissions: FunctionPermission[] }>;
  /** By `bucket/key`. */
  objects: Table<S3Object>;
  hooks: HookState;
}
