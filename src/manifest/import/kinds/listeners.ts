/** Listeners and their rules, as their load balancer's manifest has them or as a guest's does. */
import { filterKeys, unlessEmpty } from '../../../model/collections.js';
import { listenerAttributes } from '../../../model/kinds/balancing/attribute-tables.js';
import { type Attributes, type AttributeTable, unusualAttributes } from '../../../model/kinds/balancing/attributes.js';
import { describeExtras } from '../../../model/kinds/balancing/balancer-extras.js';
import { asWritten } from '../../../model/kinds/balancing/conditions.js';
import { asSettings } from '../../../model/kinds/balancing/listener-settings.js';
import {
  DEFAULT_SSL_POLICY,
  groupsNamedBy,
  isHttp,
  type Listener,
  type ListenerRule,
} from '../../../model/kinds/balancing/listeners.js';
import { isResourceOf, type Resource } from '../../../model/snapshot.js';
import { unless } from '../../write.js';
import type { SpecWriter, Writing } from '../writer.js';

/** Those that somebody has set. The others are left as found by being omitted. */
export function attributesOf(found: Attributes | undefined, table: AttributeTable): Attributes | undefined {
  const set = filterKeys(unusualAttributes(found, table), (key) => table.has(key) && !table.get(key)?.unfit);
  return unlessEmpty(set);
}

const hasSeveralLogins = ({ extras }: Listener | ListenerRule) => (extras?.logins?.length ?? 0) > 1;

/** `field` is the one that is left as found where a manifest cannot say what a rule or an action does. */
function writersOn(port: number, field: string, { refer, leave, mention }: Writing) {
  const cannot = (what: string) => leave(field, `A manifest cannot describe ${what}, on port ${port}.`);
  function settingsOf(holder: Listener | ListenerRule) {
    const { alpn, mutualTls } = holder.extras ?? {};
    // Written without its logins, a rule would read as open to all.
    if (hasSeveralLogins(holder)) return cannot('several logins in a row');
    const filters = mutualTls?.ClientCertificateIdentityFilters?.length ? ['the filters of client certificates'] : [];
    for (const noun of [...describeExtras({ alpn }), ...filters])
      mention(`A manifest cannot describe ${noun}, on port ${port}.`);
    const settings = asSettings(holder.extras);
    if (holder.extras?.logins?.some(({ Type }) => Type === 'authenticate-oidc'))
      mention(
        `AWS gives no client secret back. The login on port ${port} keeps its own, and needs clientSecret to be made anew.`,
      );
    return filterKeys<unknown>(settings, (_, value) => Boolean(value));
  }
  function actionOf({ action }: Listener | ListenerRule) {
    if ('unsupported' in action) return cannot(`the action ${action.unsupported}`);
    if (!('forward' in action)) return action;
    const groups = action.forward.map(({ targetGroup, weight }) => ({ targetGroup: refer(targetGroup), weight }));
    // On a network load balancer any number turns it on.
    const stickiness = action.stickiness === true ? 1 : action.stickiness;
    return { forward: groups.length === 1 ? groups[0]?.targetGroup : groups, stickiness };
  }
  const ruleOf = (rule: ListenerRule) =>
    rule.conditions.unsupported
      ? cannot(rule.conditions.unsupported)
      : { ...asWritten(rule.conditions), ...settingsOf(rule), ...actionOf(rule) };
  return { actionOf, settingsOf, ruleOf };
}

const guestsIn = (resources: Resource[]) => resources.filter((one) => isResourceOf(one, 'ListenerRules'));

/** Without the rules and the certificates of guests. */
export function listenersOf({ fields, facts }: Resource<'LoadBalancer'>, writing: Writing) {
  return fields.listeners.map((listener) => {
    const { port, protocol, certificates, sslPolicy } = listener;
    const { arn, rules: places = [] } = facts.listeners[port] ?? {};
    const guests = guestsIn(writing.inventory.resources).filter((one) => one.owner && one.facts.listener === arn);
    const theirRules = new Set(guests.flatMap((one) => one.facts.rules.map((rule) => rule.priority)));
    const theirCertificates = new Set(guests.flatMap((one) => one.fields.certificates));
    const { actionOf, settingsOf, ruleOf } = writersOn(port, 'listeners', writing);
    return {
      port,
      protocol: unless(protocol, isHttp(protocol) ? 'http' : 'tcp'),
      certificates: certificates.filter((one, index) => index === 0 || !theirCertificates.has(one)).map(writing.refer),
      sslPolicy: unless(sslPolicy, DEFAULT_SSL_POLICY),
      rules: listener.rules.filter((_, index) => !theirRules.has(places[index]?.priority ?? 0)).map(ruleOf),
      ...settingsOf(listener),
      attributes: attributesOf(arn && writing.inventory.listenerAttributes.get(arn), listenerAttributes(listener)),
      ...actionOf(listener),
    };
  });
}

/** These are a load balancer's own rules, unless `rulesToAdopt` picks some of them. */
export const isUnownedRules = ({ kind, owner }: Resource): boolean => kind === 'ListenerRules' && !owner;

/** On the load balancers that are not imported, the rules that forward only to target groups that are. */
export function rulesToAdopt(found: Resource[], imported: Resource[]): Resource[] {
  const ids = new Set(imported.map(({ id }) => id));
  // What a manifest cannot say stays its owner's.
  const isAdoptable = (rule: ListenerRule) =>
    'forward' in rule.action &&
    groupsNamedBy(rule.action).every((id) => ids.has(id)) &&
    !rule.conditions.unsupported &&
    !hasSeveralLogins(rule);
  return guestsIn(found.filter(isUnownedRules)).flatMap((one) => {
    const rules = ids.has(one.fields.loadBalancer) ? [] : one.fields.rules.filter(isAdoptable);
    const holds = rules.flatMap(({ action }) => groupsNamedBy(action));
    return rules.length > 0 ? { ...one, fields: { ...one.fields, rules }, holds } : [];
  });
}

export const listenerRules: SpecWriter<'ListenerRules'> = ({ fields, owner }, writing) => {
  const { loadBalancer, port, rules, certificates } = fields;
  const stack = !owner && writing.find('LoadBalancer', loadBalancer)?.owner?.stack;
  if (stack) writing.mention(`Once they are adopted, take these rules out of the manifests of the stack "${stack}".`);
  return {
    loadBalancer,
    port,
    rules: rules.map(writersOn(port, 'rules', writing).ruleOf),
    certificates: certificates.map(writing.refer),
    openTargets: false,
  };
};
