/** What it takes to bring the settings of a listener or a rule to the wanted ones. */

import { isDefined, orNothing } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { differs } from '../../../../model/json.js';
import { listenerAttributes } from '../../../../model/kinds/balancing/attribute-tables.js';
import type { Attributes } from '../../../../model/kinds/balancing/attributes.js';
import { clientSecretPlaceholder, versionPlaceholder } from '../../../../model/kinds/balancing/client-secrets.js';
import {
  type Extras,
  givenIn,
  inEffect,
  RECORD_TAG,
  type Settings,
  type SettingsRecord,
  secretSourceIn,
  writeRecord,
} from '../../../../model/kinds/balancing/listener-settings.js';
import type { Listener, ListenerRule, LiveListener } from '../../../../model/kinds/balancing/listeners.js';
import { toAwsTags } from '../../../../model/tags.js';
import { type Draft, type Relations, relate } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { elbv2TagsOn } from '../../../contract/ownership.js';
import { changedEntries } from '../../../sets/diff-set.js';
import { extrasLeft, type Holder, observeSettings } from './given.js';
import { holderName } from './text.js';

type Wanted = Listener | ListenerRule;

/** The placeholder of the secret to send with a login. `found` are the extras that it is to go in place of. */
function secretFor(wanted: Wanted, found: Extras | undefined, port: number, steps: Drafter): string | undefined {
  const source = secretSourceIn(wanted.settings);
  if (source) return clientSecretPlaceholder(source);
  const hasOidc = (extras?: Extras) => extras?.logins?.some(({ AuthenticateOidcConfig }) => AuthenticateOidcConfig);
  if (hasOidc(inEffect({ settings: wanted.settings })) && !hasOidc(found)) {
    const cause = `The login of ${holderName(wanted, port)} is new there, and AWS gives no client secret back.`;
    steps.refuse(
      steps.node.kind === 'LoadBalancer' ? '/spec/listeners' : '/spec/rules',
      cause,
      'Give it clientSecret.',
    );
  }
  return undefined;
}

/** The record once the settings are in force. `kept` is the version of a secret that is not sent again. */
function recordOf(settings: Settings | undefined, kept?: string): SettingsRecord {
  const source = secretSourceIn(settings);
  return { given: givenIn(settings), secret: source && (kept ?? versionPlaceholder(source)) };
}

/** For a create call, which gives the settings and their record at once. */
export function settingsOfNew(wanted: Wanted, port: number, steps: Drafter) {
  const extras = inEffect(wanted);
  const record = writeRecord(recordOf(wanted.settings));
  const Tags = orNothing(toAwsTags({ ...extras.tags, ...(record && { [RECORD_TAG]: record }) }));
  return { extras, secret: secretFor(wanted, undefined, port, steps), Tags };
}

/** For a listener or a rule that stays: the extras that it is to have, and which of them a call has to send. */
export function compareSettings(live: Holder, wanted: Wanted, port: number, steps: Drafter) {
  const { settings } = wanted;
  const found = observeSettings(live, settings, steps);
  const changes = (name: keyof Settings) => differs(found?.[name] ?? false, settings?.[name] ?? false);
  const isLoginChanged = changes('authenticate');
  return {
    extras: inEffect({ extras: extrasLeft(live, settings), settings }),
    secret: isLoginChanged ? secretFor(wanted, live.extras, port, steps) : undefined,
    isLoginChanged,
    isRewriteChanged: changes('rewrite'),
    isMutualTlsChanged: changes('mutualTls'),
  };
}

function putRecord(live: Holder, from: SettingsRecord, to: SettingsRecord, port: number, steps: Drafter) {
  const [before, value] = [writeRecord(from), writeRecord(to)];
  if (value === before) return undefined;
  const calls = elbv2TagsOn({ arn: live.arn, name: holderName(live, port) });
  return value ? calls.set({ [RECORD_TAG]: value }, steps) : calls.remove([RECORD_TAG], steps);
}

export const forgetSettings = (live: Holder, port: number, steps: Drafter): Draft | undefined =>
  live.record && putRecord(live, live.record, { given: [] }, port, steps);

/**
 * A setting is recorded before the `calls` give it, and forgotten only once they have undone it. A secret's version is
 * forgotten before another is sent, so that a run which stops in between leaves no false record.
 */
export function recordAround(
  calls: (Draft | undefined)[],
  live: Holder,
  { settings, isSecretSent }: { settings: Settings | undefined; isSecretSent: boolean },
  port: number,
  steps: Drafter,
): void {
  const { record } = live;
  if (!record) return;
  const made = calls.filter(isDefined);
  const kept = isSecretSent ? undefined : record.secret;
  const meanwhile = made.length > 0 ? { given: [...record.given, ...givenIn(settings)], secret: kept } : record;
  const first = putRecord(live, record, meanwhile, port, steps);
  for (const call of made) relate(call, { after: [first] });
  const last = putRecord(live, meanwhile, recordOf(settings, kept), port, steps);
  if (last) relate(last, { after: made });
}

export function setAttributes(
  { arn: ListenerArn, port }: { arn: Id; port: number },
  changed: Attributes,
  steps: Drafter,
  relations: Relations = { stage: 'join' },
): Draft | undefined {
  const Attributes = toAwsTags(changed);
  if (Attributes.length === 0) return undefined;
  const summary = `set the attributes of listener ${port}`;
  return steps.call(summary, 'elbv2:ModifyListenerAttributes', { ListenerArn, Attributes }, relations);
}

/** A listener takes its attributes only once it exists, so a run that stopped in between has left inherited ones unset. */
export function changedAttributes(live: LiveListener, wanted: Listener, steps: Drafter): Attributes {
  const table = listenerAttributes(wanted);
  const found = observeSettings(live, wanted.settings, steps)?.attributes ?? {};
  const defaults = Object.keys(found)
    .filter((key) => !table.get(key)?.unfit)
    .map((key) => [key, table.get(key)?.awsDefault ?? '']);
  const inherited = wanted.extras?.attributes ?? {};
  const all = Object.keys(inherited).length > 0 ? steps.check('listenerAttributes', live.arn) : undefined;
  return changedEntries({ ...all, ...found }, { ...Object.fromEntries(defaults), ...inEffect(wanted).attributes });
}
