import type { Action, ActionInput } from '../../model/actions.js';
import type { Kind } from '../../model/address.js';
import type { Resource } from '../../model/snapshot.js';
import type { Tags } from '../../model/tags.js';
import type { Wait, Waits } from '../../model/waits.js';
import type { Draft, Relations } from './draft.js';
import type { Graph, Node } from './graph.js';
import { Scope } from './scope.js';

/** User data by placeholder, for the whole plan. */
export const secretsOf = (_: Graph) => new Map<string, string>();

/** Collects the steps for one resource of a node: its current, its successor or a retiree. */
export class Drafter<K extends Kind = Kind> extends Scope<K> {
  readonly drafts: Draft[] = [];
  readonly id: string;
  /** For a create call: every tag, and the name for a kind that has one. */
  tags: Tags = {};
  awsName = '';

  constructor(
    graph: Graph,
    node: Node<K>,
    /** Undefined for a resource that this plan creates. */
    readonly live: Resource<K> | undefined,
  ) {
    super(graph, node);
    this.id = live?.id ?? node.id;
  }

  /** `summary` is an order in lower case: "register 2 targets". */
  call<A extends Action>(summary: string, call: A, input: ActionInput<A>, relations?: Relations): Draft {
    return this.#add(summary, { call, input } as Draft['work'], relations);
  }

  wait<W extends Wait>(summary: string, wait: W, input: Waits[W], relations?: Relations): Draft {
    return this.#add(summary, { wait, input }, relations);
  }

  #add(summary: string, work: Draft['work'], relations: Relations = {}): Draft {
    const draft = { address: this.node.address, subject: this.id, summary, work, ...relations };
    this.drafts.push(draft);
    return draft;
  }
}
