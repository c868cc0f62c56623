/** Gives a name in AWS to each resource that this plan creates. */
import type { Kind } from '../../model/address.js';
import { groupBy, isDefined } from '../../model/collections.js';
import { type Declared, type Stack, stackNames } from '../../model/desired.js';
import { digest } from '../../model/json.js';
import type { CommonFields, NameRule } from '../../model/kind.js';
import { MODELS } from '../../model/kinds/index.js';
import { type DeclaredNode, type Graph, isDeclared, type Node } from '../contract/graph.js';
import { vpcIn } from '../contract/references.js';
import { Scope } from '../contract/scope.js';
import { nextGeneration } from '../contract/tags.js';

const DIGEST_LENGTH = 6;
const LONGEST_REGION = 20;

const stemOf = (stack: string, name: string) =>
  `${stack}-${name}`.replace(/[^A-Za-z0-9]+/g, '-').replace(/^((internal|sg)(-|$))+/, '');

/** What a resource may be called in AWS, as patterns. One that was renamed or adopted earlier may be called anything. */
export function namesFor<K extends Kind>({ kind, name, spec }: Declared<K>, stack: Stack): string[] {
  const { awsName: rule, knownBy } = MODELS[kind];
  const { adopt, renamedFrom = name } = spec.lifecycle;
  const stems = stackNames(stack).flatMap((one) => [stemOf(one, name), stemOf(one, renamedFrom)]);
  const room = (rule?.longest ?? 0) - (rule?.uniqueIn === 'account' ? LONGEST_REGION : 0) - DIGEST_LENGTH - 1;
  const generated = rule ? stems.map((stem) => (stem.length < room ? `${stem}-*` : `${stem.slice(0, room - 1)}*`)) : [];
  return [...generated, ...(knownBy?.(spec) ?? []), spec.awsName, adopt].filter(isDefined);
}

/** A name that is unique in the whole account has the region in it, since one stack may run in several. */
function defaultName({ desired, inquiry }: Graph, node: DeclaredNode, rule: NameRule, attempt: number): string {
  const stack = desired.stack.name;
  const region = rule.uniqueIn === 'account' ? [inquiry.snapshot.region] : [];
  const suffix = [...region, digest([stack, node.address, nextGeneration(node), attempt], DIGEST_LENGTH)].join('-');
  const stem = stemOf(stack, node.declared.name)
    .slice(0, rule.longest - suffix.length - 1)
    .replace(/-$/, '');
  return stem ? `${stem}-${suffix}` : suffix;
}

const nameKey = ({ kind }: Node, name: string | undefined) =>
  `${kind} ${MODELS[kind].awsName?.ignoresCase ? name?.toLowerCase() : name}`;

const nodesByFixedName = (graph: Graph) =>
  groupBy(graph.nodes.filter(isDeclared), (node) => nameKey(node, node.declared.spec.awsName));

function chooseName(graph: Graph, node: DeclaredNode, rule: NameRule): Node['newName'] {
  const scope = new Scope(graph, node);
  const sharesNames = (fields: CommonFields | undefined) =>
    rule.uniqueIn !== 'vpc' || vpcIn(fields) === vpcIn(node.wanted);
  const holdersOf = (name: string) =>
    graph.inquiry.find('name', { kind: node.kind, name }).filter(({ fields }) => sharesNames(fields));
  const rivalFor = (name: string) =>
    graph
      .index(nodesByFixedName)
      .get(nameKey(node, name))
      ?.find((other) => other !== node && sharesNames(other.wanted));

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
    const name = defaultName(graph, node, rule, attempt);
    if (holdersOf(name).length === 0 && !rivalFor(name)) return { name, takenFrom: [] };
  }
}

export function chooseNames(graph: Graph): void {
  if (graph.options.turn) return;
  for (const node of graph.nodes.filter(isDeclared)) {
    const rule = MODELS[node.kind].awsName;
    if (rule && !node.current) node.newName = chooseName(graph, node, rule);
  }
}
