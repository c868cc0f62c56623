import type { SandboxOptions } from './cloud.js';
import { copy, isRecord, store, type Table } from './data.js';
import { emptyState } from './initial-state.js';
import type { SandboxState } from './state.js';
import { TRANSITIONS } from './transitions.js';

export const FORMAT_VERSION = 1;

export interface SavedSandbox {
  formatVersion: typeof FORMAT_VERSION;
  options: SandboxOptions;
  state: SandboxState;
}

/** The fields that every row of a table has. `{}` marks an object, `[]` a list and `#` a number; the rest are text. */
const ROW_SHAPES = {
  clientTokens: 'digest ids[]',
  vpcs: 'id tags{} cidr mainRouteTableId defaultGroupId',
  subnets: 'id tags{} vpcId cidr zone leases{}',
  networkAcls: 'id tags{} vpcId entries[]',
  dhcpOptions: 'id tags{} values{}',
  prefixLists: 'id tags{} name family maxEntries# state versions[]',
  internetGateways: 'id tags{}',
  egressOnlyGateways: 'id tags{} vpcId',
  flowLogs: 'id tags{} resourceId settings{}',
  routeTables: 'id tags{} vpcId routes[]',
  securityGroups: 'id tags{} vpcId name ruleIds[]',
  securityGroupRules: 'id tags{} groupId protocol fromPort# toPort# peer',
  networkInterfaces: 'id tags{} vpcId subnetId privateIp secondaryIps[] groupIds[]',
  addresses: 'id tags{} publicIp',
  natGateways: 'id tags{} vpcId subnetId state',
  vpcEndpoints: 'id tags{} vpcId service groupIds[] interfaceIds[]',
  volumes: 'id tags{} zone state size# type modifications[]',
  snapshots: 'id tags{} size#',
  images: 'id tags{} name snapshotId createdAt#',
  instances: 'id tags{} state imageId interfaceIds[] volumeIds[] metadataOptions{}',
  spotRequests: 'id tags{} instanceId specification{}',
  capacityReservations: 'id tags{} type zone count#',
  launchTemplates: 'id tags{} name defaultVersion# versions[]',
  loadBalancers: 'arn name tags{} type nodes[] groupIds[] attributes{} listeners[]',
  targetGroups: 'arn name tags{} protocol port# healthCheck{} attributes{} targets{}',
  classicLoadBalancers:
    'name tags{} nodes[] groupIds[] listeners[] healthCheck{} attributes{} policies{} backendPolicies{} instances{}',
  autoScalingGroups:
    'name source{} min# max# desired# subnetIds[] settings{} tags{} targetGroups{} classicLoadBalancers{} members[] policies{} hooks{} scheduledActions{} refreshes[] activities[]',
  launchConfigurations: 'arn settings{}',
  hostedZones: 'id name vpcIds[] records{} changes[]',
  certificates: 'arn type domains[] keyAlgorithm tags{} status createdAt# users{}',
  roles: 'id arn name path tags{} trust inlinePolicies{} managedPolicies[]',
  instanceProfiles: 'id arn name path tags{}',
  parameters: 'value version#',
  functionPolicies: 'arn permissions[]',
  objects: 'body etag metadata{} tags{}',
  alarms: 'type name tags{} settings{}',
} satisfies Partial<Record<keyof SandboxState, string>>;

function damaged(where: string): never {
  throw new Error(`The saved sandbox is damaged: ${where} is missing or malformed.`);
}

function markOf(value: unknown): string | undefined {
  if (typeof value === 'string') return '';
  if (Array.isArray(value)) return '[]';
  if (isRecord(value)) return '{}';
  return Number.isFinite(value) ? '#' : undefined;
}

function checkShape(value: unknown, shape: string, where: string): asserts value is Table<unknown> {
  if (!isRecord(value)) damaged(where);
  for (const [, field = '', mark] of shape.matchAll(/(\w+)(\S*)/g))
    if (markOf(value[field]) !== mark) damaged(`${where}.${field}`);
}

/** What an older file lacks takes its default. */
function withDefaults<Value extends object>(saved: unknown, defaults: Value, where: string): Value {
  const value = isRecord(saved) ? { ...defaults, ...saved } : damaged(where);
  const shape = Object.entries(defaults).map(([field, item]) => field + markOf(item));
  checkShape(value, shape.join(' '), where);
  return value;
}

function readOptions(options: unknown = {}): SandboxOptions {
  if (!isRecord(options)) damaged('options');
  for (const name of ['pageSize', 'lagSeconds', 'dnsSyncSeconds', 'seed']) {
    const value = options[name] ?? 0;
    if (
      markOf(value) !== '#' ||
      (name !== 'seed' && Number(value) < 0) ||
      (name === 'pageSize' && !Number.isInteger(value))
    )
      damaged(`options.${name}`);
  }
  if (options.policy !== undefined && !(isRecord(options.policy) && options.policy.Statement))
    damaged('options.policy');
  return { ...options };
}

/** Older files have only GuardDuty's endpoints, and keep each flow log on the resource that it watches. */
function upgradeNetworks({ vpcEndpoints, flowLogs, vpcs, subnets, networkInterfaces }: SandboxState): void {
  for (const endpoint of Object.values(vpcEndpoints).filter(isRecord)) {
    endpoint.type ??= 'Interface';
    endpoint.state ??= 'available';
  }
  for (const row of [vpcs, subnets, networkInterfaces].flatMap(Object.values).filter(isRecord)) {
    for (const { FlowLogId: id, ResourceId: resourceId, ...settings } of Array.isArray(row.flowLogs)
      ? row.flowLogs
      : [])
      store(flowLogs, id, { id, resourceId, settings, tags: {} });
    delete row.flowLogs;
  }
}

export function readSaved(saved: unknown): Omit<SavedSandbox, 'formatVersion'> {
  if (!isRecord(saved) || typeof saved.formatVersion !== 'number')
    throw new Error('This is not a saved sandbox: it has no formatVersion.');
  if (saved.formatVersion > FORMAT_VERSION) {
    throw new Error(
      `The saved sandbox has format ${saved.formatVersion}, from a newer release. This one reads format ${FORMAT_VERSION}.`,
    );
  }
  if (saved.formatVersion !== FORMAT_VERSION) damaged('formatVersion');
  checkShape(saved.state, 'account region now# idCounter#', 'state');
  const defaults = emptyState();
  const state = withDefaults(copy(saved.state), defaults, 'state');
  state.hooks = withDefaults(state.hooks, defaults.hooks, 'state.hooks');
  // The first release kept neither the state nor the entries of a prefix list.
  for (const prefixList of Object.values(state.prefixLists).filter(isRecord)) {
    prefixList.state ??= 'create-complete';
    prefixList.versions ??= [{}];
  }
  upgradeNetworks(state);
  for (const [table, shape] of Object.entries(ROW_SHAPES)) {
    for (const [key, row] of Object.entries(state[table as keyof typeof ROW_SHAPES]))
      checkShape(row, shape, `state.${table}[${JSON.stringify(key)}]`);
  }
  for (const transition of state.transitions as unknown[]) {
    checkShape(transition, 'at# kind id', 'state.transitions[]');
    if (!Object.hasOwn(TRANSITIONS, String(transition.kind))) damaged('state.transitions[].kind');
  }
  return { options: readOptions(saved.options), state };
}
