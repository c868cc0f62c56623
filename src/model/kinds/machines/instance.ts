import { ipAddress } from '../../cidr.js';
import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { defaulted, optional, required } from '../../schema.js';
import { anyOf, flag, list, object, oneOf, oneOrMany } from '../../values.js';
import { checkMachine, MACHINE_FIELDS, type Machine } from './machine.js';
import type { Cpu } from './options.js';
import { spotFieldsOf } from './spot.js';
import { userDataDoubts } from './user-data-doubts.js';

/** An interface of the instance. One with an `id` is a resource of its own; any other is made by the launch. */
export interface InstanceInterface {
  index: number;
  id?: Id | undefined;
  subnet?: Id | undefined;
  privateIp?: string | undefined;
  securityGroups?: Id[] | undefined;
}

export interface InstanceFields extends Machine {
  /** These two are blank for an instance that is terminated. */
  vpc: Id;
  subnet: Id;
  privateIp?: string | undefined;
  elasticIp?: Id | undefined;
  /** The primary one is here only if it is a resource of its own. */
  networkInterfaces: InstanceInterface[];
  sourceDestCheck: boolean;
  state: 'running' | 'stopped';
  /** What a deleted `cpu` line goes back to. It is looked up only then. */
  cpuOfType?: Cpu | undefined;
}

export interface InstanceFacts {
  phase: 'pending' | 'running' | 'stopping' | 'stopped' | 'terminating';
  zone: string;
  privateIp?: string | undefined;
  publicIp?: string | undefined;
  /** Of its primary interface. */
  ipv6?: string[] | undefined;
  privateDnsName?: string | undefined;
  publicDnsName?: string | undefined;
  rootDevice?: string | undefined;
  /** Volume ids by device. */
  volumes: Record<string, Id>;
  /** Those of them that go with it, by its own description. Some emulators say so only here. */
  boundVolumes?: Id[] | undefined;
  /** One that `isInline` goes when the instance does. */
  interfaces: { index: number; id: Id; attachment?: Id; isInline: boolean; isDetaching: boolean }[];
  addressAssociation?: Id | undefined;
  /** IAM's id of its instance profile. */
  profileId?: string | undefined;
  /** The Auto Scaling group that launched it. */
  pool?: string | undefined;
  spotRequest?: Id | undefined;
}

export const primaryOf = ({ networkInterfaces }: Pick<InstanceFields, 'networkInterfaces'>): Id | undefined =>
  networkInterfaces.find(({ index }) => index === 0)?.id;

export const isRootVolume = ({ volumes, rootDevice }: InstanceFacts, volume: Id): boolean =>
  rootDevice !== undefined && volumes[rootDevice] === volume;

export interface Protections {
  termination: boolean;
  stop: boolean;
}

const inlineInterface = object({
  subnet: required(reference('Subnet'), "In the instance's zone."),
  privateIp: optional(ipAddress, 'A fixed address.'),
  securityGroups: optional(oneOrMany(reference('SecurityGroup'), { minItems: 1 }), "By default the instance's."),
});

export const instance = defineKind<InstanceFields, InstanceFacts>()({
  summary: 'One machine.',
  ownedBy: { tags: 'ec2', type: 'instance' },
  inVpc: 'implied',
  fields: {
    ...MACHINE_FIELDS,
    launchTemplate: optional(reference('LaunchTemplate'), 'Gives the machine fields that are omitted here.', {
      change: 'uncompared',
    }),
    subnet: optional(reference('Subnet'), 'Where it runs.', { change: 'replace' }),
    privateIp: optional(ipAddress, 'A fixed address. A successor can only start once this one is gone.', {
      change: 'replace',
    }),
    elasticIp: optional(reference('ElasticIp'), 'For its primary interface.'),
    networkInterfaces: optional(
      list(anyOf(reference('NetworkInterface'), inlineInterface), { minItems: 1 }),
      'In place of `subnet`. The first is primary. Changing that one, or where an inline one is, replaces the instance.',
    ),
    sourceDestCheck: optional(flag, 'On by default, unless a route of the stack leads through the instance.'),
    state: defaulted(oneOf('running', 'stopped'), 'running', 'Whether it runs.'),
  },
  check(spec, refuse) {
    const { networkInterfaces = [] } = spec;
    const [primary] = networkInterfaces;
    checkMachine(spec, spec.launchTemplate, 'launchTemplate', refuse);
    if (!spec.subnet && !primary) refuse('/spec', 'It has no subnet.', 'Add subnet, or networkInterfaces.');
    const ofInterface =
      primary && 'refersTo' in primary
        ? (['securityGroups', 'sourceDestCheck', 'elasticIp', 'publicIp', 'ipv6Addresses', 'primaryIpv6'] as const)
        : [];
    for (const field of primary ? (['subnet', 'privateIp', ...ofInterface] as const) : []) {
      if (spec[field] === undefined) continue;
      refuse(
        `/spec/${field}`,
        `With networkInterfaces, ${field} is the primary interface's.`,
        'Move it there, or remove it.',
      );
    }
    if (spec.publicIp && networkInterfaces.slice(1).some((one) => !('refersTo' in one))) {
      refuse(
        '/spec/publicIp',
        'AWS gives no public address to an instance born with several interfaces.',
        'Use elasticIp.',
      );
    }
    if (spec.spot && !spotFieldsOf(spec.spot).persistentSpot && spec.state === 'stopped')
      refuse(
        '/spec/state',
        'A one-time spot instance cannot be stopped.',
        'Remove one of the two, or make it persistent.',
      );
  },
  warnings: userDataDoubts,
  status: (
    { type, placement, capacityReservation },
    { phase, zone, privateIp, publicIp, ipv6, privateDnsName, publicDnsName, volumes, spotRequest },
    id,
  ) => ({
    phase: phase === 'stopping' ? 'stopped' : phase,
    type,
    zone,
    tenancy: placement?.tenancy === 'default' ? undefined : placement?.tenancy,
    placementGroup: placement?.group || undefined,
    capacityReservation: capacityReservation === 'open' ? undefined : capacityReservation,
    spotRequest,
    providerId: `aws:///${zone}/${id}`,
    privateIp,
    publicIp,
    ipv6,
    privateDnsName,
    publicDnsName,
    volumes: Object.entries(volumes).map(([device, volume]) => `${device} ${volume}`),
  }),
});
