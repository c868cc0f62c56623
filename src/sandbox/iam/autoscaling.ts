/** What IAM is asked about a write to Auto Scaling. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { peekGroup } from '../autoscaling/resources.js';
import { launchRequest, templateOf } from '../autoscaling/sources.js';
import type { LaunchSource } from '../autoscaling/state.js';
import { plainTags } from '../autoscaling/tags.js';
import type { Cloud } from '../cloud.js';
import { lookup, unique } from '../data.js';
import { Refusal } from '../errors.js';
import { launchChecks } from './ec2.js';
import { linkingRole, passingRole, requestTagKeys, resourceTagKeys } from './keys.js';
import type { Check } from './policy.js';

interface Input extends LaunchSource {
  AutoScalingGroupName?: string;
  InstanceId?: string;
  VPCZoneIdentifier?: string;
  DesiredConfiguration?: LaunchSource;
  RoleARN?: string;
  ServiceLinkedRoleARN?: string;
  LifecycleHookSpecificationList?: Scaling.LifecycleHookSpecification[];
  Tags?: Scaling.Tag[];
}

function groupsNamedIn({ state }: Cloud, { AutoScalingGroupName, InstanceId, Tags = [] }: Input): string[] {
  if (AutoScalingGroupName) return [AutoScalingGroupName];
  if (!InstanceId) return unique(Tags.flatMap(({ ResourceId }) => ResourceId ?? []));
  const groups = Object.values(state.autoScalingGroups);
  return [groups.find(({ members }) => members.some(({ id }) => id === InstanceId))?.name ?? '*'];
}

export function autoScalingChecks(cloud: Cloud, action: string, input: Input): Check[] {
  const isCreate = action === 'CreateAutoScalingGroup';
  const checks = groupsNamedIn(cloud, input).map((name): Check => {
    const group = isCreate ? undefined : peekGroup(cloud, name);
    const tags = group && plainTags(group);
    return {
      action: `autoscaling:${action}`,
      resource: group?.arn ?? cloud.arn('autoscaling', `autoScalingGroup:*:autoScalingGroupName/${name}`),
      keys: { ...requestTagKeys(input.Tags), ...resourceTagKeys('autoscaling', tags) },
    };
  });
  if (isCreate) checks.push(linkingRole(cloud, 'autoscaling'));
  const hooks = [input, ...(input.LifecycleHookSpecificationList ?? [])];
  const roles = [input.ServiceLinkedRoleARN, ...hooks.map(({ RoleARN }) => RoleARN)];
  return [...checks, ...roles.flatMap((role) => (role ? passingRole(role, 'autoscaling') : []))];
}

/** Before Auto Scaling takes a template, it tries a launch from it with the caller's rights. */
export function trialLaunchChecks(cloud: Cloud, input: Input): Check[] {
  const source = input.DesiredConfiguration ?? input;
  if (!templateOf(source)) return [];
  const group = lookup(cloud.state.autoScalingGroups, input.AutoScalingGroupName);
  const [subnet] = input.VPCZoneIdentifier?.split(',') ?? group?.subnetIds ?? [];
  try {
    return launchChecks(cloud, launchRequest(cloud, source, subnet));
  } catch (error) {
    // A template that cannot be found is the handler's to refuse, in Auto Scaling's words.
    if (error instanceof Refusal) return [];
    throw error;
  }
}
