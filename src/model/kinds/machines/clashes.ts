/** The combinations of machine fields that AWS refuses on every instance type. */
import type { Refuse } from '../../problem.js';
import type { SettingValues } from '../../setting.js';
import type { Disk } from './disks.js';
import type { OPTION_FIELDS } from './options.js';

/** As a manifest gives it, or with what its template adds. */
interface Combination extends SettingValues<typeof OPTION_FIELDS> {
  spot?: unknown;
  persistentSpot?: boolean | undefined;
  disks?: Disk[] | undefined;
}

export function refuseClashes(machine: Combination, refuse: Refuse): void {
  const { hibernation, spot, placement, capacityReservation = 'open', disks = [] } = machine;
  const [first, second] = (['hibernation', 'enclaves', 'amdSevSnp'] as const).filter((name) => machine[name]);
  if (second) refuse(`/spec/${second}`, `No machine can have both ${first} and ${second}.`, 'Remove one of the two.');
  if (hibernation && disks.some(({ device, encrypted }) => device === 'root' && encrypted === false))
    refuse('/spec/hibernation', 'A machine hibernates only to an encrypted root disk.', 'Encrypt that disk.');
  if (placement?.tenancy === 'host' && placement.group)
    refuse('/spec/placement', 'A machine on a dedicated host is in no placement group.', 'Remove one of the two.');
  if (!spot) return;
  if (hibernation && !machine.persistentSpot)
    refuse('/spec/hibernation', 'A one-time spot instance cannot hibernate.', 'Add "persistent: true" to spot.');
  if (placement?.tenancy === 'host')
    refuse('/spec/placement/tenancy', 'A dedicated host runs no spot instances.', 'Remove one of the two.');
  if (capacityReservation !== 'open' && capacityReservation !== 'none')
    refuse('/spec/capacityReservation', 'A spot instance uses no capacity reservation.', 'Remove one of the two.');
}
