import { describeCertificate, requestCertificate, validate } from '../support/certificates.js';
import { setsIn } from '../support/dns.js';
import { Stack } from '../support/stack.js';
import { dropped } from './ec2.js';
import { testErasure } from './harness.js';

const stack = Stack.named('shop').with('ElasticIp/spare');

testErasure('certificates', [
  {
    address: 'Certificate/site',
    stack,
    furnish(sandbox) {
      const input = { Options: { Export: 'ENABLED' }, Tags: [{ Key: 'owner', Value: 'web' }] };
      const adopt = requestCertificate(sandbox, ['example.com'], input);
      validate(sandbox, adopt, undefined, 60);
      return stack.with('Certificate/site', { domains: 'example.com', lifecycle: { adopt } });
    },
    describe: (sandbox, CertificateArn) => ({
      ...describeCertificate(sandbox, CertificateArn),
      ...sandbox.call('acm', 'ListTagsForCertificate', { CertificateArn }),
      Records: setsIn(sandbox),
    }),
    shown: [dropped(/^Options\.Export/, 'the option to export it')],
    edits: {
      domains: { to: ['example.com', '*.example.com'], changes: /^(SubjectAlternativeNames|DomainValidationOptions)/ },
      keyAlgorithm: { to: 'EC_prime256v1', changes: /^KeyAlgorithm/ },
      zone: { to: 'example.com' },
    },
  },
]);
