import * as assert from 'uvu/assert';
import { LB } from '../diff/kinds/balancing/fixtures.js';
import { blog, host, RULES } from '../diff/kinds/guests/fixtures.js';
import { certificate } from './certificate.js';
import { converge, destroy, elbv2, inventory, motoSuite, statusOf } from './moto.js';

const test = motoSuite('shared listeners');

test("a guest's rule and certificate come, survive the host's apply, follow a new port and go", async () => {
  const found = await inventory();
  const [site, own] = await Promise.all(['www.example.com', 'blog.example.com'].map(certificate));
  const owner = host.with(LB, { listeners: [{ port: 443, protocol: 'https', certificates: site, forward: 'site' }] });
  await converge(owner);
  const { Listeners } = await elbv2.describeListeners({ LoadBalancerArn: (await statusOf(owner))[LB].id });
  const [{ ListenerArn }] = Listeners;
  async function beyondTheOwners() {
    const { Rules } = await elbv2.describeRules({ ListenerArn });
    const { Certificates } = await elbv2.describeListenerCertificates({ ListenerArn });
    return [
      ...Rules.flatMap(({ IsDefault, Actions: [{ TargetGroupArn, ForwardConfig }] }) =>
        IsDefault ? [] : (TargetGroupArn ?? ForwardConfig.TargetGroups[0].TargetGroupArn),
      ),
      ...Certificates.flatMap(({ CertificateArn }) => (CertificateArn === site ? [] : CertificateArn)),
    ];
  }

  const guest = blog.with(RULES, { certificates: own });
  await converge(guest);
  await converge(owner.with(LB, { idleTimeout: 90 }));
  const moved = guest.with('TargetGroup/app', { port: 9001 });
  await converge(moved);
  assert.equal(await beyondTheOwners(), [(await statusOf(moved))['TargetGroup/app'].id, own]);

  await destroy(moved);
  assert.equal(await beyondTheOwners(), []);
  await destroy(owner);
  assert.equal(await inventory(), found);
});

test.run();
