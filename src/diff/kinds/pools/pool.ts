/** What every file about a pool needs. */
import type { Id } from '../../../model/id.js';
import type { Fields } from '../../../model/kinds/index.js';
import { poolName } from '../../../model/kinds/pools/auto-scaling-group.js';
import { isPlaceholder, outputOf } from '../../../model/placeholder.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';

export type Pool = Resource<'AutoScalingGroup'>;
export type PoolFields = Fields<'AutoScalingGroup'>;
export type Steps = Drafter<'AutoScalingGroup'>;

/** The name by which calls know the pool. A new pool's comes from the step that creates it. */
export const poolNameIn = ({ id }: { id: Id }): string => (isPlaceholder(id) ? outputOf(id, 'name') : poolName(id));

/** The pool whose size and extras carry on: the one that stays, or else the one that is being replaced. */
export const continuedPool = ({ node }: Scope<'AutoScalingGroup'>): Pool | undefined =>
  node.current ?? node.predecessor;

/** The members that are protected from scale-in. */
export const protectedMembers = ({ facts }: Pool): Id[] =>
  facts.members.filter(({ isProtected }) => isProtected).map(({ id }) => id);
