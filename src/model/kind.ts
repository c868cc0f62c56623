import { type Kind, NAME_PATTERN } from './address.js';
import { filterKeys } from './collections.js';
import type { Id } from './id.js';
import type { Problem, Refuse } from './problem.js';
import { type Reference, reference } from './reference.js';
import { constrained, type DecodedProperties, defaulted, optional, type Schema } from './schema.js';
import type { SettingNames, SettingValues } from './setting.js';
import { type Tags, userTags } from './tags.js';
import { flag, list, matching, object, oneOf, text } from './values.js';

/** What AWS accepts as the name of one kind of resource. */
export interface NameRule {
  pattern: string;
  title: string;
  longest: number;
  uniqueIn: 'account' | 'region' | 'vpc';
  ignoresCase?: true;
}

/** Where a resource says which stack owns it. */
export type OwnedBy =
  /** `type` is the resource's type in ARNs and IAM policies. */
  | { tags: 'ec2' | 'elbv2' | 'elb' | 'autoscaling' | 'cloudwatch' | 'iam' | 'acm'; type: string }
  /** It has no tags, and is recorded in those of the resource that it is part of. */
  | 'a record'
  /** It has no tags, and a marker beside it names its owner. */
  | 'a marker';

/** One line of `status`. */
export type Details = Record<string, string | number | boolean | string[] | undefined>;

interface KindDefinition<Spec, Fields, Facts> {
  summary: string;
  ownedBy: OwnedBy;
  /** For a kind that takes a permission which not every stack's role has. See `services.ts`. */
  optionalService?: string;
  /** Where in that service the resource is, such as its hosted zone, if the service cannot be listed as a whole. */
  place?(fields: Fields, of: { id: Id; stack: string; region: string }): string | undefined;
  /** The kinds of optional services among its companions. */
  implies?(spec: Spec): Kind[];
  /** It takes a `vpc`, which also confines its lookups. Where that is `implied`, its other references suffice. */
  inVpc?: 'needed' | 'implied';
  awsName?: NameRule;
  /** For a kind with no name in AWS: what its service's list shows it by. */
  knownBy?(spec: Spec): string[];
  /** Two live resources at one address are then never settled by deleting one. */
  holdsData?: true;
  /** The requests that it takes go on arriving once the stack is gone, and are then someone else's to answer. */
  sharesTraffic?: true;
  /** The paths into its fields that `lifecycle.ignore` takes beside the fields. The diff's `ignoring` applies them. */
  ignorablePaths?: readonly string[];
  /** Checks that need more than one field, and no AWS. */
  check?(spec: Spec & CommonSpec, refuse: Refuse): void;
  /** What is valid, and probably a mistake. `validate` and every plan show these. */
  warnings?(spec: Spec): Problem[];
  status?(fields: Fields, facts: Facts, id: string): Details;
  /** For a kind that clients connect to. `status` shows all of this, and `apply` ends with the name and the listeners. */
  endpoint?(fields: Fields, facts: Facts): Details & { dnsName: string; listeners: string[] };
}

/** `Spec` is what a manifest says, `Fields` the normal form that is compared, and `Facts` what only AWS decides. */
export interface KindModel<Spec, Fields, Facts, Settings extends PropertyKey>
  extends KindDefinition<Spec, Fields, Facts> {
  spec: Schema;
  /** Never set: it carries the types. */
  readonly types?: {
    spec: Spec & CommonSpec;
    fields: Fields & CommonFields;
    facts: Facts;
    settings: Settings;
    resolved: Omit<Fields & CommonFields, Settings> & Partial<Fields>;
  };
}

export interface CommonSpec {
  tags?: Tags;
  awsName?: string;
  vpc?: Reference<'Vpc'>;
  lifecycle: DecodedProperties<typeof LIFECYCLE>;
}

export interface CommonFields {
  vpc?: Id | undefined;
}

// A malformed name would match nothing, and the resource that was meant would be deleted.
const formerName = constrained(
  text({ minLength: 1 }),
  { pattern: NAME_PATTERN },
  { cause: 'No resource can have had this name.', fix: 'Give the former metadata.name alone.' },
);

const LIFECYCLE = {
  adopt: optional(text({ minLength: 1 }), 'Take over this existing resource: an id, an ARN or an AWS name.'),
  renamedFrom: optional(formerName, 'The former name. The resource is retagged, not replaced.'),
  protect: defaulted(flag, false, 'Never delete or replace it, even once its document is gone.'),
  onRemove: defaulted(oneOf('delete', 'retain'), 'delete', '`retain` drops the owner tags and leaves the resource.'),
  ignore: defaulted(
    list(text()),
    [],
    'Fields to leave as found. A few kinds also take paths, such as `listeners.rules`.',
  ),
};

/** For a resource that no manifest declares. */
export const PLAIN_LIFECYCLE: CommonSpec['lifecycle'] = { protect: false, onRemove: 'delete', ignore: [] };

function commonProperties({ ownedBy, awsName, inVpc }: KindDefinition<never, never, never>): Record<string, Schema> {
  return {
    ...(inVpc && { vpc: optional(reference('Vpc'), "Its VPC; by default the Stack's.", { change: 'replace' }) }),
    ...(awsName && {
      awsName: optional(
        { ...matching(awsName.pattern, awsName.title), maxLength: awsName.longest },
        'A fixed name in AWS. By default trueup picks one at creation.',
        { change: 'replace', leftAsFound: true },
      ),
    }),
    ...(typeof ownedBy !== 'string' && { tags: optional(userTags, "Tags, over the Stack's.") }),
    lifecycle: defaulted(object(LIFECYCLE), {}, 'Adoption, renaming, protection and removal.'),
  };
}

/** Called twice, so that `Fields` and `Facts` are given, while the types of the spec and the settings are inferred. */
export const defineKind =
  <Fields = object, Facts = Record<never, never>>() =>
  <P extends Record<string, Schema>>(
    definition: { fields: P } & KindDefinition<DecodedProperties<P>, Fields & SettingValues<P>, Facts>,
  ): KindModel<DecodedProperties<P>, Fields & SettingValues<P>, Facts, SettingNames<P>> & { fields: P } => ({
    ...definition,
    spec: object<Record<string, Schema>>({
      ...definition.fields,
      ...filterKeys(commonProperties(definition), (name) => !(name in definition.fields)),
    }),
  });

export const ELB_NAME: NameRule = {
  pattern: '^(?!internal-)[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$',
  title: 'letters, digits and inner hyphens, not starting with "internal-"',
  longest: 32,
  uniqueIn: 'region',
};
