import {
  bare,
  foreignTemplate,
  IMAGE,
  latestDataOf,
  POOL,
  served,
  TEMPLATE,
  targetGroup,
} from '../diff/kinds/pools/fixtures.js';
import { testErasure } from './harness.js';

const OTHER_IMAGE = { owner: 'amazon', name: 'al2023-ami-*-x86_64' };
const SCRIPT = '#!/bin/sh\necho up\n';
const tagged = (ResourceType) => ({ ResourceType, Tags: [{ Key: 'backup', Value: 'daily' }] });

/** The lines that may go, and the words with which the plan lists them as dropped. */
const dropping = (lines, words) => [lines, new RegExp(`dropped +${words}`)];

const template = {
  address: TEMPLATE,
  stack: bare
    .without(POOL)
    .with('SecurityGroup/next')
    .with(TEMPLATE, {
      imds: { tokens: 'optional' },
      spot: true,
      userData: SCRIPT,
      disks: [{ device: '/dev/sdf', size: 20, type: 'gp2' }],
    }),
  furnish(sandbox, LaunchTemplateId) {
    const {
      BlockDeviceMappings: [disk],
      SecurityGroupIds: Groups,
      ...data
    } = latestDataOf(sandbox, LaunchTemplateId);
    const SpotOptions = { SpotInstanceType: 'persistent', InstanceInterruptionBehavior: 'stop' };
    sandbox.call('ec2', 'CreateLaunchTemplateVersion', {
      LaunchTemplateId,
      LaunchTemplateData: {
        ...data,
        BlockDeviceMappings: [
          { ...disk, Ebs: { ...disk.Ebs, VolumeInitializationRate: 200, EbsCardIndex: 1 } },
          { DeviceName: '/dev/sdb', VirtualName: 'ephemeral0' },
          { DeviceName: '/dev/sdc', NoDevice: '' },
        ],
        NetworkInterfaces: [
          { DeviceIndex: 0, Groups, Description: 'front', Ipv6AddressCount: 1 },
          { DeviceIndex: 0, NetworkCardIndex: 1, InterfaceType: 'efa' },
        ],
        InstanceMarketOptions: { MarketType: 'spot', SpotOptions },
        MetadataOptions: { HttpEndpoint: 'disabled', HttpProtocolIpv6: 'enabled' },
        TagSpecifications: [tagged('instance'), tagged('volume')],
        Placement: { Tenancy: 'dedicated', GroupName: 'rack' },
        CapacityReservationSpecification: { CapacityReservationPreference: 'none' },
        CpuOptions: { CoreCount: 1, ThreadsPerCore: 1 },
        CreditSpecification: { CpuCredits: 'standard' },
        DisableApiStop: true,
        DisableApiTermination: true,
        EbsOptimized: true,
        EnclaveOptions: { Enabled: true },
        HibernationOptions: { Configured: true },
        InstanceInitiatedShutdownBehavior: 'terminate',
        LicenseSpecifications: [{ LicenseConfigurationArn: 'arn:aws:license-manager:us-east-1:1:license:one' }],
        MaintenanceOptions: { AutoRecovery: 'disabled' },
        NetworkPerformanceOptions: { BandwidthWeighting: 'ebs-1' },
        PrivateDnsNameOptions: { HostnameType: 'resource-name' },
      },
    });
    foreignTemplate({ sandbox }, 'source', { KeyName: 'theirs' });
    sandbox.call('ec2', 'CreateTags', { Resources: [LaunchTemplateId], Tags: [{ Key: 'cost-centre', Value: '42' }] });
  },
  describe(sandbox, id) {
    const [{ Tags }] = sandbox.call('ec2', 'DescribeLaunchTemplates', { LaunchTemplateIds: [id] }).LaunchTemplates;
    return { ...latestDataOf(sandbox, id), Tags };
  },
  edits: {
    image: { to: OTHER_IMAGE, changes: /^ImageId/ },
    type: { to: 't3.large', changes: /^InstanceType/ },
    securityGroups: { to: 'next', changes: /\.Groups/ },
    keyName: { to: 'ops', changes: /^KeyName/ },
    role: {
      stack: (stack) => stack.with('Role/app', {}).with(TEMPLATE, { role: 'app', instanceProfile: undefined }),
      changes: /^IamInstanceProfile/,
    },
    instanceProfile: { to: 'app', changes: /^IamInstanceProfile/ },
    publicIp: { to: false, changes: /AssociatePublicIpAddress/ },
    ipv6Addresses: { to: 2, changes: /Ipv6AddressCount/ },
    primaryIpv6: { to: true, changes: /PrimaryIpv6/ },
    monitoring: { to: true, changes: /^Monitoring/ },
    cpuCredits: { to: 'unlimited', changes: /^CreditSpecification/ },
    cpu: { to: { cores: 1, threads: 2 }, changes: /ThreadsPerCore/ },
    amdSevSnp: { to: false, changes: /AmdSevSnp/ },
    ebsOptimized: { to: false, changes: /^EbsOptimized/ },
    enclaves: { to: false, changes: /^EnclaveOptions/ },
    hibernation: { to: false, changes: /^HibernationOptions/ },
    placement: { to: { group: 'other' }, changes: /^Placement.GroupName/ },
    capacityReservation: { to: 'open', changes: /^CapacityReservationSpecification/ },
    licenses: { to: ['arn:aws:license-manager:us-east-1:1:license:two'], changes: /^LicenseSpecifications/ },
    privateDns: { to: { aRecord: true }, changes: /DnsARecord/ },
    autoRecovery: { to: true, changes: /^MaintenanceOptions/ },
    onShutdown: { to: 'stop', refused: /spot instance no onShutdown/ },
    terminationProtection: { to: false, refused: /spot instance no terminationProtection/ },
    stopProtection: { to: false, refused: /spot instance no stopProtection/ },
    instanceStores: { to: ['/dev/sdd'], changes: /^BlockDeviceMappings\[.dev.sd[bd]\]/ },
    launchTags: { to: { instances: { backup: 'daily' } }, changes: /^TagSpecifications/ },
    networkInterfaces: { to: [{ description: 'back' }], changes: /^NetworkInterfaces(?!.*Ipv6AddressCount)/ },
    spot: [
      { to: { maxPrice: '0.05' }, changes: /MaxPrice/ },
      {
        to: false,
        changes: /MarketType/,
        shown: [dropping(/SpotOptions/, 'the setting .*InstanceInterruptionBehavior=stop')],
      },
    ],
    imds: { to: { tokens: 'required' }, changes: /HttpTokens/ },
    userData: { to: `${SCRIPT}echo again\n`, changes: /^UserData/ },
    disks: [
      { to: [{ device: '/dev/sdf', size: 30, type: 'gp2' }], changes: /VolumeSize/ },
      {
        to: [{ device: '/dev/sdb', size: 20, type: 'gp2' }],
        changes: /\.(DeviceName|Ebs\.(VolumeSize|VolumeType|DeleteOnTermination)) /,
        shown: [
          dropping(/VirtualName/, 'the setting .*VirtualName=ephemeral0'),
          dropping(/EbsCardIndex/, 'the setting .*EbsCardIndex=1'),
          dropping(/VolumeInitializationRate/, 'the setting .*VolumeInitializationRate=200'),
        ],
      },
    ],
    copyFrom: { to: { launchTemplate: 'source' }, changes: /^KeyName/ },
    awsName: { to: 'renamed' },
    vpc: { to: 'main' },
  },
};

const nameIn = (id) => id.split('/')[1];
const callOn =
  (sandbox, id) =>
  (action, input = {}) =>
    sandbox.call('autoscaling', action, { AutoScalingGroupName: nameIn(id), ...input });

function describePool(sandbox, id) {
  const call = callOn(sandbox, id);
  const named = { AutoScalingGroupNames: [nameIn(id)] };
  const [group] = sandbox.call('autoscaling', 'DescribeAutoScalingGroups', named).AutoScalingGroups;
  return {
    ...group,
    Instances: undefined,
    WarmPoolSize: undefined,
    ...call('DescribePolicies'),
    ...call('DescribeLifecycleHooks'),
    // Dates are left out of descriptions, and an end is a setting.
    ScheduledUpdateGroupActions: call('DescribeScheduledActions').ScheduledUpdateGroupActions.map((action) => ({
      ...action,
      End: action.EndTime?.toISOString(),
    })),
    ...sandbox.call('autoscaling', 'DescribeNotificationConfigurations', named),
  };
}

const tracking = (PredefinedMetricType, TargetValue, more?) => ({
  PolicyType: 'TargetTrackingScaling',
  TargetTrackingConfiguration: { PredefinedMetricSpecification: { PredefinedMetricType }, TargetValue, ...more },
});

const TOPIC = 'arn:aws:sns:us-east-1:123456789012:events';
const drain = { name: 'drain', on: 'terminate', timeout: 30, defaultResult: 'continue' };
const turndown = { down: '0 20 * * *', up: '0 7 * * *' };

function automate(sandbox, id) {
  const call = callOn(sandbox, id);
  call('UpdateAutoScalingGroup', {
    HealthCheckType: 'EBS,ELB',
    DefaultCooldown: 60,
    DefaultInstanceWarmup: 10,
    TerminationPolicies: ['OldestInstance'],
    MaxInstanceLifetime: 604800,
    InstanceMaintenancePolicy: { MinHealthyPercentage: 100, MaxHealthyPercentage: 120 },
    NewInstancesProtectedFromScaleIn: true,
    ServiceLinkedRoleARN: 'arn:aws:iam::123456789012:role/aws-service-role/AWSServiceRoleForAutoScaling_keys',
    AvailabilityZoneDistribution: { CapacityDistributionStrategy: 'balanced-only' },
    AvailabilityZoneImpairmentPolicy: { ZonalShiftEnabled: true, ImpairedZoneHealthCheckBehavior: 'IgnoreUnhealthy' },
    CapacityReservationSpecification: { CapacityReservationPreference: 'capacity-reservations-first' },
    InstanceLifecyclePolicy: { RetentionTriggers: { TerminateHookAbandon: 'retain' } },
    PlacementGroup: 'spread',
  });
  const onGroup = { ResourceId: nameIn(id), ResourceType: 'auto-scaling-group', PropagateAtLaunch: false };
  sandbox.call('autoscaling', 'CreateOrUpdateTags', {
    Tags: [
      { ...onGroup, Key: 'cost-centre', Value: '42' },
      { ...onGroup, Key: 'team', Value: 'web' },
    ],
  });
  call('PutScalingPolicy', { PolicyName: 'theirs', ...tracking('ASGAverageNetworkIn', 9) });
  call('PutScalingPolicy', {
    PolicyName: 'trueup-cpu',
    Enabled: false,
    EstimatedInstanceWarmup: 45,
    ...tracking('ASGAverageCPUUtilization', 50, { DisableScaleIn: true }),
  });
  call('PutScheduledUpdateGroupAction', { ScheduledActionName: 'sale', Recurrence: '0 3 1 12 *', MinSize: 4 });
  call('PutScheduledUpdateGroupAction', {
    ScheduledActionName: 'trueup-down',
    Recurrence: turndown.down,
    MinSize: 0,
    MaxSize: 0,
    DesiredCapacity: 0,
    EndTime: new Date('2030-01-01'),
  });
  const LifecycleTransition = 'autoscaling:EC2_INSTANCE_TERMINATING';
  call('PutLifecycleHook', { LifecycleHookName: 'audit', LifecycleTransition, HeartbeatTimeout: 30 });
  call('PutLifecycleHook', { LifecycleHookName: 'drain', NotificationTargetARN: TOPIC, NotificationMetadata: 'web' });
  call('PutNotificationConfiguration', { TopicARN: TOPIC, NotificationTypes: ['autoscaling:EC2_INSTANCE_LAUNCH'] });
  call('EnableMetricsCollection', { Granularity: '1Minute' });
  call('SuspendProcesses', { ScalingProcesses: ['AZRebalance'] });
  call('PutWarmPool', { MinSize: 1, MaxGroupPreparedCapacity: 1 });
}

const RENEWED = /AutoScalingGroup(Name|ARN) |(Policy|ScheduledAction)ARN |\.ResourceId |^Tags\[Name\]\.Value/;

const automated = {
  address: POOL,
  title: 'a pool with automation',
  stack: served
    .with('Subnet/c', { cidr: '10.0.2.0/24', zone: 'us-east-1a' })
    .with('TargetGroup/next', targetGroup)
    .with('ClassicLoadBalancer/old', {
      scheme: 'internal',
      subnets: ['a', 'b'],
      allowFrom: '10.0.0.0/8',
      listeners: [{ port: 80, instancePort: 8080 }],
    })
    .with(POOL, { scaling: { cpu: 50 }, hooks: [drain], turndown, tags: { team: 'web' } }),
  furnish: automate,
  describe: describePool,
  renewed: RENEWED,
  shown: [
    dropping(/^ScalingPolicies\[theirs\]/, 'the scaling policy theirs'),
    dropping(/^ScheduledUpdateGroupActions\[sale\]/, 'the scheduled action sale'),
    dropping(/^LifecycleHooks\[audit\]/, 'the hook audit'),
    dropping(/^LifecycleHooks\[drain\]\.Notification/, 'the notification of the hook drain'),
    dropping(/^NotificationConfigurations/, `the notifications to ${TOPIC}`),
    dropping(/^EnabledMetrics/, 'the collection of group metrics'),
    dropping(/^SuspendedProcesses/, 'the suspension of AZRebalance'),
    dropping(/^WarmPoolConfiguration/, 'the warm pool'),
    dropping(/^ServiceLinkedRoleARN/, 'the service-linked role'),
    dropping(/\[trueup-down\]\.End /, 'the end of the scheduled action trueup-down'),
  ],
  edits: {
    launchTemplate: {
      stack: (stack) => stack.with(TEMPLATE, { type: 't3.large' }),
      changes: /^LaunchTemplate\.Version/,
    },
    subnets: { to: ['a', 'b', 'c'], changes: /^VPCZoneIdentifier/ },
    size: { to: { min: 2, max: 14 }, changes: /MaxSize/ },
    targetGroups: { to: ['web', 'next'], changes: /^(TargetGroupARNs|TrafficSources)/ },
    classicLoadBalancers: { to: 'old', changes: /^(LoadBalancerNames|TrafficSources)/ },
    healthCheck: { to: { type: 'elb', grace: 90 }, changes: /^HealthCheckGracePeriod/ },
    scaling: [
      { to: { cpu: 60 }, changes: /TargetValue/ },
      { to: { cpu: 50, predictive: { target: 40 } }, changes: /^ScalingPolicies\[trueup-predictive\]/ },
    ],
    schedules: { to: [{ name: 'peak', cron: '0 12 * * *', min: 4 }], changes: /\[peak\]/ },
    sizeIn: { to: 'vcpu', refused: 'only while it picks its types by requirements' },
    warmup: { to: false, changes: /^DefaultInstanceWarmup/ },
    cooldown: { to: 90, changes: /^DefaultCooldown/ },
    maxLifetime: { to: '2d', changes: /^MaxInstanceLifetime/ },
    maintenance: { to: false, changes: /^InstanceMaintenancePolicy/ },
    terminationPolicies: { to: 'NewestInstance', changes: /^TerminationPolicies/ },
    protectFromScaleIn: { to: false, changes: /^NewInstancesProtected/ },
    zoneDistribution: { to: 'balanced-best-effort', changes: /^AvailabilityZoneDistribution/ },
    serviceRole: { to: false, changes: /^ServiceLinkedRoleARN/ },
    warmPool: { to: { min: 2, max: 1 }, changes: /^WarmPoolConfiguration\.(MinSize|InstanceReuse)/ },
    metrics: { to: 'GroupMinSize', changes: /^EnabledMetrics/ },
    suspend: { to: [], changes: /^SuspendedProcesses/ },
    mix: { to: { types: 't3.micro' }, changes: /^(LaunchTemplate|MixedInstancesPolicy)/ },
    capacityRebalance: { to: true, changes: /^CapacityRebalance/ },
    hooks: [
      { to: [{ ...drain, timeout: 60 }], changes: /\[drain\]\.\w+Timeout/ },
      { to: [{ ...drain, metadata: 'shop' }], changes: /\[drain\]\.NotificationMetadata/ },
    ],
    rollout: { to: { warmup: 5 } },
    turndown: { to: { ...turndown, down: '0 21 * * *' }, changes: /\[trueup-down\]\.Recurrence/ },
    kops: { to: { stateStore: 's3://state', cluster: 'prod.example.com' }, changes: /^Tags\[(k8s|kops|[Kk]ubernetes)/ },
    tags: { to: { team: 'shop' }, changes: /^Tags\[team\]\.Value/ },
    awsName: { to: 'renamed' },
    vpc: { to: 'main' },
  },
};

const pinned = /^MixedInstancesPolicy\.LaunchTemplate\.LaunchTemplateSpecification/;
const newVersion = { stack: (stack) => stack.with(TEMPLATE, { monitoring: true }), changes: pinned };

/** A pool whose manifest says `mix`, and whose policy in AWS says more. */
const mixed = (title, mix, policyOf, edits) => ({
  address: POOL,
  title,
  stack: bare.with('LaunchTemplate/large', { image: IMAGE, type: 't3.large' }).with(POOL, { mix }),
  furnish(sandbox, id, idOf) {
    callOn(sandbox, id)('UpdateAutoScalingGroup', { MixedInstancesPolicy: policyOf(idOf) });
  },
  describe: describePool,
  renewed: RENEWED,
  edits: { launchTemplate: newVersion, mix: edits },
});

const cheapest = { types: ['t3.micro', 't3.large'], spotPercent: 50, strategy: 'lowest-price' };

const weighted = mixed(
  'a weighted mix',
  cheapest,
  (idOf) => ({
    LaunchTemplate: {
      Overrides: [
        { InstanceType: 't3.micro', WeightedCapacity: '1' },
        {
          InstanceType: 't3.large',
          WeightedCapacity: '4',
          LaunchTemplateSpecification: { LaunchTemplateId: idOf('LaunchTemplate/large'), Version: '1' },
        },
      ],
    },
    InstancesDistribution: { OnDemandAllocationStrategy: 'lowest-price', SpotInstancePools: 4, SpotMaxPrice: '0.1' },
  }),
  [
    { to: { ...cheapest, spotPercent: 80 }, changes: /OnDemandPercentage/ },
    {
      to: { ...cheapest, strategy: 'capacity-optimized' },
      changes: /SpotAllocationStrategy/,
      shown: [dropping(/SpotInstancePools/, 'the setting InstancesDistribution.SpotInstancePools=4')],
    },
    {
      to: { ...cheapest, types: 't3.micro' },
      changes: /InstanceType = t3.large/,
      shown: [
        [/WeightedCapacity = 4/, /t3.large \(weight 4.* → t3.micro \(weight 1\)/],
        [/Overrides\[\]\.LaunchTemplateSpecification/, /LaunchTemplate\/large, version 1\) →/],
      ],
    },
    {
      to: undefined,
      changes: /^LaunchTemplate/,
      shown: [dropping(/^MixedInstancesPolicy/, 'the setting .*SpotMaxPrice')],
    },
  ],
);

const byRequirements = mixed(
  'a mix by requirements',
  {},
  () => ({
    LaunchTemplate: { Overrides: [{ InstanceRequirements: { VCpuCount: { Min: 2 }, MemoryMiB: { Min: 1024 } } }] },
    InstancesDistribution: {
      OnDemandAllocationStrategy: 'lowest-price',
      DistributionSegments: [{ TargetCapacityTypes: ['on-demand'] }],
    },
  }),
  [
    {
      to: { spotPercent: 50 },
      changes: /OnDemandPercentage/,
      shown: [dropping(/DistributionSegments/, 'the setting InstancesDistribution.DistributionSegments')],
    },
    {
      to: { types: 't3.micro' },
      changes: /InstanceType|OnDemandAllocationStrategy/,
      shown: [[/InstanceRequirements/, /mix.requirements.vcpus.min +2/]],
    },
  ],
);

testErasure('pools', [template, automated, weighted, byRequirements]);
