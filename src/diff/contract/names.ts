import type { Kind } from '../../model/address.js';
import { groupBy } from '../../model/collections.js';
import { digest } from '../../model/json.js';
import type { CommonFields, NameRule } from '../../model/kind.js';
import { type DeclaredNode, type Graph, isDeclared } from './graph.js';
import type { Scope } from './scope.js';
import { nextGeneration } from './tags.js';

const DIGEST_LENGTH = 6;

function defaultName(stack: string, node: DeclaredNode, rule: NameRule, attempt: number): string {
  const stem = `${stack}-${node.declared.name}`
    .replace(/[^A-Za-z0-9]+/g, '-')
    .replace(/^((internal|sg)(-|$))+/, '')
    .slice(0, rule.longest - DIGEST_LENGTH - 1)
    .replace(/-$/, '');
  const suffix = digest([stack, node.address, nextGeneration(node), attempt], DIGEST_LENGTH);
  return stem ? `${stem}-${suffix}` : suffix;
}

/** A resource under a fixed name can only be made once the retiree that has that name is gone. */
export function holdsWantedName(id: string, { graph }: Scope): boolean {
  const retiree = graph.isRetiring(id) && graph.withId(id)?.candidates.find((one) => one.id === id);
  if (!retiree) return false;
  return graph
    .declaredOf(retiree.kind)
    .some(({ current, declared }) => !current && declared.spec.awsName === retiree.awsName);
}

/** Of the names that trueup gives, only a security group's are known to be the same in any case. */
const nameKey = (kind: Kind, name = '') => `${kind} ${kind === 'SecurityGroup' ? name.toLowerCase() : name}`;

const nodesByFixedName = (graph: Graph) =>
  groupBy(graph.nodes.filter(isDeclared), ({ kind, declared }) => nameKey(kind, declared.spec.awsName));

/** The name for a new resource, and the retirees that must give it up first. */
export function chooseName<K extends Kind>(scope: Scope<K>, node: DeclaredNode<K>, rule: NameRule) {
  const { graph } = scope;
  const vpcOf = (fields: unknown) => rule.uniqueIn === 'vpc' && (fields as CommonFields | undefined)?.vpc;
  const holdersOf = (name: string) =>
    graph.inquiry.find('name', { kind: node.kind, name }).filter(({ fields }) => vpcOf(fields) === vpcOf(node.wanted));
  const rivalFor = (name: string) =>
    graph
      .memo(nodesByFixedName)
      .get(nameKey(node.kind, name))
      ?.find((other) => other !== node && vpcOf(other.wanted) === vpcOf(node.wanted));

  const fixed = node.declared.spec.awsName;
  if (fixed) {
    const rival = rivalFor(fixed);
    if (rival) scope.refuse('/spec/awsName', `${rival.address} has the same name in AWS.`, 'Only one resource can.');
    const takenFrom = holdersOf(fixed).map(({ id }) => id);
    for (const id of takenFrom.filter((one) => !graph.isRetiring(one))) {
      const fix = `Choose another name, or take it over with lifecycle.adopt: ${id}`;
      scope.refuse('/spec/awsName', `The name "${fixed}" is taken by ${scope.label(id)}.`, fix);
    }
    return { name: fixed, takenFrom };
  }
  for (let attempt = 0; ; attempt++) {
    const name = defaultName(graph.desired.stack.name, node, rule, attempt);
    if (holdersOf(name).length === 0 && !rivalFor(name)) return { name, takenFrom: [] };
  }
}
