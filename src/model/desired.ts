import type { AccessDocument } from './access.js';
import { type Kind, NAME_PATTERN } from './address.js';
import type { Spec } from './kinds/index.js';
import type { Problem } from './problem.js';
import { reference } from './reference.js';
import { type Decoded, defaulted, optional } from './schema.js';
import { userTags } from './tags.js';
import { lowerCase, mapOf, matching, object, text } from './values.js';

export const resourceName = matching(NAME_PATTERN, 'up to 63 letters, digits and inner ".", "_" or "-"');

export const REGION_PATTERN = '^[a-z]{2,4}(-[a-z]+)+-\\d+$';

export const stackSpec = object({
  region: optional(lowerCase(REGION_PATTERN, 'a region such as us-east-1'), "Its region; by default the SDK's."),
  account: optional(matching('^\\d{12}$', 'a 12-digit account id'), 'Refuse to run in any other account.'),
  vpc: optional(reference('Vpc'), 'The VPC of every resource that names none.'),
  tags: defaulted(userTags, {}, 'Tags for every resource.'),
  scope: defaulted(mapOf(text({ minLength: 1 })), {}, 'Tags that every lookup must also match.'),
  renamedFrom: optional(resourceName, "The stack's former name. Its resources are retagged."),
});

export type Stack = Decoded<typeof stackSpec> & { name: string; environment?: string };

export interface Declared<K extends Kind = Kind> {
  address: string;
  kind: K;
  name: string;
  spec: Spec<K>;
}

/** Valid manifests in normal form, as plain JSON. The Stack's tags and scope are already folded in. */
export interface Desired {
  stack: Stack;
  resources: Declared[];
  /** Absent where the stack has none. */
  access?: AccessDocument[];
  /** What was doubtful in the manifests as they were written. Absent where nothing was. */
  warnings?: Problem[];
}

/** The names under which the stack's resources may be tagged. */
export const stackNames = ({ name, renamedFrom }: Stack): string[] =>
  renamedFrom && renamedFrom !== name ? [name, renamedFrom] : [name];

/** Whether a stack's name, as a tag gives it, is this stack's or its former one. */
export const isOwnStack = ({ stack }: Desired, name: string | undefined): boolean =>
  stackNames(stack).some((own) => own === name);

export const isOfKind = <K extends Kind>(declared: Declared, kind: K): declared is Declared & Declared<K> =>
  declared.kind === kind;

export const specsOf = <K extends Kind>({ resources }: Desired, kind: K): Declared<K>['spec'][] =>
  resources.flatMap((declared) => (isOfKind(declared, kind) ? [(declared as Declared<K>).spec] : []));
