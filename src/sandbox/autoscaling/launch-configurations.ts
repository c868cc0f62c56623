import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action } from '../action.js';
import { lookup, store } from '../data.js';
import { peek } from '../ec2/resources.js';
import { invalid, refuse } from '../errors.js';
import { namedIn, PAGING, pageOf } from './resources.js';
import type { LaunchConfiguration } from './state.js';

function render({ arn, createdAt, settings }: LaunchConfiguration): Scaling.LaunchConfiguration {
  return {
    KeyName: '',
    UserData: '',
    KernelId: '',
    RamdiskId: '',
    SecurityGroups: [],
    BlockDeviceMappings: [],
    EbsOptimized: false,
    ...settings,
    ImageId: settings.ImageId,
    InstanceType: settings.InstanceType,
    LaunchConfigurationARN: arn,
    CreatedTime: new Date(createdAt),
  };
}

export const launchConfigurationActions = {
  CreateLaunchConfiguration: action(
    [
      'LaunchConfigurationName!',
      'ImageId!',
      'InstanceType!',
      'KeyName',
      'SecurityGroups',
      'UserData',
      'IamInstanceProfile',
      'BlockDeviceMappings',
      'InstanceMonitoring',
      'AssociatePublicIpAddress',
      'EbsOptimized',
      'MetadataOptions',
      'SpotPrice',
    ],
    (cloud, input) => {
      const name = input.LaunchConfigurationName;
      if (cloud.servingClient)
        refuse('UnsupportedOperation', 'The Launch Configuration creation operation is not available in your account.');
      if (lookup(cloud.state.launchConfigurations, name))
        refuse('AlreadyExists', `Launch Configuration by this name already exists - ${name}`);
      if (!peek(cloud, 'images', input.ImageId)) invalid(`AMI ${input.ImageId} is invalid`);
      store(cloud.state.launchConfigurations, name, {
        arn: cloud.arn('autoscaling', `launchConfiguration:${cloud.newUuid()}:launchConfigurationName/${name}`),
        createdAt: cloud.now,
        settings: { InstanceMonitoring: { Enabled: true }, ...input },
      });
    },
  ),

  DescribeLaunchConfigurations: action(['LaunchConfigurationNames', ...PAGING], (cloud, input) => {
    const isNamed = namedIn(input.LaunchConfigurationNames);
    const found = Object.values(cloud.state.launchConfigurations).filter(({ settings }) =>
      isNamed(settings.LaunchConfigurationName),
    );
    const page = pageOf(cloud, found, ({ arn }) => arn, input);
    return { LaunchConfigurations: page.items.map(render), NextToken: page.token };
  }),

  DeleteLaunchConfiguration: action(['LaunchConfigurationName!'], ({ state }, { LaunchConfigurationName: name }) => {
    if (!lookup(state.launchConfigurations, name)) invalid(`Launch configuration name not found - ${name}`);
    const user = Object.values(state.autoScalingGroups).find(({ source }) => source.LaunchConfigurationName === name);
    if (user)
      refuse(
        'ResourceInUse',
        `Cannot delete launch configuration ${name} because it is attached to AutoScalingGroup ${user.name}`,
      );
    delete state.launchConfigurations[name];
  }),
} satisfies Actions<Scaling.AutoScaling>;
