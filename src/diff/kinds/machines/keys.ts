import type { Id } from '../../../model/id.js';
import { defineSlot, defineState } from '../../contract/keys.js';

export const stoppedForGood = defineState('stopped for good');

/** An instance has all that its own manifest gives it. */
export const instanceComplete = defineState('instance complete');

export const interfaceSlot = defineSlot<[instance: Id, index: number]>('interface', 2);

/** `device` is as `slotOf` gives it, since one device has several names. */
export const deviceSlot = defineSlot<[instance: Id, device: string]>('device', 2);
