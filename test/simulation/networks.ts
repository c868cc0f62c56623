/** What is laid over a stack in a VPC of its own: IPv6, and what stands at the edges of its subnets. */
export const IPV6 = {
  numberOfB: [2, 171],
  assign: [false, true],
  addresses: [1, 0, 2],
  wayOut: ['gateway', 'egress-only', 'none'],
  front: ['dualstack', 'ipv4'],
  clients: [['::/0'], [], ['2a00:1450::/32']],
  targets: ['ipv4', 'ipv6'],
};

export const PERIMETER = {
  secondary: [[], ['100.65.0.0/16'], ['100.67.0.0/16', '100.65.0.0/16']],
  acl: [['all'], ['stranger', 'all'], ['all', 'stranger'], ['database', 'stranger', 'all'], ['web', 'replies']],
  aclOn: ['a', 'ab', ''],
  endpointIn: ['a', 'ab', 'b'],
  endpointFor: ['group', 'range'],
  gatewayEndpoint: [true, false],
  logged: ['all', 'reject', 'nothing'],
  offices: [['192.0.2.0/24'], ['192.0.2.0/24', '203.0.113.0/24'], ['203.0.113.0/24']],
  officeRoute: [false, true],
};

const ENTRIES = {
  all: [{ allow: '0.0.0.0/0' }, { allow: '::/0' }],
  stranger: [{ deny: '203.0.113.0/24' }],
  database: [{ deny: '10.0.0.0/8', ports: 5432 }],
  web: [{ allow: '0.0.0.0/0', ports: '80-443' }],
  replies: [{ allow: '0.0.0.0/0', ports: '1024-65535' }],
};

/** Each edit is of a resource that the stack has, and may read its spec. */
const edited = (stack, edits) =>
  Object.entries(edits).reduce((all, [address, edit]) => {
    const spec = all.spec(address);
    return spec ? all.with(address, typeof edit === 'function' ? edit(spec) : edit) : all;
  }, stack);

const routing =
  (...more) =>
  ({ routes }) => ({ routes: [...routes, ...more.filter(Boolean)] });

function ipv6(stack, { ipv6, names, nic, targets }) {
  const hasIpv6Targets = ipv6.targets === 'ipv6' && ipv6.front === 'dualstack';
  const machine = hasIpv6Targets
    ? { ipv6Addresses: ipv6.addresses || 1, primaryIpv6: true }
    : { ipv6Addresses: ipv6.addresses };
  const holders = names.map((name, index) =>
    index === 0 && nic?.use === 'primary' ? 'NetworkInterface/extra' : `Instance/${name}`,
  );
  const ways = { gateway: { internetGateway: 'main' }, 'egress-only': { egressOnlyGateway: 'out' } };
  return edited(stack.with('EgressOnlyGateway/out'), {
    'Vpc/main': { ipv6: true },
    'Subnet/a': { ipv6: 0, assignIpv6: ipv6.assign },
    'Subnet/b': { ipv6: ipv6.numberOfB },
    'Subnet/c': { ipv6: 3 },
    'Subnet/private': { ipv6: 9 },
    'RouteTable/public': routing(ways[ipv6.wayOut] && { to: '::/0', via: ways[ipv6.wayOut] }),
    'RouteTable/private': routing({ to: '::/0', via: ways['egress-only'] }),
    ...Object.fromEntries([...holders, 'LaunchTemplate/app'].map((address) => [address, machine])),
    'Instance/client': { ipv6Addresses: 1 },
    [`TargetGroup/${targets.name}`]: { ipAddressType: hasIpv6Targets ? 'ipv6' : undefined },
    'LoadBalancer/front': ({ allowFrom }) => ({
      ipAddressType: ipv6.front,
      allowFrom: [...allowFrom, ...ipv6.clients],
    }),
  });
}

function perimeter(stack, { perimeter, group }) {
  const { secondary, acl, aclOn, endpointIn, endpointFor, logged, offices } = perimeter;
  const added = {
    'NetworkAcl/edge': { ingress: acl.flatMap((name) => ENTRIES[name]), egress: ENTRIES.all },
    'Subnet/pods': secondary.length > 0 && { cidr: '100.65.1.0/24', zone: 'us-east-1a' },
    'VpcEndpoint/sts': {
      service: 'sts',
      subnets: [...endpointIn],
      allowFrom: endpointFor === 'group' ? group.name : '10.0.0.0/8',
    },
    'VpcEndpoint/s3': perimeter.gatewayEndpoint && { service: 's3', routeTables: 'public' },
    'PrefixList/offices': { entries: offices },
  };
  const furnished = Object.entries(added).reduce(
    (all, [address, spec]) => (spec ? all.with(address, spec) : all),
    stack,
  );
  return edited(furnished, {
    'Vpc/main': {
      secondaryCidrs: secondary,
      flowLogs: logged === 'nothing' ? undefined : { to: 'arn:aws:s3:::audit', traffic: logged },
    },
    ...Object.fromEntries([...aclOn].map((letter) => [`Subnet/${letter}`, { networkAcl: 'edge' }])),
    'RouteTable/public': routing(perimeter.officeRoute && { to: 'offices', via: { internetGateway: 'main' } }),
    [`SecurityGroup/${group.name}`]: ({ ingress }) => ({ ingress: [...ingress, { ports: 3306, from: ['offices'] }] }),
  });
}

export function withNetworkParts(stack, layout) {
  if (layout.isShared) return stack;
  const dual = layout.ipv6 ? ipv6(stack, layout) : stack;
  return layout.perimeter ? perimeter(dual, layout) : dual;
}
