/** An instance that is shutting down may show no network, while its interfaces still hold their addresses. */
import type { Instance } from '@aws-sdk/client-ec2';
import type { Aws } from '../../../aws/aws.js';
import { listBy } from '../../../aws/filters.js';
import { listNetworkInterfaces } from '../../../aws/listings.js';

const isBare = ({ State, PrivateIpAddress }: Instance) => State?.Name === 'shutting-down' && !PrivateIpAddress;

/** Gives each such instance its network back, from the interfaces that are still attached to it. */
export async function withLostNetworks(instances: Instance[], aws: Aws): Promise<Instance[]> {
  const ids = instances.filter(isBare).flatMap(({ InstanceId }) => InstanceId ?? []);
  const attached = await listBy('attachment.instance-id', ids, (filters) => listNetworkInterfaces(aws, filters));
  return instances.map((instance) => {
    const NetworkInterfaces = attached.filter(({ Attachment }) => Attachment?.InstanceId === instance.InstanceId);
    const primary = NetworkInterfaces.find(({ Attachment }) => Attachment?.DeviceIndex === 0);
    if (!primary) return instance;
    const { VpcId, SubnetId, PrivateIpAddress, Association } = primary;
    return {
      ...instance,
      VpcId,
      SubnetId,
      PrivateIpAddress,
      PublicIpAddress: Association?.PublicIp,
      NetworkInterfaces,
    };
  });
}
