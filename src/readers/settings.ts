/** Reads the settings that take a call of their own. */
import { AwsError } from '../aws/errors.js';
import type { Kind } from '../model/address.js';
import { chunks, groupBy, isDefined } from '../model/collections.js';
import type { Id } from '../model/id.js';
import { settingsOfKind } from '../model/kinds/index.js';
import { awsDefaultOf, misfitOf, type OwnRead, type Setting } from '../model/setting.js';
import type { About, Answer } from '../model/snapshot.js';
import type { Found, Reading } from './reader.js';

async function readValues(read: OwnRead, ids: Id[], { aws }: Reading): Promise<Map<Id, unknown>> {
  const batches = chunks(ids, read.batch).map(async (batch) => {
    const replies = await aws.replies(read.call, read.input(batch));
    // The row has checked the reply's type against its call.
    return batch.map((id) => [id, replies.map((reply) => read.value(reply as never, id)).find(isDefined)] as const);
  });
  return new Map((await Promise.all(batches)).flat());
}

export async function answerSettings(questions: About<'setting'>[], reading: Reading): Promise<Answer<'setting'>[]> {
  const keyOf = ({ kind, name }: About<'setting'>) => `${kind} ${name}`;
  const reads = Array.from(groupBy(questions, keyOf), async ([key, alike]) => {
    const [{ kind, name }] = alike;
    const read = new Map(settingsOfKind(kind)).get(name)?.aws.read;
    const ids = alike.map(({ id }) => id);
    return [key, read && (await readValues(read, ids, reading))] as const;
  });
  const values = new Map(await Promise.all(reads));
  return questions.map((question) => values.get(keyOf(question))?.get(question.id) ?? null);
}

/** A setting that may be left as found can go unread, since a manifest need not give it. */
const unlessDenied =
  ({ leftAsFound }: Setting) =>
  (error: unknown) => {
    if (!(leftAsFound && error instanceof AwsError && error.isDenied)) throw error;
    return undefined;
  };

/** Adds the chosen settings to each resource's fields. */
export async function withOwnReads<K extends Kind>(
  kind: K,
  found: Found<K>[],
  reading: Reading,
  isChosen: (setting: Setting) => boolean,
): Promise<Found<K>[]> {
  const reads = settingsOfKind(kind).map(async ([name, setting]) => {
    const { read } = setting.aws;
    if (!read || !isChosen(setting)) return [];
    const ids = found.filter(({ fields }) => !misfitOf(setting, fields)).map(({ id }) => id);
    return [{ name, setting, values: await readValues(read, ids, reading).catch(unlessDenied(setting)) }];
  });
  const settings = (await Promise.all(reads)).flat();
  return found.map((one) => {
    const read = settings.map(({ name, setting, values }) => [
      name,
      values?.get(one.id) ?? awsDefaultOf(setting, one.fields),
    ]);
    return { ...one, fields: { ...one.fields, ...Object.fromEntries(read) } };
  });
}
