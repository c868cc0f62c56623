import { describeCertificate, isViable, validationRecordsIn } from '../../aws/acm.js';
import type { Aws } from '../../aws/aws.js';
import { recordOutput } from '../../model/kinds/certificates/domains.js';
import { StepError } from '../job.js';
import { listed, type Watches } from './watch.js';

const NOT_LISTED = 'ACM does not show it yet';

/** Throws once ACM has given up on the certificate. */
async function describeViable(aws: Aws, arn: string) {
  const found = await describeCertificate(aws, arn);
  if (!found || isViable(found)) return found;
  const { Status, FailureReason } = found;
  const fix = FailureReason === 'CAA_ERROR' ? ' Add 0 issue "amazon.com" to the CAA record of its names.' : '';
  const reason = FailureReason ? ` (${FailureReason})` : '';
  throw new StepError(`${arn} is ${Status}${reason}.${fix} The next apply requests another.`);
}

export const CERTIFICATE_WATCHES = {
  validationRecords: {
    seconds: 600,
    async pending({ certificate, names }, { aws }) {
      const found = await describeViable(aws, certificate);
      if (!found) return NOT_LISTED;
      const records = validationRecordsIn(found);
      const missing = listed(names.filter((name) => !records[name]));
      if (missing) return `ACM has no validation record yet for ${missing}`;
      const outputs = Object.entries(records).flatMap(([name, record]) => [
        [recordOutput(name, 'name'), record.name],
        [recordOutput(name, 'value'), record.value],
      ]);
      return Object.fromEntries(outputs);
    },
  },

  certificateIssued: {
    seconds: 3600,
    advice: "Check that the internet is sent to the hosted zone's name servers. The next apply goes on waiting.",
    async pending({ certificate }, { aws }) {
      const found = await describeViable(aws, certificate);
      if (!found) return NOT_LISTED;
      if (found.Status === 'ISSUED') return undefined;
      const open = (found.DomainValidationOptions ?? []).filter((one) => one.ValidationStatus !== 'SUCCESS');
      const names = listed(open.flatMap(({ DomainName }) => DomainName ?? []).sort());
      return names ? `ACM has yet to validate ${names}` : 'ACM has yet to issue it';
    },
  },
} satisfies Partial<Watches>;
