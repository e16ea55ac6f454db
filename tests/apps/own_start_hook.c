// A library with the profiling hook of its own. Under RTLD_DEEPBIND it hides the tracer's.
void __gmon_start__(void) {}
