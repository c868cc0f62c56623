/** Load balancers and target groups in the picture of the network, as a plan leaves them. */
import { without } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import * as drawn from '../../../model/kinds/balancing/forwarding.js';
import type { Target } from '../../../model/kinds/balancing/targets.js';
import type { Fields } from '../../../model/kinds/index.js';
import { poolId } from '../../../model/kinds/pools/auto-scaling-group.js';
import type { Network } from '../../../model/network.js';
import type { Scope } from '../../contract/scope.js';
import { withWhatStays } from './listeners/extras.js';

type Classic = Fields<'ClassicLoadBalancer'>;
type Group = Fields<'TargetGroup'>;

/** A node that stays keeps the address that it was given. */
function drawNodes(network: Network, wanted: Fields<'LoadBalancer'> | Classic, owner: Id): void {
  network.hosts[owner] = drawn.nodes(owner, wanted).map((node) => {
    const staying = network.hosts[owner]?.find(({ subnet }) => subnet === node.subnet);
    return staying && node.addresses.length === 0 ? { ...node, addresses: staying.addresses } : node;
  });
}

/** Attaches other people's pools that a manifest names, and returns the targets. Unlisted ones stay as they are. */
function drawMembers(
  network: Network,
  id: Id,
  targets: Target[] | undefined,
  pools: string[] = [],
  formerPools: string[] = [],
) {
  for (const pool of formerPools.map(poolId))
    network.attachments[pool] = without(network.attachments[pool] ?? [], [id]);
  for (const pool of pools.map(poolId)) network.attachments[pool] = [...(network.attachments[pool] ?? []), id];
  return targets ?? network.registries[id]?.targets ?? [];
}

export function drawBalancer(network: Network, wanted: Fields<'LoadBalancer'>, scope: Scope<'LoadBalancer'>): void {
  const { id, current } = scope.node;
  drawNodes(network, wanted, id);
  const attributes = { ...current?.fields.attributes, ...wanted.attributes };
  network.balancers[id] = drawn.balancer({
    ...wanted,
    attributes,
    listeners: withWhatStays(wanted.listeners, scope),
  });
}

export function drawTargetGroup(
  network: Network,
  wanted: Group,
  { node: { id, current } }: Scope<'TargetGroup'>,
  existing?: Group,
): void {
  const attributes = { ...current?.fields.attributes, ...wanted.attributes };
  network.registries[id] = drawn.registry(
    { ...wanted, attributes },
    drawMembers(network, id, wanted.targets, wanted.pools, existing?.pools),
  );
}

export function drawClassic(network: Network, wanted: Classic, { node: { id } }: Scope, existing?: Classic): void {
  drawNodes(network, wanted, id);
  network.balancers[id] = drawn.classicBalancer(id, wanted);
  network.registries[id] = drawn.classicRegistry(
    wanted,
    drawMembers(network, id, wanted.instances, wanted.pools, existing?.pools),
  );
}
