import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, optionalDate, store } from '../data.js';
import { invalid, refusalOf, refuse } from '../errors.js';
import { nextOccurrence, wallClock } from './cron.js';
import {
  findGroup,
  findLiveGroup,
  GROUP,
  groupsInScope,
  isSuspended,
  namedIn,
  PAGING,
  pageOf,
  recordActivity,
} from './resources.js';
import { mergeSizes, resize, sizesIn } from './sizes.js';
import type { Group, ScheduledAction } from './state.js';

function scheduleRun(cloud: Cloud, group: Group, { startAt }: ScheduledAction): void {
  cloud.schedule('scheduledActionsRun', group.name, (startAt - cloud.now) / 1000);
}

export function runScheduledActions(cloud: Cloud, groupName: string): void {
  const group = lookup(cloud.state.autoScalingGroups, groupName);
  if (!group || group.deleting) return;
  for (const [name, scheduled] of Object.entries(group.scheduledActions)) {
    if (scheduled.startAt > cloud.now) continue;
    if (!isSuspended(group, 'ScheduledActions')) {
      const failure = refusalOf(() => resize(cloud, group, scheduled))?.message;
      recordActivity(cloud, group, { description: `Executing scheduled action ${name}`, failure });
    }
    const { recurrence, timeZone, endAt = Infinity } = scheduled;
    if (recurrence) scheduled.startAt = nextOccurrence(recurrence, timeZone, cloud.now);
    if (recurrence && scheduled.startAt <= endAt) scheduleRun(cloud, group, scheduled);
    else delete group.scheduledActions[name];
  }
}

/** An action is replaced whole: what the request leaves out is unset. */
function put(cloud: Cloud, group: Group, input: Scaling.ScheduledUpdateGroupActionRequest): void {
  const name = need(input.ScheduledActionName, 'ScheduledActionName');
  const { Recurrence: recurrence, TimeZone: timeZone } = input;
  const sizes = sizesIn(input);
  if (Object.values(sizes).every((size) => size === undefined))
    invalid('At least one of MinSize, MaxSize and DesiredCapacity must be given');
  mergeSizes({ min: 0, max: 2 ** 31, desired: 0 }, sizes);
  wallClock(timeZone);
  const next = recurrence ? nextOccurrence(recurrence, timeZone, cloud.now) : undefined;
  const startAt =
    input.StartTime?.getTime() ?? next ?? invalid('Scheduled start time must be specified for non-recurrent action');
  if (startAt <= cloud.now) invalid('Given start time is in the past');
  const others = Object.entries(group.scheduledActions).filter(([other]) => other !== name);
  if (others.some(([, other]) => other.startAt === startAt))
    refuse('AlreadyExists', 'Scheduled action with this scheduled start time already exists');
  if (others.length >= 125) refuse('LimitExceeded', 'A group can have at most 125 scheduled actions');
  const scheduled = { ...sizes, recurrence, timeZone, startAt, endAt: input.EndTime?.getTime() };
  scheduleRun(cloud, group, store(group.scheduledActions, name, scheduled));
}

function remove(group: Group, name: string): void {
  if (!lookup(group.scheduledActions, name)) invalid(`Scheduled action name not found - ${name}`);
  delete group.scheduledActions[name];
}

/** A batch succeeds even when its items fail, and lists them. */
function failuresOf<Item>(
  items: Item[],
  nameOf: (item: Item) => string | undefined,
  work: (item: Item) => void,
): Scaling.FailedScheduledUpdateGroupActionRequest[] {
  if (items.length === 0 || items.length > 50) invalid('A batch takes 1 to 50 scheduled actions');
  return items.flatMap((item) => {
    const refusal = refusalOf(() => work(item));
    return refusal
      ? [{ ScheduledActionName: nameOf(item), ErrorCode: refusal.code, ErrorMessage: refusal.message }]
      : [];
  });
}

function render(cloud: Cloud, group: Group, name: string, scheduled: ScheduledAction) {
  return {
    AutoScalingGroupName: group.name,
    ScheduledActionName: name,
    ScheduledActionARN: cloud.arn(
      'autoscaling',
      `scheduledUpdateGroupAction:${group.arn.split(':').slice(6).join(':')}:scheduledActionName/${name}`,
    ),
    Recurrence: scheduled.recurrence,
    TimeZone: scheduled.timeZone,
    StartTime: new Date(scheduled.startAt),
    Time: new Date(scheduled.startAt),
    EndTime: optionalDate(scheduled.endAt),
    MinSize: scheduled.min,
    MaxSize: scheduled.max,
    DesiredCapacity: scheduled.desired,
  } satisfies Scaling.ScheduledUpdateGroupAction;
}

export const scheduledActionActions = {
  PutScheduledUpdateGroupAction: action(
    [
      GROUP,
      'ScheduledActionName!',
      'Recurrence',
      'TimeZone',
      'StartTime',
      'EndTime',
      'MinSize',
      'MaxSize',
      'DesiredCapacity',
    ],
    (cloud, input) => {
      put(cloud, findLiveGroup(cloud, input), input);
    },
  ),

  BatchPutScheduledUpdateGroupAction: action([GROUP, 'ScheduledUpdateGroupActions!'], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    return {
      FailedScheduledUpdateGroupActions: failuresOf(
        input.ScheduledUpdateGroupActions,
        (each) => each.ScheduledActionName,
        (each) => put(cloud, group, each),
      ),
    };
  }),

  DeleteScheduledAction: action([GROUP, 'ScheduledActionName!'], (cloud, input) => {
    remove(findGroup(cloud, input), input.ScheduledActionName);
  }),

  BatchDeleteScheduledAction: action([GROUP, 'ScheduledActionNames!'], (cloud, input) => {
    const group = findGroup(cloud, input);
    return { FailedScheduledActions: failuresOf(input.ScheduledActionNames, String, (name) => remove(group, name)) };
  }),

  DescribeScheduledActions: action(['AutoScalingGroupName', 'ScheduledActionNames', ...PAGING], (cloud, input) => {
    const isNamed = namedIn(input.ScheduledActionNames);
    const found = groupsInScope(cloud, input).flatMap((group) =>
      Object.entries(group.scheduledActions).flatMap(([name, scheduled]) =>
        isNamed(name) ? [render(cloud, group, name, scheduled)] : [],
      ),
    );
    const page = pageOf(cloud, found, ({ ScheduledActionARN }) => ScheduledActionARN, input);
    return { ScheduledUpdateGroupActions: page.items, NextToken: page.token };
  }),
} satisfies Actions<Scaling.AutoScaling>;
