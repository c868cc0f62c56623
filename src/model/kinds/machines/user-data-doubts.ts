/** User data reaches AWS byte for byte. These are the ways of saving or giving it that keep a machine from running it. */
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { Problem } from '../../problem.js';
import { FOR_CLOUD_INIT } from './user-data.js';

const SHELL = /^#!.*\b(ba|da|k|z)?sh\b/;
const FILE_NAME = /^(file:\/\/\S+|[\w./-]+\.(sh|bash|ps1|ya?ml|txt|cfg))\s*$/;
/** `#!/` and `#cloud` in base64. */
const ENCODED = /^(IyEv|I2Nsb3Vk)[\w+/=\s]+$/;

function doubtOf(content: Buffer): Problem | undefined {
  const text = legacyHookDecode(content, 'utf-8');
  const isScript = text.startsWith('#!');
  if ((isScript || FOR_CLOUD_INIT.test(text)) && content[0] !== text.charCodeAt(0)) {
    const fault = content[0] === 0xef ? 'starts with a byte order mark' : 'is in UTF-16';
    return { cause: `Its user data ${fault}, so the machine will not run it.`, fix: 'Save it as UTF-8 without a BOM.' };
  }
  // Other interpreters take CRLF, but the kernel reads the first line.
  if (isScript && (SHELL.test(text) ? /\r\n|^.*\r/ : /^.*\r/).test(text)) {
    const cause = 'Its user data is a script with CRLF line endings, which Linux takes for a part of each command.';
    return { cause, fix: 'Save it with LF, and give it "eol=lf" in .gitattributes.' };
  }
  if (FILE_NAME.test(text)) {
    return {
      cause: 'Its user data is only the name of a file.',
      fix: 'To send that file, write "userData: {file: NAME}".',
    };
  }
  if (!ENCODED.test(text)) return undefined;
  return {
    cause: 'Its user data is in base64, so the machine will not run it.',
    fix: 'Give it as it is: trueup encodes it.',
  };
}

export function userDataDoubts({ userData }: { userData?: { base64?: string } | undefined }): Problem[] {
  const doubt = userData?.base64 && doubtOf(Buffer.from(userData.base64, 'base64'));
  return doubt ? [{ ...doubt, at: '/spec/userData' }] : [];
}
