import { isDefined, sortedSet } from '../../../model/collections.js';
import { BLANK } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import type { Conditions } from '../../../model/kinds/balancing/conditions.js';
import { ownBalancer } from '../../../model/kinds/balancing/listener-rules.js';
import { checkAction, isSecure, type Listener } from '../../../model/kinds/balancing/listeners.js';
import type { Spec } from '../../../model/kinds/index.js';
import type { Resource } from '../../../model/snapshot.js';
import { addHazard, isCall, relate } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { KindDiff } from '../../contract/kind.js';
import type { Scope } from '../../contract/scope.js';
import { autoCertificate, certificatesSought, resolveCertificate } from '../certificates/listeners.js';
import { afterNamesLeave, aliasRecords, orderAroundNames, takesOver } from '../dns/balancers.js';
import { openTargetsToHost } from './balancers/openings.js';
import { claimCertificates, dropClaim, ownClaims, releaseCertificates } from './guests/certificates.js';
import { drawRules } from './guests/drawing.js';
import { changeRules, checkFellows, taggedRules } from './guests/rules.js';
import { hostWithId, ruleSetFor, type Visit, visit, visitToChange } from './guests/visit.js';
import { checkSecrets } from './listeners/checks.js';
import { onceEdited, passOnRules, showLosses } from './listeners/extras.js';
import { observeRules } from './listeners/given.js';
import { rulesWithFoundWeights } from './listeners/ignored.js';
import { resolveAction } from './listeners/resolve.js';
import { forgetSettings } from './listeners/setting-steps.js';
import { comparableRules } from './listeners/steps.js';
import { showRules } from './listeners/text.js';
import { serves } from './targets/health.js';

type Steps = Drafter<'ListenerRules'>;

function findListener(spec: Spec<'ListenerRules'>, scope: Scope): [Resource<'LoadBalancer'>, Listener] | [] {
  const { id, node } = scope.one(spec.loadBalancer);
  const { at } = spec.loadBalancer;
  const host = node ? undefined : hostWithId(id, scope);
  const listeners = host?.fields.listeners ?? [];
  const listener = listeners.find(({ port }) => port === spec.port);
  if (node) {
    scope.refuse(at, ...ownBalancer(node.address));
  } else if (host && host.fields.type !== 'application') {
    scope.refuse(at, `${host.awsName} is a ${host.fields.type} load balancer.`, 'Only an application one takes rules.');
  } else if (host && !listener) {
    const fix =
      listeners.length > 0
        ? `It listens on ${listeners.map(({ port }) => port).join(', ')}.`
        : 'Its owner has to add one.';
    scope.refuse('/spec/port', `The load balancer ${host.awsName} has no listener on port ${spec.port}.`, fix);
  } else if (host && listener) return [host, listener];
  return [];
}

/** Clients follow a guest to another listener only on the same port, and by a name that moves with it. */
function showMove({ host, listener }: Visit, steps: Steps): void {
  const { wanted, declared } = steps.node;
  const first = steps.drafts.find(isCall);
  if (!wanted || !first) return;
  if (steps.live === steps.node.predecessor) showLosses(first, passOnRules(listener, wanted.rules, steps));
  if (wanted.loadBalancer === host.id && wanted.port === listener.port) return;
  const areNamesMoving =
    wanted.port === listener.port &&
    afterNamesLeave(steps.id, steps).length > 0 &&
    takesOver(hostWithId(wanted.loadBalancer, steps)?.fields, host);
  const names = (areNamesMoving && declared?.spec.dns?.map(({ name }) => name)) || [];
  const isFollowed = ({ hosts }: Conditions) => hosts?.every((name) => names.includes(name.toLowerCase()));
  const isFelt = listener.rules.some(({ conditions, action }) => !isFollowed(conditions) && serves(action, steps));
  addHazard(first, 'downtime', isFelt && `its clients on ${host.facts.dnsName}:${listener.port} are cut off`);
}

export const listenerRules: KindDiff<'ListenerRules'> = {
  // Each rule has tags of its own, which `update` sees to.
  uses: certificatesSought,
  // Guests of one listener share its priorities and its certificates.
  concerns: ({ graph }) => graph.unreadOf('ListenerRules'),
  ownership: {
    mark: () => undefined,
    release(live, steps) {
      const found = visit(live.fields, live, steps);
      if (!found) return undefined;
      for (const claim of ownClaims(found, steps)) dropClaim(found, claim, steps);
      const after = found.listener.rules.map((rule) => forgetSettings(rule, found.listener.port, steps));
      for (const { ownership, tags } of taggedRules(found)) {
        const released = ownership.release({ ...live, tags }, steps);
        if (released) relate(released, { after });
      }
      return steps.drafts.at(-1);
    },
  },

  companions: (declared) => [...aliasRecords(declared, declared.spec.loadBalancer), ...autoCertificate(declared)],

  resolve(spec, scope) {
    const { port } = spec;
    const [host, listener] = findListener(spec, scope);
    if (!host || !listener) return { vpc: BLANK, loadBalancer: BLANK, port, rules: [], certificates: [] };
    const site = { protocol: listener.protocol, vpc: host.fields.vpc, host: host.id };
    for (const [index, rule] of spec.rules.entries())
      checkAction(rule, listener, `/spec/rules/${index}`, (...problem) => scope.refuse(...problem));
    checkSecrets(spec.rules, '/spec/rules', scope);
    const certificates = sortedSet(
      spec.certificates.map((one) => resolveCertificate(one, '/spec/certificates', scope)),
    );
    if (spec.certificates.length > 0 && !isSecure(listener.protocol)) {
      const cause = `Listener ${port} of ${host.awsName} speaks http, and so takes no certificate.`;
      scope.refuse('/spec/certificates', cause, 'Remove them, or give the port of an https listener.');
    }
    const rules = spec.rules.map((rule) => ({ ...rule, action: resolveAction(rule.action, site, scope) }));
    return { vpc: site.vpc, loadBalancer: host.id, port, rules, certificates };
  },

  observe(live, wanted, scope) {
    const hasSettings = wanted.rules.some(({ settings }) => settings) || live.fields.rules.some(({ extras }) => extras);
    if (!scope.node.declared?.spec.lifecycle.adopt && !hasSettings) return live.fields;
    const { rules = [] } = visit({ ...live.fields, rules: wanted.rules }, live, scope)?.listener ?? {};
    return { ...live.fields, rules: observeRules(rules, wanted.rules, scope) };
  },

  ignoring: (_, wanted, found, scope) => ({
    ...wanted,
    rules: rulesWithFoundWeights(wanted.rules, found.rules, scope),
  }),

  notes: (_, scope) => ({ set: ruleSetFor(scope) }),

  inherit(predecessor, wanted, scope) {
    const before = visit(predecessor.fields, predecessor, scope);
    return before ? { ...wanted, rules: passOnRules(before.listener, wanted.rules, scope).rules } : wanted;
  },

  openings: openTargetsToHost,

  // There is nothing to create but the rules and the claims.
  create: () => ({ rules: [], certificates: [] }),

  update(existing, wanted, steps) {
    const found = visitToChange(wanted, steps.live, steps);
    if (!found) return;
    checkFellows(found, wanted, steps);
    const marked = taggedRules(found).map(({ ownership, tags }) => ownership.mark(tags, steps.tags, steps));
    const claimed = steps.changing('certificates', () => claimCertificates(found, wanted.certificates, steps));
    steps.changing('rules', () => changeRules(found, wanted.rules, steps, [...marked.filter(isDefined), ...claimed]));
    if (!differs(comparableRules(existing.rules), comparableRules(wanted.rules))) steps.needsNoStep('rules');
    steps.changing('certificates', () => releaseCertificates(found, wanted.certificates, steps));
    orderAroundNames(steps.drafts, found.host.id, steps);
  },

  delete(live, steps) {
    const found = visitToChange(live.fields, live, steps);
    if (!found) return;
    changeRules(found, [], steps);
    for (const deletion of steps.drafts) relate(deletion, { gatedBy: afterNamesLeave(live.id, steps) });
    showMove(found, steps);
    releaseCertificates(found, [], steps);
  },

  show: ({ rules }) => ({ rules: showRules(rules) }),
  hidden: ['vpc'],
  ordered: /^rules$/,

  draw(network, wanted, scope) {
    const found = visitToChange(wanted, scope.node.current, scope);
    if (found)
      drawRules(network, found, onceEdited(found.listener, { ...found.listener, rules: wanted.rules }, scope).rules);
  },

  erase(network, live, scope) {
    const found = visitToChange(live.fields, live, scope);
    if (found) drawRules(network, found, []);
  },
};
