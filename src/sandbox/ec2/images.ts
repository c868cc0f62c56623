import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { toPairs } from '../data.js';
import { LISTING, list } from './listing.js';
import { follow, insert } from './resources.js';
import type { Image } from './state.js';

const AMAZON = '137112412989';

export interface ImageOptions {
  name: string;
  id?: string;
  /** An account id. Amazon's by default. */
  owner?: string;
  architecture?: Ec2.ArchitectureValues;
  bootMode?: Ec2.BootModeValues;
  /** The image has no driver for the network adapter of current instance types. */
  lacksEna?: boolean;
  rootDevice?: string;
  rootSize?: number;
}

export function addImage(cloud: Cloud, options: ImageOptions, createdAt: number): string {
  const { name, id = cloud.newId('ami'), owner = AMAZON, architecture = 'x86_64', rootDevice = '/dev/xvda' } = options;
  const snapshot = insert(cloud, 'snapshots', {
    owner,
    size: options.rootSize ?? 8,
    encrypted: false,
    createdAt,
    tags: {},
  });
  const ownerAlias = owner === AMAZON ? 'amazon' : undefined;
  cloud.state.images[id] = {
    id,
    name,
    owner,
    ownerAlias,
    architecture,
    bootMode: options.bootMode,
    lacksEna: options.lacksEna,
    rootDevice,
    snapshotId: snapshot.id,
    createdAt,
    tags: {},
  };
  return id;
}

function ownedBy(cloud: Cloud, owners: string[] | undefined) {
  const accounts = owners?.map((owner) => ({ self: cloud.state.account, amazon: AMAZON })[owner] ?? owner);
  return ({ owner }: { owner: string }) => !accounts?.length || accounts.includes(owner);
}

function render(cloud: Cloud, image: Image): Ec2.Image {
  const { id: SnapshotId, size: VolumeSize } = follow(cloud, 'snapshots', image.snapshotId);
  return {
    ImageId: image.id,
    Name: image.name,
    OwnerId: image.owner,
    ImageOwnerAlias: image.ownerAlias,
    Public: image.owner !== cloud.state.account,
    State: 'available',
    Architecture: image.architecture,
    BootMode: image.bootMode,
    EnaSupport: !image.lacksEna,
    CreationDate: new Date(image.createdAt).toISOString(),
    ImageType: 'machine',
    VirtualizationType: 'hvm',
    RootDeviceType: 'ebs',
    RootDeviceName: image.rootDevice,
    BlockDeviceMappings: [
      {
        DeviceName: image.rootDevice,
        Ebs: { SnapshotId, VolumeSize, VolumeType: 'gp3', DeleteOnTermination: true, Encrypted: false },
      },
    ],
    Tags: toPairs(image.tags),
  };
}

export const imageActions = {
  DescribeImages: action([...LISTING, 'ImageIds', 'Owners', 'IncludeDeprecated'], (cloud, input) => {
    const page = list(cloud, 'images', input, {
      ids: input.ImageIds,
      where: ownedBy(cloud, input.Owners),
      filters: {
        name: (image) => image.name,
        architecture: (image) => image.architecture,
        'owner-id': (image) => image.owner,
        'owner-alias': (image) => image.ownerAlias,
        'root-device-name': (image) => image.rootDevice,
        'root-device-type': () => 'ebs',
        'virtualization-type': () => 'hvm',
        state: () => 'available',
      },
    });
    return { Images: page.items.map((image) => render(cloud, image)), NextToken: page.token };
  }),

  DescribeSnapshots: action([...LISTING, 'SnapshotIds', 'OwnerIds'], (cloud, input): Ec2.DescribeSnapshotsResult => {
    const page = list(cloud, 'snapshots', input, {
      ids: input.SnapshotIds,
      where: ownedBy(cloud, input.OwnerIds),
      filters: { 'owner-id': (snapshot) => snapshot.owner, status: () => 'completed' },
    });
    return {
      Snapshots: page.items.map((snapshot) => ({
        SnapshotId: snapshot.id,
        OwnerId: snapshot.owner,
        VolumeSize: snapshot.size,
        Encrypted: snapshot.encrypted,
        State: 'completed',
        StartTime: new Date(snapshot.createdAt),
        Tags: toPairs(snapshot.tags),
      })),
      NextToken: page.token,
    };
  }),
} satisfies Actions<Ec2.EC2>;
