import type { Kind } from '../../model/address.js';
import type { Inventory } from '../../model/inventory.js';
import type { Resource } from '../../model/snapshot.js';
import type { WrittenSpec } from '../write.js';

/** What a kind sees while it writes one resource's manifest. */
export interface Writing {
  stack: string;
  inventory: Inventory;
  /** The resources that have a manifest. */
  imported<K extends Kind>(kind: K): Resource<K>[];
  /** A name for what is imported, and the id for anything else. */
  refer(id: string): string;
  /** Any resource of the VPC. */
  find<K extends Kind>(kind: K, id: string): Resource<K> | undefined;
  /** The file that holds this resource's user data, if it has any. */
  userDataFile: string | undefined;
  /** For a field whose default only a further read tells: whether the resource has another value. */
  isUnusual(field: string): boolean;
  /** Leaves a field as found. */
  leave(field: string, reason: string): undefined;
  /** Lists something that stays as it is without the manifest saying so. */
  mention(reason: string): void;
}

/** Writes every field but the settings, which follow from their rows. Those at the schema's default are dropped later. */
export type SpecWriter<K extends Kind> = (resource: Resource<K>, writing: Writing) => WrittenSpec;

export const UNUSED = 'Nothing that is imported uses it.';

/** Nothing for the VPC's own group, which is what omitting the field means. */
export function groupsOrDefault(ids: string[], { find, refer }: Writing): string[] | undefined {
  const [first, second] = ids;
  const isDefault = !first || (!second && find('SecurityGroup', first)?.awsName === 'default');
  return isDefault ? undefined : ids.map(refer).sort();
}
