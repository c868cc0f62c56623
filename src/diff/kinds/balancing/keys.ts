/** The states and slots by which steps on load balancers, registries and their targets wait for each other. */

import type { Id } from '../../../model/id.js';
import { defineSlot, defineState } from '../../contract/keys.js';

/** AWS is checking a registry's targets. It starts once a listener names the registry, and a target is registered. */
export const checksRunning = defineState('checks running');

/** A registry's targets have passed their health checks. Pools that wait for that may not be attached yet. */
export const checksPassed = defineState('checks passed');

/** A change to how a registry checks its targets has been watched to its end. */
export const checksJudged = defineState('checks judged');

/** A pool that kept its failing members during such a watch has its own health check back. */
export const heedsChecksAgain = defineState('heeds checks again');

/** A registry can take traffic: its targets have passed, and its pools are attached. */
export const targetsHealthy = defineState('targets healthy');

/** The members of a registry's new pools have passed their health checks. */
export const newMembersHealthy = defineState('new members healthy');

/** The connections to an instance or an address have drained. */
export const targetDrained = defineState('target drained');

/** An instance that restarted is registered with this registry again. */
export const rejoined = defineState<[registry: Id, instance: Id]>('rejoined', 2);

/** A target group no longer shares an action that is not sticky. */
export const mayTurnSticky = defineState('may turn sticky');

/** A target group serves one load balancer at a time. The slot is free once no listener of that one names the group. */
export const attachmentSlot = defineSlot<[balancer: Id, group: Id]>('attachment', 2);

/** A load balancer has one listener on a port. */
export const portSlot = defineSlot<[balancer: Id, port: number]>('port', 2);

/** A load balancer is no longer being provisioned. */
export const balancerActive = defineState('balancer active');

/** A new listener has its rules and its action. */
export const listening = defineState<[balancer: Id, port: number]>('listening', 2);

/** The slot is free once no target group has this load balancer as its target on this port. */
export const targetedPort = defineSlot<[balancer: Id, port: number]>('targeted port', 2);
