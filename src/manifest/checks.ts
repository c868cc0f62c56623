/** The checks that look beyond one field. None needs AWS. */

import { addressOf, type Kind, nameOf } from '../model/address.js';
import { groupBy, isDefined } from '../model/collections.js';
import type { Declared, Stack } from '../model/desired.js';
import { looksLikeId } from '../model/id.js';
import { fieldTable, MODELS, taggingServiceOf } from '../model/kinds/index.js';
import { didYouMean, type Refuse } from '../model/problem.js';
import { referencesIn } from '../model/reference.js';
import { ELB_TAG_TEXT, MOST_USER_TAGS } from '../model/tags.js';
import type { Manifest } from './document.js';
import { quoted } from './explain.js';

const RESERVED_TEXT = /<(new|secret):/;

/** Which names are declared, by kind. */
export type Names = ReadonlyMap<string, ReadonlySet<string>>;

export const namesIn = (manifests: Manifest[]): Names =>
  new Map(
    Array.from(
      groupBy(manifests, ({ kind }) => kind),
      ([kind, all]) => [kind, new Set(all.map(({ name }) => name))],
    ),
  );

/** `unaddressed` are the names of documents too faulty to have an address. A reference may mean any of them. */
export function checkReferences(
  { spec }: Manifest,
  names: Names,
  unaddressed: ReadonlySet<unknown>,
  refuse: Refuse,
): void {
  for (const reference of referencesIn(spec)) {
    if (!('name' in reference) || unaddressed.has(reference.name)) continue;
    const kinds = [reference.refersTo, reference.orElse].filter(isDefined);
    const known = kinds.flatMap((kind) => names.get(kind) ?? []);
    if (known.some((some) => some.has(reference.name))) continue;
    refuse(
      reference.at,
      `There is no ${kinds.join(' or ')} named ${quoted(reference.name)} in this stack.`,
      didYouMean(
        nameOf(reference.name),
        known.flatMap((some) => [...some]),
      ) ?? 'Declare it, or refer to an existing one by id or by tags.',
    );
  }
}

/** Text that looks like one of a plan's placeholders would be filled in as if it were one. */
export function checkReservedText(value: unknown, at: string, refuse: Refuse): void {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, item] of Object.entries(value)) {
    if (key === 'userData') continue;
    if (RESERVED_TEXT.test(key) || (typeof item === 'string' && RESERVED_TEXT.test(item))) {
      refuse(`${at}/${key}`, 'Plans keep "<new:" and "<secret:" for their placeholders.', 'Reword this.');
    }
    checkReservedText(item, `${at}/${key}`, refuse);
  }
}

function checkTags({ kind, spec: { tags = {} } }: Declared, refuse: Refuse): void {
  if (Object.keys(tags).length > MOST_USER_TAGS) {
    refuse('/spec/tags', `With the Stack's, it has more than ${MOST_USER_TAGS} tags.`, 'Remove some.');
  }
  if (!/^(elb|iam|acm)/.test(taggingServiceOf(kind) ?? '')) return;
  for (const [key, value] of Object.entries(tags)) {
    if (ELB_TAG_TEXT.test(key + value)) continue;
    refuse(
      `/spec/tags/${key}`,
      `A ${kind} cannot carry the tag "${key}".`,
      'Use letters, digits, spaces and _.:/=+-@.',
    );
  }
}

function checkLifecycle({ kind, name, spec: { lifecycle } }: Declared, names: Names, refuse: Refuse): void {
  const { ignorablePaths = [] } = MODELS[kind];
  const fields = [...Object.keys(fieldTable(kind)).filter((field) => field !== 'lifecycle'), ...ignorablePaths];
  for (const [index, field] of lifecycle.ignore.entries()) {
    if (fields.includes(field)) continue;
    const fix = didYouMean(field, fields) ?? `Its fields are ${fields.join(', ')}.`;
    refuse(`/spec/lifecycle/ignore/${index}`, `A ${kind} has no field ${quoted(field)} to ignore.`, fix);
  }
  if (lifecycle.renamedFrom && names.get(kind)?.has(lifecycle.renamedFrom)) {
    const former = addressOf(kind, lifecycle.renamedFrom);
    refuse(
      '/spec/lifecycle/renamedFrom',
      `${former} is still declared.`,
      'Reuse a name only after the rename is applied.',
    );
  }
  if (lifecycle.adopt && MODELS[kind].ownedBy === 'a record') {
    refuse('/spec/lifecycle/adopt', `A ${kind} is not something that can be adopted.`, 'Remove adopt.');
  }
  if (looksLikeId(name)) refuse('/metadata/name', 'This name would be read as an AWS id.', 'Choose another.');
}

export function checkResource<K extends Kind>(
  declared: Declared<K>,
  stack: Stack | undefined,
  names: Names,
  refuse: Refuse,
): void {
  const model = MODELS[declared.kind];
  if (model.inVpc === 'needed' && !declared.spec.vpc && stack && !stack.vpc) {
    refuse('/spec', 'It needs a VPC.', 'Set vpc here or in the Stack.');
  }
  checkTags(declared, refuse);
  checkLifecycle(declared, names, refuse);
  model.check?.(declared.spec, refuse);
}

/** What no two resources of a kind may share, each with the pointer to its field. */
export const exclusiveValues = ({ kind, spec }: Declared): [at: string, value: string | undefined][] => [
  [
    '/spec/awsName',
    spec.awsName && JSON.stringify([spec.awsName, MODELS[kind].awsName?.uniqueIn === 'vpc' && spec.vpc]),
  ],
  ['/spec/lifecycle/adopt', spec.lifecycle.adopt],
  ['/spec/lifecycle/renamedFrom', spec.lifecycle.renamedFrom],
];
