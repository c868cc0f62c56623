/** Signs that a command was given the wrong stack name, or the wrong stack's files. */
import { countOf, groupBy, sortBy, sortedSet } from '../../model/collections.js';
import { stackNames } from '../../model/desired.js';
import type { Graph } from '../contract/graph.js';

const MOST_NAMED = 3;

function listOf(items: string[]): string {
  const named = items.slice(0, MOST_NAMED).join(', ');
  return items.length > MOST_NAMED ? `${named} and ${items.length - MOST_NAMED} more` : named;
}

/** The other stacks that have resources at the declared addresses, those with the most first. */
function namesakes({ desired, inquiry }: Graph): { stack: string; addresses: string[] }[] {
  const ours = stackNames(desired.stack);
  const declared = new Set(desired.resources.map(({ address }) => address));
  const owners = Object.values(inquiry.snapshot.resources)
    .flatMap(({ owner, isGoing }) => (owner && !isGoing ? [owner] : []))
    .filter(({ stack, address }) => !ours.includes(stack) && declared.has(address));
  const found = sortBy(
    groupBy(owners, ({ stack }) => stack),
    ([stack]) => stack,
  ).map(([stack, all]) => ({ stack, addresses: sortedSet(all.map(({ address }) => address)) }));
  return sortBy(found, ({ addresses }) => -addresses.length);
}

/** A stack that has nothing, beside one with the same addresses, may be a second environment or a slip of the name. */
export function describeNamesakes(graph: Graph): string | undefined {
  if (graph.nodes.some(({ candidates }) => candidates.some(({ isGoing }) => !isGoing))) return undefined;
  const [closest, ...others] = namesakes(graph);
  if (!closest) return undefined;
  const { name } = graph.desired.stack;
  const { stack, addresses } = closest;
  const also =
    others.length > 0 ? ` Some of these addresses are also in ${listOf(others.map((one) => `"${one.stack}"`))}.` : '';
  const found = `The stack "${stack}" already has ${listOf(addresses)}.${also}`;
  if (graph.options.destroy || graph.options.turn) {
    return `There is nothing in the stack "${name}". ${found} Check the Stack's name and --stack.`;
  }
  return (
    `${found} This plan leaves that as it is, and starts the separate stack "${name}". ` +
    `Renaming it with renamedFrom would end "${stack}": "${name}" would take its resources, change them to match these manifests and delete the rest.`
  );
}

/** Some addresses, such as `Vpc/main`, are in most stacks, so another stack's files may well keep a few resources. */
const LARGEST_DOUBTFUL_SHARE = 0.25;

/** For a plan that replaces or removes nearly all that the stack has. */
export function describeSweep({ desired, nodes, options, part }: Graph): string | undefined {
  if (options.destroy || options.turn || part) return undefined;
  const existing = nodes.filter(({ candidates }) => candidates.some(({ isGoing }) => !isGoing));
  const kept = existing.filter(({ current }) => current);
  if (existing.length < 2 || kept.length > existing.length * LARGEST_DOUBTFUL_SHARE) return undefined;
  const share = `${kept.length === 0 ? 'none' : `only ${kept.length}`} of the ${countOf(existing, 'resource')}`;
  return `These manifests keep ${share} in the stack "${desired.stack.name}". They may be another stack's files, or only a part of this one's: check the paths and --stack.`;
}
