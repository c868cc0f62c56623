/** A pool in the picture of the network, as a plan leaves it. */

import { without } from '../../../model/collections.js';
import { type Id, isIdOf } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import type { Fields } from '../../../model/kinds/index.js';
import type { Host, Network } from '../../../model/network.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Scope } from '../../contract/scope.js';
import { registriesOf } from '../balancing/targets/attachments.js';
import { getsPublicIp, groupsIn } from '../machines/drawing.js';
import { getsIpv6Address } from '../machines/ipv6.js';
import { endsEmpty } from './size.js';
import { launchedBy, launchedMachine } from './versions.js';

type Pool = Fields<'AutoScalingGroup'>;

const registriesIn = (pool: Pool | undefined) => (pool ? registriesOf(pool) : []);

export function drawPool(
  network: Network,
  wanted: Pool,
  scope: Scope<'AutoScalingGroup'>,
  existing: Pool | undefined,
): void {
  const { id: owner, current, declared } = scope.node;
  network.attachments[owner] = [
    ...without(registriesIn(current?.fields), registriesIn(existing)),
    ...registriesIn(wanted),
  ];
  const members = network.hosts[owner] ?? [];
  const machine = launchedMachine(wanted, scope);
  const isRelaunched = differs([existing?.launchTemplate, existing?.subnets], [wanted.launchTemplate, wanted.subnets]);
  const staying = isRelaunched && declared?.spec.rollout ? [] : members;
  const [, ...others] = machine?.networkInterfaces ?? [];
  const host = (subnet: Id, groups: Id[] = [], publicIp?: true, ipv6Count?: number): Host => ({
    owner,
    ids: [],
    subnet,
    groups: groupsIn(network, subnet, groups, scope),
    addresses: [],
    hasIpv6: getsIpv6Address(subnet, ipv6Count, scope) || undefined,
    publicIp,
  });
  const launched = wanted.subnets.flatMap((subnet) => [
    // AWS gives no public address to a machine with several interfaces.
    host(
      subnet,
      machine?.securityGroups,
      others.length > 0 ? undefined : getsPublicIp(subnet, machine?.publicIp, scope),
      machine?.ipv6Addresses,
    ),
    ...others.filter(({ type }) => type !== 'efa-only').map(({ securityGroups }) => host(subnet, securityGroups)),
  ]);
  network.hosts[owner] = endsEmpty(scope.node) ? [] : staying.length > 0 ? staying : launched;
}

export function drawPoolAsLaunched(network: Network, live: Resource<'AutoScalingGroup'>, scope: Scope): void {
  const machine = launchedBy(live, scope)?.machine;
  const regrouped = (host: Host): Host =>
    machine && host.ids.some((id) => isIdOf('Instance', id))
      ? { ...host, groups: groupsIn(network, host.subnet, machine.securityGroups, scope) }
      : host;
  network.hosts[live.id] = (network.hosts[live.id] ?? []).map(regrouped);
}
