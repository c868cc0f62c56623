/** Settings of a launch that the sandbox checks, keeps and reports, and that change nothing else. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import { badCombination, badValue, refusalOf, refuse } from '../errors.js';
import { checkState, checkSteady } from './instance-lifecycle.js';
import { takesCpu, typeNamed } from './instance-types.js';
import { LISTING, list } from './listing.js';
import { find, kindOfId } from './resources.js';
import { type Instance, LAUNCH_OPTIONS, type LaunchOptions } from './state.js';

type Machine = { type: string; options?: LaunchOptions };

/** The sandbox keeps and reports the CPU credit option of a burstable instance, and counts no credits. */
function defaultCredits({ type, options }: Machine): string | undefined {
  if (!typeNamed(type).isBurstable) return undefined;
  return /^t[12]\./.test(type) || options?.Placement?.Tenancy === 'host' ? 'standard' : 'unlimited';
}

const creditsOf = (machine: Machine) => machine.options?.CreditSpecification?.CpuCredits ?? defaultCredits(machine);

function setCredits(instance: Instance, CpuCredits: string | undefined): void {
  instance.options = { ...instance.options, CreditSpecification: { CpuCredits } };
}

function readCredits({ CpuCredits }: Partial<Ec2.CreditSpecificationRequest>): string {
  const credits = need(CpuCredits, 'CpuCredits');
  if (credits !== 'standard' && credits !== 'unlimited')
    refuse('InvalidCpuCredits.Malformed', `The CPU credit option '${credits}' must be standard or unlimited.`);
  return credits;
}

function checkTakesCredits({ type, options }: Machine, credits: string): void {
  if (!typeNamed(type).isBurstable || (credits === 'unlimited' && options?.Placement?.Tenancy === 'host'))
    refuse('InstanceCreditSpecification.NotSupported', `This ${type} instance does not support ${credits} credits.`);
}

/** An instance keeps its credit option through a change of type, even while the type is not burstable. */
export function keepCredits(instance: Instance, newType: string): void {
  const credits = creditsOf(instance);
  if (credits && credits !== creditsOf({ ...instance, type: newType })) setCredits(instance, credits);
}

function checkCpu(type: string, cpu: Ec2.CpuOptionsRequest): void {
  if (!cpu.CoreCount || !cpu.ThreadsPerCore)
    refuse('MissingParameter', 'When specifying CpuOptions you must specify both CoreCount and ThreadsPerCore.');
  if (!takesCpu(type, cpu)) badValue(`The CPU options are not valid for the instance type ${type}.`);
}

/** A new type keeps the counts of cores and threads if it can have them. */
export function fitCpu({ options }: Instance, newType: string): void {
  if (!options?.CpuOptions || takesCpu(newType, options.CpuOptions)) return;
  const { CoreCount, ThreadsPerCore, ...features } = options.CpuOptions;
  options.CpuOptions = features;
}

/** What a type has to support, and what no instance can have together. */
export function checkFeatures({ type, options = {}, ebsOptimized }: Machine & { ebsOptimized?: boolean }): void {
  const traits = typeNamed(type);
  const features = [
    { name: 'hibernation', isOn: options.HibernationOptions?.Configured, isSupported: traits.takesHibernation },
    { name: 'Nitro Enclaves', isOn: options.EnclaveOptions?.Enabled, isSupported: traits.takesEnclaves },
    { name: 'AMD SEV-SNP', isOn: options.CpuOptions?.AmdSevSnp === 'enabled', isSupported: traits.takesSevSnp },
  ].filter(({ isOn }) => isOn);
  if (features.length > 1) badCombination(`You cannot enable ${features.map(({ name }) => name).join(' with ')}.`);
  for (const { name, isSupported } of features)
    if (!isSupported) badCombination(`The instance type ${type} does not support ${name}.`);
  if (ebsOptimized && !traits.takesEbsOptimization)
    refuse('Unsupported', `EBS-optimized instances are not supported for ${type}.`);
}

export function readLaunchOptions(request: LaunchOptions, type: string): LaunchOptions | undefined {
  if (request.CreditSpecification)
    checkTakesCredits({ type, options: request }, readCredits(request.CreditSpecification));
  const { CpuOptions = {} } = request;
  if (CpuOptions.CoreCount || CpuOptions.ThreadsPerCore) checkCpu(type, CpuOptions);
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
    Licenses: options.LicenseSpecifications,
  };
}

export function checkUserData(encoded: string | undefined): void {
  if (encoded === undefined) return;
  if (!/^[A-Za-z0-9+/]*={0,2}$/.test(encoded) || encoded.length % 4 !== 0) {
    refuse('InvalidUserData.Malformed', 'Invalid BASE64 encoding of user data.');
  }
  if (Buffer.byteLength(encoded, 'base64') > 16384) badValue('User data is limited to 16384 bytes');
}

export const launchOptionActions = {
  ModifyInstanceCpuOptions: action(['InstanceId!', 'CoreCount', 'ThreadsPerCore'], (cloud, { InstanceId, ...cpu }) => {
    const instance = find(cloud, 'instances', InstanceId);
    checkState(instance, ['stopped']);
    checkCpu(instance.type, cpu);
    instance.options = { ...instance.options, CpuOptions: { ...instance.options?.CpuOptions, ...cpu } };
    return { InstanceId, ...cpu };
  }),

  ModifyInstanceMaintenanceOptions: action(['InstanceId!', 'AutoRecovery!'], (cloud, { InstanceId, AutoRecovery }) => {
    const instance = find(cloud, 'instances', InstanceId);
    checkSteady(instance);
    instance.options = { ...instance.options, MaintenanceOptions: { AutoRecovery } };
    return { InstanceId, AutoRecovery };
  }),

  ModifyPrivateDnsNameOptions: action(
    ['InstanceId!', 'PrivateDnsHostnameType', 'EnableResourceNameDnsARecord', 'EnableResourceNameDnsAAAARecord'],
    (cloud, { InstanceId, PrivateDnsHostnameType: HostnameType, ...records }) => {
      const instance = find(cloud, 'instances', InstanceId);
      checkState(instance, HostnameType ? ['stopped'] : ['running', 'stopped']);
      const changes = { ...records, ...(HostnameType && { HostnameType }) };
      const PrivateDnsNameOptions = { ...instance.options?.PrivateDnsNameOptions, ...changes };
      instance.options = { ...instance.options, PrivateDnsNameOptions };
      return { Return: true };
    },
  ),

  DescribeInstanceCreditSpecifications: action([...LISTING, 'InstanceIds'], (cloud, input) => {
    const isNamed = Boolean(input.InstanceIds?.length);
    const page = list(cloud, 'instances', input, {
      ids: input.InstanceIds,
      tagFilters: false,
      where: (instance) => isNamed || creditsOf(instance) === 'unlimited',
    });
    const InstanceCreditSpecifications = page.items.map((instance) => ({
      InstanceId: instance.id,
      CpuCredits: isNamed && !typeNamed(instance.type).isBurstable ? 'standard' : creditsOf(instance),
    }));
    return { InstanceCreditSpecifications, NextToken: page.token };
  }),

  /** The call succeeds even if no instance could be changed: each failure is listed in the reply. */
  ModifyInstanceCreditSpecification: action(['InstanceCreditSpecifications!', 'ClientToken'], (cloud, input) => {
    const changes = input.InstanceCreditSpecifications.map((change) => ({
      InstanceId: need(change.InstanceId, 'InstanceId'),
      credits: readCredits(change),
    }));
    const changed: { InstanceId: string }[] = [];
    const failed: { InstanceId: string; Error: { Code: string; Message: string } }[] = [];
    for (const { InstanceId, credits } of changes) {
      const refusal = refusalOf(() => {
        if (kindOfId(InstanceId) !== 'instances') refuse('InvalidInstanceID.Malformed', `Invalid id: ${InstanceId}`);
        const instance = find(cloud, 'instances', InstanceId);
        checkSteady(instance);
        checkTakesCredits(instance, credits);
        setCredits(instance, credits);
      });
      if (refusal) failed.push({ InstanceId, Error: { Code: refusal.code, Message: refusal.message } });
      else changed.push({ InstanceId });
    }
    return { SuccessfulInstanceCreditSpecifications: changed, UnsuccessfulInstanceCreditSpecifications: failed };
  }),
} satisfies Actions<Ec2.EC2>;
