/** Bundles the command and the library into dist/. Bundling is what makes it start fast, and it pins what users run. */
import { execSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { bytecodeFileOf, compile } from '../src/cli/bytecode.js';
import { AJV_OPTIONS, jsonSchemaFor, SCHEMA_NAMES, type SchemaName } from '../src/manifest/validators.js';

function validatorSource(name: SchemaName): string {
  const ajv = new Ajv({ ...AJV_OPTIONS, code: { source: true } });
  return standalone.default(ajv, ajv.compile(jsonSchemaFor(name)));
}

/** Each validator is compiled now, into a file that loads only when a run needs it. */
async function buildValidators(): Promise<void> {
  const builds = SCHEMA_NAMES.map((name) =>
    build({
      stdin: { contents: validatorSource(name), resolveDir: '.' },
      outfile: `dist/validators/${name}.cjs`,
      bundle: true,
      minify: true,
      format: 'cjs',
    }),
  );
  await Promise.all(builds);
}

const precompile: Plugin = {
  name: 'precompile-validators',
  setup: ({ onLoad }) =>
    onLoad({ filter: /manifest[\\/]validators\.ts$/ }, () => ({
      // Through `load`, since esbuild would take a path after `require` for files to bundle.
      contents: `const load = require;
        export const validatorFor = (name) => load('./validators/' + name + '.cjs');`,
    })),
};

/** A computed key counts as a side effect, which would keep the schema of every call that a service has. */
const shakeSchemas: Plugin = {
  name: 'shake-sdk-schemas',
  setup: ({ onLoad }) =>
    onLoad({ filter: /@aws-sdk.*[\\/]schemas_\d+\.js$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      const texts = new Map(
        Array.from(source.matchAll(/^const (\w+) = ("\w+");$/gm), ([, name, text]) => [name, text]),
      );
      return { contents: source.replace(/\[(\w+)\](?=:)/g, (key, name) => texts.get(name) ?? key) };
    }),
};

/** The SDK's XML parser builds each name and text by adding one letter at a time. A slice is the same text, for far less. */
const sliceXml: Plugin = {
  name: 'slice-sdk-xml',
  setup: ({ onLoad }) =>
    onLoad({ filter: /@aws-sdk[\\/]xml-builder[\\/]dist-es[\\/]xml-parser\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8')
        .replace(
          /let (\w+) = "";\s*(while \(.*\)) \{\s*\1 \+= p\.x\[p\.i\+\+\];\s*\}/g,
          'const $1Start = p.i; $2 p.i++; const $1 = p.x.slice($1Start, p.i);',
        )
        .replace('decodeEntities(s) {', 'decodeEntities(s) { if (!s.includes("&")) return s;'),
    })),
};

/** V8 compiles a function at its first call unless told otherwise, and takes only bytecode that is saved under its usual flags. */
function saveBytecode(file: string): void {
  setFlagsFromString('--no-lazy');
  const script = compile(file);
  setFlagsFromString('--lazy');
  writeFileSync(bytecodeFileOf(file), script.createCachedData());
}

const BUNDLE: BuildOptions = {
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20',
  // The SDK's ES modules can be shaken down to the calls in use; its CommonJS files cannot.
  mainFields: ['module', 'main'],
  define: { __filename: '""' },
  plugins: [precompile, shakeSchemas, sliceXml],
  logLevel: 'warning',
};

/** Node 20 can keep bytecode for a script and not for an ES module, and esbuild splits only ES modules. */
async function buildCommand(): Promise<void> {
  const { outputFiles } = await build({
    ...BUNDLE,
    entryPoints: ['src/cli/main.ts'],
    outdir: 'dist/',
    outExtension: { '.js': '.cjs' },
    splitting: true,
    format: 'esm',
    write: false,
  });
  for (const { path, text } of outputFiles) {
    await build({
      stdin: { contents: text },
      outfile: path,
      format: 'cjs',
      platform: 'node',
      minifyWhitespace: true,
      minifyIdentifiers: true,
      supported: { 'dynamic-import': false },
    });
    saveBytecode(path);
  }
  for (const name of SCHEMA_NAMES) saveBytecode(`dist/validators/${name}.cjs`);
  await build({ ...BUNDLE, entryPoints: ['src/cli/launcher.ts'], outfile: 'dist/trueup.js', format: 'esm' });
}

rmSync('dist', { recursive: true, force: true });
await buildValidators();
await build({
  ...BUNDLE,
  entryPoints: ['src/index.ts'],
  outdir: 'dist',
  splitting: true,
  format: 'esm',
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
});
await buildCommand();
execSync('tsc --project scripts/tsconfig.types.json', { stdio: 'inherit' });
