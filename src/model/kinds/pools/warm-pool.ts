/** Machines that have booted, and wait beside a pool until it grows. */
import type { PutWarmPoolType, WarmPoolConfiguration } from '@aws-sdk/client-auto-scaling';
import { type Decoded, defaulted, optional } from '../../schema.js';
import { settingsIn } from '../../setting.js';
import { flag, integer, object, oneOf } from '../../values.js';

const setting = settingsIn<WarmPoolConfiguration, PutWarmPoolType>();

const STATES = { stopped: 'Stopped', running: 'Running', hibernated: 'Hibernated' } as const;

type State = keyof typeof STATES;

export const WARM_POOL_FIELDS = {
  state: setting(defaulted(oneOf('stopped', 'running', 'hibernated'), 'stopped', 'How they wait.'), {
    at: 'PoolState',
    spelling: { read: (found: string) => found.toLowerCase() as State, write: (state) => STATES[state] },
    awsDefault: 'stopped',
  }),
  min: setting(defaulted(integer(0, 100_000), 0, 'The fewest that wait.'), { at: 'MinSize', awsDefault: 0 }),
  max: setting(
    optional(integer(0, 100_000), "Members and waiting machines together; by default the group's `size.max`."),
    { at: 'MaxGroupPreparedCapacity' },
  ),
  reuse: setting(defaulted(flag, false, 'Members that the group no longer needs return to it.'), {
    at: 'InstanceReusePolicy.ReuseOnScaleIn',
    awsDefault: false,
  }),
};

export const warmPool = object(WARM_POOL_FIELDS);

export type WarmPool = Decoded<typeof warmPool>;

/** Whether it holds machines even when its pool may have no members. */
export const outlastsMembers = ({ min, max = 0 }: WarmPool): boolean => min > 0 || max > 0;

/** Stopped machines cost only their disks, and make the way up fast. Running ones go with a turndown. */
export const whileTurnedDown = (given: WarmPool): WarmPool =>
  given.state === 'running' ? { ...given, min: 0, max: undefined } : given;
