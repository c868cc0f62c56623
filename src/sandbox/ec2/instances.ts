import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { isBetween, lookup, rowsOf, toPairs, unique } from '../data.js';
import { badValue, refuse } from '../errors.js';
import { checkAccountMayLaunch } from '../identities.js';
import { checkState, enterState, isShutDown, renewPublicIps, terminate } from './instance-lifecycle.js';
import { checkInterfacesFit, checkOffered } from './instance-types.js';
import { addressCountsOf, interfacesOf } from './interface-lifecycle.js';
import { groupIdentifiers, privateDnsName, publicDnsName, renderForInstance } from './interfaces.js';
import { launch, MACHINE_FIELDS, requestedZone, withTemplate } from './launch.js';
import { renderLaunchOptions } from './launch-options.js';
import { LISTING, list } from './listing.js';
import { checkPlacement, checkReservationHasRoom } from './placement.js';
import { find, follow, oncePerToken } from './resources.js';
import type { Instance, NetworkInterface } from './state.js';

const STATE_CODES = { pending: 0, running: 16, 'shutting-down': 32, terminated: 48, stopping: 64, stopped: 80 };

const stateOf = ({ state }: Instance): Ec2.InstanceState => ({ Name: state, Code: STATE_CODES[state] });

export const primaryInterface = (cloud: Cloud, instance: Instance): NetworkInterface | undefined =>
  lookup(cloud.state.networkInterfaces, instance.interfaceIds[0]);

export function blockDeviceMappings(cloud: Cloud, instance: Instance): Ec2.InstanceBlockDeviceMapping[] {
  return rowsOf(cloud.state.volumes, instance.volumeIds).map(({ id, attachment }) => ({
    DeviceName: attachment?.device,
    Ebs: {
      VolumeId: id,
      Status: attachment?.state === 'busy' ? 'detaching' : attachment?.state,
      DeleteOnTermination: attachment?.deleteOnTermination,
      AttachTime: attachment && new Date(attachment.attachedAt),
    },
  }));
}

function render(cloud: Cloud, instance: Instance): Ec2.Instance {
  const isBare = instance.state === 'shutting-down' && cloud.state.hooks.dyingInstances === 'bare';
  const interfaces = isBare ? [] : interfacesOf(cloud, instance);
  const [primary] = interfaces;
  const image = follow(cloud, 'images', instance.imageId);
  return {
    InstanceId: instance.id,
    State: stateOf(instance),
    ImageId: image.id,
    Architecture: image.architecture,
    InstanceType: instance.type,
    KeyName: instance.keyName,
    ClientToken: instance.clientToken ?? '',
    LaunchTime: new Date(instance.launchedAt),
    ...renderLaunchOptions(instance),
    VpcId: primary?.vpcId,
    SubnetId: primary?.subnetId,
    PrivateIpAddress: primary?.privateIp,
    PrivateDnsName: primary ? privateDnsName(cloud, primary.privateIp) : '',
    PublicIpAddress: primary?.publicIp,
    PublicDnsName: publicDnsName(cloud, primary),
    SourceDestCheck: primary?.sourceDestCheck,
    SecurityGroups: groupIdentifiers(cloud, primary),
    NetworkInterfaces: interfaces.map((eni) => renderForInstance(cloud, eni)),
    RootDeviceType: 'ebs',
    RootDeviceName: image.rootDevice,
    BlockDeviceMappings: blockDeviceMappings(cloud, instance),
    IamInstanceProfile: instance.profile && { Arn: instance.profile.arn, Id: instance.profile.id },
    Monitoring: { State: instance.monitoring ? 'enabled' : 'disabled' },
    MetadataOptions: { ...instance.metadataOptions, State: 'applied' },
    EbsOptimized: instance.ebsOptimized,
    InstanceLifecycle: instance.spotRequestId ? 'spot' : undefined,
    SpotInstanceRequestId: instance.spotRequestId,
    Tags: toPairs(instance.tags),
  };
}

function reservations(cloud: Cloud, instances: Instance[]): Ec2.Reservation[] {
  const byId = new Map<string, Ec2.Instance[]>();
  for (const instance of instances) {
    byId.set(instance.reservationId, [...(byId.get(instance.reservationId) ?? []), render(cloud, instance)]);
  }
  return [...byId].map(([ReservationId, Instances]) => ({
    ReservationId,
    OwnerId: cloud.state.account,
    Groups: [],
    Instances,
  }));
}

export function findInstances(cloud: Cloud, ids: string[]): Instance[] {
  if (ids.length > 1000) badValue('At most 1000 instances can be named in one call.');
  return unique(ids).map((id) => find(cloud, 'instances', id));
}

function changeStates(instances: Instance[], change: (instance: Instance) => void): Ec2.InstanceStateChange[] {
  return instances.map((instance) => {
    const PreviousState = stateOf(instance);
    change(instance);
    return { InstanceId: instance.id, PreviousState, CurrentState: stateOf(instance) };
  });
}

function refuseProtected({ id }: Instance, verb: string, attribute: string): never {
  return refuse(
    'OperationNotPermitted',
    `The instance '${id}' may not be ${verb}. Modify its '${attribute}' instance attribute and try again.`,
  );
}

export const instanceActions = {
  RunInstances: action(
    ['MinCount!', 'MaxCount!', ...MACHINE_FIELDS, 'SubnetId', 'PrivateIpAddress', 'LaunchTemplate', 'ClientToken'],
    (cloud, input): Ec2.Reservation => {
      if (!isBetween(input.MinCount, 1, input.MaxCount)) badValue('MinCount must be from 1 to MaxCount.');
      checkAccountMayLaunch(cloud, withTemplate(cloud, input).merged.InstanceType);
      const ids = oncePerToken(cloud, `RunInstances ${requestedZone(cloud, input)}`, input, () => {
        const reservationId = cloud.newId('r');
        return Array.from({ length: input.MaxCount }, () => launch(cloud, input, reservationId).id);
      });
      const instances = rowsOf(cloud.state.instances, ids);
      if (instances.length < ids.length || instances.some(isShutDown)) {
        refuse('IdempotentInstanceTerminated', 'The client token is associated with a terminated instance.');
      }
      const [reservation = {}] = reservations(cloud, instances);
      // The reply comes before the disks are attached.
      for (const instance of reservation.Instances ?? []) instance.BlockDeviceMappings = [];
      return reservation;
    },
  ),

  DescribeInstances: action([...LISTING, 'InstanceIds'], (cloud, input) => {
    const primary = (instance: Instance) => primaryInterface(cloud, instance);
    const interfaces = (instance: Instance) => interfacesOf(cloud, instance);
    const page = list(cloud, 'instances', input, {
      ids: input.InstanceIds,
      filters: {
        'instance-state-name': (instance) => instance.state,
        'instance-type': (instance) => instance.type,
        'image-id': (instance) => instance.imageId,
        'client-token': (instance) => instance.clientToken,
        'availability-zone': (instance) => instance.zone,
        'vpc-id': (instance) => primary(instance)?.vpcId,
        'subnet-id': (instance) => primary(instance)?.subnetId,
        'ip-address': (instance) => primary(instance)?.publicIp,
        'private-ip-address': (instance) => primary(instance)?.privateIp,
        'private-dns-name': (instance) => interfaces(instance).map((eni) => privateDnsName(cloud, eni.privateIp))[0],
        'instance.group-id': (instance) => primary(instance)?.groupIds,
        'network-interface.group-id': (instance) => interfaces(instance).flatMap((eni) => eni.groupIds),
        'network-interface.network-interface-id': (instance) => instance.interfaceIds,
        'block-device-mapping.volume-id': (instance) => instance.volumeIds,
      },
    });
    return { Reservations: reservations(cloud, page.items), NextToken: page.token };
  }),

  StartInstances: action(['InstanceIds!'], (cloud, input) => {
    const instances = findInstances(cloud, input.InstanceIds);
    for (const instance of instances) {
      checkState(instance, ['stopped', 'pending', 'running']);
      checkOffered(cloud, instance.type, instance.zone);
      checkInterfacesFit(instance.type, addressCountsOf(cloud, instance));
      checkPlacement(cloud, instance);
      if (instance.state === 'stopped') checkReservationHasRoom(cloud, instance);
      if (lookup(cloud.state.spotRequests, instance.spotRequestId)?.isInterrupted)
        refuse('IncorrectSpotRequestState', `Only EC2 can start the interrupted Spot Instance '${instance.id}'.`);
    }
    const StartingInstances = changeStates(instances, (instance) => {
      if (instance.state !== 'stopped') return;
      instance.launchedAt = cloud.now;
      enterState(cloud, instance, 'pending');
      renewPublicIps(cloud, instance);
    });
    return { StartingInstances };
  }),

  StopInstances: action(['InstanceIds!', 'Force'], (cloud, input) => {
    const instances = findInstances(cloud, input.InstanceIds);
    for (const instance of instances) {
      checkState(instance, ['running', 'stopping', 'stopped']);
      if (instance.stopProtection) refuseProtected(instance, 'stopped', 'disableApiStop');
      const request = lookup(cloud.state.spotRequests, instance.spotRequestId);
      if (instance.spotRequestId && (!request || request.isCancelled)) {
        refuse(
          'UnsupportedOperation',
          `You can't stop the Spot Instance '${instance.id}' because it is associated with a one-time Spot Instance request.`,
        );
      }
    }
    const StoppingInstances = changeStates(instances, (instance) => {
      if (instance.state === 'running') enterState(cloud, instance, 'stopping');
    });
    return { StoppingInstances };
  }),

  TerminateInstances: action(['InstanceIds!'], (cloud, input) => {
    const instances = findInstances(cloud, input.InstanceIds);
    // A protected instance fails the call, but the instances in other zones are terminated all the same.
    const guarded = instances.filter((instance) => instance.terminationProtection || instance.stopProtection);
    const unprotected = instances.filter((instance) => !guarded.some(({ zone }) => zone === instance.zone));
    const TerminatingInstances = changeStates(unprotected, (instance) => terminate(cloud, instance));
    const [first] = guarded;
    if (first)
      refuseProtected(first, 'terminated', first.terminationProtection ? 'disableApiTermination' : 'disableApiStop');
    return { TerminatingInstances };
  }),
} satisfies Actions<Ec2.EC2>;
