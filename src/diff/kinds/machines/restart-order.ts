/**
 * Which instances go out of service and come back in this plan: those that stop to change a setting, and those whose
 * predecessor has to stop before they start. The instances of one registry do so one after the other, by address.
 */
import { groupByEach } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import type { Graph, Node } from '../../contract/graph.js';
import { Scope } from '../../contract/scope.js';
import { askForSettings } from '../../contract/settings.js';
import { registriesByTarget } from '../balancing/targets/registry.js';
import { withoutOmittedSettings } from './machine.js';
import { changesWhileStopped } from './stopped-changes.js';
import { successionOf } from './succession.js';

interface Restart {
  leaving: Id;
  /** The same instance, or its successor. */
  returning: Id;
}

export function restartOf(node: Node<'Instance'>, graph: Graph): Restart | undefined {
  const { id, wanted, current, predecessor } = node;
  if (wanted?.state !== 'running') return undefined;
  const existing = current && {
    ...withoutOmittedSettings(current.fields, wanted),
    ...askForSettings(current, wanted, new Scope(graph, node)),
  };
  if (existing && changesWhileStopped(existing, wanted).length > 0) return { leaving: id, returning: id };
  const isLaunching = !current || (current.fields.state === 'running' && current.facts.phase !== 'running');
  if (!isLaunching || !predecessor || successionOf(predecessor, graph) === 'launch first') return undefined;
  return { leaving: predecessor.id, returning: id };
}

function restartsByRegistry(graph: Graph): Map<Id, Restart[]> {
  const restarts = graph.declaredOf('Instance').flatMap((node) => restartOf(node, graph) ?? []);
  return groupByEach(
    restarts,
    ({ returning }) =>
      graph
        .index(registriesByTarget)
        .get(returning)
        ?.map(({ id }) => id) ?? [],
  );
}

/** In the order in which they happen. */
export const restartsIn = (registry: Id, graph: Graph): Restart[] =>
  graph.index(restartsByRegistry).get(registry) ?? [];
