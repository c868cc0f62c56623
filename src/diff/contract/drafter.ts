import type { Action, ActionInput } from '../../model/actions.js';
import type { Kind } from '../../model/address.js';
import type { Id } from '../../model/id.js';
import type { FieldName } from '../../model/kinds/index.js';
import type { Resource } from '../../model/snapshot.js';
import type { Tags } from '../../model/tags.js';
import type { Wait, Waits } from '../../model/waits.js';
import { type Draft, isWork, type Relations } from './draft.js';
import type { Graph, Node } from './graph.js';
import { Scope } from './scope.js';

/** Collects the steps for one resource of a node: the current one, a successor or a retiree. */
export class Drafter<K extends Kind = Kind> extends Scope<K> {
  /** The fields whose differences have been seen to. Any other difference is an internal error. */
  readonly resolved = new Set<string>();
  readonly id: Id;
  /** For a create call: every tag. */
  tags: Tags = {};

  constructor(
    graph: Graph,
    node: Node<K>,
    /** Undefined for a resource that this plan creates. */
    readonly live: Resource<K> | undefined,
    readonly drafts: Draft[] = [],
  ) {
    super(graph, node);
    this.id = live?.id ?? node.id;
  }

  /** For another resource's steps that belong in the midst of these. */
  beside<O extends Kind>(node: Node<O>, live = node.current): Drafter<O> {
    return new Drafter(this.graph, node, live, this.drafts);
  }

  /** For a create call, in a kind that has names in AWS. */
  get awsName(): string {
    const { newName, address } = this.node;
    if (!newName) throw new Error(`${address} has no new name.`);
    return newName.name;
  }

  /** `summary` is an order in lower case: "register 2 targets". */
  call<A extends Action>(summary: string, call: A, input: ActionInput<A>, relations?: Relations): Draft {
    return this.add(summary, { call, input } as Draft['work'], relations);
  }

  /** The call whose reply gives the resource its id. */
  create<A extends Action>(call: A, input: ActionInput<A>, relations?: Relations): Draft {
    return this.call('create', call, input, { produces: this.id, ...relations });
  }

  /** The call that ends the resource. It follows the steps drafted so far, and those that let go of the resource. */
  delete<A extends Action>(call: A, input: ActionInput<A>, relations?: Relations): Draft {
    return this.call('delete', call, input, { deletes: [this.id], after: [...this.drafts], ...relations });
  }

  wait<W extends Wait>(summary: string, wait: W, input: Waits[W], relations?: Relations): Draft {
    return this.add(summary, { wait, input }, relations);
  }

  add(summary: string, work: Draft['work'], relations: Relations = {}): Draft {
    const draft = { address: this.node.address, subject: this.id, summary, work, ...relations };
    this.drafts.push(draft);
    return draft;
  }

  /** Returns a function that gives the steps drafted since. */
  fromNow(): () => Draft[] {
    const start = this.drafts.length;
    return () => this.drafts.slice(start);
  }

  /** Runs `draft`. If that adds any work, the work counts as resolving a difference in these fields. */
  changing<T>(fields: FieldName<K> | readonly FieldName<K>[], draft: () => T): T {
    const drafted = this.fromNow();
    const result = draft();
    if (drafted().some(isWork)) this.needsNoStep(fields);
    return result;
  }

  /** Sets the steps that `draft` adds aside, for a wait's `undo`. They run in that order, and no relation counts. */
  undoing(draft: () => void): Draft[] {
    const start = this.drafts.length;
    draft();
    return this.drafts.splice(start);
  }

  /** For a difference that another resource's steps resolve, or that AWS is resolving already. */
  needsNoStep(fields: FieldName<K> | readonly FieldName<K>[]): void {
    for (const field of typeof fields === 'string' ? [fields] : fields) this.resolved.add(field);
  }
}
