/**
 * Which instances go out of service and come back in this plan: those that stop to change their type, and those whose
 * predecessor has to stop before they start. The instances of one registry do so one after the other, by address.
 */
import { append } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import type { Graph, Node } from '../../contract/graph.js';
import { registriesByTarget } from '../balancing/targets/registry.js';
import { successionOf } from './succession.js';

interface Restart {
  leaving: Id;
  /** The same instance, or its successor. */
  returning: Id;
}

export function restartOf({ id, wanted, current, predecessor }: Node<'Instance'>, graph: Graph): Restart | undefined {
  if (wanted?.state !== 'running') return undefined;
  if (current && current.fields.type !== wanted.type) return { leaving: id, returning: id };
  const isLaunching = !current || (current.fields.state === 'running' && current.facts.phase !== 'running');
  if (!isLaunching || !predecessor || successionOf(predecessor, graph) === 'launch first') return undefined;
  return { leaving: predecessor.id, returning: id };
}

function restartsByRegistry(graph: Graph): Map<Id, Restart[]> {
  const restarts = new Map<Id, Restart[]>();
  for (const restart of graph.declaredOf('Instance').flatMap((node) => restartOf(node, graph) ?? []))
    for (const { id } of graph.index(registriesByTarget).get(restart.returning) ?? []) append(restarts, id, restart);
  return restarts;
}

/** In the order in which they happen. */
export const restartsIn = (registry: Id, graph: Graph): Restart[] =>
  graph.index(restartsByRegistry).get(registry) ?? [];
