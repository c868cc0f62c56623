interface SdkError {
  name?: string;
  message?: string | undefined;
  /** The code on the wire. For ELB and Auto Scaling, `name` is a class name instead. */
  Code?: string | undefined;
  /** Node's, for a network fault. */
  code?: string;
  $metadata?: { httpStatusCode?: number };
}

const THROTTLED = new Set([
  'RequestLimitExceeded',
  'EC2ThrottledException',
  'Throttling',
  'ThrottlingException',
  'ThrottledException',
  'RequestThrottled',
  'RequestThrottledException',
  'TooManyRequestsException',
  'PriorRequestNotComplete',
  'DependencyThrottle',
  'SlowDown',
]);

const NETWORK_FAULT =
  /^(TimeoutError|AbortError|RequestTimeout(Exception)?|E(CONN\w+|PIPE|TIMEDOUT|\w+UNREACH|AI_AGAIN))$/;

/** A failed call. It keeps nothing of the request, which may hold user data. */
export class AwsError extends Error {
  override readonly name = 'AwsError';
  readonly code: string;
  /** AWS refused the call for coming too fast, so the call had no effect. */
  readonly isThrottled: boolean;
  /** A fault of the server or the network: the call may have had its effect, or not. */
  readonly isUncertain: boolean;
  /** The credentials lack the permission. */
  readonly isDenied: boolean;

  constructor(
    readonly call: string,
    error: SdkError,
  ) {
    const { name = 'Error', message, Code, code, $metadata } = error;
    const wireCode = Code ?? (name === 'TimeoutError' || name === 'AbortError' ? name : (code ?? name));
    super(`${call} failed with ${wireCode}${message ? `: ${message}` : ''}`);
    this.code = wireCode;
    this.isThrottled = THROTTLED.has(wireCode);
    this.isDenied = /^(UnauthorizedOperation|AccessDenied(Exception)?)$/.test(wireCode);
    // A reply that was cut short fails to parse, and carries its status of 200.
    const status = $metadata?.httpStatusCode ?? 400;
    this.isUncertain = !this.isThrottled && (status >= 500 || status < 300 || NETWORK_FAULT.test(wireCode));
  }
}

/** The message with a full stop, so that advice can follow. */
export const asSentence = ({ message }: Error): string => message.replace(/\.?$/, '.');

export const isDenial = (error: unknown): boolean => error instanceof AwsError && error.isDenied;

export const hasCode = (error: unknown, ...codes: readonly string[]): boolean =>
  error instanceof AwsError && codes.includes(error.code);

/** For `catch`: these errors give undefined, and any other is thrown on. */
export const ignoring =
  (...codes: string[]) =>
  (error: unknown): undefined => {
    if (!hasCode(error, ...codes)) throw error;
  };
