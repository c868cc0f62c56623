import { differs, valueAt } from '../../../model/json.js';
import { settingsOfKind } from '../../../model/kinds/index.js';
import type { InstanceFields } from '../../../model/kinds/machines/instance.js';

/**
 * The settings that differ, of those that AWS changes only on a stopped instance. What is turned off comes first, since
 * a new type may not support it.
 */
export function changesWhileStopped(existing: InstanceFields, wanted: InstanceFields): string[] {
  const names = settingsOfKind('Instance').flatMap(([name, { change }]) =>
    change === 'while stopped' && differs(valueAt(existing, name), valueAt(wanted, name)) ? [name] : [],
  );
  return [...names.filter((name) => !valueAt(wanted, name)), ...names.filter((name) => valueAt(wanted, name))];
}
