// The kernels of the file MODULE, for the driver's stand-in. KERNELS has LAUNCHER(name) for each.

#include <cooperative_groups.h>

#include <tuple>

#include MODULE

// The shared memory whose size a launch gives.
thread_local unsigned long long shared_heaps[1 << 13];

template <class... Parameters>
void launch(void (*kernel)(Parameters...), unsigned blocks, unsigned threads, void** given) {
    const std::tuple<Parameters...> values{*static_cast<Parameters*>(*given++)...};
    simt::launch(blocks, threads, [&] { std::apply(kernel, values); });
}

#define LAUNCHER(name)                                                                          \
    extern "C" __attribute__((visibility("default"))) void launch_##name(unsigned blocks, unsigned threads, void** given) { \
        launch(name, blocks, threads, given);                                                   \
    }
KERNELS
