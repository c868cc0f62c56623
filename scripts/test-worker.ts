/** Runs each test file that scripts/test.ts sends, and sends back what uvu prints. */
import { run } from 'uvu/run';

process.stdout.write = (text) => process.send({ text: String(text) });

process.on('message', async (file) => {
  const start = process.cpuUsage();
  // An open channel would keep the process alive for ever in a test that waits for what cannot happen.
  process.channel.unref();
  globalThis.UVU_QUEUE = [];
  await run([{ file }]);
  process.channel.ref();
  const { user, system } = process.cpuUsage(start);
  process.send({ seconds: (user + system) / 1e6 });
});
