/** Bundles the command and the library into dist/. Bundling is what makes it start fast, and it pins what users run. */
import { execSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { build, type Plugin } from 'esbuild';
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
      contents: `import { createRequire } from 'node:module';
        const load = createRequire(import.meta.url);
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

rmSync('dist', { recursive: true, force: true });
await buildValidators();
await build({
  entryPoints: { trueup: 'src/cli/main.ts', index: 'src/index.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // The SDK's ES modules can be shaken down to the calls in use; its CommonJS files cannot.
  mainFields: ['module', 'main'],
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  define: { __filename: '""' },
  plugins: [precompile, shakeSchemas],
  logLevel: 'warning',
});
execSync('tsc --project scripts/tsconfig.types.json', { stdio: 'inherit' });
