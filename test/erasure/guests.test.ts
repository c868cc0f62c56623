import { addLogin, COGNITO, JWT, REWRITE } from '../diff/kinds/balancing/by-hand.js';
import { certificate, front, group, LB } from '../diff/kinds/balancing/fixtures.js';
import { blog, host, listeners, RULES } from '../diff/kinds/guests/fixtures.js';
import { testErasure } from './harness.js';

const [, secure] = listeners({ forward: undefined, respond: { status: 404 } });
const spare = { tags: { shared: 'later' } };

const rules = [
  { paths: '/staff/*', forward: 'app' },
  { paths: '/api/*', forward: 'app' },
];

/** The rules of the stack "blog", wherever they are. Each is known by its place, since its priority is trueup's to pick. */
function describe(sandbox) {
  const call = (action, input) => sandbox.call('elbv2', action, input);
  const tagsOf = (arn) => call('DescribeTags', { ResourceArns: [arn] }).TagDescriptions[0].Tags;
  const found = call('DescribeLoadBalancers', {})
    .LoadBalancers.flatMap(({ LoadBalancerArn, LoadBalancerName }) =>
      call('DescribeListeners', { LoadBalancerArn }).Listeners.map((one) => ({ ...one, LoadBalancerName })),
    )
    .flatMap(({ ListenerArn, LoadBalancerName, Port }) =>
      call('DescribeRules', { ListenerArn })
        .Rules.filter(({ IsDefault }) => !IsDefault)
        .map(({ RuleArn, Priority, ...rule }, Key) => ({
          Key,
          LoadBalancerName,
          Port,
          ...rule,
          Tags: tagsOf(RuleArn),
        })),
    );
  return { Rules: found };
}

testErasure('guests', [
  {
    address: RULES,
    beside: host
      .with(LB, { listeners: [...listeners(), { ...secure, port: 8443 }] })
      .with('LoadBalancer/spare', { type: 'application', ...front, ...spare, listeners: [secure] }),
    stack: blog.with('TargetGroup/next', group(9001, { targets: ['app'] })).with(RULES, { rules }),
    furnish(sandbox) {
      const [staff, api] = Object.values(sandbox.state.loadBalancers).flatMap((one) =>
        one.listeners.flatMap((listener) => listener.rules),
      );
      addLogin(sandbox, staff, COGNITO);
      addLogin(sandbox, api, JWT);
      sandbox.call('elbv2', 'ModifyRule', { RuleArn: api.arn, Transforms: [REWRITE] });
      sandbox.call('elbv2', 'AddTags', { ResourceArns: [api.arn], Tags: [{ Key: 'cost-centre', Value: '42' }] });
    },
    describe,
    edits: {
      loadBalancer: { to: spare, changes: /LoadBalancerName/ },
      port: { to: 8443, changes: /\.Port / },
      rules: [
        { to: rules.with(0, { ...rules[0], forward: 'next' }), changes: /Rules\[0\].*TargetGroupArn/ },
        { to: rules.with(1, { ...rules[1], paths: ['/api/*', '/api'] }), changes: /Rules\[1\]\.Conditions/ },
        { to: rules.with(1, { ...rules[1], rewrite: false }), changes: /Rules\[1\]\.Transforms/ },
      ],
      certificates: { to: certificate('blog') },
      dns: { to: 'blog.example.com' },
      openTargets: { to: false },
      vpc: { to: { tags: { team: 'payments' }, scoped: false } },
    },
  },
]);
