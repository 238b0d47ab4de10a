/* Preloaded into Python, this counts every call that asks glibc or the kernel for memory. */
#define _GNU_SOURCE
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

static __thread long calls __attribute__((tls_model("initial-exec")));

long allocations(void) { return calls; }

void *malloc(size_t size) { return calls++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return calls++, __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return calls++, __libc_realloc(old, size); }
void *aligned_alloc(size_t to, size_t size) { return calls++, __libc_memalign(to, size); }
int posix_memalign(void **out, size_t to, size_t size) { return !(*out = aligned_alloc(to, size)); }
void *mmap(void *at, size_t size, int use, int flags, int file, long offset) {
    return calls++, (void *)syscall(SYS_mmap, at, size, use, flags, file, offset);
}
