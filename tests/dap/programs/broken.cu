__global__ void kernel(int* out) {
  out[0] = undeclared;  // ERROR
}

int main() {}
