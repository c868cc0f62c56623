import type { Scope } from '../../contract/scope.js';

/** Load balancing takes web ACLs, functions and trust stores only from its own region, and most only from its own account. */
export function requireLocal(
  arn: string | false | undefined,
  at: string,
  scope: Scope,
  { isShareable = false } = {},
): void {
  const { account, region } = scope.graph.inquiry.snapshot;
  const [, , , itsRegion, itsAccount] = (arn || '').split(':');
  if (!arn || (itsRegion === region && (isShareable || itsAccount === account))) return;
  const home = isShareable ? region : `account ${account}, ${region}`;
  scope.refuse(at, `${arn} is not in ${home}.`, 'Give one that is.');
}
