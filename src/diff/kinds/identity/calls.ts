/** What every file about a role needs. */
import type { Id } from '../../../model/id.js';
import { iamName, profileArnOf } from '../../../model/kinds/identity/names.js';
import { isPlaceholder, outputOf } from '../../../model/placeholder.js';
import type { Drafter } from '../../contract/drafter.js';

export type Steps = Drafter<'Role'>;

/** The name by which calls know the role and its profile. A new role's comes from the step that creates it. */
export const roleNameIn = ({ id }: { id: Id }): string => (isPlaceholder(id) ? outputOf(id, 'name') : iamName(id));

/** The ARN by which machines take the role. */
export const profileOf = (role: Id): Id => (isPlaceholder(role) ? outputOf(role, 'profile') : profileArnOf(role));
