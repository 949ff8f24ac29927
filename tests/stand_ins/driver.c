// A stand-in for libcuda.so.1, with three GPUs whose memory is the host's. It logs as a fault any
// call from the wrong context, and any use of memory that is freed or is another GPU's.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stand_in.h"

enum { GPUS = 3, SUCCESS = 0, OUT_OF_MEMORY = 2, NOT_FOUND = 500, NOT_READY = 600, NOT_SUPPORTED = 801 };
static const long long MEMORY = 2ll << 30;

// It is also its own context and its own pool.
static struct Gpu {
    long long used;
    bool is_open_to[GPUS];
} gpus[GPUS];

struct Stream {
    struct Gpu* gpu;
    bool (*is_busy)(void*);
    void* argument;
};

// Mapped host memory has no owner.
static struct Block {
    struct Block* next;
    struct Gpu* owner;
    uint64_t address;
    size_t bytes;
}* blocks;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread struct Gpu* current;
static _Atomic int busy_streams;

int stand_in_current_gpu(void) { return current ? current - gpus : -1; }

void stand_in_log(const char* format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const int file = open(getenv("STAND_IN_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    dprintf(file, "%ld %d %s\n", syscall(SYS_gettid), stand_in_current_gpu(), text);
    close(file);
}

bool stand_in_has_quirk(const char* word) { return strstr(getenv("STAND_IN_QUIRKS") ?: "", word); }

bool stand_in_can_reach(int gpu, uint64_t address, size_t bytes) {
    pthread_mutex_lock(&lock);
    struct Block* it = blocks;
    while (it && (address < it->address || address + bytes > it->address + it->bytes)) it = it->next;
    const bool can = it && (!it->owner || it->owner == &gpus[gpu] || it->owner->is_open_to[gpu]);
    pthread_mutex_unlock(&lock);
    return can;
}

void stand_in_take_memory(long long bytes) { __atomic_add_fetch(&current->used, bytes, __ATOMIC_SEQ_CST); }

static bool is_busy(struct Stream* stream) {
    if (stream && stream->is_busy && !stream->is_busy(stream->argument)) stream->is_busy = NULL, busy_streams--;
    return stream && stream->is_busy;
}

static void check_stream(const char* call, struct Stream* stream) {
    if (!current || (stream && stream->gpu != current)) FAULT("%s from another context", call);
    if (is_busy(stream)) FAULT("%s on a stream that waits for NCCL", call);
}

static void* checked(const char* call, uint64_t address, size_t bytes) {
    if (!stand_in_can_reach(stand_in_current_gpu(), address, bytes)) FAULT("%s outside the GPU's memory", call);
    return (void*)address;
}

// Such a call may wait for every GPU, while a collective among threads waits for the caller.
static void check_no_collective(const char* call) {
    if (busy_streams > 0 && !stand_in_has_quirk("ranks")) FAULT("%s during a collective", call);
}

void stand_in_occupy(void* handle, bool (*test)(void*), void* argument) {
    struct Stream* stream = handle;
    if (stream->is_busy) busy_streams--;
    *stream = (struct Stream){stream->gpu, test, argument};
    if (test) busy_streams++;
    if (stream->gpu != current) FAULT("NCCL is given another context's stream");
}

static void add_block(struct Gpu* owner, void* memory, size_t bytes) {
    struct Block* block = malloc(sizeof *block);
    pthread_mutex_lock(&lock);
    *block = (struct Block){blocks, owner, (uint64_t)memory, bytes};
    blocks = block;
    pthread_mutex_unlock(&lock);
}

static struct Block remove_block(uint64_t address) {
    pthread_mutex_lock(&lock);
    struct Block** link = &blocks;
    while ((*link)->address != address) link = &(*link)->next;
    struct Block *found = *link, block = *found;
    *link = block.next;
    pthread_mutex_unlock(&lock);
    free(found);
    return block;
}

#define ANSWER(name, parameters, ...) \
    int name parameters {             \
        __VA_ARGS__;                  \
        return SUCCESS;               \
    }

ANSWER(cuInit, (unsigned flags))
ANSWER(cuDriverGetVersion, (int* version), *version = 12000)
ANSWER(cuGetErrorString, (int error, const char** text), *text = "the stand-in refuses")
ANSWER(cuGetErrorName, (int error, const char** text), *text = "CUDA_ERROR")

ANSWER(cuDeviceGetCount, (int* count), *count = GPUS)
ANSWER(cuDeviceGet, (int* device, int ordinal), *device = ordinal)
ANSWER(cuDeviceGetName, (char* name, int room, int device), snprintf(name, room, "Stand-in"))
ANSWER(cuDeviceTotalMem_v2, (size_t* bytes, int device), *bytes = MEMORY)
ANSWER(cuDeviceGetUuid, (char* uuid, int device), memset(uuid, stand_in_has_quirk("mig") ? 9 : device, 16))
ANSWER(cuDeviceGetUuid_v2, (char* uuid, int device), memset(uuid, device, 16))
ANSWER(cuDeviceCanAccessPeer, (int* can, int device, int peer), *can = 1)
// Compute capability 7.5, one multiprocessor, and memory pools.
ANSWER(cuDeviceGetAttribute, (int* value, int which, int device), *value = which == 75 ? 7 : which == 76 ? 5 : 1)

ANSWER(cuDevicePrimaryCtxRetain, (struct Gpu** context, int device), *context = &gpus[device])
ANSWER(cuDevicePrimaryCtxRelease_v2, (int device))
ANSWER(cuCtxGetCurrent, (struct Gpu** context), *context = current)
ANSWER(cuCtxSetCurrent, (struct Gpu* context), current = context)
ANSWER(cuCtxSynchronize, (void), check_no_collective(__func__))
ANSWER(cuThreadExchangeStreamCaptureMode, (int* mode))

ANSWER(cuStreamCreate, (struct Stream** stream, unsigned flags), (*stream = calloc(1, sizeof **stream))->gpu = current)
ANSWER(cuStreamDestroy_v2, (struct Stream* stream), free(stream))
ANSWER(cuStreamSynchronize, (struct Stream* stream), check_stream(__func__, stream))
int cuStreamQuery(struct Stream* stream) { return is_busy(stream) ? NOT_READY : SUCCESS; }
ANSWER(cuEventCreate, (struct Gpu** event, unsigned flags), *event = current)
ANSWER(cuEventRecord, (struct Gpu* event, struct Stream* stream), if (event != stream->gpu) FAULT("another GPU's event"))
ANSWER(cuEventSynchronize, (struct Gpu* event))

ANSWER(cuDeviceGetDefaultMemPool, (struct Gpu** pool, int device), *pool = &gpus[device])
ANSWER(cuDeviceGetMemPool, (struct Gpu** pool, int device), *pool = &gpus[device])
ANSWER(cuMemPoolSetAttribute, (struct Gpu* pool, int which, void* value))
ANSWER(cuMemPoolGetAttribute, (struct Gpu* pool, int which, uint64_t* value), *value = 0)
ANSWER(cuMemPoolTrimTo, (struct Gpu* pool, size_t bytes))
ANSWER(cuMemGetInfo_v2, (size_t* free, size_t* total), *free = MEMORY - current->used, *total = MEMORY)

// Each entry is a kind of place, its number, and the access.
int cuMemPoolSetAccess(struct Gpu* pool, const int (*entries)[3], size_t count) {
    if (stand_in_has_quirk("closed-pools")) return NOT_SUPPORTED;
    for (size_t i = 0; i < count; i++) pool->is_open_to[entries[i][1]] = entries[i][2] == 3;
    return SUCCESS;
}

int cuMemAllocAsync(void** memory, size_t bytes, struct Stream* stream) {
    check_stream(__func__, stream);
    check_no_collective(__func__);
    if (current->used + (long long)bytes > MEMORY) return OUT_OF_MEMORY;
    stand_in_take_memory(bytes);
    // Kernels read whole vectors and words at the end of an array.
    const size_t rounded = (bytes + 511) / 256 * 256;
    add_block(current, *memory = memset(aligned_alloc(256, rounded), 0xa5, rounded), bytes);
    return SUCCESS;
}

int cuMemFreeAsync(uint64_t address, struct Stream* stream) {
    const struct Block block = remove_block(address);
    if (block.owner != stream->gpu) FAULT("memory is freed on another GPU's stream");
    __atomic_sub_fetch(&block.owner->used, block.bytes, __ATOMIC_SEQ_CST);
    free((void*)address);
    return SUCCESS;
}

ANSWER(cuMemHostAlloc, (void** memory, size_t bytes, unsigned flags), check_no_collective(__func__), *memory = malloc(bytes))
ANSWER(cuMemHostRegister_v2, (void* memory, size_t bytes, unsigned flags), add_block(NULL, memory, bytes))
ANSWER(cuMemHostGetDevicePointer_v2, (void** address, void* memory, unsigned flags), *address = memory)
ANSWER(cuMemHostUnregister, (void* memory), remove_block((uint64_t)memory))

#define ON_GPU(address) (check_stream(__func__, stream), checked(__func__, address, bytes))
ANSWER(cuMemsetD8Async, (uint64_t to, unsigned char byte, size_t bytes, void* stream), memset(ON_GPU(to), byte, bytes))
ANSWER(cuMemcpyHtoDAsync_v2, (uint64_t to, void* from, size_t bytes, void* stream), memcpy(ON_GPU(to), from, bytes))
ANSWER(cuMemcpyDtoHAsync_v2, (void* to, uint64_t from, size_t bytes, void* stream), memcpy(to, ON_GPU(from), bytes))
ANSWER(cuMemcpyDtoDAsync_v2, (uint64_t to, uint64_t from, size_t bytes, void* stream), memmove(ON_GPU(to), ON_GPU(from), bytes))

// Kernels come from the libraries that kernels.cpp makes, which this one is linked to.
struct Function {
    struct Gpu* gpu;
    void (*launch)(unsigned blocks, unsigned threads, void** parameters);
};

ANSWER(cuModuleLoadData, (struct Gpu** module, const char* ptx), check_no_collective(__func__), *module = current)
ANSWER(cuModuleUnload, (struct Gpu* module))
ANSWER(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, (int* blocks), *blocks = 1)

int cuModuleGetFunction(struct Function** function, struct Gpu* module, const char* name) {
    char symbol[128];
    snprintf(symbol, sizeof symbol, "launch_%s", name);
    *(*function = malloc(sizeof **function)) = (struct Function){module, dlsym(RTLD_DEFAULT, symbol)};
    return (*function)->launch ? SUCCESS : NOT_FOUND;
}

#define LAUNCH(name)                                                                                      \
    int name(struct Function* function, unsigned blocks, unsigned y, unsigned z, unsigned threads,        \
             unsigned block_y, unsigned block_z, unsigned shared, struct Stream* stream, void** parameters) { \
        check_stream(__func__, stream);                                                                   \
        if (function->gpu != current) FAULT("a kernel of another context is launched");                   \
        function->launch(blocks, threads, parameters);                                                    \
        return SUCCESS;                                                                                   \
    }
LAUNCH(cuLaunchKernel)
LAUNCH(cuLaunchCooperativeKernel)
