/** The steps that change a network or application load balancer itself, apart from its listeners. */

import { chunks } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { differs } from '../../../../model/json.js';
import { describeIpv6 } from '../../../../model/kinds/balancing/balancer-extras.js';
import type { Fields } from '../../../../model/kinds/index.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { swapGroups } from '../../security/group-swap.js';
import { attributesToSet } from '../attributes.js';
import { privateLinkInput } from './extras.js';
import { moveSubnets } from './subnet-moves.js';

type Balancer = Fields<'LoadBalancer'>;
type Steps = Drafter<'LoadBalancer'>;

const MOST_ATTRIBUTES_A_CALL = 20;

function awaitActive(steps: Steps): Draft | undefined {
  if (steps.live && steps.live.facts.state !== 'provisioning') return undefined;
  const keep = steps.live ? undefined : 'required';
  return steps.wait('wait until it is active', 'balancerActive', { balancer: steps.id }, { stage: 'join', keep });
}

function setAddressType(existing: Balancer, wanted: Balancer, steps: Steps, after: Relations['after']): Draft {
  const IpAddressType = wanted.ipAddressType;
  if (IpAddressType === 'ipv4' && existing.extras?.sourceNat) {
    steps.refuse('/spec/ipAddressType', 'It uses source NAT, which needs IPv6.', 'Turn that off in AWS first.');
  }
  const input = { LoadBalancerArn: steps.id, IpAddressType };
  return steps.call(`serve ${IpAddressType}`, 'elbv2:SetIpAddressType', input, {
    after,
    drops: IpAddressType === 'ipv4' ? describeIpv6(existing.extras) : [],
    hazards: { 'address-change': IpAddressType !== 'dualstack' && `keeps only the addresses of ${IpAddressType}` },
  });
}

/**
 * While a load balancer has IPv6 addresses, each of its subnets needs an IPv6 range. So it gives those addresses up
 * before it moves, and gets them afterwards. Returns the step that changes the address type, if any does.
 */
export function moveAddresses(existing: Balancer, wanted: Balancer, steps: Steps): Draft | undefined {
  const active = awaitActive(steps);
  const move = (ready?: Draft) => steps.changing('subnets', () => moveSubnets(existing, wanted, steps, ready));
  const retype = (after: Relations['after']) =>
    existing.ipAddressType === wanted.ipAddressType
      ? undefined
      : steps.changing('ipAddressType', () => setAddressType(existing, wanted, steps, after));
  if (wanted.ipAddressType !== 'ipv4') return retype(move(active));
  const retyped = retype([active]);
  move(retyped ?? active);
  return retyped;
}

/** Every call repeats the exemption of PrivateLink traffic, so that it is not reset. No create call can give it. */
export function setSecurityGroups(existing: Balancer, wanted: Balancer, steps: Steps): void {
  const extras = wanted.extras?.exemptsPrivateLink ? wanted.extras : existing.extras;
  const set = (summary: string, SecurityGroups: Id[] | undefined, relations: Relations) => {
    const input = { LoadBalancerArn: steps.id, SecurityGroups, ...privateLinkInput(extras) };
    return steps.call(summary, 'elbv2:SetSecurityGroups', input, relations);
  };
  if (differs(existing.securityGroups, wanted.securityGroups))
    swapGroups(existing.securityGroups ?? [], wanted.securityGroups ?? [], steps, set);
  else if (extras?.exemptsPrivateLink && !existing.extras?.exemptsPrivateLink)
    set('exempt PrivateLink traffic', wanted.securityGroups, { stage: 'open' });
}

export function setAttributes(existing: Balancer, wanted: Balancer, steps: Steps, retyped: Draft | undefined): void {
  const changed = attributesToSet(existing, wanted, steps);
  // AWS takes the keys under ipv6 only once the load balancer has such addresses.
  const needsIpv6 = retyped && changed.some(({ Key }) => Key.startsWith('ipv6.'));
  const relations: Relations = needsIpv6 ? { after: [retyped] } : { stage: 'join' };
  for (const Attributes of chunks(changed, MOST_ATTRIBUTES_A_CALL))
    steps.call(
      'set attributes',
      'elbv2:ModifyLoadBalancerAttributes',
      { LoadBalancerArn: steps.id, Attributes },
      relations,
    );
}
