// Loads libraries in a process without CPython: load_without_python PADDLE_LIBRARY...
// SFOCUS_LIBRARY RTLD_NOW fails on any unresolved symbol, and loading runs the operators'
// registration.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  void* library = NULL;
  for (int i = 1; i < argc; ++i) {
    library = dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL);
    if (!library) return fprintf(stderr, "%s\n", dlerror()), 1;
  }
  if (dlsym(RTLD_DEFAULT, "Py_Initialize")) return fprintf(stderr, "CPython is loaded\n"), 1;
  const char* (*get_simd_target)(void) = dlsym(library, "sfocus_get_simd_target");
  printf("%s\n", get_simd_target());
  return 0;
}
