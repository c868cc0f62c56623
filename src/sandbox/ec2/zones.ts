import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { badValue } from '../errors.js';
import { compileFilters } from '../filters.js';

export function checkZone(cloud: Cloud, name: string | undefined): string {
  const zone = need(name, 'availabilityZone');
  if (!cloud.zones.includes(zone)) {
    badValue(`Value (${zone}) for parameter availabilityZone is invalid. The zones are: ${cloud.zones.join(', ')}.`);
  }
  return zone;
}

/** Such as `use1-az1` for us-east-1a. */
export function zoneId(cloud: Cloud, zone: string): string {
  const region = cloud.state.region.replace(/-([a-z])[a-z]*-/, '$1');
  return `${region}-az${cloud.zones.indexOf(zone) + 1}`;
}

export const zoneActions = {
  DescribeAvailabilityZones: action(
    ['Filters', 'ZoneNames', 'AllAvailabilityZones'],
    (cloud, input): Ec2.DescribeAvailabilityZonesResult => {
      const passes = compileFilters<string>(input.Filters, {
        'zone-name': (zone) => zone,
        'zone-id': (zone) => zoneId(cloud, zone),
        'zone-type': () => 'availability-zone',
        'region-name': () => cloud.state.region,
        'opt-in-status': () => 'opt-in-not-required',
        state: () => 'available',
      });
      const zones = input.ZoneNames?.length ? input.ZoneNames.map((zone) => checkZone(cloud, zone)) : cloud.zones;
      return {
        AvailabilityZones: zones.filter(passes).map((zone) => ({
          ZoneName: zone,
          ZoneId: zoneId(cloud, zone),
          ZoneType: 'availability-zone',
          RegionName: cloud.state.region,
          OptInStatus: 'opt-in-not-required',
          State: 'available',
        })),
      };
    },
  ),
} satisfies Actions<Ec2.EC2>;
