import { AwsError, asSentence } from '../aws/errors.js';
import { type Problem, TrueupError } from '../model/problem.js';

const FIXES: [RegExp, string][] = [
  [/Credential|ExpiredToken|InvalidClientTokenId|AuthFailure|Signature/, 'Check the credentials and --profile.'],
  [
    /AccessDenied|Unauthorized/,
    'Give these credentials that permission: "trueup iam-policy" lists what the stack needs.',
  ],
  [/ENOTFOUND|EAI_AGAIN|ECONN/, 'Check the region, the network and AWS_ENDPOINT_URL.'],
];

/** The problems behind an expected failure. Undefined for a fault in trueup itself. */
export function problemsOf(error: unknown): readonly Problem[] | undefined {
  if (error instanceof TrueupError) return error.problems;
  if (error instanceof Error && error.name === 'AbortError') return problemsOf(error.cause);
  if (!(error instanceof AwsError)) return undefined;
  return [{ cause: asSentence(error), fix: FIXES.find(([code]) => code.test(error.code))?.[1] }];
}
