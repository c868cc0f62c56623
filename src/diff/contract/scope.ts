import { addressOf, type Kind } from '../../model/address.js';
import { sortedSetBy } from '../../model/collections.js';
import { BLANK, type Id } from '../../model/id.js';
import { MODELS } from '../../model/kinds/index.js';
import { CHECK_REGION } from '../../model/problem.js';
import type { Reference } from '../../model/reference.js';
import type { About, Answer, Topic } from '../../model/snapshot.js';
import type { Graph, Node } from './graph.js';
import type { Slot } from './keys.js';
import { describeReference, follow, NOWHERE, type Referent, referentWithId, vpcIn } from './references.js';

/** What a kind sees of the stack and of AWS while it works on one node. */
export class Scope<K extends Kind = Kind> {
  constructor(
    readonly graph: Graph,
    readonly node: Node<K>,
    /** The manifest that problems point into. */
    private readonly source = node.parent ?? node.address,
  ) {}

  ask<T extends Topic>(topic: T, about: About<T>): Answer<T> | undefined {
    return this.graph.inquiry.ask(topic, about);
  }

  /** Like `ask`, for a read that the plan can do without. Give its topic a wording in `model/saved-snapshot.ts`. */
  check<T extends Topic>(topic: T, about: About<T>): Answer<T> | undefined {
    return this.graph.inquiry.check(topic, about);
  }

  refuse(at: string, cause: string, fix: string): void {
    this.graph.inquiry.refuse({ address: this.source, at, cause, fix });
  }

  /**
   * Wants something that only one node can have. Every node but the first by address is refused, naming that one. Nodes
   * that want it for the same `purpose` share it.
   */
  claim(slot: Slot, at: string, cause: (rival: string) => string, fix: string, purpose = this.node.address): void {
    this.graph.inquiry.claim({
      slot,
      purpose,
      address: this.node.address,
      refuse: (rival) => this.refuse(at, cause(rival), fix),
    });
  }

  warn(text: string): void {
    this.graph.inquiry.warnings.add(`${this.node.address}: ${text}`);
  }

  /** The VPC that the manifests give this node. Blank if they give none. */
  get vpc(): Id {
    const { graph, node } = this;
    const { stack } = graph.desired;
    const parent = node.parent && graph.at(node.parent);
    if (parent) return vpcIn(graph.wantedBy(parent)) ?? BLANK;
    if (node.declared?.spec.vpc) return this.one(node.declared.spec.vpc).id;
    if (!stack.vpc || !MODELS[node.kind].inVpc) return BLANK;
    return new Scope(graph, node, addressOf('Stack', stack.name)).one(stack.vpc).id;
  }

  /** Everything that the references match, by id. Each must match something, unless it is optional. */
  all<R extends Kind>(references: readonly Reference<R>[]): Referent<R>[] {
    const found = references.flatMap((reference) => {
      const matches = follow(this.graph, reference, () => this.vpc);
      if (matches.length === 0 && !('optional' in reference && reference.optional)) this.#refuseMissing(reference);
      return matches;
    });
    return sortedSetBy(found, ({ id }) => id);
  }

  ids(references: readonly Reference[]): Id[] {
    return this.all(references).map(({ id }) => id);
  }

  /** For a field that may be empty: an optional lookup that finds nothing leaves it so. */
  maybe<R extends Kind>(reference: Reference<R> | undefined): Referent<R> | undefined {
    if (!reference) return undefined;
    const found = this.all([reference]);
    if (found.length > 1) {
      const names = found.map(({ id }) => this.label(id)).join(', ');
      const cause = `There is more than one ${reference.refersTo} ${describeReference(reference)}: ${names}.`;
      this.refuse(reference.at, cause, 'Narrow the lookup, or give an id.');
    }
    return found[0];
  }

  one<R extends Kind>(reference: Reference<R>): Referent<R> {
    return this.maybe('optional' in reference ? { ...reference, optional: false } : reference) ?? NOWHERE;
  }

  withId<R extends Kind>(kind: R, id: Id | undefined): Referent<R> | undefined {
    return id ? referentWithId(this.graph, kind, id) : undefined;
  }

  requireInVpc(vpc: Id, referents: readonly Referent[], at: string): void {
    for (const stray of referents.filter((one) => vpc && (vpcIn(one.fields) || vpc) !== vpc)) {
      this.refuse(at, `${this.label(stray.id)} is not in ${this.label(vpc)}.`, 'Keep what works together in one VPC.');
    }
  }

  /** The VPC of a resource that has to have subnets, all in one VPC. */
  vpcOf(subnets: readonly Referent<'Subnet'>[]): Id {
    if (subnets.length === 0 && !this.graph.inquiry.isBlocked)
      this.refuse('/spec/subnets', 'It has no subnet.', 'Give at least one.');
    const vpc = subnets[0]?.fields?.vpc ?? BLANK;
    this.requireInVpc(vpc, subnets, '/spec/subnets');
    return vpc;
  }

  requireInRegion(zone: string, at: string): void {
    const { region } = this.graph.inquiry.snapshot;
    if (zone.startsWith(region) && !/\d/.test(zone.charAt(region.length))) return;
    this.refuse(at, `The zone ${zone} is not in the region ${region}.`, 'Change the zone or the region.');
  }

  /** An id as people know it. */
  label(id: string): string {
    const node = this.graph.withId(id);
    if (!node) return id;
    const name = node.parent && node.parent !== this.node.address ? node.parent : node.address;
    if (node.id !== id) return node.current ? `the old ${name}` : name;
    return !node.current && node.predecessor ? `the new ${name}` : name;
  }

  #refuseMissing(reference: Reference): void {
    const isLookup = 'tags' in reference;
    const vpc = isLookup && reference.refersTo !== 'Vpc' && this.vpc;
    const { account, region } = this.graph.inquiry.snapshot;
    const where = vpc ? this.label(vpc) : `account ${account}, ${region}`;
    const fix = isLookup ? 'Check the tags; in a list, "optional: true" accepts none.' : CHECK_REGION;
    this.refuse(reference.at, `There is no ${reference.refersTo} ${describeReference(reference)} in ${where}.`, fix);
  }
}
