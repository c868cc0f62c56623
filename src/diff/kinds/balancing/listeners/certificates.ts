/** The certificates beside a listener's default one. AWS takes one a call. */

import type { Action } from '../../../../model/actions.js';
import type { Id } from '../../../../model/id.js';
import type { Listener, LiveListener } from '../../../../model/kinds/balancing/listeners.js';
import { type Draft, type Relations, relate } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { diffCertificates } from '../../../sets/listeners.js';

export function addCertificates(ListenerArn: Id, port: number, arns: string[], steps: Drafter): Draft[] {
  return arns.map((CertificateArn) =>
    steps.call(`add a certificate to listener ${port}`, 'elbv2:AddListenerCertificates', {
      ListenerArn,
      Certificates: [{ CertificateArn }],
    }),
  );
}

export function removeCertificate(
  ListenerArn: Id,
  port: number,
  CertificateArn: string,
  steps: Drafter,
  relations: Relations,
): Draft {
  const input = { ListenerArn, Certificates: [{ CertificateArn }] };
  return steps.call(`remove a certificate from listener ${port}`, 'elbv2:RemoveListenerCertificates', input, relations);
}

/** Certificates come before the listener is `modified` and go after that, so that no host name is ever without one. */
export function changeCertificates(
  existing: LiveListener,
  wanted: Listener,
  modified: Draft | undefined,
  steps: Drafter,
): void {
  const { arn, port } = existing;
  const { added, removed } = diffCertificates(existing.extraCertificates, wanted.certificates);
  const additions = addCertificates(arn, port, added, steps);
  // A listener takes extra certificates only once it is secure.
  if (existing.certificates.length === 0) for (const addition of additions) relate(addition, { after: [modified] });
  else if (modified) relate(modified, { after: additions });

  for (const certificate of removed)
    removeCertificate(arn, port, certificate, steps, { after: [modified, ...additions] });
}

const callsTo = (action: Action, { drafts }: Drafter): Draft[] =>
  drafts.filter(({ work }) => 'call' in work && work.call === action);

/** To stay within the quota, moves `count` removals ahead of the additions. Those also wait for the steps that `madeRoom`. */
export function fitCertificates(count: number, madeRoom: Draft[], steps: Drafter): void {
  const early = callsTo('elbv2:RemoveListenerCertificates', steps).slice(0, count);
  const downtime = 'it has no room for more certificates, so some go before their successors come';
  for (const removal of early) Object.assign(removal, { after: [], hazards: { downtime } });
  for (const addition of callsTo('elbv2:AddListenerCertificates', steps))
    relate(addition, { after: [...madeRoom, ...early] });
}
