/**
 * Answers, from the sandbox's state alone, which requests get from a client through a load balancer to a healthy target
 * once its nodes have caught up. losses.ts follows them until then.
 */
import { blocksIn } from '../../src/sandbox/ec2/prefix-list-references.js';
import type { LoadBalancer } from '../../src/sandbox/elbv2/state.js';
import { type Checked, isInService, machineOf } from '../../src/sandbox/health.js';
import type { Sandbox, SandboxState } from '../../src/sandbox/index.js';
import { type Balancer, EVERYONE, lets, obstacleTo, type Party, partyOf, rulesOf, seenBy } from './delivery.js';
import { distinct, type Request, ruleFor, sampleRequests, sharesOf } from './requests.js';

/** What a client does. It stays the same when the rules, target groups and targets behind it change. */
export interface Entrance {
  /** The load balancer's AWS name. */
  balancer: string;
  port: number;
  protocol: 'tcp' | 'udp';
  /** An address, a CIDR (all of which must get through), a security group id or a prefix list id. */
  client: string;
  request: Request;
}

export interface Path extends Entrance {
  /** The conditions of the rule that took the request, such as `host=a.example path=/api/*`, or `default`. */
  rule: string;
  /** The target group's AWS name; for a Classic load balancer, its own. */
  targetGroup: string;
  /** The part of the rule's requests that goes to that group, up to 1. */
  share: number;
  /** An instance id or an address. */
  target: string;
  targetPort: number;
}

/** `balancer` and `targetGroup` may also be ARNs. What is left out may be anything. */
export type Query = Partial<Omit<Path, 'share'>>;

/** Every source that a security group or rule on the way names. A prefix list of the account stands for its entries. */
function sampleClients(state: SandboxState, balancer: Balancer): string[] {
  const behind = () =>
    Object.values(state.targetGroups)
      .filter((group) => 'arn' in balancer && group.loadBalancerArn === balancer.arn)
      .flatMap((group) => Object.values(group.targets))
      .flatMap((target) => machineOf(state, balancer.vpcId, target)?.endpoint.groupIds ?? []);
  const groupIds = balancer.groupIds.length > 0 ? balancer.groupIds : distinct(behind());
  const conditions =
    'arn' in balancer ? balancer.listeners.flatMap(({ rules }) => rules.flatMap((rule) => rule.conditions)) : [];
  return distinct([
    EVERYONE,
    ...rulesOf(state, groupIds, false).flatMap(({ peer }) => (state.prefixLists[peer] ? blocksIn(state, peer) : peer)),
    ...conditions.flatMap((each) => each.SourceIpConfig?.Values ?? []),
  ]);
}

const isHealthy = ({ now }: SandboxState, target: Checked) => isInService(target, now);

function pathsBehindListener(state: SandboxState, balancer: LoadBalancer, entrance: Entrance, client: Party): Path[] {
  const listener = balancer.listeners.find(({ port }) => port === entrance.port);
  if (!listener) return [];
  const { name: rule, actions } = ruleFor(listener, client, entrance.request);
  return sharesOf(actions).flatMap(({ arn, share }) => {
    const group = state.targetGroups[arn];
    if (!group || share === 0) return [];
    return Object.values(group.targets)
      .filter((target) => isHealthy(state, target))
      .filter(
        (target) => !obstacleTo(state, balancer, { ...target, group: arn }, entrance.protocol, seenBy(group, client)),
      )
      .map(({ id, port }) => ({ ...entrance, rule, targetGroup: group.name, share, target: id, targetPort: port }));
  });
}

function pathsFrom(state: SandboxState, balancer: Balancer, entrance: Entrance): Path[] {
  const client = partyOf(state, entrance.client);
  if (!lets(state, balancer, client, entrance.protocol, entrance.port)) return [];
  if ('arn' in balancer) return pathsBehindListener(state, balancer, entrance, client);
  return balancer.listeners
    .filter(({ port }) => port === entrance.port)
    .flatMap(({ instancePort: port }) =>
      Object.values(balancer.instances)
        .filter((instance) => isHealthy(state, instance) && !obstacleTo(state, balancer, { ...instance, port }, 'tcp'))
        .map(({ id }) => ({
          ...entrance,
          rule: 'default',
          targetGroup: balancer.name,
          share: 1,
          target: id,
          targetPort: port,
        })),
    );
}

function transportsOf(protocol: string): Entrance['protocol'][] {
  if (protocol === 'TCP_UDP') return ['tcp', 'udp'];
  return protocol === 'UDP' ? ['udp'] : ['tcp'];
}

function entrancesTo(state: SandboxState, balancer: Balancer, query: Query): Entrance[] {
  const clients = query.client ? [query.client] : sampleClients(state, balancer);
  return balancer.listeners.flatMap((listener) => {
    const { port } = listener;
    if ((query.port ?? port) !== port) return [];
    const requests = query.request ? [query.request] : 'rules' in listener ? sampleRequests(listener) : [{}];
    return transportsOf(listener.protocol).flatMap((protocol) =>
      clients.flatMap((client) =>
        requests.map((request) => ({ balancer: balancer.name, port, protocol, client, request })),
      ),
    );
  });
}

/** The paths that work now. With no client or request in the query, those that the rules name are tried. */
export function workingPaths({ state }: Sandbox, query: Query = {}): Path[] {
  const wanted = { ...query, targetGroup: state.targetGroups[query.targetGroup ?? '']?.name ?? query.targetGroup };
  const isWanted = (path: Path) =>
    (['protocol', 'rule', 'targetGroup', 'target', 'targetPort'] as const).every(
      (field) => (wanted[field] ?? path[field]) === path[field],
    );
  return [...Object.values(state.loadBalancers), ...Object.values(state.classicLoadBalancers)]
    .filter(
      (balancer) =>
        !query.balancer || query.balancer === balancer.name || ('arn' in balancer && query.balancer === balancer.arn),
    )
    .flatMap((balancer) =>
      entrancesTo(state, balancer, query).flatMap((entrance) => pathsFrom(state, balancer, entrance)),
    )
    .filter(isWanted);
}

export const reaches = (sandbox: Sandbox, query: Query): boolean => workingPaths(sandbox, query).length > 0;

export function workingEntrances(sandbox: Sandbox, query: Query = {}): Entrance[] {
  return distinct(
    workingPaths(sandbox, query).map(({ balancer, port, protocol, client, request }) => ({
      balancer,
      port,
      protocol,
      client,
      request,
    })),
  );
}

/** The part of an entrance's requests that is served: below 1 when a weighted group has no working target. */
export function servedShare(sandbox: Sandbox, entrance: Entrance): number {
  const shares = new Map(workingPaths(sandbox, entrance).map(({ targetGroup, share }) => [targetGroup, share]));
  return Number([...shares.values()].reduce((sum, share) => sum + share, 0).toFixed(6));
}
