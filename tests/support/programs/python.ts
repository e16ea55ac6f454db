import { forRuntime } from './other-glibc.js';

/** A Python that can load the default runtime, as can the Pythons that it spawns. */
export const python = (): string => forRuntime('/usr/bin/python3');
