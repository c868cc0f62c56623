/** What a machine is, whether one instance or every member of a pool. */

import type { Refuse } from '../../problem.js';
import { reference } from '../../reference.js';
import {
  anyOf,
  type DecodedProperties,
  decoded,
  defaulted,
  flag,
  integer,
  lowerCase,
  matching,
  object,
  oneOf,
  oneOrMany,
  optional,
  required,
  type Traits,
  text,
} from '../../schema.js';
import { checkDisks, type Disk, disks } from './disks.js';
import { type UserData, userData } from './user-data.js';

export type ImageLookup = { ssm: string } | { owner: string; name: string };

export interface Machine {
  image: string;
  /** The digest of the lookup that found the image. */
  imageLookup?: string | undefined;
  type: string;
  /** Empty for the VPC's default group. */
  securityGroups: string[];
  keyName?: string | undefined;
  instanceProfile?: string | undefined;
  publicIp?: boolean | undefined;
  monitoring: boolean;
  /** The highest price, or `market`. */
  spot?: string | undefined;
  imds: { tokens: string; hopLimit?: number | undefined; tags: boolean };
  userData?: UserData | undefined;
  /** Sorted by device. */
  disks: Disk[];
}

/** Something of AWS's that describes a machine. With `instanceGroup`, its user data is made out to that kOps group. */
export interface MachineSource {
  from: 'autoScalingGroup' | 'launchConfiguration' | 'launchTemplate';
  name: string;
  instanceGroup?: string | undefined;
}

export const instanceType = lowerCase('^[a-z][a-z0-9-]*\\.[a-z0-9-]+$', 'an instance type such as t3.micro');

const image = anyOf(
  lowerCase('^ami-[0-9a-f]+$', 'an image id'),
  object({ ssm: required(text({ minLength: 1 }), 'An SSM parameter that holds an image id.') }),
  object({
    owner: required(text({ minLength: 1 }), 'An account id, `amazon` or `self`.'),
    name: required(text({ minLength: 1 }), 'With `*` for any run of characters. The newest match is taken.'),
  }),
);

const spot = decoded(
  anyOf(flag, object({ maxPrice: optional(matching('^\\d*\\.?\\d+$', 'a price such as 0.05'), 'Dollars an hour.') })),
  (value) => value && ((value !== true && value.maxPrice && String(Number(value.maxPrice))) || 'market'),
);

const imds = object({
  tokens: defaulted(oneOf('required', 'optional'), 'required', '`optional` also allows IMDSv1.'),
  hopLimit: optional(integer(1, 64), "By default the image's or the account's."),
  tags: defaulted(
    flag,
    false,
    'Whether the machine can read its tags. Their keys may then hold only letters, digits and `_+=,.@:-`.',
  ),
});

/** Each is optional here, since a template or a source may give it. `changes` says what an instance needs to take one. */
export function machineFields(changes: Record<'fixed' | 'stopped', Traits>) {
  return {
    image: optional(image, 'A lookup is resolved again only when its text changes.', changes.fixed),
    type: optional(instanceType, 'The instance type.', changes.stopped),
    securityGroups: optional(oneOrMany(reference('SecurityGroup'), { minItems: 1 }), "By default the VPC's own group."),
    keyName: optional(text({ minLength: 1 }), 'An SSH key pair.', changes.fixed),
    instanceProfile: optional(text({ minLength: 1 }), 'An IAM instance profile, by name or ARN.'),
    publicIp: optional(flag, 'Whether it gets a public address; by default as its subnet says.', changes.fixed),
    monitoring: optional(flag, 'Detailed monitoring; off by default.'),
    spot: optional(spot, 'Run as a one-time spot instance.', changes.fixed),
    imds: optional(imds, 'The instance metadata service.'),
    userData: optional(userData, 'Run at first boot. Shown only as a size and a digest.', changes.fixed),
    disks: optional(
      disks,
      'Disks that belong to the machine. Those of the image that are not listed are left as found.',
    ),
  };
}

export type MachineSpec = DecodedProperties<ReturnType<typeof machineFields>>;

export function checkMachine(spec: MachineSpec, source: unknown, sourceField: string, refuse: Refuse): void {
  for (const field of source ? [] : (['image', 'type'] as const)) {
    if (!spec[field]) refuse('/spec', `It has no ${field}.`, `Add ${field}, or ${sourceField}.`);
  }
  checkDisks(spec.disks ?? [], refuse);
}

/** An instance profile's name is the end of its ARN. */
export const profileName = (profile: string | undefined): string | undefined => profile?.split('/').at(-1);
