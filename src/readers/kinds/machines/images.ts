import type { Image as AwsImage } from '@aws-sdk/client-ec2';
import { like, listBy } from '../../../aws/filters.js';
import { chunks, sortBy } from '../../../model/collections.js';
import type { ImageLookup } from '../../../model/kinds/machines/machine.js';
import type { Image } from '../../../model/kinds/machines/offerings.js';
import type { Reading } from '../../reader.js';

const MOST_PARAMETERS = 10;

async function newestImage(owner: string, name: string, { aws }: Reading): Promise<string | undefined> {
  const input = { Owners: [owner], Filters: [like('name', [name]), like('state', ['available'])], MaxResults: 1000 };
  const images = await aws.list('ec2:DescribeImages', input, (page) => page.Images);
  return sortBy(images, ({ CreationDate, ImageId }) => `${CreationDate} ${ImageId}`).at(-1)?.ImageId;
}

export async function readImageLookups(lookups: ImageLookup[], reading: Reading): Promise<(string | null)[]> {
  const names = lookups.flatMap((lookup) => ('ssm' in lookup ? [lookup.ssm] : []));
  const replies = Promise.all(
    chunks(names, MOST_PARAMETERS).map((Names) => reading.aws.call('ssm:GetParameters', { Names })),
  );
  async function inParameter(name: string): Promise<string | undefined> {
    const parameters = (await replies).flatMap(({ Parameters = [] }) => Parameters);
    const found = parameters.find(({ Name, ARN, Selector }) =>
      [Name, ARN].some((base) => name === [base, Selector].join('')),
    );
    // Any other value could be a secret, and must not reach a plan.
    return found?.Value?.match(/^ami-[0-9a-f]+$/)?.[0];
  }
  const found = lookups.map((lookup) =>
    'ssm' in lookup ? inParameter(lookup.ssm) : newestImage(lookup.owner, lookup.name, reading),
  );
  return (await Promise.all(found)).map((id) => id ?? null);
}

/** In the order of the ids, with a gap for each that AWS does not know. */
export async function findImages(ids: string[], { aws }: Reading) {
  const images = await listBy('image-id', ids, (Filters) =>
    aws.list('ec2:DescribeImages', { Filters, IncludeDeprecated: true }, (page) => page.Images),
  );
  return ids.map((id) => images.find(({ ImageId }) => ImageId === id));
}

export const readRootDevices = async (ids: string[], reading: Reading): Promise<(string | null)[]> =>
  (await findImages(ids, reading)).map((image) => image?.RootDeviceName ?? null);

function toImage({ BlockDeviceMappings = [], BootMode, ...found }: AwsImage): Image {
  const disks = BlockDeviceMappings.flatMap(({ DeviceName, Ebs }) => {
    if (!DeviceName || !Ebs) return [];
    const device = DeviceName === found.RootDeviceName ? 'root' : DeviceName;
    const { VolumeSize: size, VolumeType: type, Iops: iops, Throughput: throughput } = Ebs;
    return { device, size, type, iops, throughput, deleteOnTermination: Ebs.DeleteOnTermination };
  });
  return {
    state: found.State ?? 'available',
    architecture: found.Architecture,
    bootMode: BootMode === 'uefi-preferred' ? undefined : BootMode,
    hasEna: found.EnaSupport,
    disks: sortBy(disks, ({ device }) => device),
  };
}

export const readImages = async (ids: string[], reading: Reading): Promise<(Image | null)[]> =>
  (await findImages(ids, reading)).map((image) => (image ? toImage(image) : null));
