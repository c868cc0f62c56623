/** A pool's lifecycle hooks. */
import type { LifecycleHook, LifecycleHookSpecification } from '@aws-sdk/client-auto-scaling';
import { constrained, type Decoded, defaulted, optional, required } from '../../schema.js';
import { inCapitals, settingsIn } from '../../setting.js';
import { list, matching, object, oneOf, seconds, text } from '../../values.js';

const MOST_HOOKS = 50;

const setting = settingsIn<LifecycleHook, LifecycleHookSpecification>();

export const HOOK_FIELDS = {
  name: required(matching('^[A-Za-z0-9_/-]{1,255}$', 'letters, digits and _/-'), 'Its name in AWS.'),
  on: required(oneOf('launch', 'terminate'), 'When a member is held.'),
  timeout: setting(defaulted(seconds(30, 7200), 3600, 'Seconds for which it is held.'), {
    at: 'HeartbeatTimeout',
    awsDefault: 3600,
  }),
  defaultResult: setting(defaulted(oneOf('continue', 'abandon'), 'abandon', 'What happens then.'), {
    at: 'DefaultResult',
    spelling: inCapitals(),
    awsDefault: 'abandon',
  }),
  metadata: setting(optional(text({ minLength: 1, maxLength: 4000 }), 'Text that goes with each of its events.'), {
    at: 'NotificationMetadata',
  }),
  notify: setting(
    optional(
      matching('^arn:[^:]+:(sns|sqs):[^:]+:\\d{12}:.+$', 'the ARN of a topic or a queue'),
      'What is told of each.',
    ),
    { at: 'NotificationTargetARN' },
  ),
  notifyAs: setting(
    optional(
      matching('^arn:[^:]+:iam::\\d{12}:role/[\\w+=,.@/-]+$', "a role's ARN"),
      'The role that may send to `notify`.',
    ),
    { at: 'RoleARN' },
  ),
};

const hook = object(HOOK_FIELDS);

export type Hook = Decoded<typeof hook>;

export const hooks = constrained(
  list(hook),
  { maxItems: MOST_HOOKS },
  { cause: `AWS allows a group ${MOST_HOOKS} hooks.`, fix: 'Remove some.' },
);
