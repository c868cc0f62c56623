import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Sandbox } from '../../src/sandbox/index.js';
import { describeCertificate, issuedCertificate, requestCertificate, validate } from '../support/certificates.js';
import { addZone, changeRecords, recordSet, setsIn } from '../support/dns.js';
import { network, refuses, service } from './fixtures.js';

const test = suite('ACM in the sandbox');

const DAY = 86_400;
const statusOf = (sandbox, arn) => describeCertificate(sandbox, arn).Status;
const listed = (sandbox, input = {}) =>
  sandbox.call('acm', 'ListCertificates', input).CertificateSummaryList.map(({ DomainName }) => DomainName);

function listen({ sandbox, LoadBalancerArn, TargetGroupArn }, CertificateArn) {
  const DefaultActions = [{ Type: 'forward', TargetGroupArn }];
  const input = { LoadBalancerArn, Port: 443, Protocol: 'HTTPS', Certificates: [{ CertificateArn }], DefaultActions };
  return sandbox.call('elbv2', 'CreateListener', input).Listeners[0].ListenerArn;
}

test('validation records come late, and one serves a name and its wildcard on every certificate', () => {
  const sandbox = new Sandbox();
  const input = { DomainName: 'example.com', SubjectAlternativeNames: ['*.example.com'], ValidationMethod: 'DNS' };
  const { CertificateArn } = sandbox.call('acm', 'RequestCertificate', input);
  const recordsOf = (arn) => describeCertificate(sandbox, arn).DomainValidationOptions.map((one) => one.ResourceRecord);
  assert.equal(recordsOf(CertificateArn), [undefined, undefined]);
  const [record, ofApi] = recordsOf(requestCertificate(sandbox, ['example.com', 'api.example.com']));
  assert.equal(recordsOf(CertificateArn), [record, record]);
  assert.is.not(ofApi.Value, record.Value);
});

test('it is issued only once every name server has the records in a public zone, and gives up after 72 hours', () => {
  const { sandbox, VpcId } = network();
  const [first, second] = ['a', 'b'].map((name) => requestCertificate(sandbox, [`${name}.example.com`]));
  validate(sandbox, second, addZone(sandbox, 'example.com', VpcId));
  sandbox.options.dnsSyncSeconds = 600;
  validate(sandbox, first);
  assert.is(statusOf(sandbox, first), 'PENDING_VALIDATION');
  sandbox.advance(3 * DAY);
  assert.equal([statusOf(sandbox, first), statusOf(sandbox, second)], ['ISSUED', 'VALIDATION_TIMED_OUT']);
});

test('a CAA record that leaves Amazon out fails it', () => {
  const sandbox = new Sandbox();
  changeRecords(sandbox, { CREATE: [recordSet('example.com', 'CAA', ['0 issue "letsencrypt.org"'])] });
  changeRecords(sandbox, { CREATE: [recordSet('b.example.com', 'CAA', ['0 issue "amazon.com"'])] });
  const [first, second] = ['a', 'b'].map((name) => issuedCertificate(sandbox, [`${name}.example.com`]));
  assert.is(describeCertificate(sandbox, first).FailureReason, 'CAA_ERROR');
  assert.is(statusOf(sandbox, second), 'ISSUED');
});

test('a token gives the same certificate for an hour, and a malformed request is refused', () => {
  const sandbox = new Sandbox();
  const request = (input, domains = ['example.com']) => requestCertificate(sandbox, domains, input);
  const first = request({ IdempotencyToken: 'one' });
  assert.is(request({ IdempotencyToken: 'one' }), first);
  sandbox.advance(3600);
  assert.is.not(request({ IdempotencyToken: 'one' }), first);
  refuses('ValidationException', () => request({ IdempotencyToken: 'a-b' }));
  refuses('ValidationException', () => request({ KeyAlgorithm: 'RSA_4096' }));
  refuses('ValidationException', () => request({}, ['a_b.example.com']));
  refuses('InvalidParameterException', () => request({}, [`${'a'.repeat(60)}.example.com`]));
  const eleven = Array.from({ length: 11 }, (_, index) => `n${index}.example.com`);
  refuses('LimitExceededException', () => request({}, eleven));
});

test('a listing hides other keys unless they are named, and shows a deleted certificate for a while', () => {
  const sandbox = new Sandbox();
  const CertificateArn = sandbox.hooks.importCertificate({ domains: ['a.example.com'] });
  sandbox.hooks.importCertificate({ domains: ['b.example.com'], keyAlgorithm: 'RSA_4096' });
  assert.equal(listed(sandbox, { Includes: { keyTypes: ['RSA_4096'] } }), ['b.example.com']);
  assert.is(describeCertificate(sandbox, CertificateArn).KeyAlgorithm, 'RSA-2048');
  sandbox.call('acm', 'DeleteCertificate', { CertificateArn });
  assert.equal(listed(sandbox), ['a.example.com']);
  refuses('ResourceNotFoundException', () => sandbox.call('acm', 'ListTagsForCertificate', { CertificateArn }));
  sandbox.advance(10);
  assert.equal(listed(sandbox), []);
});

test('a listener takes only one that is issued, and keeps it from going until a while after it lets go', () => {
  const found = service();
  const { sandbox, subnets } = found;
  const CertificateArn = requestCertificate(sandbox, ['example.com']);
  const remove = () => sandbox.call('acm', 'DeleteCertificate', { CertificateArn });
  const Listeners = [{ Protocol: 'SSL', LoadBalancerPort: 443, InstancePort: 80, SSLCertificateId: CertificateArn }];
  refuses('UnsupportedCertificate', () => listen(found, CertificateArn));
  refuses('CertificateNotFound', () =>
    sandbox.call('elb', 'CreateLoadBalancer', {
      LoadBalancerName: 'old',
      Scheme: 'internal',
      Subnets: subnets,
      Listeners,
    }),
  );
  validate(sandbox, CertificateArn);
  const ListenerArn = listen(found, CertificateArn);
  sandbox.advance(600);
  sandbox.call('elbv2', 'DeleteListener', { ListenerArn });
  sandbox.advance(29);
  assert.equal(describeCertificate(sandbox, CertificateArn).InUseBy, [found.LoadBalancerArn]);
  refuses('ResourceInUseException', remove);
  sandbox.advance(1);
  remove();
  sandbox.advance(600);
  refuses('CertificateNotFound', () => listen(found, CertificateArn));
});

test('it is renewed only while it is in use and its records stand, also in a sandbox that was saved', () => {
  const found = service();
  const [used, idle] = ['a', 'b'].map((name) => issuedCertificate(found.sandbox, [`${name}.example.com`]));
  listen(found, used);
  const sandbox = Sandbox.fromJSON(found.sandbox.toJSON());
  sandbox.advance(200 * DAY);
  assert.equal([statusOf(sandbox, used), statusOf(sandbox, idle)], ['ISSUED', 'EXPIRED']);
  changeRecords(sandbox, { DELETE: setsIn(sandbox) });
  sandbox.advance(200 * DAY);
  assert.is(statusOf(sandbox, used), 'EXPIRED');
});

test.run();
