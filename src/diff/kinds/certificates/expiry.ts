import type { Scope } from '../../contract/scope.js';

/** ACM begins to renew well before this, so a certificate that gets here needs someone to act. */
const WARNING_DAYS = 30;

export function warnOfExpiry(subject: string, expiresAt: string | undefined, advice: string, scope: Scope): void {
  if (!expiresAt) return;
  const daysLeft = (Date.parse(expiresAt) - Date.parse(scope.graph.inquiry.snapshot.time)) / 86_400_000;
  if (daysLeft < WARNING_DAYS) scope.warn(`${subject} expires on ${expiresAt.slice(0, 10)}. ${advice}`);
}
