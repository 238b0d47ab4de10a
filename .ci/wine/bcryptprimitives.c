/* Rust's standard library, and so pydantic, loads this library. Wine 8 does not have it. */

__declspec(dllimport) unsigned char SystemFunction036(void* data, unsigned size);  /* RtlGenRandom */

__declspec(dllexport) int ProcessPrng(void* data, unsigned long long size) {
    return SystemFunction036(data, (unsigned)size);
}

/* With an entry point of its own it needs no C runtime, which Zig takes minutes to compile. */
int DllMainCRTStartup(void) {
    return 1;
}
