import { join } from 'node:path';

// The package's root. This file runs from src/base in the tests, and otherwise from a bundle in dist.
const root = import.meta.dirname.replace(/\/(src\/base|dist)$/, '');

export const SCHEMAS = join(root, 'schemas');
export const TRACER_LIBRARY = join(root, 'build/lib/librocprof-ts-tracer.so');
export const KOKKOS_CONNECTOR = join(root, 'build/lib/librocprof-ts-kokkos.so');
export const PROBE = join(root, 'build/lib/rocprof-ts-probe');
export const EXPORT_WORKER = join(root, 'dist/worker.cjs');
export const ANALYSIS_WORKER = join(root, 'dist/analysis-worker.cjs');
export const SNAPSHOT_WORKER = join(root, 'dist/snapshot-worker.cjs');
export const PACKER = join(root, 'dist/packer.cjs');
export const ADDON = join(root, 'build/lib/addon.node');
export const SQLITE_ADDON = join(root, 'build/lib/sqlite.node');
export const SQLITE_SCRIPT = join(root, 'dist/better-sqlite3.cjs');
export const PAGE_ASSETS = join(root, 'dist/page');
export const CLI_SCRIPT = join(root, 'dist/cli.js');
export const ENCODED_OPERATIONS = join(root, 'dist/operations.deflate');
