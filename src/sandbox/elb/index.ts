import { instanceActions } from './instances.js';
import { listenerActions } from './listeners.js';
import { loadBalancerActions } from './load-balancers.js';
import { policyActions } from './policies.js';
import { settingActions } from './settings.js';

export const classicActions = {
  ...instanceActions,
  ...listenerActions,
  ...loadBalancerActions,
  ...policyActions,
  ...settingActions,
};
