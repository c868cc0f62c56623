/** A load balancer calls the provider of a login itself, so one of its security groups has to let that out. */

import { ANYWHERE_V4 } from '../../../../model/cidr.js';
import type { Id } from '../../../../model/id.js';
import { inEffect } from '../../../../model/kinds/balancing/listener-settings.js';
import { withTheirRules } from '../../../../model/kinds/balancing/listeners.js';
import { providerPortsOf } from '../../../../model/kinds/balancing/logins.js';
import type { Fields } from '../../../../model/kinds/index.js';
import type { GroupRule } from '../../../../model/network.js';
import type { Opening } from '../../../contract/kind.js';
import type { Scope } from '../../../contract/scope.js';

const letsOut = (port: number) => (rule: GroupRule) =>
  rule.peer === ANYWHERE_V4 &&
  (rule.protocol === '-1' || (rule.protocol === 'tcp' && rule.fromPort <= port && port <= rule.toPort));

/** Only for the logins that the manifest gives, and only in a group of the stack's own. */
export function openWayToProviders(wanted: Fields<'LoadBalancer'>, scope: Scope<'LoadBalancer'>): Opening[] {
  const { listeners, securityGroups = [] } = wanted;
  const logins = withTheirRules(listeners).flatMap(({ settings }) => inEffect({ settings }).logins ?? []);
  const ownAt = (id: Id) => scope.graph.withId<'SecurityGroup'>(id);
  const group = securityGroups.find((id) => ownAt(id)?.declared?.spec.lifecycle.ignore.includes('egress') === false);
  if (!group || scope.node.declared?.spec.openEgress === false) return [];
  const egressOf = (id: Id) => (ownAt(id)?.wanted ?? scope.check('groupRules', id))?.egress ?? [];
  return providerPortsOf(logins)
    .filter((port) => ![group, ...securityGroups].some((id) => egressOf(id).some(letsOut(port))))
    .map((port) => ({
      group,
      direction: 'egress',
      rule: { protocol: 'tcp', fromPort: port, toPort: port, peer: ANYWHERE_V4, description: 'For logins' },
    }));
}
