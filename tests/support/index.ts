// What end-to-end tests import. Outside vitest, import apps.js and machine.js directly.
export * from './apps.js';
export * from './csv.js';
export * from './gpu-log.js';
export * from './machine.js';
export * from './patience.js';
export * from './run.js';
export * from './temp.js';
export { findRoctx, hipHeadersPrefix } from './toolchain.js';
