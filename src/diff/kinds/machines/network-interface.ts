import { orNothing, sortedSet } from '../../../model/collections.js';
import { BLANK } from '../../../model/id.js';
import type { Fields } from '../../../model/kinds/index.js';
import { networkInterface as model } from '../../../model/kinds/machines/network-interface.js';
import { writeSettings } from '../../../model/setting.js';
import { type Draft, relate } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { changeSettings } from '../../contract/settings.js';
import { tagSpecifications } from '../../contract/tags.js';
import { diffSet } from '../../sets/diff-set.js';
import {
  ADDRESS_PART,
  giveUpAddress,
  moveAddress,
  observeAddress,
  othersAddress,
  resolveAddress,
} from '../network/exclusive.js';
import { addressSlots, checkNewAddresses } from '../network/private-addresses.js';
import { isRoutedThrough } from '../network/routes.js';
import { orDefaultGroup } from '../security/group-swap.js';
import { drawInterface } from './drawing.js';
import { checkAddressCount } from './instance-checks.js';
import { setGroups } from './interfaces.js';
import { changeIpv6Addresses, checkIpv6Addresses, forcedByIpv6, observeIpv6 } from './ipv6.js';
import { setSourceDestCheck } from './settings.js';

function changeSecondaryIps(
  existing: string[],
  wanted: Fields<'NetworkInterface'>,
  steps: Drafter<'NetworkInterface'>,
) {
  const { id: NetworkInterfaceId, live } = steps;
  const { vpc, subnet, secondaryIps } = wanted;
  const { added, removed } = diffSet(existing, secondaryIps);
  let givenUp: Draft | undefined;
  if (removed.length > 0) {
    const input = { NetworkInterfaceId, PrivateIpAddresses: removed };
    givenUp = steps.call(`give up ${removed.join(', ')}`, 'ec2:UnassignPrivateIpAddresses', input, {
      frees: addressSlots(vpc, removed),
      hazards: { 'address-change': `gives up ${removed.join(', ')}` },
    });
  }
  if (added.length === 0) return;
  const at = '/spec/secondaryIps';
  const places = added.map((privateIp) => ({ subnet, privateIp }));
  checkNewAddresses(places, at, steps);
  const { fields: machine, node } = steps.withId('Instance', live?.facts.instance) ?? {};
  if (node && machine) checkAddressCount(NetworkInterfaceId, 1 + secondaryIps.length, machine.type, at, steps);
  const input = { NetworkInterfaceId, PrivateIpAddresses: added };
  steps.call(`take ${added.join(', ')}`, 'ec2:AssignPrivateIpAddresses', input, {
    after: [givenUp],
    occupies: addressSlots(vpc, added),
  });
}

export const networkInterface: KindDiff<'NetworkInterface'> = {
  ownership: ec2Tags,

  resolve(spec, scope) {
    const subnet = scope.one(spec.subnet);
    const vpc = subnet.fields?.vpc ?? BLANK;
    const groups = spec.securityGroups ?? [];
    scope.requireInVpc(vpc, scope.all(groups), '/spec/securityGroups');
    return {
      vpc,
      subnet: subnet.id,
      secondaryIps: sortedSet(spec.secondaryIps),
      securityGroups: orDefaultGroup(scope.ids(groups), vpc, scope),
      elasticIp: resolveAddress(spec.elasticIp, scope),
      sourceDestCheck: spec.sourceDestCheck ?? !isRoutedThrough(scope),
    };
  },

  observe: (live, wanted, scope) => ({
    ...live.fields,
    ...observeIpv6(live.fields, wanted),
    privateIp: wanted.privateIp && live.fields.privateIp,
    elasticIp: observeAddress(live, wanted, scope),
  }),

  forces: ({ fields }, wanted) => forcedByIpv6(fields, wanted),

  leftBehind: othersAddress,

  parts: ({ elasticIp }) => (elasticIp ? [ADDRESS_PART] : []),

  create(wanted, steps) {
    checkNewAddresses([wanted], '/spec/privateIp', steps);
    checkIpv6Addresses(wanted, steps);
    const { ipv6Addresses, primaryIpv6 } = wanted;
    const input = {
      SubnetId: wanted.subnet,
      Ipv6AddressCount: ipv6Addresses,
      EnablePrimaryIpv6: primaryIpv6 || undefined,
      ...writeSettings(model.fields, wanted),
      Groups: orNothing(wanted.securityGroups),
      TagSpecifications: tagSpecifications(steps.tags, 'network-interface'),
    };
    steps.create('ec2:CreateNetworkInterface', input, { occupies: addressSlots(wanted.vpc, [wanted.privateIp]) });
    return { ipv6Addresses, primaryIpv6, secondaryIps: [], elasticIp: undefined, sourceDestCheck: true };
  },

  update(existing, wanted, steps) {
    const { id, live } = steps;
    const { sourceDestCheck, securityGroups } = wanted;
    const holder = { NetworkInterfaceId: id };
    steps.changing('secondaryIps', () => changeSecondaryIps(existing.secondaryIps, wanted, steps));
    if (live) changeIpv6Addresses({ id, addresses: live.facts.ipv6 }, existing, wanted, steps);
    changeSettings(existing, wanted, steps);
    if (existing.sourceDestCheck !== sourceDestCheck)
      steps.changing('sourceDestCheck', () => setSourceDestCheck(holder, sourceDestCheck, steps));
    steps.changing('securityGroups', () => setGroups(id, existing.securityGroups, securityGroups, steps));
    const taken = steps.changing('elasticIp', () => moveAddress(existing.elasticIp, wanted, holder, steps));
    // An interface takes no Elastic IP while an instance launches with it, so the launch waits.
    if (taken && !live?.facts.instance) relate(taken, { readies: [id] });
  },

  delete({ id, fields, facts }, steps) {
    if (facts.instance && !steps.graph.withId(facts.instance)) {
      steps.refuse('', `${id} has to go, but is still used by instance ${facts.instance}.`, 'Detach it there first.');
    }
    if (fields.elasticIp) giveUpAddress(fields.elasticIp, steps, { deletes: [id] });
    const frees = addressSlots(fields.vpc, [fields.privateIp, ...fields.secondaryIps]);
    const hazards = { 'address-change': `gives up ${fields.privateIp}` };
    steps.delete('ec2:DeleteNetworkInterface', { NetworkInterfaceId: id }, { frees, hazards });
  },

  hidden: ['vpc'],

  draw: drawInterface,
};
