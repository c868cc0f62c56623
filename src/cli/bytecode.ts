/** Compiling the command takes longer than a small plan, so the build saves its bytecode beside each script. */
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

/** Bytecode fits only the Node that made it. Any other finds no such file, and compiles the script as usual. */
export const bytecodeFileOf = (file: string): string =>
  `${file}.${process.version}-${process.platform}-${process.arch}.bytecode`;

export function compile(file: string): Script {
  const bytecode = bytecodeFileOf(file);
  return new Script(`(function(module,exports,require){"use strict";${readFileSync(file, 'utf8')}\n})`, {
    filename: file,
    cachedData: existsSync(bytecode) ? readFileSync(bytecode) : undefined,
  });
}

const requireBuiltin = createRequire(import.meta.url);
const loaded = new Map<string, unknown>();

/** Gives what a script of the bundle exports. */
export function load(file: string): unknown {
  if (loaded.has(file)) return loaded.get(file);
  const module = { exports: {} };
  const require = (name: string) => (name.startsWith('./') ? load(join(dirname(file), name)) : requireBuiltin(name));
  compile(file).runInThisContext()(module, module.exports, require);
  loaded.set(file, module.exports);
  return module.exports;
}
