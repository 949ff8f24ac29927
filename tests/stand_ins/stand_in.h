// What the stand-ins for the driver and for NCCL share.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Appends a line to the file $STAND_IN_LOG, after the calling thread's id and its current GPU.
void stand_in_log(const char* format, ...);

// Logs a call that the real library would not survive.
#define FAULT(...) stand_in_log("FAULT " __VA_ARGS__)

// Whether the word is in $STAND_IN_QUIRKS.
bool stand_in_has_quirk(const char* word);

// Of the calling thread's context, or -1.
int stand_in_current_gpu(void);

// Whether that GPU's kernels may use these bytes.
bool stand_in_can_reach(int gpu, uint64_t address, size_t bytes);

// Takes memory from the current GPU, or gives it back.
void stand_in_take_memory(long long bytes);

// Keeps a stream busy for as long as `is_busy(argument)` says so.
void stand_in_occupy(void* stream, bool (*is_busy)(void*), void* argument);
