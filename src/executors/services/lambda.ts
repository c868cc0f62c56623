import type { ActionOf } from '../../model/actions.js';
import { doneOn, type Policies } from '../policy.js';

/** Lambda takes one change to a function at a time, and its owner may be deploying. */
const BUSY = { errors: ['ResourceConflictException'], seconds: 300 };

export const LAMBDA: Policies<ActionOf<'lambda'>> = {
  // The statement's id is made from its target group's ARN, so one that is there already says the same.
  'lambda:AddPermission': {
    ...doneOn(/ResourceConflictException.*already exists/),
    notYet: BUSY,
    advice: [['ResourceNotFoundException', 'trueup makes no functions: check the ARN, or deploy the function first.']],
  },
  'lambda:RemovePermission': { ...doneOn('ResourceNotFoundException'), notYet: BUSY },
};
