// For native_stacks. Builds that differ in FRAME_BYTES have the same return address, with other rules.
void call_back(void (*callback)(void)) {
  char bytes[FRAME_BYTES];
  __asm__ volatile("" ::"r"(bytes) : "memory");
  callback();
  __asm__ volatile("" ::: "memory");
}

#ifdef CALLS_WHILE_LOADING
void while_loading(void);

__attribute__((constructor)) static void start(void) { call_back(while_loading); }
#endif
