/** AWS's documented token buckets, for the calls of a plan. Auto Scaling, IAM and STS publish none. */
import { errorFor } from './wire.js';

/** Where AWS gives only a rate, the bucket holds one second's worth. */
const perSecond = (bucket, rate) => ({ bucket, size: rate, refill: rate, code: 'ThrottlingException' });

const LIMITS = {
  ec2: ({ action }) => ({ bucket: action, size: 100, refill: 20, code: 'RequestLimitExceeded', status: 503 }),
  elasticloadbalancing: ({ version }) => ({ bucket: version, size: 40, refill: 10, code: 'Throttling' }),
  route53: () => ({ bucket: 'account', size: 50, refill: 10, code: 'Throttling' }),
  acm: ({ action }) => perSecond(action, action === 'ListCertificates' ? 5 : 10),
  monitoring: ({ action }) => perSecond(action, 9),
};

/** Returns a function that gives the refusal for a call that finds its bucket empty. */
export function rateLimiter() {
  const buckets = new Map();
  return (request) => {
    const limit = LIMITS[request.service]?.(request);
    if (!limit) return undefined;
    const key = `${request.service} ${limit.bucket}`;
    const now = performance.now();
    const { tokens = limit.size, at = now } = buckets.get(key) ?? {};
    const left = Math.min(limit.size, tokens + ((now - at) / 1000) * limit.refill);
    buckets.set(key, { tokens: left >= 1 ? left - 1 : left, at: now });
    return left >= 1 ? undefined : errorFor(request, limit.status ?? 400, limit.code);
  };
}
