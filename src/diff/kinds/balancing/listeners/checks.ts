/** Refuses the listeners that AWS would refuse, and warns of those that AWS treats otherwise than people expect. */

import { listenerAttributes } from '../../../../model/kinds/balancing/attribute-tables.js';
import { CLASSIC_SSL_POLICY } from '../../../../model/kinds/balancing/classic-load-balancer.js';
import { MOST_WILDCARDS, wildcardsIn } from '../../../../model/kinds/balancing/conditions.js';
import { secretSourceIn } from '../../../../model/kinds/balancing/listener-settings.js';
import {
  forwardsOf,
  isHttp,
  type Listener,
  PREDEFINED_POLICY_PREFIX,
  targetGroupsIn,
} from '../../../../model/kinds/balancing/listeners.js';
import type { Spec } from '../../../../model/kinds/index.js';
import type { Scope } from '../../../contract/scope.js';
import { checkKeys } from '../attributes.js';
import { requireLocal } from '../foreign-arns.js';
import { isIpv6Group } from '../targets/families.js';
import { ruleName } from './text.js';

function checkAddressType(listener: Listener, at: string, ipAddressType: string, scope: Scope<'LoadBalancer'>): void {
  const { port, protocol } = listener;
  const found = scope.node.candidates.map(({ fields }) => fields);
  if (ipAddressType === 'ipv4') {
    for (const id of targetGroupsIn(listener).filter((one) => isIpv6Group(one, scope)))
      scope.refuse(at, `${scope.label(id)} has IPv6 targets.`, 'Set ipAddressType: dualstack.');
    return;
  }
  const isThere = found.some(({ listeners }) =>
    listeners.some((one) => one.port === port && one.protocol === protocol),
  );
  if (!protocol.endsWith('udp') || isThere || found.some(({ extras }) => extras?.sourceNat)) return;
  const cause = `A dual-stack load balancer listens for ${protocol} only with source NAT, which no manifest can turn on.`;
  scope.refuse(`${at}/protocol`, cause, 'Use ipv4, or turn it on in AWS before you add this listener.');
}

/** A variable may be set only where the plan is applied, but a parameter has to exist. */
export function checkSecrets(holders: Pick<Listener, 'settings'>[], at: string, scope: Scope): void {
  for (const source of holders.flatMap(({ settings }) => secretSourceIn(settings) ?? [])) {
    if (source.store === 'ssm' && scope.check('secretVersion', source) === null)
      scope.refuse(
        at,
        `There is no SSM parameter ${source.name} for the client secret.`,
        'Check its name, and the region.',
      );
  }
}

export function checkListener(
  listener: Listener,
  at: string,
  { ipAddressType }: Spec<'LoadBalancer'>,
  scope: Scope<'LoadBalancer'>,
): void {
  const { port, protocol, sslPolicy, action, rules } = listener;
  if (sslPolicy && !sslPolicy.startsWith(PREDEFINED_POLICY_PREFIX)) {
    const fix = `Their names start with ${PREDEFINED_POLICY_PREFIX}.`;
    scope.refuse(`${at}/sslPolicy`, `AWS has no security policy "${sslPolicy}".`, fix);
  }
  checkAddressType(listener, at, ipAddressType, scope);
  const { attributes = {}, mutualTls } = listener.settings ?? {};
  checkSecrets([listener, ...rules], at, scope);
  checkKeys(attributes, [...listenerAttributes(listener).keys()], at, scope);
  if (mutualTls) requireLocal(mutualTls.trustStore, `${at}/mutualTls/trustStore`, scope, { isShareable: true });

  for (const { targetGroup } of isHttp(protocol) ? [] : forwardsOf(action).filter(({ weight }) => weight === 0)) {
    const cause = `At weight 0 on listener ${port}, AWS soon closes the open connections to ${scope.label(targetGroup)}.`;
    scope.warn(`${cause} To let them finish, take the group out of the list.`);
  }
  for (const rule of rules.filter(({ conditions }) => wildcardsIn(conditions) === MOST_WILDCARDS)) {
    scope.warn(
      `The ${ruleName(rule, port)} has ${MOST_WILDCARDS} wildcards, and AWS may take only ${MOST_WILDCARDS - 1}.`,
    );
  }
}

export function checkClassicListeners(
  { listeners }: Spec<'ClassicLoadBalancer'>,
  scope: Scope<'ClassicLoadBalancer'>,
): void {
  const defined = scope.node.candidates.flatMap(({ facts }) => Object.keys(facts.policies.defined));
  for (const [index, { sslPolicy }] of listeners.entries()) {
    const at = `/spec/listeners/${index}`;
    const isPredefined = sslPolicy?.startsWith(PREDEFINED_POLICY_PREFIX) && !sslPolicy.includes('TLS13');
    if (!sslPolicy || isPredefined || defined.includes(sslPolicy)) continue;
    const cause = `A Classic load balancer has no security policy "${sslPolicy}".`;
    scope.refuse(`${at}/sslPolicy`, cause, `Give one of AWS's without TLS 1.3, such as ${CLASSIC_SSL_POLICY}.`);
  }
}
