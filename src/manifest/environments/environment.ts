/** Picks one of the Stack's environments. */
import { NAME_PATTERN } from '../../model/address.js';
import { isRecord } from '../../model/collections.js';
import { resourceName } from '../../model/desired.js';
import type { Refuse } from '../../model/problem.js';
import { addressIn, checkShape } from '../document.js';
import { quoted } from '../explain.js';
import type { Findings } from '../findings.js';
import { valueAtPath } from '../pointers.js';
import { unfilledStackSchema } from '../schemas.js';
import type { YamlDocument } from '../yaml.js';
import { hasVariable, oneOfThese } from './variables.js';

/** The fields of the Stack's `spec` or of one environment, as they are written. */
interface Fields {
  [field: string]: unknown;
  values?: Record<string, unknown>;
  environments?: Record<string, Fields>;
}

/** A Stack without environments counts as one environment that has no name and no fields of its own. */
export interface Environment {
  name: string | undefined;
  /** All that the Stack has. */
  names: string[];
  stack: YamlDocument;
  /** The Stack's, as it is written. */
  address: string | undefined;
  spec: Fields;
  own: Fields;
  /** The pointer to `own`. */
  ownAt: string;
}

export interface Choice {
  env?: string | undefined;
  stack?: string | undefined;
}

export const isStack = ({ value }: YamlDocument): boolean => isRecord(value) && value.kind === 'Stack';

export function environmentNames(documents: YamlDocument[]): string[] {
  const environments = valueAtPath(documents.find(isStack)?.value, ['spec', 'environments']);
  return isRecord(environments) ? Object.keys(environments) : [];
}

/** Checks all of the environments, as far as that can be done without their values. Undefined after a finding. */
export function chooseEnvironment(stack: YamlDocument, choice: Choice, findings: Findings): Environment | undefined {
  const address = addressIn(stack);
  const { typed, faults } = checkShape(stack, 'UnfilledStack', unfilledStackSchema, findings);
  if (faults.length > 0) return undefined;
  const { metadata, spec = {} } = typed as { metadata: { name: string }; spec?: Fields };
  const refuse: Refuse = (at, cause, fix) => {
    faults.push(at);
    findings.add({ address, at, cause, fix, position: stack.locate(at, 'key') });
  };
  const names = environmentNames([stack]);
  checkChoice(choice, names, refuse);
  checkKeptApart(metadata.name, spec, refuse);
  if (faults.length > 0) return undefined;
  const { env: name } = choice;
  const own = (name !== undefined && spec.environments?.[name]) || {};
  return { name, names, stack, address, spec, own, ownAt: `/spec/environments/${name}` };
}

function checkChoice({ env, stack }: Choice, names: string[], refuse: Refuse): void {
  const at = '/spec/environments';
  const flags = `Pass ${names.map((name) => `--env ${name}`).join(' or ')}.`;
  if (names.length === 0) {
    if (env !== undefined) refuse(at, 'It has no environments.', 'Remove --env, or add "environments" here.');
  } else if (stack !== undefined) {
    refuse(at, "--stack could put one environment's values into another's stack.", `Remove it. ${flags}`);
  } else if (env === undefined) {
    refuse(at, 'It has environments, and none is chosen.', flags);
  } else if (!names.includes(env)) {
    refuse(at, `There is no environment ${quoted(env)}.`, oneOfThese(env, names));
  }
}

/** No two environments may come to own the same resources. */
function checkKeptApart(declaredName: string, spec: Fields, refuse: Refuse): void {
  if (spec.environments && spec.renamedFrom) {
    const cause = "Every environment would take the former stack's resources for its own.";
    refuse('/spec/renamedFrom', cause, 'Move renamedFrom into the environment that is to have them.');
  }
  const all = Object.entries(spec.environments ?? {}).map(([name, own]) => {
    const { stack = `${declaredName}-${name}`, renamedFrom, region = spec.region, account = spec.account } = own;
    return { name, stacks: [stack, renamedFrom].filter(isPlainText), region, account };
  });
  for (const [index, one] of all.entries()) {
    const at = `/spec/environments/${one.name}`;
    if (!new RegExp(NAME_PATTERN).test(one.name)) {
      refuse(at, 'This cannot name an environment.', `Use ${resourceName.title}.`);
    }
    const twin = all
      .slice(0, index)
      .find(
        ({ stacks, region, account }) =>
          stacks.some((stack) => one.stacks.includes(stack)) &&
          !(mayDiffer(region, one.region) || mayDiffer(account, one.account)),
      );
    if (!twin) continue;
    const fix = 'Give each a stack of its own, or state a different account or region in each.';
    refuse(at, `The environments ${twin.name} and ${one.name} would own the same stack.`, fix);
  }
}

const isPlainText = (value: unknown) => typeof value === 'string' && !hasVariable(value);

/** What is not stated follows the credentials, and so may be the other one. */
const mayDiffer = (left: unknown, right: unknown) =>
  left !== undefined && right !== undefined && (left !== right || !isPlainText(left));
