/** Where a machine runs: placement groups, capacity reservations and tenancy. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { toPairs } from '../data.js';
import { badCombination, refuse, unsupported } from '../errors.js';
import { checkState } from './instance-lifecycle.js';
import { typeNamed } from './instance-types.js';
import { LISTING, list } from './listing.js';
import { all, find, insert } from './resources.js';
import type { CapacityReservation, Instance, LaunchOptions, Vpc } from './state.js';

type Machine = Pick<Instance, 'type' | 'zone' | 'options'>;

/** Every placement group exists unless a hook has removed it, so that any manifest can be tried. Its name tells its strategy. */
function strategyOf(cloud: Cloud, name: string): Ec2.PlacementStrategy | undefined {
  if (cloud.state.hooks.missingPlacementGroups.includes(name)) return undefined;
  return name.includes('cluster') ? 'cluster' : name.includes('spread') ? 'spread' : 'partition';
}

function checkGroup(cloud: Cloud, { type, options }: Machine): void {
  const { GroupName, Tenancy = 'default' } = options?.Placement ?? {};
  if (!GroupName) return;
  const strategy =
    strategyOf(cloud, GroupName) ??
    refuse('InvalidPlacementGroup.Unknown', `The placement group '${GroupName}' is unknown.`);
  if (Tenancy === 'host' || (Tenancy === 'dedicated' && strategy === 'spread'))
    badCombination(`A ${strategy} placement group does not support the tenancy '${Tenancy}'.`);
  if (strategy === 'cluster' && typeNamed(type).isBurstable)
    badCombination(`Cluster placement groups are not supported by the '${type}' instance type.`);
}

/** A dedicated VPC has no instance on shared hardware, whatever its launch asks for. */
export const inTenancyOf = ({ tenancy }: Vpc, options: LaunchOptions | undefined): LaunchOptions | undefined =>
  tenancy === 'dedicated' && options?.Placement?.Tenancy !== 'host'
    ? { ...options, Placement: { ...options?.Placement, Tenancy: tenancy } }
    : options;

const targetOf = ({ options }: Machine) =>
  options?.CapacityReservationSpecification?.CapacityReservationTarget?.CapacityReservationId;

/** Only the instances that target a reservation count: the sandbox matches none to an open one. */
const roomIn = (cloud: Cloud, { id, count }: CapacityReservation) =>
  count - all(cloud, 'instances').filter((one) => targetOf(one) === id && !/ed$/.test(one.state)).length;

/** For a machine that is about to run. */
export function checkPlacement(cloud: Cloud, machine: Machine): void {
  checkGroup(cloud, machine);
  const id = targetOf(machine);
  if (!id) return;
  const reservation = find(cloud, 'capacityReservations', id);
  if (reservation.type !== machine.type || reservation.zone !== machine.zone)
    badCombination(`The attributes of the instance do not match those of the capacity reservation ${id}.`);
}

export function checkReservationHasRoom(cloud: Cloud, machine: Machine): void {
  const id = targetOf(machine);
  if (id && roomIn(cloud, find(cloud, 'capacityReservations', id)) <= 0)
    refuse('ReservationCapacityExceeded', `The reservation ${id} does not have sufficient available capacity.`);
}

const render = (cloud: Cloud, reservation: CapacityReservation): Ec2.CapacityReservation => ({
  CapacityReservationId: reservation.id,
  InstanceType: reservation.type,
  AvailabilityZone: reservation.zone,
  State: 'active',
  TotalInstanceCount: reservation.count,
  AvailableInstanceCount: roomIn(cloud, reservation),
  Tags: toPairs(reservation.tags),
});

export const placementActions = {
  DescribePlacementGroups: action(['Filters'], (cloud, { Filters = [] }) => {
    const values = Filters.find(({ Name }) => Name === 'group-name')?.Values ?? unsupported('listing every group');
    const names = values.map((value) => value.replace(/\\(.)/g, '$1'));
    const groups = names.map((GroupName) => ({
      GroupName,
      Strategy: strategyOf(cloud, GroupName),
      State: 'available',
    }));
    return { PlacementGroups: groups.filter(({ Strategy }) => Strategy) };
  }),

  ModifyInstancePlacement: action(['InstanceId!', 'GroupName'], (cloud, { InstanceId, GroupName }) => {
    const instance = find(cloud, 'instances', InstanceId);
    if (GroupName === undefined) badCombination('At least one placement attribute must be specified.');
    checkState(instance, ['stopped']);
    const options = { ...instance.options, Placement: { ...instance.options?.Placement, GroupName } };
    checkGroup(cloud, { ...instance, options });
    instance.options = options;
    return { Return: true };
  }),

  CreateCapacityReservation: action(
    ['InstanceType!', 'InstancePlatform!', 'AvailabilityZone!', 'InstanceCount!', 'InstanceMatchCriteria'],
    (cloud, { InstanceType: type, AvailabilityZone: zone, InstanceCount: count }) => ({
      CapacityReservation: render(
        cloud,
        insert(cloud, 'capacityReservations', { type, zone: need(zone, 'AvailabilityZone'), count, tags: {} }),
      ),
    }),
  ),

  DescribeCapacityReservations: action([...LISTING, 'CapacityReservationIds'], (cloud, input) => {
    const page = list(cloud, 'capacityReservations', input, { ids: input.CapacityReservationIds, tagFilters: false });
    return { CapacityReservations: page.items.map((one) => render(cloud, one)), NextToken: page.token };
  }),

  ModifyInstanceCapacityReservationAttributes: action(
    ['InstanceId!', 'CapacityReservationSpecification!'],
    (cloud, { InstanceId, CapacityReservationSpecification }) => {
      const instance = find(cloud, 'instances', InstanceId);
      checkState(instance, ['stopped']);
      const options = { ...instance.options, CapacityReservationSpecification };
      checkPlacement(cloud, { ...instance, options });
      instance.options = options;
      return { Return: true };
    },
  ),
} satisfies Actions<Ec2.EC2>;
