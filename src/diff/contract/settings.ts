/** What follows from the rows of a kind's settings: their wanted values, their live ones, and the steps between. */
import type { Action } from '../../model/actions.js';
import type { Kind } from '../../model/address.js';
import { differs, setAt, valueAt } from '../../model/json.js';
import { type Fields, settingsOfKind } from '../../model/kinds/index.js';
import { awsDefaultOf, fieldOfRow, misfitOf } from '../../model/setting.js';
import type { Resource } from '../../model/snapshot.js';
import type { Draft, Relations } from './draft.js';
import type { Drafter } from './drafter.js';
import type { Scope } from './scope.js';

export { settingPart } from '../../model/setting.js';

/** Adds the settings that the kind's `resolve` left out. An omitted one means AWS's default, or is left as found. */
export function withWantedSettings<K extends Kind>(kind: K, spec: object, resolved: object): Fields<K> {
  const fields = { ...resolved };
  for (const [name, setting] of settingsOfKind(kind).filter(([name]) => !(fieldOfRow(name) in resolved))) {
    const value = valueAt(spec, name) ?? (setting.leftAsFound ? undefined : awsDefaultOf(setting, fields));
    setAt(fields, name, value);
  }
  return fields as Fields<K>;
}

/** A setting that takes a call of its own and may be left as found is read only where a value is wanted. */
export function askForSettings<K extends Kind>(live: Resource<K>, wanted: Fields<K>, scope: Scope<K>): object {
  const { kind, id, fields } = live;
  const unread = settingsOfKind(kind).filter(
    ([name, setting]) =>
      setting.aws.read && setting.leftAsFound && valueAt(wanted, name) !== undefined && !misfitOf(setting, fields),
  );
  const values = unread.map(([name, { aws }]) => {
    const mayBeDenied = aws.isGrantedIfGiven && !scope.node.givenSettings.includes(name);
    return [name, scope[mayBeDenied ? 'check' : 'ask']('setting', { kind, id, name }) ?? undefined];
  });
  return Object.fromEntries(values);
}

/** The settings that a create call cannot give, as a new resource has them. */
export function settingsAtCreation<K extends Kind>(kind: K, wanted: Fields<K>): object {
  const unsent = settingsOfKind(kind).filter(([name, { aws }]) => !aws.request && valueAt(wanted, name) !== undefined);
  return Object.fromEntries(unsent.map(([name, setting]) => [name, awsDefaultOf(setting, wanted)]));
}

/**
 * Drafts the write of each setting that has one of its own and differs. This follows every `update`, so a kind calls it
 * only to give those steps, or those of the `chosen` settings, a place among its own.
 */
export function changeSettings<K extends Kind>(
  existing: Fields<K>,
  wanted: Fields<K>,
  steps: Drafter<K>,
  relations: Relations = {},
  chosen?: string[],
): Draft[] {
  const settings = settingsOfKind(steps.node.kind).filter(([name]) => chosen?.includes(name) ?? true);
  return settings.flatMap(([name, { aws }]) => {
    const { write, noun = name, isNeededForUse } = aws;
    const value = valueAt(wanted, name) ?? undefined;
    if (!write || value === undefined || steps.resolved.has(name) || !differs(valueAt(existing, name), value))
      return [];
    steps.resolved.add(name).add(fieldOfRow(name));
    const usual = typeof value === 'boolean' ? `turn ${noun} ${value ? 'on' : 'off'}` : `set ${noun}`;
    const summary = aws.summary?.(value) ?? usual;
    // The row names its call, so no list of actions has it.
    const work = { call: write.call as Action, input: write.input(steps.id, value) };
    return [steps.add(summary, work, { ...(isNeededForUse && { readies: [steps.id] }), ...relations })];
  });
}
