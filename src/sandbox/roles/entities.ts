/** What roles and instance profiles have in common: names, paths, tags and listings. */
import type { Cloud } from '../cloud.js';
import { hasRepeats, lookup, type Pair, type Table, type Tags, toPairs } from '../data.js';
import { checkRange, invalid, refuse } from '../errors.js';
import { paginate } from '../paging.js';
import { ELB_TAG_RULES, mergeTags } from '../tag-rules.js';
import type { Entity, RoleState } from './state.js';

export const SORTS = {
  roles: { noun: 'role', type: 'role', idPrefix: 'AROA', longestName: 64 },
  instanceProfiles: { noun: 'instance profile', type: 'instance-profile', idPrefix: 'AIPA', longestName: 128 },
};

export type Sort = keyof RoleState;
type Row<S extends Sort> = RoleState[S][string];

const MOST_IN_AN_ACCOUNT = 1000;

export const PAGING = ['Marker', 'MaxItems'] as const;

export const noSuchEntity = (message: string): never => refuse('NoSuchEntity', message, 404);
export const conflict = (message: string): never => refuse('DeleteConflict', `Cannot delete entity, ${message}.`, 409);
export const overQuota = (quota: string, most: number): never =>
  refuse('LimitExceeded', `Cannot exceed quota for ${quota}: ${most}`, 409);

export const arnOf = ({ state }: Cloud, sort: Sort, name: string, path = '/'): string =>
  `arn:aws:iam::${state.account}:${SORTS[sort].type}${path}${name}`;

export function checkName(name: string, longest: number): void {
  if (!/^[\w+=,.@-]+$/.test(name) || name.length > longest)
    invalid(`The name '${name}' must have 1 to ${longest} letters, digits and _+=,.@-`);
}

/** Undefined too for one that still lags. */
export function peek<S extends Sort>(cloud: Cloud, sort: S, name: string | undefined): Row<S> | undefined {
  const found = lookup(cloud.state[sort] as Table<Row<S>>, name?.toLowerCase());
  return found && cloud.sees(found.id) ? found : undefined;
}

export function find<S extends Sort>(cloud: Cloud, sort: S, name: string): Row<S> {
  checkName(name, SORTS[sort].longestName);
  return peek(cloud, sort, name) ?? noSuchEntity(`The ${SORTS[sort].noun} with name ${name} cannot be found.`);
}

const TAG_RULES = {
  ...ELB_TAG_RULES,
  repeatedCode: 'InvalidInput',
  tooManyCode: 'LimitExceeded',
};

export const withoutKeys = (tags: Tags, keys: (string | undefined)[]): Tags =>
  Object.fromEntries(
    Object.entries(tags).filter(([key]) => !keys.some((other) => other?.toLowerCase() === key.toLowerCase())),
  );

/** The keys of a role's tags ignore case, so a new spelling replaces the old one. */
export function withTags(tags: Tags, added: Pair[] = []): Tags {
  const keys = added.map(({ Key }) => Key);
  if (hasRepeats(keys.map((key) => key?.toLowerCase())))
    refuse('InvalidInput', 'Duplicate tag keys found. Please note that Tag keys are case insensitive.');
  return mergeTags(TAG_RULES, withoutKeys(tags, keys), added);
}

export function newEntity(cloud: Cloud, sort: Sort, name: string, path = '/', tags?: Pair[]): Entity {
  const { noun, idPrefix, longestName } = SORTS[sort];
  checkName(name, longestName);
  if (!/^\/([!-~]+\/)?$/.test(path) || path.length > 512) invalid('A path must begin and end with /');
  if (lookup<Entity>(cloud.state[sort], name.toLowerCase()))
    refuse('EntityAlreadyExists', `The ${noun} with name ${name} already exists.`, 409);
  if (Object.keys(cloud.state[sort]).length >= MOST_IN_AN_ACCOUNT) overQuota(`${sort}PerAccount`, MOST_IN_AN_ACCOUNT);
  const id = idPrefix + cloud.newHex(17).toUpperCase();
  return { id, arn: arnOf(cloud, sort, name, path), name, path, tags: withTags({}, tags), createdAt: cloud.now };
}

export const tagsOf = ({ tags }: Entity) => (Object.keys(tags).length > 0 ? toPairs(tags) : undefined);

export function pageOf<Item>(
  cloud: Cloud,
  items: Item[],
  keyOf: (item: Item) => string,
  { Marker, MaxItems = 100 }: { Marker?: string; MaxItems?: number },
) {
  checkRange('maxItems', MaxItems, 1, 1000);
  const page = paginate(cloud, items, keyOf, { token: Marker, size: MaxItems });
  return { items: page.items, more: { IsTruncated: page.token !== undefined, Marker: page.token } };
}

export const underPath = <S extends Sort>(cloud: Cloud, sort: S, prefix = '/'): Row<S>[] =>
  Object.values(cloud.state[sort] as Table<Row<S>>).filter(({ id, path }) => cloud.sees(id) && path.startsWith(prefix));
