/**
 * Beside ids, steps relate to each other through states and slots. Each sort has one constructor, which the step that
 * offers a key and the step that needs it both call, so the two cannot spell it differently.
 */
import type { Id } from '../../model/id.js';

/** Something that is so once a step is done, such as "the targets of this group are healthy". */
export type State = string;

/** A place that holds one thing at a time, such as a port of a load balancer. */
export type Slot = string;

type Subject = string | number | boolean;

export const defineState =
  <About extends Subject[] = [Id]>(name: string) =>
  (...about: About) =>
    `state ${name}: ${about.join(' ')}` as State;

export const defineSlot =
  <About extends Subject[] = [Id]>(name: string) =>
  (...about: About) =>
    `slot ${name}: ${about.join(' ')}` as Slot;
