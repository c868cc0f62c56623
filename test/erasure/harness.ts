/**
 * The promise that trueup erases nothing unseen. A subject is one resource with every setting that the sandbox knows and
 * no manifest can express. Each of its fields is edited in turn, and AWS's descriptions before and after are compared.
 *
 * A subject has:
 * - `address` and `stack`, which is applied first, and a `title` if its kind has several subjects.
 * - `beside`: another stack that it needs, if any.
 * - `furnish(sandbox, id, idOf)`, which adds the settings by hand. To make the resource by hand too, leave it out of
 *   `stack` and return the stack that adopts it by id.
 * - `describe(sandbox, id)`: all that AWS says of it. `descriptions.ts` turns that into lines.
 * - `edits`: for each field, an edit or a list of them. `tags`, `lifecycle` and `--replace` have one by default.
 * - `renewed`: matches the lines that no successor can keep, such as a name that AWS picks.
 * - `shown`: pairs of a pattern for lines that may differ, and one for what the plan must then say.
 *
 * An edit has:
 * - `to`, the field's new value, or `stack(stack, idOf)` for more than that, and `options` for the apply.
 * - `changes`: matches the lines that are the edit itself. At least one must differ.
 * - `shown`, beside the subject's.
 * - `refused`, in place of those two: matches the refusal.
 */

import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { fieldTable } from '../../src/model/kinds/index.js';
import { HAZARDS } from '../../src/model/plan.js';
import { renderPlanText } from '../../src/report/plan-text.js';
import { Account } from '../support/account.js';
import { sampleOf } from '../support/sample.js';
import { differences, idsIn, linesOf } from './descriptions.js';
import { FAMILIES } from './families.js';

const kindOf = ({ address }) => address.split('/')[0];

function editsOf(subject) {
  const { address } = subject;
  const common = {
    ...('tags' in fieldTable(kindOf(subject)) && { tags: { to: { edited: 'yes' }, changes: /\[edited\]/ } }),
    lifecycle: {
      stack: (stack) => stack.with(address, { lifecycle: { ...stack.spec(address).lifecycle, protect: true } }),
    },
    '--replace': { stack: (stack) => stack },
  };
  return Object.entries({ ...common, ...subject.edits }).flatMap(([field, edits]) =>
    [edits].flat().map((edit, index, { length }) => ({
      field,
      title: length > 1 ? `${field} (${index + 1} of ${length})` : field,
      stack: (stack) => stack.with(address, { [field]: edit.to }),
      options: field === '--replace' ? { replace: [address] } : {},
      ...edit,
    })),
  );
}

/** A replacement has the most to erase, so it is in every sample. */
function sampledEditsOf(subject) {
  const edits = editsOf(subject);
  return [...new Set([...sampleOf(edits, 2), ...edits.filter(({ field }) => field === '--replace')])];
}

async function resourcesOf(account, stack) {
  const resources = (await account.status(stack)).resources.filter(({ id }) => id);
  return { resources, idOf: (address) => resources.find((one) => one.address === address)?.id };
}

async function look(account, stack, subject) {
  const { resources, idOf } = await resourcesOf(account, stack);
  const id = idOf(subject.address) ?? stack.spec(subject.address).lifecycle.adopt;
  return {
    id,
    idOf,
    resources: [{ address: subject.address, id }, ...resources],
    lines: linesOf(subject.describe(account.sandbox, id)),
    ids: idsIn(account.sandbox),
  };
}

async function furnished(subject) {
  const account = await Account.running(...[subject.beside ?? [], subject.stack].flat());
  const { idOf } = await resourcesOf(account, subject.stack);
  const stack = (await subject.furnish(account.sandbox, idOf(subject.address), idOf)) ?? subject.stack;
  account.sandbox.advance(300);
  return { account, stack };
}

async function applyAndCompare(account, stack, subject, edit) {
  const before = await look(account, stack, subject);
  const edited = edit.stack(stack, before.idOf);
  const options = { allow: HAZARDS, ...edit.options };
  if (edit.refused) return assert.match(await account.refusal(edited, options), edit.refused);

  const { plan } = await account.apply(edited, options);
  account.sandbox.advance(300);
  const after = await look(account, edited, subject);
  const text = renderPlanText(plan);
  const shown = [...(subject.shown ?? []), ...(edit.shown ?? [])].filter(([, words]) => words.test(text));
  const renewed = before.id === after.id ? undefined : subject.renewed;
  const excuses = [edit.changes, renewed, ...shown.map(([lines]) => lines)];
  const changed = differences(before, after);
  const matches = (pattern) => (line) => pattern?.test(line.slice(2));
  const unseen = changed.filter((line) => !excuses.some((pattern) => matches(pattern)(line)));
  assert.ok(unseen.length === 0, `changed unseen:\n${unseen.join('\n')}\n\n${text}`);
  if (edit.changes) assert.ok(changed.some(matches(edit.changes)), `the edit changed nothing\n${text}`);
}

export function testErasure(family, subjects) {
  const test = suite(`erasure: ${family}`);

  test('every field of every kind is edited', () => {
    const edited = subjects.flatMap((one) => editsOf(one).map(({ field }) => `${kindOf(one)}.${field}`));
    const fields = FAMILIES[family].flatMap((kind) => Object.keys(fieldTable(kind)).map((field) => `${kind}.${field}`));
    assert.equal(
      fields.filter((field) => !edited.includes(field)),
      [],
    );
  });

  for (const subject of subjects) {
    const name = subject.title ?? subject.address;
    let start: Promise<{ account; stack }> | undefined;
    const started = () => {
      start ??= furnished(subject).then(async ({ account, stack }) => {
        await applyAndCompare(account, stack, subject, { stack: () => stack });
        return { account, stack };
      });
      return start;
    };

    test(`${name}: an apply with no edit erases nothing`, started);
    for (const edit of sampledEditsOf(subject)) {
      test(`${name}: ${edit.title} ${edit.refused ? 'is refused' : 'erases nothing unseen'}`, async () => {
        const { account, stack } = await started();
        await applyAndCompare(account.copy(), stack, subject, edit);
      });
    }
  }
  test.run();
}
