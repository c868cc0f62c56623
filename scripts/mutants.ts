/**
 * Shows that the checks can fail: breaks each rule of the linker, of settling and of the lock in turn, in a temporary
 * copy, and expects a test to go red. An argument picks mutants by a pattern.
 */
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const PATIENCE_MS = 120_000;

const EDGES = 'src/diff/passes/edges.ts';
const LINK = 'src/diff/passes/link.ts';
const SETTLING = 'src/diff/passes/settle.ts';
const SETTLING_TIMES = 'src/diff/kinds/balancing/targets/settling.ts';
const LOCK = 'src/executors/lock.ts';

/** A golden plan would notice any change of order. These notice only one that does harm. */
const ORDER_TESTS = ['test/simulation/order.test.ts'];
const SETTLING_TESTS = ['test/diff/kinds/balancing/settling.test.ts'];
const LOCK_TESTS = ['test/executors/lock.test.ts'];

/** The rule, then the file, the text in it and what takes its place. */
const LINKER_MUTANTS = [
  ['a step follows those that it names', EDGES, '(then.after ?? [])', '[]'],
  ['an id is used after its create', EDGES, '(produces ? [produces] : [])', '[]'],
  ['a resource is used once it is ready', EDGES, '[...idsUsedBy(draft), ...(draft.uses ?? [])]', '[]'],
  ['a delete follows its holders', EDGES, '[...deletes, ...takes]', 'takes'],
  ['an address is taken once it is let go', EDGES, '[...deletes, ...takes]', 'deletes'],
  ['a slot is occupied once it is free', EDGES, '({ occupies }) => occupies', '() => []'],
  ['health gates the cut of a path', EDGES, '({ gatedBy }) => gatedBy', '() => []'],
  ['make before break', LINK, '...stageEdges(graph, drafts), ', ''],
  ['a dropped edge is downtime', LINK, 'CUTTING.has(then.stage)', 'false'],
  ['a gate that cannot open is downtime', LINK, "'downtime', cannotSucceed", "'downtime', false"],
  ['a cycle is refused', LINK, 'cycle.length > 0', 'false'],
];

const SETTLING_MUTANTS = [
  ['traffic settles', LINK, 'destroy ? [] : addSettling(dag)', '[]'],
  ['a resumed run waits again', SETTLING, 'new Map([[EARLIER_RUN, 0]])', 'new Map()'],
  ['a healthy target is given time', SETTLING, 'gatedBy.length > 0 ? 0 : undefined', 'undefined'],
  ['connections outlast a switch', SETTLING_TIMES, '? drainTimesOf(registry, scope).before : 0', '? 0 : 0'],
  ['a network load balancer is slower', SETTLING_TIMES, 'network: 180', 'network: 60'],
  [
    'a timeout does not cut settling short',
    'src/executors/countdown.ts',
    'job.settleSeconds ??',
    'job.settleSeconds ?? job.timeoutSeconds ??',
  ],
];

const LOCK_MUTANTS = [
  ['the lease is checked before each write', 'src/workflows/apply.ts', '() => lock.check()', '() => {}'],
  ['a lease runs out', LOCK, 'this.aws.clock.now() >= this.#deadline', 'false'],
  ['a lease runs out in a suspended machine', LOCK, 'this.#wallTime() >= this.#wallDeadline', 'false'],
  ['a lease counts from the request', LOCK, 'sentAt + LEASE_MS', 'this.aws.clock.now() + LEASE_MS'],
  ['the lease is renewed', LOCK, 'void lock.#keepAlive();', ''],
  ['a new lock is awaited', LOCK, 'hasCode(error, ...GONE) || (', '('],
  ['a removed lock is lost', LOCK, "if (hasCode(error, ...GONE)) this.#lose('it was removed');", 'if (false);'],
  ['a takeover waits two leases', LOCK, '>= 2 * LEASE_MS', '>= LEASE_MS'],
  ['a heartbeat shows life', LOCK, 'beat !== seen?.beat', '!seen'],
  ["another run's lock is not one's own", LOCK, 'lock?.run === run', 'lock'],
  ["one's own lock is recognised", LOCK, 'lock?.run === run', 'false'],
  ['the wait for a lock ends', LOCK, 'clock.now() - start >= waitSeconds * 1000', 'false'],
  ['the lock is released', LOCK, 'await remove(this.aws, this.id);', ''],
];

const copy = mkdtempSync(join(tmpdir(), 'trueup-mutants-'));
process.on('exit', () => rmSync(copy, { recursive: true, force: true }));
for (const path of ['src', 'test', 'examples', 'package.json', 'tsconfig.json'])
  cpSync(path, join(copy, path), { recursive: true });
symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));

const env = { ...process.env, NO_COLOR: '1', TRUEUP_SOAK: '1' };

/** The name of the first test that fails. A copy that does not load proves nothing, so that throws. */
function firstRed(files) {
  for (const file of files) {
    const options = { cwd: copy, encoding: 'utf8', timeout: PATIENCE_MS, env };
    const args = ['--import', 'tsx', 'node_modules/uvu/bin.js', 'test', `${file.slice('test/'.length)}$`, '--bail'];
    const { status, stdout, stderr, error } = spawnSync(process.execPath, args, options);
    const red = /FAIL .*?"(.*)"/.exec(stdout)?.[1];
    if (red) return red;
    if (error?.code === 'ETIMEDOUT') return `${file} never ends`;
    if (status !== 0) throw new Error(`${file} ended with ${status}.\n${stdout}${stderr}`);
  }
}

const pattern = new RegExp(process.argv[2] ?? '');
for (const [mutants, tests] of [
  [LINKER_MUTANTS, ORDER_TESTS],
  [SETTLING_MUTANTS, SETTLING_TESTS],
  [LOCK_MUTANTS, LOCK_TESTS],
]) {
  const chosen = mutants.filter(([rule]) => pattern.test(rule));
  const redAlready = chosen.length > 0 && firstRed(tests);
  if (redAlready) throw new Error(`"${redAlready}" fails with no mutant.`);
  for (const [rule, file, text, replacement] of chosen) {
    const source = readFileSync(join(copy, file), 'utf8');
    if (source.split(text).length !== 2) throw new Error(`${file} should hold "${text}" once.`);
    writeFileSync(join(copy, file), source.replace(text, replacement));
    const red = firstRed(tests);
    writeFileSync(join(copy, file), source);
    console.log(red ? `caught    ${rule}: "${red}"` : `SURVIVED  ${rule}`);
    if (!red) process.exitCode = 1;
  }
}
