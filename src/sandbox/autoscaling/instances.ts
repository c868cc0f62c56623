import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { invalid } from '../errors.js';
import { retire } from './members.js';
import { findLiveGroup, GROUP, groupsInScope, isLeaving, namedIn, PAGING, pageOf } from './resources.js';
import { resize } from './sizes.js';
import type { Member } from './state.js';
import { wake } from './waking.js';

export function renderMember(cloud: Cloud, member: Member): Scaling.Instance {
  const instance = cloud.state.instances[member.id];
  return {
    InstanceId: member.id,
    InstanceType: instance?.type,
    AvailabilityZone: instance?.zone,
    LifecycleState: member.state,
    HealthStatus: instance?.state === 'running' || instance?.state === 'pending' ? 'Healthy' : 'Unhealthy',
    LaunchTemplate: member.template,
    LaunchConfigurationName: member.launchConfiguration,
    ProtectedFromScaleIn: member.protected,
    ImageId: instance?.imageId,
    WeightedCapacity: member.weight,
  };
}

const allMembers = (cloud: Cloud) =>
  groupsInScope(cloud, {}).flatMap((group) => group.members.map((member) => ({ group, member })));

export const instanceActions = {
  DescribeAutoScalingInstances: action(['InstanceIds', ...PAGING], (cloud, input) => {
    const isNamed = namedIn(input.InstanceIds);
    const page = pageOf(
      cloud,
      allMembers(cloud).filter(({ member }) => isNamed(member.id)),
      ({ member }) => member.id,
      input,
      { most: 50 },
    );
    const AutoScalingInstances = page.items.map(({ group, member }) => {
      const rendered = renderMember(cloud, member);
      // Unlike DescribeAutoScalingGroups, this call gives the health in capitals.
      return { ...rendered, HealthStatus: rendered.HealthStatus?.toUpperCase(), AutoScalingGroupName: group.name };
    });
    return { AutoScalingInstances, NextToken: page.token };
  }),

  SetInstanceProtection: action([GROUP, 'InstanceIds!', 'ProtectedFromScaleIn!'], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    const members = input.InstanceIds.map(
      (id) =>
        group.members.find((member) => member.id === id && !isLeaving(member)) ??
        invalid(`The instance ${id} is not part of Auto Scaling group ${group.name}.`),
    );
    for (const member of members) member.protected = input.ProtectedFromScaleIn;
    wake(cloud, group);
  }),

  TerminateInstanceInAutoScalingGroup: action(['InstanceId!', 'ShouldDecrementDesiredCapacity!'], (cloud, input) => {
    const { group, member } =
      allMembers(cloud).find((each) => each.member.id === input.InstanceId) ??
      invalid(`Instance Id not found - No managed instance found for instance ID: ${input.InstanceId}`);
    resize(cloud, group, {
      desired: group.desired - Number(input.ShouldDecrementDesiredCapacity && !isLeaving(member)),
    });
    retire(cloud, group, member);
  }),
} satisfies Actions<Scaling.AutoScaling>;
