// Only the build sees this error, so that IntelliSense cannot report it in the build's place.
__global__ void kernel(int* out) {
#ifndef __clang__
  out[0] = undeclared;  // ERROR
#endif
}

int main() {}
