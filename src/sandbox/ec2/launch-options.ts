/** Settings of a launch that the sandbox checks against the type, keeps and reports, and that change nothing else. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { badValue } from '../errors.js';
import { checkTakesCredits, readCredits } from './credits.js';
import { typeNamed } from './instance-types.js';
import type { Instance, LaunchOptions } from './state.js';
import { LAUNCH_OPTIONS } from './state.js';

export function readLaunchOptions(request: LaunchOptions, type: string): LaunchOptions | undefined {
  if (request.CreditSpecification)
    checkTakesCredits({ type, options: request }, readCredits(request.CreditSpecification));
  if ((request.CpuOptions?.CoreCount ?? 0) > typeNamed(type).cores)
    badValue(`The core count is not valid for the instance type ${type}.`);
  const given = LAUNCH_OPTIONS.filter((name) => request[name]);
  return given.length > 0 ? Object.fromEntries(given.map((name) => [name, request[name]])) : undefined;
}

export function renderLaunchOptions({ options = {}, type, zone }: Instance): Ec2.Instance {
  const { cores, threadsPerCore } = typeNamed(type);
  return {
    Placement: { Tenancy: 'default', GroupName: '', ...options.Placement, AvailabilityZone: zone },
    CpuOptions: { CoreCount: cores, ThreadsPerCore: threadsPerCore, ...options.CpuOptions },
    HibernationOptions: { Configured: false, ...options.HibernationOptions },
    EnclaveOptions: { Enabled: false, ...options.EnclaveOptions },
    PrivateDnsNameOptions: {
      HostnameType: 'ip-name',
      EnableResourceNameDnsARecord: false,
      EnableResourceNameDnsAAAARecord: false,
      ...options.PrivateDnsNameOptions,
    },
    MaintenanceOptions: { AutoRecovery: 'default', ...options.MaintenanceOptions },
    CapacityReservationSpecification: options.CapacityReservationSpecification ?? {
      CapacityReservationPreference: 'open',
    },
  };
}
