#!/usr/bin/env node
/** `dist/trueup.js`, which starts the bundle of `main.ts`. */
import { fileURLToPath } from 'node:url';
import { load } from './bytecode.js';

const { main } = load(fileURLToPath(new URL('main.cjs', import.meta.url))) as { main(): Promise<void> };
await main();
