import type { Action } from '../../../../model/actions.js';
import type { Draft } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';

/** The steps drafted so far that make this call. */
export const callsTo = (action: Action, { drafts }: Drafter): Draft[] =>
  drafts.filter(({ work }) => 'call' in work && work.call === action);
