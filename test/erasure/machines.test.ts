import { dropped, ec2, filter, flowLogsOf, site, tag, watch } from './ec2.js';
import { testErasure } from './harness.js';

const IMAGE = 'ami-12c6146b';
const ATTRIBUTES = ['userData', 'disableApiTermination', 'disableApiStop', 'instanceInitiatedShutdownBehavior'];
const LICENSE = 'arn:aws:license-manager:us-east-1:123456789012:license-configuration:lic-';
const TIMEOUTS = { ConnectionTrackingSpecification: { TcpEstablishedTimeout: 600 } };

const surroundings = site
  .with('SecurityGroup/first')
  .with('SecurityGroup/second')
  .with('ElasticIp/own')
  .with('NetworkInterface/spare', { subnet: 'a' })
  .with('LaunchTemplate/base', { image: IMAGE, type: 't3.large' });

const instanceWithId = (sandbox, id) =>
  ec2(sandbox, 'DescribeInstances', { InstanceIds: [id] }).Reservations[0].Instances[0];

function describeInterface(sandbox, id) {
  const [found] = ec2(sandbox, 'DescribeNetworkInterfaces', { NetworkInterfaceIds: [id] }).NetworkInterfaces;
  const { PrivateIpAddresses, ...rest } = found;
  return { ...rest, Secondary: PrivateIpAddresses.slice(1), FlowLogs: flowLogsOf(sandbox, id) };
}

/** A part is born with a copy of its instance's tags, which the instance itself accounts for. */
const withoutCopies = ({ Tags, TagSet, ...part }) => ({
  ...part,
  Tags: (Tags ?? TagSet).filter(({ Key }) => Key === 'backup'),
});

function describeInstance(sandbox, InstanceId) {
  const { NetworkInterfaces, BlockDeviceMappings, ClientToken, ...found } = instanceWithId(sandbox, InstanceId);
  const attributes = ATTRIBUTES.map((Attribute) =>
    ec2(sandbox, 'DescribeInstanceAttribute', { InstanceId, Attribute }),
  );
  const { Volumes } = ec2(sandbox, 'DescribeVolumes', { Filters: filter('attachment.instance-id', InstanceId) });
  return Object.assign(found, ...attributes, {
    ...ec2(sandbox, 'DescribeInstanceCreditSpecifications', { InstanceIds: [InstanceId] })
      .InstanceCreditSpecifications[0],
    Interfaces: NetworkInterfaces.map(({ NetworkInterfaceId, Attachment }) => ({
      Key: Attachment.DeviceIndex,
      ...withoutCopies(describeInterface(sandbox, NetworkInterfaceId)),
    })),
    Disks: Volumes.map((disk) => ({ Key: disk.Attachments[0].Device, ...withoutCopies(disk) })),
    Routes: ec2(sandbox, 'DescribeRouteTables')
      .RouteTables.flatMap(({ Routes }) => Routes)
      .filter((route) => route.InstanceId === InstanceId),
    TargetGroups: Object.values(sandbox.state.targetGroups).flatMap(({ arn: TargetGroupArn }) =>
      sandbox
        .call('elbv2', 'DescribeTargetHealth', { TargetGroupArn })
        .TargetHealthDescriptions.filter(({ Target }) => Target.Id === InstanceId)
        .map(() => TargetGroupArn),
    ),
  });
}

function launchWithEveryOption(sandbox, idOf) {
  const [{ InstanceId }] = ec2(sandbox, 'RunInstances', {
    MinCount: 1,
    MaxCount: 1,
    ImageId: IMAGE,
    InstanceType: 't3.large',
    SubnetId: idOf('Subnet/a'),
    SecurityGroupIds: [idOf('SecurityGroup/first')],
    BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs: { VolumeSize: 50, Encrypted: true, KmsKeyId: 'own-key' } }],
    Placement: { Tenancy: 'dedicated', GroupName: 'rack' },
    CreditSpecification: { CpuCredits: 'standard' },
    CpuOptions: { CoreCount: 1, ThreadsPerCore: 1 },
    HibernationOptions: { Configured: true },
    LicenseSpecifications: [{ LicenseConfigurationArn: `${LICENSE}theirs` }],
    PrivateDnsNameOptions: { HostnameType: 'resource-name' },
    MaintenanceOptions: { AutoRecovery: 'disabled' },
    CapacityReservationSpecification: { CapacityReservationPreference: 'none' },
    MetadataOptions: {
      HttpTokens: 'required',
      HttpEndpoint: 'disabled',
      HttpProtocolIpv6: 'enabled',
      HttpPutResponseHopLimit: 3,
    },
    EbsOptimized: true,
    InstanceInitiatedShutdownBehavior: 'terminate',
  }).Instances;
  sandbox.advance(120);
  return InstanceId;
}

function attachOthersThings(sandbox, InstanceId, idOf) {
  const VpcId = idOf('Vpc/main');
  const { NetworkInterfaces, BlockDeviceMappings } = instanceWithId(sandbox, InstanceId);
  const [{ NetworkInterfaceId }] = NetworkInterfaces;
  const parts = [NetworkInterfaceId, BlockDeviceMappings[0].Ebs.VolumeId];
  ec2(sandbox, 'CreateTags', { Resources: parts, Tags: [{ Key: 'backup', Value: 'daily' }] });
  ec2(sandbox, 'AssignPrivateIpAddresses', { NetworkInterfaceId, PrivateIpAddresses: ['10.0.1.9'] });
  for (const attribute of [TIMEOUTS, { Description: { Value: 'front' } }])
    ec2(sandbox, 'ModifyNetworkInterfaceAttribute', { NetworkInterfaceId, ...attribute });
  watch(sandbox, 'NetworkInterface', NetworkInterfaceId);
  ec2(sandbox, 'AssociateAddress', { NetworkInterfaceId, AllocationId: ec2(sandbox, 'AllocateAddress').AllocationId });

  const { RouteTableId } = ec2(sandbox, 'CreateRouteTable', { VpcId }).RouteTable;
  ec2(sandbox, 'CreateRoute', { RouteTableId, DestinationCidrBlock: '192.168.0.0/16', NetworkInterfaceId });
  const group = { Name: 'theirs', Protocol: 'HTTP', Port: 80, VpcId };
  const [{ TargetGroupArn }] = sandbox.call('elbv2', 'CreateTargetGroup', group).TargetGroups;
  sandbox.call('elbv2', 'RegisterTargets', { TargetGroupArn, Targets: [{ Id: InstanceId }] });

  const { NetworkInterface } = ec2(sandbox, 'CreateNetworkInterface', { SubnetId: idOf('Subnet/a') });
  ec2(sandbox, 'AttachNetworkInterface', {
    InstanceId,
    NetworkInterfaceId: NetworkInterface.NetworkInterfaceId,
    DeviceIndex: 2,
  });
  const { VolumeId } = ec2(sandbox, 'CreateVolume', { AvailabilityZone: 'us-east-1a', Size: 5 });
  sandbox.advance(60);
  ec2(sandbox, 'AttachVolume', { InstanceId, VolumeId, Device: '/dev/sdk' });
}

const PUBLIC = /^Public(Ip|Dns)|^Interfaces\[0\].Association/;
const editingApp = (spec) => (stack) => stack.with('Instance/app', spec);

const instance = {
  address: 'Instance/app',
  stack: surroundings,
  furnish(sandbox, _, idOf) {
    const adopt = launchWithEveryOption(sandbox, idOf);
    attachOthersThings(sandbox, adopt, idOf);
    tag(sandbox, adopt);
    const spec = { image: IMAGE, type: 't3.large', subnet: 'a', securityGroups: 'first', lifecycle: { adopt } };
    return surroundings.with('Instance/app', spec);
  },
  describe: describeInstance,
  renewed: /^(Interfaces\[0\].)?(PrivateIpAddress|PrivateDnsName|NetworkInterfaceId) /,
  shown: [
    dropped(/^Placement.GroupName/, 'its place in the placement group rack'),
    dropped(/^HibernationOptions/, 'hibernation'),
    dropped(/^CpuCredits/, 'standard CPU credits'),
    dropped(/^CpuOptions/, 'its CPU options'),
    dropped(/^Licenses/, 'the licence .*lic-theirs'),
    dropped(/^EbsOptimized/, 'EBS optimization'),
    dropped(/^PrivateDnsNameOptions/, 'its host name from its id'),
    dropped(/^MetadataOptions.HttpProtocolIpv6/, 'metadata over IPv6'),
    [/^MetadataOptions.HttpEndpoint/, /exposure.*the block on its metadata service/],
    dropped(PUBLIC, 'the Elastic IP \\d'),
    dropped(/^Interfaces\[0\].Secondary/, 'the address 10.0.1.9'),
    dropped(/^Interfaces\[0\].Description/, 'the description of its interface 0'),
    dropped(/^Interfaces\[0\].ConnectionTracking/, 'the connection tracking timeouts of its interface 0'),
    dropped(/^Interfaces\[0\].FlowLogs/, 'the flow log fl-'),
    dropped(/^Interfaces\[0\].Tags/, 'the tag backup=daily on its interface 0'),
    dropped(/^Interfaces\[2\]/, 'its interface 2, eni-'),
    dropped(/^Disks\[.dev.xvda\].Tags/, 'the tag backup=daily on its disk /dev/xvda'),
    dropped(/^Disks\[.dev.xvda\].Size/, 'the size and speed of its disk root: 50 GiB'),
    dropped(/^Disks\[.dev.xvda\].(Encrypted|KmsKeyId)/, 'the key of its disk root'),
    dropped(/^Disks\[.dev.sdk/, 'its disk /dev/sdk, vol-'),
    [/^Routes/, /downtime.*the route to 192.168.0.0.16 in rtb-/],
    dropped(/^TargetGroups/, 'its place in the target group theirs'),
  ],
  edits: {
    image: {
      to: { ssm: '/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64' },
      changes: /^ImageId|SnapshotId/,
    },
    type: [
      { to: 't3.xlarge', changes: /^InstanceType/ },
      { stack: editingApp({ type: 'm6i.large', userData: 'new' }), changes: /^(InstanceType|UserData)/ },
    ],
    securityGroups: { to: 'second', changes: /Groups\[\].Group/ },
    keyName: { to: 'ops', changes: /^KeyName/ },
    role: {
      stack: (stack) => stack.with('Role/app', {}).with('Instance/app', { role: 'app', instanceProfile: undefined }),
      changes: /^IamInstanceProfile/,
    },
    instanceProfile: { to: 'app', changes: /^IamInstanceProfile/ },
    publicIp: { to: true },
    monitoring: { to: true, changes: /^Monitoring/ },
    cpuCredits: [
      { to: 'unlimited', changes: /^CpuCredits/ },
      { stack: editingApp({ cpuCredits: 'unlimited', userData: 'new' }), changes: /^(CpuCredits|UserData)/ },
    ],
    spot: { to: true, changes: /^(InstanceLifecycle|SpotInstanceRequestId)/ },
    cpu: { to: { cores: 1, threads: 2 }, changes: /^CpuOptions.ThreadsPerCore/ },
    amdSevSnp: { stack: editingApp({ amdSevSnp: true, type: 'm6a.large' }), changes: /AmdSevSnp|^InstanceType/ },
    ebsOptimized: { to: false, changes: /^EbsOptimized/ },
    hibernation: { to: false, changes: /^HibernationOptions/ },
    placement: [
      { to: { group: 'other' }, changes: /^Placement.GroupName/ },
      { to: { tenancy: 'default' }, changes: /^Placement.Tenancy/ },
    ],
    capacityReservation: { to: 'open', changes: /^CapacityReservationSpecification/ },
    licenses: { stack: editingApp({ licenses: [`${LICENSE}ours`], userData: 'new' }), changes: /lic-ours|^UserData/ },
    privateDns: { to: { aRecord: true }, changes: /DnsARecord/ },
    autoRecovery: { to: true, changes: /^MaintenanceOptions/ },
    onShutdown: { to: 'stop', changes: /^InstanceInitiatedShutdownBehavior/ },
    instanceStores: { to: ['/dev/sdb'] },
    imds: [
      { to: { tokens: 'optional' }, changes: /HttpTokens/ },
      { stack: editingApp({ imds: { hopLimit: 2 }, userData: 'new' }), changes: /HopLimit = [23]|^UserData/ },
    ],
    userData: { to: 'new', changes: /^UserData/ },
    disks: [
      { to: [{ device: 'root', size: 60 }], changes: /^Disks\[.dev.xvda\].Size/ },
      { to: [{ device: '/dev/sdf', size: 10 }], changes: /^Disks\[.dev.sdf/ },
    ],
    launchTemplate: { to: 'base' },
    subnet: { to: 'b', changes: /SubnetId/ },
    privateIp: { to: '10.0.1.20', changes: /PrivateIpAddress/ },
    elasticIp: { to: 'own', changes: PUBLIC },
    networkInterfaces: {
      stack: editingApp({ subnet: undefined, networkInterfaces: [{ subnet: 'a' }, 'spare'] }),
      changes: /^Interfaces\[1\]/,
    },
    sourceDestCheck: { to: false, changes: /SourceDestCheck/ },
    state: { to: 'stopped', changes: /State/ },
    vpc: { to: 'main' },
  },
};

const protectedInstance = {
  title: 'a protected instance',
  address: 'Instance/app',
  stack: site.with('Instance/app', { image: IMAGE, type: 't3.micro', subnet: 'a' }),
  furnish(sandbox, InstanceId) {
    for (const protection of ['DisableApiTermination', 'DisableApiStop'])
      ec2(sandbox, 'ModifyInstanceAttribute', { InstanceId, [protection]: { Value: true } });
  },
  describe: describeInstance,
  edits: {
    monitoring: { to: true, changes: /^Monitoring/ },
    terminationProtection: { to: false, changes: /^DisableApiTermination/ },
    stopProtection: { to: false, changes: /^DisableApiStop/ },
    state: { to: 'stopped', refused: /stop protection/ },
    '--replace': { stack: (stack) => stack, refused: /termination protection/ },
  },
};

const instanceWithLentThings = {
  title: 'an instance with a public address and an instance store',
  address: 'Instance/app',
  stack: site.with('Instance/app', { image: IMAGE, type: 'm5d.large', subnet: 'a', publicIp: true }),
  furnish() {},
  describe: describeInstance,
  renewed: new RegExp(`${PUBLIC.source}|${instance.renewed.source}`),
  edits: {
    type: {
      to: 'm6id.large',
      changes: /^InstanceType/,
      shown: [[PUBLIC, /- dropped +the public address \d.*data-loss.*wipes its instance store/s]],
    },
  },
};

const instanceWithEnclaves = {
  title: 'an instance with enclaves',
  address: 'Instance/app',
  stack: site.with('Instance/app', { image: IMAGE, type: 'm6i.xlarge', subnet: 'a' }),
  furnish(sandbox, InstanceId) {
    ec2(sandbox, 'StopInstances', { InstanceIds: [InstanceId] });
    sandbox.advance(60);
    ec2(sandbox, 'ModifyInstanceAttribute', { InstanceId, EnclaveOptions: { Enabled: true } });
    ec2(sandbox, 'StartInstances', { InstanceIds: [InstanceId] });
  },
  describe: describeInstance,
  renewed: instance.renewed,
  edits: {
    enclaves: { to: false, changes: /^EnclaveOptions/ },
    hibernation: {
      stack: editingApp({ hibernation: true, disks: [{ device: 'root', encrypted: true }] }),
      changes: /^HibernationOptions|Encrypted|KmsKeyId/,
      shown: [dropped(/^EnclaveOptions/, 'Nitro Enclaves')],
    },
  },
};

const volume = {
  address: 'Volume/data',
  stack: site.with('Instance/app', { image: IMAGE, type: 't3.micro', subnet: 'a' }),
  furnish(sandbox) {
    const [{ SnapshotId }] = ec2(sandbox, 'DescribeSnapshots').Snapshots;
    const { VolumeId: adopt } = ec2(sandbox, 'CreateVolume', {
      AvailabilityZone: 'us-east-1a',
      Size: 20,
      VolumeType: 'io2',
      Iops: 3000,
      Encrypted: true,
      KmsKeyId: 'own-key',
      MultiAttachEnabled: true,
      SnapshotId,
    });
    tag(sandbox, adopt);
    return this.stack.with('Volume/data', {
      zone: 'us-east-1a',
      size: 20,
      type: 'io2',
      iops: 3000,
      lifecycle: { adopt },
    });
  },
  describe: (sandbox, id) => ec2(sandbox, 'DescribeVolumes', { VolumeIds: [id] }).Volumes[0],
  shown: [
    dropped(/^KmsKeyId/, 'the key of the volume'),
    dropped(/^SnapshotId/, 'its start from snap-'),
    dropped(/^MultiAttachEnabled/, 'Multi-Attach'),
  ],
  edits: {
    zone: { to: 'us-east-1b', changes: /^AvailabilityZone/ },
    size: { to: 30, changes: /^Size/ },
    type: {
      stack: (stack) => stack.with('Volume/data', { type: 'gp3', zone: 'us-east-1b' }),
      changes: /^(VolumeType|Throughput|AvailabilityZone)/,
    },
    iops: { to: 4000, changes: /^Iops/ },
    kmsKey: { to: 'other-key', changes: /^KmsKeyId/ },
    snapshot: { to: 'snap-0123456789abcdef0', refused: /no snapshot/ },
    encrypted: { to: false },
    attachTo: { to: 'app', changes: /^(Attachments|State)/ },
  },
};

const gp3Volume = {
  title: 'a gp3 volume',
  address: 'Volume/data',
  stack: site.with('Volume/data', { zone: 'us-east-1a', size: 20, iops: 4000 }),
  furnish: (sandbox, id) => void tag(sandbox, id),
  describe: volume.describe,
  edits: {
    throughput: { to: 250, changes: /^Throughput/ },
    type: { to: 'io2', changes: /^(VolumeType|Throughput)/ },
  },
};

const networkInterface = {
  address: 'NetworkInterface/vip',
  stack: surroundings.with('NetworkInterface/vip', { subnet: 'a', securityGroups: 'first' }),
  furnish(sandbox, NetworkInterfaceId) {
    ec2(sandbox, 'ModifyNetworkInterfaceAttribute', { NetworkInterfaceId, ...TIMEOUTS });
    ec2(sandbox, 'AssociateAddress', {
      NetworkInterfaceId,
      AllocationId: ec2(sandbox, 'AllocateAddress').AllocationId,
    });
    watch(sandbox, 'NetworkInterface', NetworkInterfaceId);
    tag(sandbox, NetworkInterfaceId);
  },
  describe: describeInterface,
  renewed: /^Private(IpAddress|DnsName) /,
  shown: [dropped(/^FlowLogs/, 'the flow log fl-'), dropped(/^Association/, 'the Elastic IP \\d')],
  edits: {
    subnet: { to: 'b', changes: /^SubnetId/ },
    privateIp: { to: '10.0.1.20', changes: /^PrivateIpAddress/ },
    secondaryIps: { to: '10.0.1.21', changes: /^Secondary/ },
    securityGroups: { to: 'second', changes: /^Groups/ },
    elasticIp: { to: 'own', changes: /^Association/ },
    description: { to: 'floats', changes: /^Description/ },
    sourceDestCheck: { to: false, changes: /^SourceDestCheck/ },
    vpc: { to: 'main' },
  },
};

const dualStack = site.with('Vpc/main', { ipv6: true }).with('Subnet/a', { ipv6: 1 }).with('Subnet/b', { ipv6: 2 });

/** Somebody gives the interface an IPv6 address, about which the manifest says nothing. */
const withIpv6 = (address, spec, describe, interfaceOf) => ({
  title: `${address} with an IPv6 address`,
  address,
  stack: dualStack.with(address, { subnet: 'a', ...spec }),
  furnish(sandbox, id) {
    ec2(sandbox, 'AssignIpv6Addresses', { NetworkInterfaceId: interfaceOf(sandbox, id), Ipv6AddressCount: 1 });
  },
  describe,
  renewed: instance.renewed,
  shown: [dropped(/Ipv6Address/, 'the address 2001:db8:')],
  edits: {
    ipv6Addresses: { to: 2, changes: /Ipv6Address/ },
    primaryIpv6: { to: true, changes: /IsPrimaryIpv6/ },
    subnet: { to: 'b', changes: /SubnetId/ },
  },
});

const primaryInterfaceOf = (sandbox, id) => instanceWithId(sandbox, id).NetworkInterfaces[0].NetworkInterfaceId;

testErasure('machines', [
  withIpv6('Instance/app', { image: IMAGE, type: 't3.micro' }, describeInstance, primaryInterfaceOf),
  withIpv6('NetworkInterface/vip', {}, describeInterface, (_, id) => id),
  instance,
  protectedInstance,
  instanceWithLentThings,
  instanceWithEnclaves,
  volume,
  gp3Volume,
  networkInterface,
]);
