import { policyActions } from './policies.js';
import { profileActions } from './profiles.js';
import { roleActions } from './roles.js';

export const iamActions = { ...roleActions, ...policyActions, ...profileActions };
