import { forDefaultRuntime } from './other-glibc.js';

/** A Python that can load the default runtime, as can the Pythons that it spawns. */
export const python = (): string => forDefaultRuntime('/usr/bin/python3');
