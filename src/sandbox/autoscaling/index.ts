import { attachmentActions } from './attachments.js';
import { featureActions } from './features.js';
import { groupActions } from './groups.js';
import { launchConfigurationActions } from './launch-configurations.js';
import { lifecycleHookActions } from './lifecycle-hooks.js';
import { instanceActions } from './members.js';
import { policyActions } from './policies.js';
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
  ...policyActions,
  ...featureActions,
  ...refreshActions,
  ...scheduledActionActions,
  ...tagActions,
  ...warmPoolActions,
};
