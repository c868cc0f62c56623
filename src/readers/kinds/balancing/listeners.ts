import type { Action, Certificate } from '@aws-sdk/client-elastic-load-balancing-v2';
import { type Listed, listListenerRules, type listListeners } from '../../../aws/listings.js';
import { having, type Reply } from '../../../aws/replies.js';
import { sortBy, sortedSet } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { fromAwsConditions } from '../../../model/kinds/balancing/aws-conditions.js';
import {
  certificateOrder,
  isHttp,
  isSecure,
  type Listener,
  type ListenerAction,
  type Protocol,
} from '../../../model/kinds/balancing/listeners.js';
import type { ListenerIds } from '../../../model/kinds/balancing/load-balancer.js';
import type { Tags } from '../../../model/tags.js';
import { unusual } from '../../extras/extra.js';
import type { Reading } from '../../reader.js';
import { readElbv2Tags } from './listings.js';

type AwsListener = Listed<typeof listListeners>;
type Respond = Extract<ListenerAction, { respond: unknown }>['respond'];

function toForward({ TargetGroupArn, ForwardConfig }: Reply<Action>, protocol: Protocol): ListenerAction {
  const groups = ForwardConfig?.TargetGroups?.length ? ForwardConfig.TargetGroups : [{ TargetGroupArn, Weight: 1 }];
  const forward = groups.map(({ Weight = 1, ...group }) => ({
    targetGroup: having(group, 'TargetGroupArn').TargetGroupArn,
    weight: groups.length === 1 ? Math.min(Weight, 1) : Weight,
  }));
  const { Enabled, DurationSeconds } = ForwardConfig?.TargetGroupStickinessConfig ?? {};
  const duration = isHttp(protocol) ? DurationSeconds : true;
  return { forward: sortBy(forward, (to) => to.targetGroup), stickiness: Enabled ? duration : undefined };
}

const LOGINS: unknown[] = ['authenticate-oidc', 'authenticate-cognito', 'jwt-validation'];

const isLogin = ({ Type }: Action) => LOGINS.includes(Type);

/** AWS returns no client secret, but an emulator may. */
const toLogins = (actions: Action[] = []): Action[] =>
  sortBy(actions.filter(isLogin), ({ Order = 0 }) => Order).map(({ AuthenticateOidcConfig: oidc, ...login }) => ({
    ...login,
    AuthenticateOidcConfig: oidc && { ...oidc, ClientSecret: undefined, UseExistingClientSecret: undefined },
  }));

function toAction(protocol: Protocol, actions: Reply<Action>[] = []): ListenerAction {
  const [action, second] = actions.filter((one) => !isLogin(one));
  const unsupported = (all: Action[]) => ({
    unsupported: sortedSet(all.flatMap(({ Type }) => Type ?? [])).join(' and '),
  });
  if (!action || second) return unsupported(actions);
  if (action.Type === 'forward') return toForward(action, protocol);
  if (action.Type === 'redirect') {
    const { Protocol, Port, Host, Path, Query, StatusCode } = action.RedirectConfig ?? {};
    const changed = (part: string | undefined, kept: string) => (part === kept ? undefined : part);
    return {
      redirect: {
        protocol: (['http', 'https'] as const).find((name) => name === Protocol?.toLowerCase()),
        port: Number(Port) || undefined,
        host: changed(Host, '#{host}'),
        path: changed(Path, '/#{path}'),
        query: changed(Query, '#{query}'),
        status: StatusCode === 'HTTP_302' ? 302 : 301,
      },
    };
  }
  if (action.Type !== 'fixed-response') return unsupported([action]);
  const { StatusCode, MessageBody = '', ContentType = 'text/plain' } = action.FixedResponseConfig ?? {};
  return {
    respond: { status: Number(StatusCode), body: MessageBody, contentType: ContentType as Respond['contentType'] },
  };
}

function toListenerExtras({ DefaultActions, MutualAuthentication = {}, AlpnPolicy = [] }: AwsListener) {
  const { TrustStoreAssociationStatus, ...mutualTls } = MutualAuthentication;
  return unusual({
    logins: toLogins(DefaultActions),
    mutualTls: (mutualTls.Mode ?? 'off') === 'off' ? undefined : mutualTls,
    alpn: AlpnPolicy.some((name) => name !== 'None') ? AlpnPolicy : undefined,
  });
}

/** Reads a listener's rules and extra certificates, where its protocol can have them. */
export async function readListener(
  { aws }: Reading,
  found: AwsListener,
): Promise<{ listener: Listener; ids: ListenerIds }> {
  const { ListenerArn, Certificates = [] } = found;
  const protocol = found.Protocol?.toLowerCase() as Protocol;
  const [allRules, extras] = await Promise.all([
    isHttp(protocol) ? listListenerRules(aws, ListenerArn) : [],
    isSecure(protocol)
      ? aws.list('elbv2:DescribeListenerCertificates', { ListenerArn, PageSize: 400 }, (page) => page.Certificates)
      : [],
  ]);
  const rules = sortBy(
    allRules.filter(({ IsDefault }) => !IsDefault),
    ({ Priority }) => Number(Priority),
  );
  const arnsOf = (certificates: Certificate[]) => certificates.flatMap(({ CertificateArn }) => CertificateArn ?? []);
  const extraCertificates = sortedSet(arnsOf(extras.filter(({ IsDefault }) => !IsDefault)));
  return {
    listener: {
      // A Gateway Load Balancer's listener has neither a port nor a protocol.
      port: found.Port ?? 0,
      protocol,
      certificates: isSecure(protocol) ? certificateOrder([...arnsOf(Certificates), ...extraCertificates]) : [],
      sslPolicy: isSecure(protocol) ? found.SslPolicy : undefined,
      action: toAction(protocol, found.DefaultActions),
      extras: toListenerExtras(found),
      rules: rules.map((rule) => ({
        conditions: fromAwsConditions(rule.Conditions),
        action: toAction(protocol, rule.Actions),
        extras: unusual({ logins: toLogins(rule.Actions), transforms: rule.Transforms }),
      })),
    },
    ids: {
      arn: ListenerArn,
      extraCertificates,
      rules: rules.map(({ RuleArn, Priority }) => ({ arn: RuleArn, priority: Number(Priority) })),
    },
  };
}

export async function readTagsOnListener(listener: Id, reading: Reading): Promise<Record<Id, Tags>> {
  const rules = await listListenerRules(reading.aws, listener);
  const arns = rules.flatMap(({ IsDefault, RuleArn }) => (IsDefault ? [] : RuleArn));
  return Object.fromEntries(await readElbv2Tags(reading, [listener, ...arns]));
}
