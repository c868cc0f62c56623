/** Turns the documents as they are written into those of one environment, which hold no variables. */
import { filterKeys, isDefined, isRecord } from '../../model/collections.js';
import { stringsIn } from '../../model/json.js';
import type { Problem } from '../../model/problem.js';
import { addressIn, kindIn } from '../document.js';
import { quoted } from '../explain.js';
import type { Findings } from '../findings.js';
import { checkCount, sizeChecker } from '../limits.js';
import { pointerTo, valueAtPath } from '../pointers.js';
import { documentSchema } from '../schemas.js';
import type { YamlDocument } from '../yaml.js';
import { type Choice, chooseEnvironment, type Environment, isStack } from './environment.js';
import { Filling } from './filling.js';
import { filledStack, type Given, StackVariables } from './stack.js';
import { descend, hasVariable, oneOfThese, type Variables } from './variables.js';

const FOR_EACH = '/metadata/forEach';
const ENVIRONMENTS = '/metadata/environments';

const has = ({ value }: YamlDocument, pointer: string) => isDefined(valueAtPath(value, pointer.split('/').slice(1)));

const turnsVariablesOn = (document: YamlDocument) =>
  isStack(document) ? has(document, '/spec/values') || has(document, '/spec/environments') : has(document, FOR_EACH);

const holdsVariable = ({ value }: YamlDocument) => stringsIn(value).some(hasVariable);

/**
 * In a stack without `values`, `environments` and `forEach`, the documents stay as they are. Otherwise a fault ends the
 * run here, since a field that was not filled in would only give further errors.
 */
export function expand(written: YamlDocument[], options: Choice & Given, findings: Findings): YamlDocument[] {
  const isOn = written.some(turnsVariablesOn);
  const isAskedFor =
    options.env !== undefined ||
    Object.keys(options.set ?? {}).length > 0 ||
    written.some((document) => has(document, ENVIRONMENTS));
  const [stack, second] = written.filter(isStack);
  if (!isOn && !isAskedFor && (stack || !written.some(holdsVariable))) return written;
  if (second) findings.add(secondStack(second, stack));
  if (!stack && findings.isEmpty) findings.add(NO_STACK);

  const environment = stack && findings.isEmpty && chooseEnvironment(stack, options, findings);
  if (!environment) throw findings.toError();
  const variables = new StackVariables(environment, options, findings);
  if (!findings.isEmpty) throw findings.toError();

  const checkSize = sizeChecker('With its values filled in', 'Split it, or use fewer or smaller values.');
  const documents: YamlDocument[] = [];
  for (const template of written) {
    const copies =
      template === stack
        ? [filledStack(environment, variables, findings)]
        : copiesOf(template, environment, variables, findings);
    for (const copy of copies) {
      checkSize(copy);
      documents.push(copy);
      checkCount(documents);
    }
  }
  if (!findings.isEmpty) throw findings.toError();
  return documents;
}

export const NO_STACK: Problem = {
  cause: 'The manifests hold no Stack.',
  fix: 'Add one document with "kind: Stack", to name the stack.',
};

function secondStack(second: YamlDocument, first = second): Problem {
  const { file, line } = first.locate();
  return {
    address: addressIn(second),
    position: second.locate('/metadata/name'),
    cause: `A Stack is already declared at ${file}:${line}.`,
    fix: 'A run takes exactly one Stack. Put what differs under its "environments".',
  };
}

/** For a run that has failed: the likely cause, where variables were written and nothing turns them on. */
export function unfilledHint(written: YamlDocument[]): Problem[] {
  if (written.some(turnsVariablesOn) || !written.some(holdsVariable)) return [];
  const cause = 'No $(…) was filled in, since the Stack has neither "values" nor "environments".';
  return [{ position: written.find(isStack)?.locate('/spec', 'key'), cause, fix: 'Add one, even as "values: {}".' }];
}

/** None for a document that is kept to other environments, and one for each item of its `forEach`. */
function* copiesOf(
  template: YamlDocument,
  environment: Environment,
  variables: Variables,
  findings: Findings,
): Generator<YamlDocument> {
  const kind = kindIn(template);
  const { metadata, spec, ...header } = isRecord(template.value) ? template.value : {};
  if (!kind || !isRecord(metadata)) return yield template;
  const filling = new Filling(template, addressIn(template), variables, findings);
  if (has(template, ENVIRONMENTS) && !isKept(metadata.environments, environment, filling)) return;

  // One that is left empty stays, to be refused with the document's other faults.
  const rest = filterKeys(metadata, (key, value) => value === null || !['environments', 'forEach'].includes(key));
  const schemas = documentSchema(kind).properties ?? {};
  const choices = has(template, FOR_EACH) ? itemVariables(metadata.forEach, variables, filling) : [variables];
  for (const own of choices) {
    const copy = new Filling(template, addressIn(template), own, findings);
    const filled = {
      metadata: copy.fill(rest, '/metadata', schemas.metadata),
      spec: copy.fill(spec, '/spec', schemas.spec),
    };
    yield {
      source: template.source,
      value: { ...header, ...filterKeys(filled, (_, value) => value !== undefined) },
      locate: copy.locate,
      usesSet: () => filling.usesSet() || copy.usesSet(),
      fillFile: (content: Buffer, file: string) => copy.fillFile(content, file),
    };
  }
}

function isKept(written: unknown, { name, names }: Environment, filling: Filling): boolean {
  const listed = [filling.fill(written, ENVIRONMENTS) ?? []].flat();
  for (const [index, one] of listed.entries()) {
    if (names.some((known) => known === one)) continue;
    const at = `${ENVIRONMENTS}/${index}`;
    const fix = names.length > 0 ? oneOfThese(String(one), names) : 'Declare it under "environments" in the Stack.';
    if (typeof one === 'string') filling.refuse(at, `There is no environment ${quoted(one)}.`, fix);
    else filling.refuse(at, 'This is not the name of an environment.', fix);
  }
  return listed.some((one) => one === name);
}

/** For each item of a `forEach`, the variables with `$(each)` added. */
function itemVariables(written: unknown, variables: Variables, filling: Filling): Variables[] {
  const items = filling.fill(written, FOR_EACH);
  if (!Array.isArray(items)) {
    const fix = 'Give a list, or a value that is one.';
    if (items !== undefined) filling.refuse(FOR_EACH, 'metadata.forEach is not a list.', fix);
    return [];
  }
  return items.map((item, index) => ({
    valueOf: (path) => (path[0] === 'each' ? descend(item, path, 1) : variables.valueOf(path)),
    isSet: (path) => path[0] !== 'each' && variables.isSet(path),
    sourcesOf(path) {
      if (path[0] !== 'each') return variables.sourcesOf(path);
      const known = valueAtPath(item, path.slice(1)) === undefined ? ['each'] : path;
      const { values, ...position } = filling.locate(`${FOR_EACH}/${index}${pointerTo(known.slice(1))}`);
      return values ?? [{ name: known.join('.'), position }];
    },
  }));
}
