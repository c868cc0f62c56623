import { sortedSet } from '../../../model/collections.js';
import type { Draft } from '../../contract/draft.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { diffSet } from '../../sets/diff-set.js';
import { ADDRESS_PART, moveAddress, observeAddress, othersAddress, resolveAddress } from '../network/exclusive.js';
import { addressSlots, checkNewAddresses } from '../network/private-addresses.js';
import { isRoutedThrough } from '../network/routes.js';
import { orDefaultGroup } from '../security/group-swap.js';
import { orNothing } from './input.js';
import { checkAddressCount } from './instance-checks.js';
import { setGroups } from './interfaces.js';

export const networkInterface: KindDiff<'NetworkInterface'> = {
  ownership: ec2Tags,
  isUnchecked: true,

  resolve(spec, scope) {
    const subnet = scope.one(spec.subnet);
    const vpc = subnet.fields?.vpc ?? '';
    const groups = scope.all(spec.securityGroups ?? []);
    scope.requireInVpc(vpc, groups, '/spec/securityGroups');
    return {
      vpc,
      subnet: subnet.id,
      privateIp: spec.privateIp,
      secondaryIps: sortedSet(spec.secondaryIps),
      securityGroups: orDefaultGroup(
        groups.map(({ id }) => id),
        vpc,
        scope,
      ),
      elasticIp: resolveAddress(spec.elasticIp, scope),
      description: spec.description,
      sourceDestCheck: spec.sourceDestCheck ?? !isRoutedThrough(scope),
    };
  },

  observe: (live, wanted, scope) => ({
    ...live.fields,
    privateIp: wanted.privateIp && live.fields.privateIp,
    elasticIp: observeAddress(live, wanted, scope),
  }),

  leftBehind: (live, scope) => (scope.node.wanted ? othersAddress(live, scope.node.wanted, scope) : []),

  parts: ({ elasticIp }) => (elasticIp ? [ADDRESS_PART] : []),

  create(wanted, steps) {
    checkNewAddresses([wanted], '/spec/privateIp', steps);
    const input = {
      SubnetId: wanted.subnet,
      PrivateIpAddress: wanted.privateIp,
      Groups: orNothing(wanted.securityGroups),
      Description: wanted.description || undefined,
      TagSpecifications: tagSpecifications(steps.tags, 'network-interface'),
    };
    steps.call('create', 'ec2:CreateNetworkInterface', input, {
      produces: steps.id,
      occupies: addressSlots(wanted.vpc, [wanted.privateIp]),
    });
    return { ...wanted, secondaryIps: [], elasticIp: undefined, sourceDestCheck: true };
  },

  update(existing, wanted, steps) {
    const NetworkInterfaceId = steps.id;
    const slotsOf = (addresses: string[]) => addressSlots(wanted.vpc, addresses);
    const { added, removed } = diffSet(existing.secondaryIps, wanted.secondaryIps);
    let givenUp: Draft | undefined;
    if (removed.length > 0) {
      const relations = { frees: slotsOf(removed), hazards: { 'address-change': `gives up ${removed.join(', ')}` } };
      givenUp = steps.call(
        `give up ${removed.join(', ')}`,
        'ec2:UnassignPrivateIpAddresses',
        { NetworkInterfaceId, PrivateIpAddresses: removed },
        relations,
      );
    }
    if (added.length > 0) {
      const places = added.map((privateIp) => ({ subnet: wanted.subnet, privateIp }));
      checkNewAddresses(places, '/spec/secondaryIps', steps);
      const { fields: machine, node } = steps.withId('Instance', steps.live?.facts.instance ?? '') ?? {};
      if (node && machine)
        checkAddressCount(steps.id, 1 + wanted.secondaryIps.length, machine.type, '/spec/secondaryIps', steps);
      const input = { NetworkInterfaceId, PrivateIpAddresses: added };
      steps.call(`take ${added.join(', ')}`, 'ec2:AssignPrivateIpAddresses', input, {
        after: [givenUp],
        occupies: slotsOf(added),
      });
    }
    if (existing.description !== wanted.description) {
      const input = { NetworkInterfaceId, Description: { Value: wanted.description } };
      steps.call('set the description', 'ec2:ModifyNetworkInterfaceAttribute', input);
    }
    if (existing.sourceDestCheck !== wanted.sourceDestCheck) {
      const input = { NetworkInterfaceId, SourceDestCheck: { Value: wanted.sourceDestCheck } };
      const summary = `turn the source/destination check ${wanted.sourceDestCheck ? 'on' : 'off'}`;
      steps.call(summary, 'ec2:ModifyNetworkInterfaceAttribute', input, {
        readies: wanted.sourceDestCheck ? [] : [steps.id],
      });
    }
    setGroups(NetworkInterfaceId, existing.securityGroups, wanted.securityGroups, steps);
    const association = steps.live?.facts.addressAssociation;
    const taken = moveAddress(
      {
        existing: existing.elasticIp,
        wanted: wanted.elasticIp,
        association,
        vpc: wanted.vpc,
        holder: { NetworkInterfaceId },
      },
      steps,
    );
    // While an instance launches with it, it takes no address.
    if (taken && !steps.live?.facts.instance) taken.readies = [steps.id];
  },

  delete({ id, fields, facts }, steps) {
    if (facts.instance && !steps.graph.withId(facts.instance)) {
      steps.refuse('', `${id} has to go, but is still used by instance ${facts.instance}.`, 'Detach it there first.');
    }
    if (fields.elasticIp) {
      const input = { AssociationId: facts.addressAssociation };
      steps.call(`give up ${steps.label(fields.elasticIp)}`, 'ec2:DisassociateAddress', input, {
        deletes: [id],
        releases: [fields.elasticIp],
      });
    }
    steps.call(
      'delete',
      'ec2:DeleteNetworkInterface',
      { NetworkInterfaceId: id },
      {
        deletes: [id],
        after: [...steps.drafts],
        frees: addressSlots(fields.vpc, [fields.privateIp, ...fields.secondaryIps]),
        hazards: { 'address-change': `gives up ${fields.privateIp}` },
      },
    );
  },

  show: () => ({ vpc: undefined }),
};
