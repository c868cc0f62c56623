const withMark = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

/** Text as Windows saves it. */
export const ENCODINGS = {
  'UTF-8 with a byte order mark': (text) => Buffer.from(withMark(text)),
  "UTF-16, as PowerShell's > writes it": (text) => Buffer.from(withMark(text), 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(withMark(text), 'utf16le').swap16(),
};
