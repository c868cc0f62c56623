import { equalTo } from '../../aws/filters.js';
import { listSecurityGroupRules } from '../../aws/listings.js';
import { sortBy } from '../../model/collections.js';
import { slotOf } from '../../model/kinds/machines/disks.js';
import { claimsOf } from '../../model/ownership.js';
import { fromAwsTags } from '../../model/tags.js';
import { type Job, StepError } from '../job.js';
import { listed, type Watches } from './watch.js';

const BAD_KEY = 'AWS drops a new volume if its KMS key is disabled, missing or not for this role';

/** For this long, a read can miss a new resource that an earlier read has shown. */
const FLICKER_MS = 60_000;

/** For each wait, when it last saw its volume. */
const lastSeenBy = new WeakMap<Job, number>();

function hasVanished(found: object | undefined, job: Job): boolean {
  const now = job.aws.clock.now();
  if (found) lastSeenBy.set(job, now);
  return now - (lastSeenBy.get(job) ?? now) >= FLICKER_MS;
}

export const EC2_WATCHES = {
  instanceState: {
    seconds: 600,
    async pending({ instance, state }, { polls }) {
      const [found] = await polls.instance(instance);
      const now = found?.State?.Name ?? (state === 'terminated' ? state : 'not listed yet');
      if (now === state) return undefined;
      if (state !== 'terminated' && (now === 'terminated' || now === 'shutting-down')) {
        throw new StepError(`${instance} was terminated: ${found?.StateReason?.Message ?? 'AWS gives no reason'}`);
      }
      return `${instance} is ${now}`;
    },
  },

  diskListed: {
    seconds: 600,
    async pending({ instance, device }, { polls }) {
      const [{ BlockDeviceMappings = [], RootDeviceName = device } = {}] = await polls.instance(instance);
      const slot = slotOf(device === 'root' ? RootDeviceName : device);
      const id = BlockDeviceMappings.find(({ DeviceName = '' }) => slotOf(DeviceName) === slot)?.Ebs?.VolumeId;
      return id ? { id } : `${instance} has no disk ${device} yet`;
    },
  },

  volumeState: {
    seconds: 600,
    async pending({ volume, state }, job) {
      const [found] = await job.polls.volume(volume);
      if (state !== 'deleted' && found?.State === 'error')
        throw new StepError(`AWS could not make ${volume}. Check its KMS key and its snapshot.`);
      if (state !== 'deleted' && hasVanished(found, job)) throw new StepError(`${volume} is gone: ${BAD_KEY}.`);
      if (state !== 'deleted' && !found) return `${volume} is not listed; ${BAD_KEY}`;
      const attachment = found?.Attachments?.find(({ State }) => State !== 'detached')?.State;
      const now = attachment ?? found?.State ?? 'deleted';
      if (now === state) return undefined;
      const isHeld = state === 'available' && (now === 'busy' || now === 'detaching');
      return `${volume} is ${now}${isHeld ? '; it is never forced, so unmount it if it is mounted' : ''}`;
    },
  },

  volumeModified: {
    // Optimising a large volume takes hours.
    seconds: 6 * 3600,
    async pending({ volume, until }, { polls }) {
      const all = await polls.modification(volume);
      const latest = sortBy(all, ({ StartTime }) => StartTime?.getTime() ?? 0).at(-1);
      const { ModificationState: state = 'not listed yet', StatusMessage, Progress = 0 } = latest ?? {};
      if (state === 'failed' && until === 'usable')
        throw new StepError(`AWS could not modify ${volume}: ${StatusMessage}`);
      const isReached = state === 'completed' || state === 'failed' || (state === 'optimizing' && until === 'usable');
      return isReached ? undefined : `the modification is ${state}, at ${Progress}%`;
    },
  },

  natGatewayState: {
    seconds: 900,
    async pending({ gateway, state }, { polls }) {
      const [found] = await polls.natGateway(gateway);
      const now = found?.State ?? (state === 'deleted' ? state : 'not listed yet');
      if (now === 'failed' && state === 'available')
        throw new StepError(`AWS could not make ${gateway}: ${found?.FailureMessage}`);
      return now === state || now === 'failed' ? undefined : `${gateway} is ${now}`;
    },
  },

  interfaceFree: {
    seconds: 600,
    async pending({ networkInterface }, { polls }) {
      const [{ Status = 'available' } = {}] = await polls['network-interface-id'](networkInterface);
      return Status === 'available' ? undefined : `${networkInterface} is ${Status}`;
    },
  },

  interfacesGone: {
    seconds: 2100,
    async pending({ by, values }, { polls }) {
      const left = (await Promise.all(values.map(polls[by]))).flat();
      return listed(left.map((one) => `${one.NetworkInterfaceId} (${one.Description}) is still there`));
    },
  },

  claimsUnchanged: {
    seconds: 0,
    async pending({ group, claimants }, { aws }) {
      const rules = await listSecurityGroupRules(aws, [equalTo('group-id', [group])]);
      for (const { SecurityGroupRuleId: id, Tags } of rules) {
        const newcomer = Object.keys(claimsOf(fromAwsTags(Tags))).find(
          (stack) => claimants[id]?.includes(stack) === false,
        );
        if (newcomer) throw new StepError(`The stack "${newcomer}" has just claimed ${id}, so it has to stay.`);
      }
      return undefined;
    },
  },
} satisfies Partial<Watches>;
