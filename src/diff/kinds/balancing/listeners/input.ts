/** Turns listeners in normal form into the input of AWS's calls. */
import type { Action, RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Conditions } from '../../../../model/kinds/balancing/conditions.js';
import type { Extras } from '../../../../model/kinds/balancing/listener-settings.js';
import type { Listener, ListenerAction, Protocol } from '../../../../model/kinds/balancing/listeners.js';
import { AS_REQUESTED } from '../../../../model/kinds/balancing/listeners.js';

function toRouting(action: ListenerAction, protocol: Protocol): Action[] {
  if ('forward' in action) {
    const { forward, stickiness } = action;
    // Network load balancers have been known to refuse a weight on a lone group, where it means nothing anyway.
    const lone = forward.length === 1 && forward[0]?.weight ? forward[0].targetGroup : undefined;
    if (lone && stickiness === undefined) return [{ Type: 'forward', TargetGroupArn: lone }];
    const ForwardConfig = {
      TargetGroups: forward.map(({ targetGroup, weight }) => ({
        TargetGroupArn: targetGroup,
        Weight: lone ? undefined : weight,
      })),
      // A tls listener has no stickiness, and may refuse even to have it turned off.
      TargetGroupStickinessConfig:
        protocol === 'tls'
          ? undefined
          : {
              Enabled: stickiness !== undefined,
              DurationSeconds: stickiness === true ? undefined : stickiness,
            },
    };
    return [{ Type: 'forward', TargetGroupArn: lone, ForwardConfig }];
  }
  if ('redirect' in action) {
    const { protocol, port, host, path, query, status } = action.redirect;
    const RedirectConfig = {
      Protocol: protocol?.toUpperCase() ?? AS_REQUESTED.protocol,
      Port: String(port ?? AS_REQUESTED.port),
      Host: host ?? AS_REQUESTED.host,
      Path: path ?? AS_REQUESTED.path,
      Query: query ?? AS_REQUESTED.query,
      StatusCode: `HTTP_${status}` as const,
    };
    return [{ Type: 'redirect', RedirectConfig }];
  }
  if (!('respond' in action)) return [];
  const { status, body, contentType } = action.respond;
  const FixedResponseConfig = { StatusCode: String(status), MessageBody: body || undefined, ContentType: contentType };
  return [{ Type: 'fixed-response', FixedResponseConfig }];
}

/** The listener or rule that an action is for. */
interface ActionOwner {
  protocol: Protocol;
  extras?: Extras | undefined;
  /** The placeholder of a client secret. Without one, AWS is told to keep the secret that it has. */
  secret?: string | undefined;
}

/** AWS replaces a list of actions whole, so the logins are sent again. */
export function toActions(action: ListenerAction, { protocol, extras, secret }: ActionOwner): Action[] {
  const routing = toRouting(action, protocol);
  if (!extras?.logins) return routing;
  const logins = extras.logins.map(({ AuthenticateOidcConfig: oidc, ...login }) => ({
    ...login,
    AuthenticateOidcConfig: oidc && {
      ...oidc,
      ...(secret ? { ClientSecret: secret } : { UseExistingClientSecret: true }),
    },
  }));
  return [...logins, ...routing.map((last) => ({ ...last, Order: (logins.at(-1)?.Order ?? 0) + 1 }))];
}

export function toConditions(conditions: Conditions): RuleCondition[] {
  const {
    hosts,
    paths,
    methods,
    sourceIps,
    headers = {},
    query = {},
    anyQuery,
    regexes = {},
    verbatim = [],
  } = conditions;
  return [
    (hosts ?? regexes.hosts) && {
      Field: 'host-header',
      HostHeaderConfig: { Values: hosts, RegexValues: regexes.hosts },
    },
    (paths ?? regexes.paths) && {
      Field: 'path-pattern',
      PathPatternConfig: { Values: paths, RegexValues: regexes.paths },
    },
    methods && { Field: 'http-request-method', HttpRequestMethodConfig: { Values: methods } },
    sourceIps && { Field: 'source-ip', SourceIpConfig: { Values: sourceIps } },
    ...Object.entries(headers).map(([HttpHeaderName, Values]) => ({
      Field: 'http-header',
      HttpHeaderConfig: { HttpHeaderName, Values },
    })),
    ...Object.entries(regexes.headers ?? {}).map(([HttpHeaderName, RegexValues]) => ({
      Field: 'http-header',
      HttpHeaderConfig: { HttpHeaderName, RegexValues },
    })),
    ...Object.entries(query).map(([Key, values]) => ({
      Field: 'query-string',
      QueryStringConfig: { Values: values.map((Value) => ({ Key, Value })) },
    })),
    anyQuery && {
      Field: 'query-string',
      QueryStringConfig: { Values: anyQuery.map(({ key, value }) => ({ Key: key, Value: value })) },
    },
    ...verbatim,
  ].filter((condition) => condition !== undefined);
}

export const toSettings = ({ protocol, certificates: [CertificateArn], sslPolicy }: Listener) => ({
  Protocol: protocol.toUpperCase() as Uppercase<Protocol>,
  Certificates: CertificateArn ? [{ CertificateArn }] : undefined,
  SslPolicy: sslPolicy,
});
