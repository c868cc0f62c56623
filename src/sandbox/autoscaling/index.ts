import { attachmentActions } from './attachments.js';
import { groupActions } from './groups.js';
import { instanceActions } from './instances.js';
import { launchConfigurationActions } from './launch-configurations.js';
import { lifecycleHookActions } from './lifecycle-hooks.js';
import { monitoringActions } from './monitoring.js';
import { policyActions } from './policies.js';
import { processActions } from './processes.js';
import { refreshActions } from './refreshes.js';
import { scheduledActionActions } from './scheduled-actions.js';
import { tagActions } from './tags.js';
import { warmPoolActions } from './warm-pools.js';

export const autoScalingActions = {
  ...attachmentActions,
  ...groupActions,
  ...instanceActions,
  ...launchConfigurationActions,
  ...lifecycleHookActions,
  ...monitoringActions,
  ...policyActions,
  ...processActions,
  ...refreshActions,
  ...scheduledActionActions,
  ...tagActions,
  ...warmPoolActions,
};
