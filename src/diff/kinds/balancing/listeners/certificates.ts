/** The certificates beside a listener's default one. AWS takes one a call. */
import type { Listener } from '../../../../model/kinds/balancing/listeners.js';
import type { Draft } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { diffSet } from '../../../sets/diff-set.js';
import { callsTo } from '../balancers/calls.js';
import type { LiveListener } from './live.js';

export function addCertificates(ListenerArn: string, port: number, arns: string[], steps: Drafter): Draft[] {
  return arns.map((CertificateArn) =>
    steps.call(`add a certificate to listener ${port}`, 'elbv2:AddListenerCertificates', {
      ListenerArn,
      Certificates: [{ CertificateArn }],
    }),
  );
}

/** They come before the listener is `modified` and go after it, so that no name is ever without one. */
export function diffCertificates(
  existing: LiveListener,
  { port, certificates: [first, ...others] }: Listener,
  modified: Draft | undefined,
  steps: Drafter,
): void {
  // A listener that stops being secure loses them by itself.
  if (!first) return;
  const extras = diffSet(
    existing.extraCertificates.filter((arn) => arn !== first),
    others,
  );
  const added = addCertificates(existing.arn, port, extras.added, steps);
  if (existing.certificates.length === 0) for (const draft of added) draft.after = [modified];
  else if (modified) modified.after = [...(modified.after ?? []), ...added];

  for (const CertificateArn of extras.removed) {
    const input = { ListenerArn: existing.arn, Certificates: [{ CertificateArn }] };
    steps.call(`remove a certificate from listener ${port}`, 'elbv2:RemoveListenerCertificates', input, {
      after: [modified, ...added],
    });
  }
}

/** Moves `count` removals ahead of the additions, which also wait for the steps that `madeRoom`. */
export function fitCertificates(count: number, madeRoom: Draft[], steps: Drafter): void {
  const early = callsTo('elbv2:RemoveListenerCertificates', steps).slice(0, count);
  const downtime = 'it has no room for more certificates, so some go before their successors come';
  for (const removal of early) Object.assign(removal, { after: [], hazards: { downtime } });
  for (const addition of callsTo('elbv2:AddListenerCertificates', steps))
    addition.after = [...(addition.after ?? []), ...madeRoom, ...early];
}
