/** The network interfaces of a template's machines. */
import type { LaunchTemplateInstanceNetworkInterfaceSpecificationRequest as Specification } from '@aws-sdk/client-ec2';
import { orNothing, repeats, sortBy, sortedSet } from '../../collections.js';
import { asId, type Id } from '../../id.js';
import { canonical } from '../../json.js';
import type { Refuse } from '../../problem.js';
import { reference } from '../../reference.js';
import { type Decoded, defaulted, optional } from '../../schema.js';
import { integer, list, object, oneOf, oneOrMany, text } from '../../values.js';

export interface TemplateInterface {
  card: number;
  deviceIndex: number;
  type: string;
  description?: string | undefined;
  /** Absent for the primary, which has the machine's. */
  securityGroups?: Id[] | undefined;
}

export const PLAIN_INTERFACES: TemplateInterface[] = [{ card: 0, deviceIndex: 0, type: 'interface' }];

export const templateInterfaces = list(
  object({
    type: defaulted(
      oneOf('interface', 'efa', 'efa-only'),
      'interface',
      '`efa` is an Elastic Fabric Adapter. `efa-only` is one with no IP address.',
    ),
    securityGroups: optional(oneOrMany(reference('SecurityGroup'), { minItems: 1 }), "By default the machine's."),
    description: optional(text({ minLength: 1, maxLength: 255 }), 'Shown in the console.'),
    card: defaulted(integer(0, 63), 0, 'Its network card.'),
    deviceIndex: optional(integer(0, 255), 'Its number on that card; by default its place in the list.'),
  }),
  { minItems: 1 },
);

type Place = Pick<TemplateInterface, 'card' | 'deviceIndex'>;
type Placed = Pick<Specification, 'NetworkCardIndex' | 'DeviceIndex'>;

const rankOf = ({ card, deviceIndex }: Place) => card * 1000 + deviceIndex;

const placeOf = ({ NetworkCardIndex = 0, DeviceIndex = 0 }: Placed): Place => ({
  card: NetworkCardIndex,
  deviceIndex: DeviceIndex,
});

export const isPrimary = (place: Place): boolean => rankOf(place) === 0;

export const inOrderOfPlace = <T extends Place>(interfaces: T[]): T[] => sortBy(interfaces, rankOf);

export const groupsOnInterfaces = (interfaces: TemplateInterface[] = []): Id[] =>
  interfaces.flatMap(({ securityGroups = [] }) => securityGroups);

export const primaryInterfaceIn = <T extends Placed>(interfaces: T[] = []) =>
  interfaces.find((one) => isPrimary(placeOf(one)));

export function checkInterfaces(given: Decoded<typeof templateInterfaces>, refuse: Refuse): void {
  const all = given.map((one, index) => ({ ...one, deviceIndex: one.deviceIndex ?? index }));
  const [first] = all;
  const at = '/spec/networkInterfaces';
  if (first && !isPrimary(first))
    refuse(`${at}/0`, 'The first interface is the primary: device 0 of card 0.', 'Remove its card and deviceIndex.');
  if (first?.type === 'efa-only') refuse(`${at}/0/type`, 'The primary interface needs an IP address.', 'Use efa.');
  if (first?.securityGroups)
    refuse(`${at}/0/securityGroups`, "The primary interface has the machine's groups.", 'Move them to spec.');
  for (const [{ card, deviceIndex }, index] of repeats(all, (one) => String(rankOf(one))))
    refuse(`${at}/${index}`, `An earlier interface is device ${deviceIndex} of card ${card}.`, 'Give it another.');
}

export function readInterfaces(found: Specification[] = []): TemplateInterface[] {
  const interfaces = found.map((one) => ({
    ...placeOf(one),
    type: one.InterfaceType || 'interface',
    description: one.Description || undefined,
    securityGroups: isPrimary(placeOf(one)) ? undefined : sortedSet((one.Groups ?? []).map(asId)),
  }));
  return orNothing(inOrderOfPlace(interfaces)) ?? PLAIN_INTERFACES;
}

/** What the interfaces have that no field says, each with its place. */
export const beyondInterfaceFields = (found: Specification[] = []): Specification[] =>
  found.flatMap(({ DeviceIndex, NetworkCardIndex, InterfaceType, Description, Groups, ...others }) => {
    const rest = canonical({ ...others, DeleteOnTermination: others.DeleteOnTermination && undefined });
    return Object.keys(rest).length > 0 ? [{ DeviceIndex, NetworkCardIndex, ...rest }] : [];
  });

/** Each interface keeps what `others` has at its place. */
export const interfacesInput = (interfaces: TemplateInterface[], others: Specification[] = []): Specification[] =>
  interfaces.map((one) => ({
    DeleteOnTermination: true,
    ...others.find((other) => rankOf(placeOf(other)) === rankOf(one)),
    DeviceIndex: one.deviceIndex,
    ...(one.card > 0 && { NetworkCardIndex: one.card }),
    InterfaceType: one.type === 'interface' ? undefined : one.type,
    Description: one.description,
    Groups: orNothing(one.securityGroups ?? []),
  }));
