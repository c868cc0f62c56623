/** The settings of a listener or a rule as AWS has them, and the record of those that manifests have given. */

import { filterKeys } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { differs } from '../../../../model/json.js';
import { listenerAttributes } from '../../../../model/kinds/balancing/attribute-tables.js';
import type { Attributes } from '../../../../model/kinds/balancing/attributes.js';
import { describeSource, type SecretSource } from '../../../../model/kinds/balancing/client-secrets.js';
import {
  asSettings,
  attributeWord,
  type Extras,
  normalSettings,
  recordIn,
  type Settings,
  secretSourceIn,
  WHOLE_SETTINGS,
} from '../../../../model/kinds/balancing/listener-settings.js';
import type { ListenerRule, LiveListener, LiveRule } from '../../../../model/kinds/balancing/listeners.js';
import type { Tags } from '../../../../model/tags.js';
import type { Scope } from '../../../contract/scope.js';
import { givenAttributes } from '../attributes.js';

export type Holder = LiveListener | LiveRule;

export const withRecord = <T extends Holder>(live: T, tags: Record<Id, Tags>): T => ({
  ...live,
  record: recordIn(tags[live.arn]),
});

const wasGiven = ({ record }: Holder, word: string) => record?.given.includes(word) === true;

/** What stays of its extras once the settings whose lines were deleted are undone. */
export function extrasLeft(live: Holder, wanted: Settings = {}): Extras | undefined {
  if (!live.record || !live.extras) return live.extras;
  const undone = WHOLE_SETTINGS.filter(([name]) => wasGiven(live, name) && wanted[name] === undefined);
  const { attributes } = live.extras;
  return {
    ...live.extras,
    ...Object.fromEntries(undone.map(([, extra]) => [extra, undefined])),
    attributes: attributes && filterKeys(attributes, (key) => !wasGiven(live, attributeWord(key))),
  };
}

/** Where that cannot be told, a secret that was sent once is taken to be the same still. */
function hasSecret({ record }: Holder, source: SecretSource, scope: Scope): boolean {
  if (!record?.secret) return false;
  const version = scope.check('secretVersion', source);
  if (version === null)
    scope.warn(`Whether the client secret has changed is not known, since ${describeSource(source)} is not set.`);
  return (version ?? record.secret) === record.secret;
}

/** Those that are wanted or were given. */
function observeAttributes(live: Holder, wanted: Attributes = {}, scope: Scope): Attributes | undefined {
  const isAttributeWord = (word: string) => WHOLE_SETTINGS.every(([name]) => name !== word);
  const hasAny = Object.keys(wanted).length > 0 || live.record?.given.some(isAttributeWord);
  if (!('protocol' in live) || !hasAny) return undefined;
  const found = scope.ask('listenerAttributes', live.arn) ?? {};
  const recorded = filterKeys(found, (key) => wasGiven(live, attributeWord(key)));
  return givenAttributes(found, { ...recorded, ...wanted }, listenerAttributes(live));
}

/** Cut to those that are wanted or were given. A login names the wanted secret only if AWS has that very one. */
export function observeSettings(live: Holder, wanted: Settings | undefined, scope: Scope): Settings | undefined {
  if (!live.record) return undefined;
  const all = asSettings(live.extras);
  const source = secretSourceIn(wanted);
  const oidc = all.authenticate ? all.authenticate.oidc : undefined;
  if (oidc && source && hasSecret(live, source, scope)) oidc.clientSecret = source;
  const compared = WHOLE_SETTINGS.filter(([name]) => wanted?.[name] !== undefined || wasGiven(live, name));
  return normalSettings({
    ...Object.fromEntries(compared.map(([name]) => [name, all[name]])),
    attributes: observeAttributes(live, wanted?.attributes, scope),
  });
}

/** In normal form, each with its settings as the wanted rule with the same conditions would compare them. */
export const observeRules = (rules: LiveRule[], wanted: ListenerRule[], scope: Scope): ListenerRule[] =>
  rules.map((live) => {
    const { arn, priority, record, ...rule } = live;
    const match = record && wanted.find(({ conditions }) => !differs(conditions, rule.conditions));
    return { ...rule, settings: observeSettings(live, match?.settings, scope) };
  });
