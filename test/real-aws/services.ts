/** The two services of a trial, and the changes that each goes through while it gets requests. */
import { firstService, network } from '../support/stack.js';

/** As the first example's machines, but each port says which it is, so that an answer shows where a request went. */
export function serving(version) {
  const pages = `for port in 8080 9090; do mkdir /srv/www/$port; echo $port ${version} > /srv/www/$port/index.html; done`;
  const { userData } = firstService.spec('Instance/web-a');
  return { userData: userData.replace(/^hostname.*/m, pages).replace('--directory /srv/www', '$&/%i') };
}

async function addRuleByHand(site, manifests) {
  const { id: GroupId } = (await site.resourcesOf(manifests)).find(({ address }) => address === 'SecurityGroup/web');
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 3306, ToPort: 3306, IpRanges: [{ CidrIp: '10.9.0.0/16' }] }];
  await site.ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions });
  await site.retrying(async () => {
    if ((await site.plan(manifests)).steps.length === 0)
      throw new Error('The plan does not see the rule added by hand.');
  }, 300);
}

export const NEW_PORT = 9090;

const portMove = {
  name: 'Move to a new port',
  edit: (manifests) => manifests.with('TargetGroup/web', { port: NEW_PORT }),
  answer: '9090 v1',
  movesPort: true,
};

const { image, type } = firstService.spec('Instance/web-a');
const withRules = (...rules) => ({ listeners: [{ port: 80, protocol: 'http', rules, respond: { status: 404 } }] });

/** `answer` is what requests get once a change is done. `followSeconds` is how long trueup allows the nodes. */
export const SERVICES = {
  network: {
    title: 'Network load balancer',
    followSeconds: 180,
    manifests: firstService.with('Instance/web-a', serving('v1')).with('Instance/web-b', serving('v1')),
    changes: [{ name: 'Remove a rule added by hand', prepare: addRuleByHand, answer: '8080 v1' }, portMove],
  },
  application: {
    title: 'Application load balancer',
    followSeconds: 60,
    manifests: network
      .with('SecurityGroup/web')
      .with('LaunchTemplate/web', { image, type, securityGroups: ['web'], ...serving('v1') })
      // With one member, no other hides a gap in its service.
      .with('AutoScalingGroup/web', {
        launchTemplate: 'web',
        subnets: ['public-a', 'public-b'],
        size: 1,
        targetGroups: ['web'],
        healthCheck: { type: 'elb', grace: 180 },
      })
      .with('TargetGroup/web', { protocol: 'http', port: 8080, healthCheck: { interval: 10 }, deregistrationDelay: 60 })
      .with('LoadBalancer/web', {
        type: 'application',
        scheme: 'internet-facing',
        subnets: ['public-a', 'public-b'],
        allowFrom: ['0.0.0.0/0'],
        idleTimeout: 120,
        ...withRules({ name: 'home', paths: ['/'], forward: 'web' }),
      }),
    changes: [
      {
        name: 'Edit the rule that serves',
        edit: (manifests) =>
          manifests.with(
            'LoadBalancer/web',
            withRules(
              { name: 'no-admin', paths: ['/admin/*'], respond: { status: 403 } },
              { name: 'home', paths: ['/', '/index.html'], forward: 'web' },
            ),
          ),
        answer: '8080 v1',
      },
      { ...portMove, changesPool: true },
      {
        name: 'Roll out a new version',
        edit: (manifests) => manifests.with('LaunchTemplate/web', serving('v2')),
        answer: '9090 v2',
        changesPool: true,
      },
    ],
  },
};
