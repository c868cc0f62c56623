import { type ImportOptions, importCertificate } from './acm/certificates.js';
import { canonicalCidr } from './cidr.js';
import type { Cloud } from './cloud.js';
import type { Metric } from './cloudwatch/state.js';
import { canonical, store, without } from './data.js';
import { newIpv6Block } from './ec2/blocks.js';
import { addGuardDuty } from './ec2/endpoints.js';
import { addImage, type ImageOptions } from './ec2/images.js';
import { follow, inVpc } from './ec2/resources.js';
import { settleVolumeAttachment } from './ec2/volume-lifecycle.js';
import { runHealthChecks } from './health-rounds.js';
import type { Service } from './request.js';
import { setParameter } from './ssm.js';
import type { AnswerMatch, BucketEncryption, FailureOptions, SandboxState, TargetMatch } from './state.js';

/** Seconds from now until something can be used, or `never`. */
export type Availability = number | 'never';

/** Sets up what no AWS call can: how machines behave, and what other services hold. It is saved with the sandbox. */
export class Hooks {
  readonly #cloud: Cloud;

  constructor(cloud: Cloud) {
    this.#cloud = cloud;
  }

  get #state() {
    return this.#cloud.state.hooks;
  }

  /** Shows `watcher` each new state that is read or that time passes over. Gives a function that stops the watching. */
  watch(watcher: (state: SandboxState) => void): () => void {
    this.#cloud.watchers.add(watcher);
    return () => void this.#cloud.watchers.delete(watcher);
  }

  /** The matching targets, present and future, fail their health checks. */
  failTargets(match: TargetMatch = {}): void {
    this.#setTargetFaults([...this.#state.ailingTargets, { match: { ...match } }]);
  }

  /** The matching targets pass only this long after their checks begin. */
  slowTargets(match: TargetMatch, seconds: number): void {
    this.#setTargetFaults([...this.#state.ailingTargets, { match: { ...match }, seconds }]);
  }

  /** Undoes `failTargets` and `slowTargets` for the same match, or for all. */
  healTargets(match?: TargetMatch): void {
    this.#setTargetFaults(
      this.#state.ailingTargets.filter((fault) => match && canonical(fault.match) !== canonical(match)),
    );
  }

  /** From now on an application load balancer, by ARN, gets this many requests a second. By default all of them do. */
  setRequestRate(perSecond: number, balancer?: string): void {
    this.#state.requestRates.push({ from: this.#cloud.now, perSecond, balancer });
  }

  /** The matching targets, present and future, answer a share of their requests with a 500, and pass their checks. */
  failRequests(match: AnswerMatch, share = 1, options: FailureOptions = {}): void {
    this.#state.requestFaults.push({ ...options, match: { ...match }, share, from: this.#cloud.now });
  }

  /** The matching targets take this long over a share of their requests. */
  slowRequests(match: AnswerMatch, seconds: number, share = 1): void {
    this.#state.requestFaults.push({ match: { ...match }, share, seconds, from: this.#cloud.now });
  }

  /** Ends every `failRequests` and `slowRequests`. The metrics of the past stay as they were. */
  healRequests(): void {
    for (const fault of this.#state.requestFaults) fault.until ??= this.#cloud.now;
  }

  /** Gives the id of the image, which is the newest. */
  addImage(options: ImageOptions): string {
    const times = Object.values(this.#cloud.state.images).map(({ createdAt }) => createdAt + 1000);
    return addImage(this.#cloud, options, Math.max(this.#cloud.now, ...times));
  }

  setParameter(name: string, value: string): void {
    setParameter(this.#cloud, name, value);
  }

  /** From now on the metric has this value in every minute. With none, it is the sandbox's to publish again. */
  setMetric(metric: Metric, value?: number): void {
    if (value === undefined) delete this.#state.metrics[canonical(metric)];
    else store(this.#state.metrics, canonical(metric), value);
  }

  /** As if it were imported into ACM. Gives its ARN. */
  importCertificate(options: ImportOptions): string {
    return importCertificate(this.#cloud, options);
  }

  setCertificate(arn: string, availability: Availability): void {
    store(this.#state.certificates, arn, this.#timeOf(availability));
  }

  setInstanceProfile(name: string, availability: Availability): void {
    store(this.#state.instanceProfiles, name, this.#timeOf(availability));
  }

  /** Gives the VPC an IPv6 block, and each of its subnets a part of it. */
  addIpv6(vpcId: string): void {
    const vpc = follow(this.#cloud, 'vpcs', vpcId);
    const block = vpc.ipv6Cidr ?? newIpv6Block(this.#cloud);
    vpc.ipv6Cidr = block;
    for (const table of inVpc(this.#cloud, 'routeTables', vpcId)) {
      const lacksRoute = !table.routes.some(({ destination }) => destination === block);
      if (lacksRoute) table.routes.push({ destination: block, target: 'local' });
    }
    for (const [index, subnet] of inVpc(this.#cloud, 'subnets', vpcId).entries()) {
      subnet.ipv6Cidr ??= canonicalCidr(block.replace('::/56', `:${index.toString(16)}::/64`));
    }
  }

  removeBucket(name: string): void {
    this.#state.missingBuckets.push(name);
  }

  setBucketEncryption(name: string, encryption: BucketEncryption): void {
    store(this.#state.bucketEncryption, name, { ...encryption });
  }

  /** A new volume under this KMS key, by ARN, is accepted and then vanishes. */
  disableKey(arn: string): void {
    this.#state.disabledKeys.push(arn);
  }

  /** As in a new account, launches are refused for this long. */
  delayVerification(seconds: number): void {
    this.#state.verifiedAt = this.#cloud.now + seconds * 1000;
  }

  /** Only the instance types of the free tier can be launched. */
  useFreePlan(): void {
    this.#state.accountPlan = 'free';
  }

  /** An instance that is shutting down shows no VPC, subnet, address or interface, though it still holds them. */
  stripDyingInstances(): void {
    this.#state.dyingInstances = 'bare';
  }

  /** What GuardDuty's runtime monitoring adds to a VPC. Gives the id of its endpoint. */
  addGuardDuty(subnetIds: string[]): string {
    return addGuardDuty(this.#cloud, subnetIds);
  }

  removeFunction(arn: string): void {
    this.#state.missingFunctions.push(arn);
  }

  removeKeyPair(name: string): void {
    this.#state.missingKeyPairs.push(name);
  }

  removePlacementGroup(name: string): void {
    this.#state.missingPlacementGroups.push(name);
  }

  /** No managed policy has this name, whether AWS's or the account's. */
  removePolicy(name: string): void {
    this.#state.missingPolicies.push(name);
  }

  /** How many routes a table takes. */
  setRouteQuota(routes: number): void {
    this.#state.routeQuota = routes;
  }

  /** The zone no longer offers the instance type. */
  withdrawType(type: string, zone: string): void {
    this.#state.withdrawnTypes.push(`${type} ${zone}`);
  }

  /** There is no endpoint service of this full name, or none in this zone. */
  withdrawService(name: string, zone?: string): void {
    this.#state.withdrawnServices.push(zone ? `${name} ${zone}` : name);
  }

  /** Clients lose the permission. Calls by hand keep it. */
  deny(action: `${Service}:${string}`): void {
    this.#state.deniedActions.push(action);
  }

  allow(action: `${Service}:${string}`): void {
    this.#state.deniedActions = without(this.#state.deniedActions, action);
  }

  /** A mounted volume stays `busy` when it is detached from a running instance. */
  mountVolume(id: string): void {
    this.#state.mountedVolumes.push(id);
  }

  unmountVolume(id: string): void {
    this.#state.mountedVolumes = without(this.#state.mountedVolumes, id);
    if (this.#cloud.state.volumes[id]?.attachment?.state === 'busy') settleVolumeAttachment(this.#cloud, id);
  }

  #timeOf(availability: Availability): number | null {
    return availability === 'never' ? null : this.#cloud.now + availability * 1000;
  }

  #setTargetFaults(faults: Cloud['state']['hooks']['ailingTargets']): void {
    this.#state.ailingTargets = faults;
    this.#cloud.changed = true;
    runHealthChecks(this.#cloud);
  }
}
