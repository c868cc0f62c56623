import type { Kind } from './address.js';
import type { Target } from './kinds/balancing/targets.js';
import type { CanarySettings } from './kinds/pools/rollout.js';

/** Where a pool's new members have to pass, and the seconds that each has for it once it is in service. */
export interface MemberChecks {
  registries: string[];
  grace: number;
}

export interface Patience {
  /** Seconds that a new target may need to pass its health check. */
  within: number;
}

export interface Checkpoints {
  /** Seconds that a refresh spends at its checkpoints. */
  paused?: number | undefined;
}

/** By path into AWS's description of a resource, the values that count. Every path has to have one of its values. */
export type Description = Record<string, (string | number)[]>;

/** Everything that a plan can wait for, and what each wait needs to know. */
export interface Waits {
  /**
   * For any kind: AWS describes the resource as `until` says, or with `orGone` no longer lists it. The wait fails once the
   * description is as `failed` says. `reason` is the path to AWS's explanation.
   */
  described: {
    kind: Kind;
    id: string;
    until: Description;
    orGone?: true;
    failed?: Description | undefined;
    reason?: string;
    /** For what may take more than five minutes. */
    seconds?: number;
  };
  /** For an IPv6 range, gives the `stem` that its /64 ranges start with. */
  rangeState: { kind: 'Vpc' | 'Subnet'; id: string; association: string; state: 'associated' | 'disassociated' };
  /** Gives the id of a new subnet's association with its network ACL. */
  aclAssociation: { subnet: string };
  instanceState: { instance: string; state: 'running' | 'stopped' | 'terminated' };
  /** The instance lists a volume at this device, or `root`. Its output is that volume's id. */
  diskListed: { instance: string; device: string };
  volumeState: { volume: string; state: 'available' | 'attached' | 'deleted' };
  /** A volume is usable once it is optimising, and can be modified again once that has completed. */
  volumeModified: { volume: string; until: 'usable' | 'completed' };
  interfaceFree: { networkInterface: string };
  natGatewayState: { gateway: string; state: 'available' | 'deleted' };
  poolState: { pool: string; state: 'filled' | 'deleted' | 'without a warm pool' };
  /** As many of its members are healthy there as it wants to have. `isNew`: nothing was served there before. */
  poolServing: { pool: string; registry: string; grace: number; isNew?: true | undefined } & Patience;
  /** None of these is still being removed from the pool. `trafficSources` are those that the older calls cannot see. */
  detached: { pool: string; registries: string[]; trafficSources?: string[] | undefined };
  /** `checks` are made in AWS's place, for a pool whose own health check leaves out its load balancers. */
  refreshEnded: {
    pool: string;
    refresh: string;
    mustSucceed: boolean;
    checks?: MemberChecks | undefined;
  } & Checkpoints;
  /**
   * The refresh succeeds, its members pass and no alarm fires. With no `refresh`, it has ended already. A member that runs
   * `launch` counts as new, though an earlier refresh launched it.
   */
  rolloutPassed: {
    pool: string;
    refresh?: string | undefined;
    launch?: { id: string; version: string } | undefined;
    checks?: MemberChecks | undefined;
    alarms?: string[] | undefined;
  } & Checkpoints;
  alarmsOk: { alarms: string[] };
  /** The pool has answered its share of the requests for `bake` seconds, within the limits. `label` and `balancer` are CloudWatch's. */
  canaryPassed: Omit<CanarySettings, 'steps'> & {
    pool: string;
    share: number;
    groups: { registry: string; label: string; balancer: string }[];
    grace: number;
    alarms: string[];
  };
  balancerActive: { balancer: string };
  /**
   * `registry` is a target group or a Classic load balancer. With no `targets`: whichever AWS checks, and at least
   * one, which may be one of `except` unless it `needsOthers`.
   */
  healthy: {
    registry: string;
    targets?: Target[] | undefined;
    except?: string[] | undefined;
    needsOthers?: true;
  } & Patience;
  /**
   * For this long no target turns unhealthy, but for those that were failing before, by id and port. `isRecovering`: all
   * of them were, and one has to pass by the end.
   */
  targetsHold: { registry: string; seconds: number; except?: string[] | undefined; isRecovering?: true | undefined };
  /** No target is unhealthy, or those that failed only for a setting have had the time to pass again. */
  targetsRecovered: { registry: string; seconds: number };
  /** AWS has begun to check the targets of a group at weight 0. */
  checked: { registry: string };
  /** Time alone: no read shows what a load balancer's nodes have heard, or what resolvers have cached. */
  settled: { seconds: number; behind?: 'resolvers' };
  /** Every name server of Route 53 has this change. */
  inSync: { change: string };
  /** Gives the `recordOutput`s of each of these names. */
  validationRecords: { certificate: string; names: string[] };
  certificateIssued: { certificate: string };
  /** Gives the `dnsName` and the `hostedZoneId` of a new Classic load balancer. */
  classicAliasTarget: { balancer: string };
  drained: { registry: string; targets: Target[] };
  interfacesGone: { by: 'description' | 'network-interface-id'; values: string[] };
  /** Fails at once if the stacks that claim these rules are no longer those that the plan saw. */
  claimsUnchanged: { group: string; claimants: Record<string, string[]> };
  /** Fails at once if a stack other than those in `except` claims the certificate on the listener. */
  certificateUnclaimed: { listener: string; certificate: string; except: string[] };
  /** AWS lists the rules that were `changed`. Fails if one hides a rule that is not among the stack's `own`, or the reverse. */
  rulesInForce: { listener: string; changed: string[]; own: string[] };
}

export type Wait = keyof Waits;

/** How long a run waits for another run's lock, unless told otherwise. */
export const LOCK_WAIT_SECONDS = 120;
