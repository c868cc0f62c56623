/**
 * Beside ids, steps relate to each other through states and slots. Each sort has one constructor, which the step that
 * offers a key and the step that needs it both call, so the two cannot spell it differently.
 */
import type { Id } from '../../model/id.js';

/** Something that is so once a step is done, such as "the targets of this group are healthy". */
export type State = string & { readonly brand: 'State' };

/** A place that holds one thing at a time, such as a port of a load balancer. */
export type Slot = string & { readonly brand: 'Slot' };

type Subject = string | number | boolean;

/** A key that is about several things says how many, since `map` passes more arguments than it is about. */
type Count<About extends Subject[]> = About['length'] extends 1 ? [] : [count: About['length']];

const defineKey =
  <Key extends State | Slot>(sort: string) =>
  <About extends Subject[] = [Id]>(name: string, ...[count]: Count<About>) =>
  (...about: About) =>
    `${sort} ${name}: ${about.slice(0, count ?? 1).join(' ')}` as Key;

export const defineState = defineKey<State>('state');
export const defineSlot = defineKey<Slot>('slot');
