import { KINDS } from '../../src/diff/kinds/index.js';

/** With this table, every pass takes the kinds in the opposite order. */
export const REVERSED_KINDS = Object.fromEntries(Object.entries(KINDS).reverse());
