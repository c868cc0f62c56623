import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { type Actions, acceptOnly, action, need } from '../action.js';
import { arnPage, atMost20, DEFAULT_SSL_POLICY, MARKER_PAGING, markerPage } from '../balancers.js';
import type { Cloud } from '../cloud.js';
import { canonical, unique, without } from '../data.js';
import { checkRange, invalid, misconfigured, refuse } from '../errors.js';
import { checkCertificate } from '../identities.js';
import { readElbTags } from '../tag-rules.js';
import { checkNotTargeted } from './lone-targets.js';
import { findBalancer, findListener, newRuleArn, PROTOCOLS } from './resources.js';
import { changeRouting, readActions, renderActions } from './routing.js';
import type { Listener, LoadBalancer } from './state.js';

const SETTINGS = [
  'Port',
  'Protocol',
  'DefaultActions',
  'Certificates',
  'SslPolicy',
  'AlpnPolicy',
  'MutualAuthentication',
] as const;

const isSecure = (protocol: string) => protocol === 'HTTPS' || protocol === 'TLS';

function renderMutualTls({ protocol, mutualAuthentication }: Listener): Elb.MutualAuthenticationAttributes | undefined {
  if (mutualAuthentication?.Mode === 'verify')
    return { ...mutualAuthentication, TrustStoreAssociationStatus: 'active' };
  return mutualAuthentication ?? (protocol === 'HTTPS' ? { Mode: 'off' } : undefined);
}

function render({ balancer, listener }: { balancer: LoadBalancer; listener: Listener }): Elb.Listener {
  return {
    ListenerArn: listener.arn,
    LoadBalancerArn: balancer.arn,
    Port: listener.port,
    Protocol: listener.protocol,
    SslPolicy: listener.sslPolicy,
    AlpnPolicy: listener.alpnPolicy,
    MutualAuthentication: renderMutualTls(listener),
    Certificates: listener.defaultCertificate ? [{ CertificateArn: listener.defaultCertificate }] : undefined,
    DefaultActions: renderActions(listener.defaultActions),
  };
}

function oneCertificate(certificates: Elb.Certificate[]): string {
  if (certificates.length > 1) refuse('TooManyCertificates', 'Only one certificate can be specified in a call');
  if (certificates[0]?.IsDefault !== undefined) invalid('You cannot set the isDefault parameter for a certificate');
  return need(certificates[0]?.CertificateArn, 'CertificateArn');
}

type Request = Pick<Elb.ModifyListenerInput, (typeof SETTINGS)[number]>;

function checkMutualTls(cloud: Cloud, protocol: string, given: Elb.MutualAuthenticationAttributes): void {
  acceptOnly(
    given,
    [
      'Mode',
      'TrustStoreArn',
      'IgnoreClientCertificateExpiry',
      'AdvertiseTrustStoreCaNames',
      'ClientCertificateIdentityFilters',
    ],
    'MutualAuthentication',
  );
  const { Mode = 'off', TrustStoreArn, ...options } = given;
  const modes = { HTTPS: ['off', 'passthrough', 'verify'], TLS: ['off', 'verify'] }[protocol];
  if (!modes?.includes(Mode)) invalid(`A ${protocol} listener has no mutual authentication mode '${Mode}'`);
  if ((Mode === 'verify') !== Boolean(TrustStoreArn)) invalid('A trust store goes with the mode verify');
  if (Mode !== 'verify' && Object.values(options).some((value) => value !== undefined))
    invalid('The options of mutual authentication go with the mode verify');
  if (options.ClientCertificateIdentityFilters && protocol !== 'TLS') invalid('Only a TLS listener takes filters');
  if (TrustStoreArn && !TrustStoreArn.startsWith(`arn:aws:elasticloadbalancing:${cloud.state.region}:`))
    refuse('TrustStoreNotFound', `Trust store '${TrustStoreArn}' not found`);
}

function readEncryption(cloud: Cloud, protocol: string, input: Request, current: Listener | undefined) {
  if (input.AlpnPolicy && protocol !== 'TLS') invalid(`An ALPN policy cannot be specified for ${protocol} listeners`);
  if (input.MutualAuthentication) checkMutualTls(cloud, protocol, input.MutualAuthentication);
  if (!isSecure(protocol)) {
    if (input.Certificates?.length || input.SslPolicy)
      invalid(`A certificate or security policy cannot be specified for ${protocol} listeners`);
    return {
      defaultCertificate: undefined,
      sslPolicy: undefined,
      alpnPolicy: undefined,
      mutualAuthentication: undefined,
    };
  }
  const given = input.Certificates?.length ? oneCertificate(input.Certificates) : undefined;
  if (given) checkCertificate(cloud, given, 'UnsupportedCertificate');
  const sslPolicy = input.SslPolicy ?? current?.sslPolicy ?? DEFAULT_SSL_POLICY;
  if (!sslPolicy.startsWith('ELBSecurityPolicy-')) refuse('SSLPolicyNotFound', `SSL policy '${sslPolicy}' not found`);
  const defaultCertificate =
    given ?? current?.defaultCertificate ?? invalid(`A certificate must be specified for ${protocol} listeners`);
  return {
    defaultCertificate,
    sslPolicy,
    alpnPolicy: input.AlpnPolicy ?? current?.alpnPolicy,
    mutualAuthentication: input.MutualAuthentication ?? current?.mutualAuthentication,
  };
}

function readSettings(cloud: Cloud, balancer: LoadBalancer, input: Request, current?: Listener) {
  const port = need(input.Port ?? current?.port, 'Port');
  const protocol = need(input.Protocol ?? current?.protocol, 'Protocol');
  checkRange('Port', port, 1, 65535);
  if (!PROTOCOLS[balancer.type].includes(protocol)) {
    refuse(
      'UnsupportedProtocol',
      `Listener protocol '${protocol}' must be one of '${PROTOCOLS[balancer.type].join(', ')}'`,
    );
  }
  const isNewUdp = protocol.endsWith('UDP') && protocol !== current?.protocol;
  if (isNewUdp && balancer.ipAddressType !== 'ipv4' && balancer.sourceNat !== 'on')
    misconfigured(`A dual-stack load balancer needs source NAT for a ${protocol} listener`);
  const defaultActions = readActions(
    cloud,
    balancer,
    { port, protocol },
    need(input.DefaultActions ?? current?.defaultActions, 'DefaultActions'),
    current?.defaultActions,
  );
  return { port, protocol, defaultActions, ...readEncryption(cloud, protocol, input, current) };
}

const portTaken = (): never =>
  refuse('DuplicateListener', 'A listener already exists on this port for this load balancer');

function findSecureListener(cloud: Cloud, arn: string): Listener {
  const { listener } = findListener(cloud, arn);
  return isSecure(listener.protocol) ? listener : invalid(`A ${listener.protocol} listener takes no certificates`);
}

export const listenerActions = {
  CreateListener: action(['LoadBalancerArn!', ...SETTINGS, 'Tags'], (cloud, input) => {
    const balancer = findBalancer(cloud, input.LoadBalancerArn);
    const settings = readSettings(cloud, balancer, input);
    const tags = readElbTags(input);
    const existing = balancer.listeners.find(({ port }) => port === settings.port);
    if (existing)
      return canonical({ ...existing, ...settings }) === canonical(existing)
        ? { Listeners: [render({ balancer, listener: existing })] }
        : portTaken();
    if (balancer.listeners.length >= 50) refuse('TooManyListeners', 'A load balancer can have at most 50 listeners');
    const arn = `${balancer.arn.replace(':loadbalancer/', ':listener/')}/${cloud.newHex(16)}`;
    const listener = {
      ...settings,
      arn,
      tags,
      extraCertificates: [],
      defaultRuleArn: newRuleArn(cloud, arn),
      rules: [],
    };
    changeRouting(cloud, balancer, () => balancer.listeners.push(listener));
    cloud.startLag(arn);
    return { Listeners: [render({ balancer, listener })] };
  }),

  DescribeListeners: action(
    [...MARKER_PAGING, 'LoadBalancerArn', 'ListenerArns'],
    (cloud, input): Elb.DescribeListenersOutput => {
      if (!input.LoadBalancerArn === !input.ListenerArns?.length)
        invalid('You must specify either listener ARNs or a load balancer ARN');
      if (!input.LoadBalancerArn)
        return { Listeners: atMost20(input.ListenerArns ?? []).map((arn) => render(findListener(cloud, arn))) };
      const balancer = findBalancer(cloud, input.LoadBalancerArn);
      const page = arnPage(cloud, balancer.listeners, input);
      return { Listeners: page.items.map((listener) => render({ balancer, listener })), NextMarker: page.token };
    },
  ),

  ModifyListener: action(['ListenerArn!', ...SETTINGS], (cloud, input) => {
    const { balancer, listener } = findListener(cloud, input.ListenerArn);
    const settings = readSettings(cloud, balancer, input, listener);
    if (balancer.listeners.some((other) => other !== listener && other.port === settings.port)) portTaken();
    if (settings.port !== listener.port) checkNotTargeted(cloud, balancer.arn, listener.port);
    if (settings.protocol !== listener.protocol)
      for (const rule of listener.rules) readActions(cloud, balancer, settings, rule.actions, rule.actions);
    changeRouting(cloud, balancer, () => Object.assign(listener, settings));
    if (!isSecure(listener.protocol)) listener.extraCertificates = [];
    return { Listeners: [render({ balancer, listener })] };
  }),

  DeleteListener: action(['ListenerArn!'], (cloud, input) => {
    const { balancer, listener } = findListener(cloud, input.ListenerArn);
    checkNotTargeted(cloud, balancer.arn, listener.port);
    changeRouting(cloud, balancer, () => balancer.listeners.splice(balancer.listeners.indexOf(listener), 1));
  }),

  AddListenerCertificates: action(['ListenerArn!', 'Certificates!'], (cloud, input) => {
    const listener = findSecureListener(cloud, input.ListenerArn);
    const arn = oneCertificate(input.Certificates);
    checkCertificate(cloud, arn, 'UnsupportedCertificate');
    const extras = unique([...listener.extraCertificates, arn]);
    const others = findListener(cloud, input.ListenerArn).balancer.listeners.filter((other) => other !== listener);
    if (extras.length + others.flatMap((other) => other.extraCertificates).length > 25)
      refuse('TooManyCertificates', 'A load balancer can have at most 25 certificates besides the default ones');
    listener.extraCertificates = extras;
    return { Certificates: [{ CertificateArn: arn, IsDefault: false }] };
  }),

  RemoveListenerCertificates: action(['ListenerArn!', 'Certificates!'], (cloud, input) => {
    const listener = findSecureListener(cloud, input.ListenerArn);
    const arn = oneCertificate(input.Certificates);
    if (arn === listener.defaultCertificate && !listener.extraCertificates.includes(arn)) {
      refuse('OperationNotPermitted', 'The default certificate cannot be removed');
    }
    listener.extraCertificates = without(listener.extraCertificates, arn);
  }),

  DescribeListenerCertificates: action([...MARKER_PAGING, 'ListenerArn!'], (cloud, input) => {
    const { defaultCertificate, extraCertificates } = findListener(cloud, input.ListenerArn).listener;
    const certificates = [
      ...(defaultCertificate ? [{ CertificateArn: defaultCertificate, IsDefault: true }] : []),
      ...extraCertificates.map((CertificateArn) => ({ CertificateArn, IsDefault: false })),
    ];
    const page = markerPage(cloud, certificates, (each) => `${!each.IsDefault} ${each.CertificateArn}`, input);
    return { Certificates: page.items, NextMarker: page.token };
  }),
} satisfies Actions<Elb.ElasticLoadBalancingV2>;
