/** How long a test waits for anything. It is there to end a hang, and no slow machine should reach it. */
export const PATIENCE_MS = 300_000;
