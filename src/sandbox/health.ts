import { lookup, rowsOf, type Table } from './data.js';
import type { Instance } from './ec2/state.js';
import type { BalancerNode, CheckTiming, Health, HealthReport, LoadBalancer, Target } from './elbv2/state.js';
import { connects, type Endpoint } from './firewall.js';
import { isFunctionArn, mayInvoke } from './lambda.js';
import type { Software } from './node-state.js';
import { interfaceAt, nodeOverIpv6 } from './packets/nodes.js';
import type { SandboxState, TargetMatch } from './state.js';

/** The checks that one target group or Classic load balancer runs. */
export interface Checker {
  /** A target group's ARN or a Classic load balancer's name. */
  owner: string;
  vpcId: string;
  /** Absent while no load balancer uses the group. */
  balancer?: { nodes: BalancerNode[]; ready: boolean };
  healthCheck: CheckTiming & { path?: string; isDisabled?: true };
  proxyProtocol: boolean;
}

export type Checked = Omit<Target, 'port'>;

export const unchecked = (): Health => ({ finding: '', timeline: [] });

export const everyTarget = ({ targetGroups, classicLoadBalancers }: SandboxState): Checked[] => [
  ...Object.values(targetGroups).flatMap(({ targets }) => Object.values(targets)),
  ...Object.values(classicLoadBalancers).flatMap(({ instances }) => Object.values(instances)),
];

export function healthOf(target: Checked, now: number): HealthReport {
  if (target.drainedAt !== undefined) return { state: 'draining', reason: 'Target.DeregistrationInProgress' };
  const step = target.health.timeline.findLast(({ at }) => at <= now);
  return step ? { state: step.state, reason: step.reason } : { state: 'initial', reason: 'Elb.RegistrationInProgress' };
}

/** Whether the nodes send requests to the target. They do to a function that is not checked. */
export const isInService = (target: Checked, now: number): boolean =>
  ['healthy', 'unavailable'].includes(healthOf(target, now).state);

/** Where a target's traffic arrives; undefined if no machine has that address. */
export function machineOf(
  state: SandboxState,
  vpcId: string,
  target: Pick<Checked, 'id' | 'zone' | 'isIpv6'>,
): { endpoint: Endpoint; instance?: Instance } | undefined {
  if (target.zone === 'all') return { endpoint: { privateIp: target.id, groupIds: [] } };
  const found = interfaceAt(state, vpcId, target);
  if (!found?.attachment) return undefined;
  const privateIp = target.id.startsWith('i-') ? found.privateIp : target.id;
  return { endpoint: { privateIp, groupIds: found.groupIds }, instance: state.instances[found.attachment.instanceId] };
}

export interface Ports {
  traffic: number;
  check: number;
}

type Finding = HealthReport & { slowSeconds?: number };

const TIMEOUT: Finding = { state: 'unhealthy', reason: 'Target.Timeout' };
const FAILURE: Finding = { state: 'unhealthy', reason: 'Target.FailedHealthChecks' };

/** An application load balancer answers a check as it would any request that no rule takes. */
function faultOfBalancer(state: SandboxState, sources: Endpoint[], target: LoadBalancer, port: number) {
  const listener = target.listeners.find((one) => one.port === port);
  const interfaceIds = target.nodes.map((node) => node.interfaceId);
  const isReached = (to: Endpoint) => sources.some((from) => connects(state, from, to, { protocol: 'tcp', port }));
  if (!listener || !rowsOf(state.networkInterfaces, interfaceIds).some(isReached)) return TIMEOUT;
  const { ForwardConfig, FixedResponseConfig } = listener.defaultActions.at(-1) ?? {};
  if (FixedResponseConfig) return FixedResponseConfig.StatusCode?.startsWith('2') ? undefined : FAILURE;
  const groups = (ForwardConfig?.TargetGroups ?? []).flatMap(({ TargetGroupArn, Weight }) =>
    Weight === 0 ? [] : (lookup(state.targetGroups, TargetGroupArn) ?? []),
  );
  const serves = groups.every(({ targets }) => Object.values(targets).some((one) => isInService(one, state.now)));
  return serves ? undefined : FAILURE;
}

function examine(state: SandboxState, checker: Checker, target: Checked, ports: Ports): Finding {
  const { balancer } = checker;
  const nodes = balancer?.nodes.filter((node) => target.zone === 'all' || node.zone === target.zone) ?? [];
  if (nodes.length === 0) return { state: 'unused', reason: 'Target.NotInUse' };
  const machine = machineOf(state, checker.vpcId, target);
  const running = machine && (machine.instance?.state ?? 'running') === 'running';
  if (!running && target.id.startsWith('i-')) return { state: 'unused', reason: 'Target.InvalidState' };
  if (!balancer?.ready) return { state: 'initial', reason: 'Elb.RegistrationInProgress' };
  if (checker.healthCheck.isDisabled) return { state: 'unavailable', reason: 'Target.HealthCheckDisabled' };
  const sources = nodes.flatMap(
    (node) => (target.isIpv6 ? nodeOverIpv6(state, node) : state.networkInterfaces[node.interfaceId]) ?? [],
  );
  const flow = { protocol: 'tcp', port: ports.check } as const;
  const behind = lookup(state.loadBalancers, target.id);
  if (behind) {
    const fault = faultOfBalancer(state, sources, behind, ports.check);
    if (fault) return fault;
  } else if (isFunctionArn(target.id)) {
    if (!mayInvoke(state, checker.owner, target.id)) return FAILURE;
  } else if (!running || !sources.some((from) => connects(state, from, machine.endpoint, flow))) return TIMEOUT;
  const facts = {
    id: target.id,
    targetGroup: checker.owner,
    ports: [ports.traffic, ports.check],
    software: machine?.instance,
    checkPath: checker.healthCheck.path,
    // A check with no path only connects, so no server gets to choke on the header, or to miss it.
    proxyProtocol: checker.healthCheck.path === undefined ? undefined : checker.proxyProtocol,
  };
  const fault = state.hooks.ailingTargets.findLast(({ match }) => matches(match, facts));
  if (fault && fault.seconds === undefined) return FAILURE;
  return { state: 'healthy', slowSeconds: fault?.seconds };
}

interface TargetFacts extends Pick<TargetMatch, 'id' | 'targetGroup' | 'checkPath' | 'proxyProtocol'> {
  ports: (number | undefined)[];
  software: Software | undefined;
}

export function matches({ port, imageId, userData, ...exact }: TargetMatch, facts: TargetFacts): boolean {
  const { ports, software } = facts;
  const script = () => Buffer.from(software?.userData ?? '', 'base64').toString();
  return (
    (['id', 'targetGroup', 'checkPath', 'proxyProtocol'] as const).every(
      (field) => (exact[field] ?? facts[field]) === facts[field],
    ) &&
    (port === undefined || ports.includes(port)) &&
    (imageId === undefined || imageId === software?.imageId) &&
    (userData === undefined || script().includes(userData))
  );
}

/** Looks at a target, and if the finding is new, lays out when its reported state will follow. */
export function check(state: SandboxState, checker: Checker, target: Checked, ports: Ports): void {
  const { slowSeconds = 0, ...found } = examine(state, checker, target, ports);
  const finding = found.reason ? `${found.state} ${found.reason}` : found.state;
  if (finding === target.health.finding) return;
  const after = (seconds: number, report: HealthReport) => ({ ...report, at: state.now + seconds * 1000 });
  if (found.state !== 'healthy' && found.state !== 'unhealthy') {
    target.health = { finding, timeline: [after(0, found)] };
    return;
  }
  const before = healthOf(target, state.now);
  const fresh = before.state !== 'healthy' && before.state !== 'unhealthy';
  const timeline = [after(0, fresh ? { state: 'initial', reason: 'Elb.InitialHealthChecking' } : before)];
  const { interval, healthyThreshold, unhealthyThreshold } = checker.healthCheck;
  const failSeconds = interval * unhealthyThreshold;
  if (found.state === 'unhealthy') {
    timeline.push(after(failSeconds, found));
  } else if (fresh) {
    // A new target needs one pass. One that is slow to start fails first, as a booting machine does.
    if (slowSeconds > failSeconds) {
      timeline.push(after(failSeconds, FAILURE));
    }
    timeline.push(after(Math.max(interval, slowSeconds), found));
  } else {
    timeline.push(after(interval * healthyThreshold, found));
  }
  target.health = { finding, timeline };
}

/** Registering a draining target starts it afresh. */
export function registerIn<Row extends Checked>(targets: Table<Row>, key: string, target: Row): void {
  const current = targets[key];
  if (!current || current.drainedAt !== undefined) targets[key] = target;
}

export function dropDrained(now: number, targets: Table<Checked> = {}): void {
  for (const [key, { drainedAt = Infinity }] of Object.entries(targets)) if (drainedAt <= now) delete targets[key];
}
