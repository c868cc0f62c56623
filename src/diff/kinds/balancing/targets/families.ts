/** A target group's targets are all IPv4 or all IPv6. An instance is an IPv6 target at its primary IPv6 address. */

import { isIpv6, looksLikeAddress } from '../../../../model/cidr.js';
import type { Id } from '../../../../model/id.js';
import { isInstance } from '../../../../model/kinds/balancing/targets.js';
import { primaryOf } from '../../../../model/kinds/machines/instance.js';
import type { State } from '../../../contract/keys.js';
import type { Scope } from '../../../contract/scope.js';
import { hasPrimaryIpv6 } from '../../machines/ipv6.js';

export const GIVE_PRIMARY_IPV6 = 'ipv6Addresses: 1 and primaryIpv6: true';

export const isIpv6Group = (id: Id, scope: Scope): boolean =>
  scope.withId('TargetGroup', id)?.fields?.ipAddressType === 'ipv6';

/** False for a group that is left as found, whose rules and checks stay as they were before it could be said. */
export function isDeclaredIpv6(id: Id, scope: Scope): boolean {
  const node = scope.graph.withId<'TargetGroup'>(id);
  return node?.kind === 'TargetGroup' && node.id === id && node.declared?.spec.ipAddressType === 'ipv6';
}

/** The instance, or the stack's interface that is its first. Undefined where that interface is someone else's. */
function addressHolderOf(id: Id, scope: Scope) {
  const machine = scope.withId('Instance', id);
  const primary = machine?.node && machine.fields && primaryOf(machine.fields);
  if (primary) return scope.withId('NetworkInterface', primary);
  return machine?.live?.facts.interfaces[0]?.isInline === false ? undefined : machine;
}

/** Refuses the targets that an IPv6 group cannot take, and gives the states that their registration waits for. */
export function readyForIpv6(targets: Id[], group: Id, scope: Scope): State[] {
  return targets.filter(isInstance).flatMap((id) => {
    const holder = addressHolderOf(id, scope);
    if (holder && !(holder.fields?.primaryIpv6 ?? holder.live?.fields.primaryIpv6)) {
      const cause = `${scope.label(id)} has no primary IPv6 address, which a target of ${scope.label(group)} needs.`;
      scope.refuse(
        '',
        cause,
        `Give it ${GIVE_PRIMARY_IPV6}. A pool's members get those in a rollout, an apply earlier.`,
      );
    }
    return holder ? hasPrimaryIpv6(holder.id) : [];
  });
}

export function checkAddressFamily(targets: Id[], isIpv6Wanted: boolean, scope: Scope): void {
  const stray = targets.find((id) => looksLikeAddress(id) && isIpv6(id) !== isIpv6Wanted);
  if (!stray) return;
  const cause = `${stray} cannot be a target of an ${isIpv6Wanted ? 'IPv6' : 'IPv4'} group.`;
  scope.refuse('/spec/targets', cause, 'Change ipAddressType, or the address.');
}
