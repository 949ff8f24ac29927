// A stand-in for libnccl.so.2 of the version VERSION, for ranks in one process. It logs its calls,
// and has the habits of the real one that a caller must allow for.

#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stand_in.h"

enum { SUCCESS = 0, SYSTEM_ERROR = 2, IN_PROGRESS = 7, MOST_RANKS = 8, MOST_MESSAGES = 64 };

// A longer message takes the protocol in which old versions write straight into the peer's buffer.
static const size_t SHORT_BYTES = 64 * 16384;
static const long long OWN_MEMORY = 600 << 20;

struct Message {
    bool is_send, is_done;
    int peer;
    uint64_t address;
    size_t bytes;
};

struct Comm {
    struct Comm** all;
    int rank, size, gpu, operations, error;
    void* stream;
    struct Message messages[MOST_MESSAGES];
    int message_count;
    // An all-reduce that is waiting.
    uint64_t* words;
    size_t word_count;
    int reduction;
};

struct Id {
    struct Comm** all;
    char rest[120];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread struct Comm* grouped;

// Like the real one, it chooses once. The last word is what the rest of the process would see.
static void choose_interface(void) {
    const char* interface = getenv("NCCL_SOCKET_IFNAME") ?: "any";
    stand_in_log("interface %s %s", interface, secure_getenv("NCCL_SOCKET_IFNAME") ?: "unset");
}

static void initialise(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_interface);
}

int ncclGetVersion(int* version) { return *version = VERSION, SUCCESS; }
const char* ncclGetErrorString(int error) { return "the stand-in has failed"; }

int ncclGetUniqueId(struct Id* id) {
    initialise();
    id->all = calloc(MOST_RANKS, sizeof *id->all);
    return SUCCESS;
}

#if VERSION >= 21400
struct Config {
    size_t size;
    unsigned magic, version;
    int blocking;
};

int ncclCommInitRankConfig(struct Comm** comm, int size, struct Id id, int rank, struct Config* config) {
    initialise();
    stand_in_log("init %d", rank);
    if (config->magic != 0xcafebeef || config->blocking || getenv("NCCL_COMM_BLOCKING")) FAULT("calls would block");
    *comm = calloc(1, sizeof **comm);
    **comm = (struct Comm){id.all, rank, size, stand_in_current_gpu()};
    stand_in_take_memory(OWN_MEMORY);
    pthread_mutex_lock(&lock);
    if (rank == 1 && stand_in_has_quirk("failing-start")) (*comm)->error = SYSTEM_ERROR;
    else id.all[rank] = *comm;
    pthread_mutex_unlock(&lock);
    return IN_PROGRESS;
}
#endif

int ncclCommGetAsyncError(struct Comm* comm, int* state) {
    if (comm->gpu != stand_in_current_gpu()) FAULT("a communicator is polled from another context");
    pthread_mutex_lock(&lock);
    *state = comm->error;
    for (int rank = 0; rank < comm->size; rank++) {
        if (!comm->all[rank] && *state == SUCCESS) *state = IN_PROGRESS;
    }
    pthread_mutex_unlock(&lock);
    return SUCCESS;
}

int ncclCommAbort(struct Comm* comm) {
    stand_in_log("abort %d", comm->rank);
    pthread_mutex_lock(&lock);
    comm->message_count = 0, comm->words = NULL, comm->error = SYSTEM_ERROR;
    pthread_mutex_unlock(&lock);
    if (comm->stream) stand_in_occupy(comm->stream, NULL, NULL);
    stand_in_take_memory(-OWN_MEMORY);
    return SUCCESS;
}

static void deliver(struct Comm* sender, struct Message* send, struct Comm* receiver, struct Message* receive) {
    const bool is_long = send->bytes > SHORT_BYTES;
    const int writer = VERSION < 22300 && is_long ? sender->gpu : receiver->gpu;
    send->is_done = receive->is_done = true;
    if (send->bytes != receive->bytes) return FAULT("%zu bytes are sent for %zu", send->bytes, receive->bytes);
    if (!stand_in_can_reach(sender->gpu, send->address, send->bytes)) return FAULT("a send reads what it cannot");
    if (!stand_in_can_reach(writer, receive->address, send->bytes)) return FAULT("a send writes where it cannot");
    if (!is_long || !stand_in_has_quirk("garbling")) memcpy((void*)receive->address, (void*)send->address, send->bytes);
}

// Between two ranks, the first message that waits on each side are a pair.
static struct Message* first_waiting(struct Comm* comm, bool is_send, int peer) {
    for (struct Message* it = comm->messages; !comm->error && it < comm->messages + comm->message_count; it++) {
        if (!it->is_done && it->is_send == is_send && it->peer == peer) return it;
    }
    return NULL;
}

static void reduce_if_all_wait(struct Comm* comm) {
    struct Comm** all = comm->all;
    for (int rank = 0; rank < comm->size; rank++) {
        if (!all[rank]->words || all[rank]->error) return;
    }
    for (size_t at = 0; at < comm->word_count; at++) {
        uint64_t word = all[0]->words[at];
        for (int rank = 1; rank < comm->size; rank++) {
            const uint64_t other = all[rank]->words[at];
            word = comm->reduction == 0 ? word + other : other < word ? other : word;
        }
        for (int rank = 0; rank < comm->size; rank++) all[rank]->words[at] = word;
    }
    for (int rank = 0; rank < comm->size; rank++) all[rank]->words = NULL;
}

static bool is_busy(void* argument) {
    struct Comm* comm = argument;
    pthread_mutex_lock(&lock);
    reduce_if_all_wait(comm);
    bool waits = comm->words;
    for (int peer = 0; peer < comm->size; peer++) {
        struct Message *send, *receive;
        while ((receive = first_waiting(comm, false, peer)) && (send = first_waiting(comm->all[peer], true, comm->rank))) {
            deliver(comm->all[peer], send, comm, receive);
        }
        waits |= receive || first_waiting(comm, true, peer);
    }
    if (!waits) comm->message_count = 0;
    pthread_mutex_unlock(&lock);
    return waits;
}

// The start takes one operation for each rank. After it, a failing rank leaves its peers waiting.
static int launch(struct Comm* comm) {
    if (++comm->operations > comm->size && comm->rank == 1 && stand_in_has_quirk("failing-collective")) {
        comm->error = SYSTEM_ERROR;
    }
    pthread_mutex_unlock(&lock);
    stand_in_occupy(comm->stream, is_busy, comm);
    return IN_PROGRESS;
}

int ncclGroupStart(void) { return pthread_mutex_lock(&lock), grouped = NULL, SUCCESS; }
int ncclGroupEnd(void) { return launch(grouped); }

static int post(struct Comm* comm, struct Message message, void* stream) {
    stand_in_log("%s %d %zu", message.is_send ? "send" : "receive", comm->rank, message.bytes);
    comm->messages[comm->message_count++] = message;
    comm->stream = stream;
    grouped = comm;
    return SUCCESS;
}

int ncclSend(uint64_t from, size_t bytes, int type, int peer, struct Comm* comm, void* stream) {
    return post(comm, (struct Message){true, false, peer, from, bytes}, stream);
}

int ncclRecv(uint64_t to, size_t bytes, int type, int peer, struct Comm* comm, void* stream) {
    return post(comm, (struct Message){false, false, peer, to, bytes}, stream);
}

int ncclAllReduce(uint64_t from, uint64_t to, size_t count, int type, int reduction, struct Comm* comm, void* stream) {
    stand_in_log("all-reduce %d %zu", comm->rank, 8 * count);
    if (from != to || type != 5 || (reduction != 0 && reduction != 3) || !stand_in_can_reach(comm->gpu, to, 8 * count)) FAULT("an all-reduce of other words");
    pthread_mutex_lock(&lock);
    comm->words = (uint64_t*)to, comm->word_count = count, comm->reduction = reduction, comm->stream = stream;
    return launch(comm);
}
