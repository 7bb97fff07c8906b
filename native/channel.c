// Carries requests to drywarp and waits for the reply.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "session.h"
#include "shim.h"

enum { MOST_SPINS = 8192, FEWEST_SPINS = 16, PROBE_EVERY = 64, ARGUMENT_WORDS = 24, PATIENCE_NANOSECONDS = 200000000 };

struct Mailbox *mailbox;
static uint32_t process;
static pthread_once_t connected = PTHREAD_ONCE_INIT;
static _Atomic uint32_t threadsSeen;
PER_THREAD uint32_t thread;
SHARED_PER_THREAD uint32_t inCallback;
PER_THREAD uint32_t spins = MOST_SPINS;
PER_THREAD uint32_t waits;
// The request that returns 0 and does nothing for now, or else HELLO.
PER_THREAD uint32_t memo;

static void giveUp(const char *reason) {
  fprintf(stderr, "drywarp: %s\n", reason);
  _exit(2);
}

static void lackAddresses(void) {
  struct rlimit limit;
  int isLimited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  leaveNote(isLimited ? ADDRESSES_LIMITED : ADDRESSES_TAKEN, getpid(), program_invocation_name);
  _exit(2);
}

static void ring(struct Slot *slot, enum State state) {
  atomic_store(&slot->state, state);
  atomic_fetch_add(&mailbox->doorbell, 1);
  if (atomic_load(&mailbox->asleep)) syscall(SYS_futex, &mailbox->doorbell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static int answered(struct Slot *slot) {
  uint32_t state = atomic_load(&slot->state);
  return state == ORDER || state == REPLY;
}

// Spinning pays only while drywarp has a core of its own, so it dwindles when it fails and is retried now and then.
static int spin(struct Slot *slot) {
  uint32_t budget = ++waits % PROBE_EVERY ? spins : MOST_SPINS;
  for (uint32_t turn = 0; turn < budget; turn++) {
    if (answered(slot)) {
      spins = MOST_SPINS;
      return 1;
    }
    __builtin_ia32_pause();
  }
  if (spins > FEWEST_SPINS) spins /= 2;
  return 0;
}

// Says whether the thread had Ctrl-C held back before.
static int maskInterrupt(int how) {
  sigset_t interrupt, before;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(how, &interrupt, &before);
  return sigismember(&before, SIGINT);
}

// Ctrl-C reaches drywarp too. A long wait holds it back until the reply, so that a stopped kernel's output still appears.
static void awaitAnswer(struct Slot *slot, enum State sent, int *holdsInterrupt) {
  if (spin(slot)) return;
  const struct timespec patience = {.tv_nsec = PATIENCE_NANOSECONDS};
  atomic_store(&slot->asleep, 1);
  while (!answered(slot)) {
    long failed = syscall(SYS_futex, &slot->state, FUTEX_WAIT, sent, &patience, NULL, 0);
    if (!failed || errno != ETIMEDOUT) continue;
    if (kill(session()->server, 0) != 0 && errno == ESRCH) _exit(2);
    if (!maskInterrupt(SIG_BLOCK)) *holdsInterrupt = 1;
  }
  atomic_store(&slot->asleep, 0);
}

void obeyUntilReply(struct Slot *slot, enum State sent) {
  int holdsInterrupt = 0;
  for (;; ring(slot, sent = OBEYED)) {
    awaitAnswer(slot, sent, &holdsInterrupt);
    if (atomic_load(&slot->state) == REPLY) break;
    slot->result = obey(slot->order, slot->operands);
  }
  if (holdsInterrupt) maskInterrupt(SIG_UNBLOCK);
}

uint64_t exchange(struct Slot *slot) {
  int programsErrno = errno;
  ring(slot, CALL);
  obeyUntilReply(slot, CALL);
  errno = programsErrno;
  return slot->result;
}

struct Slot *takeSlot(uint32_t request) {
  if (!thread) thread = atomic_fetch_add(&threadsSeen, 1) + 1;
  for (;; sched_yield()) {
    for (uint32_t index = 0; index < SLOTS; index++) {
      struct Slot *slot = &mailbox->slots[index];
      uint32_t expected = FREE;
      if (atomic_load(&slot->state) != FREE || !atomic_compare_exchange_strong(&slot->state, &expected, HELD)) continue;
      uint32_t inUse = atomic_load(&mailbox->slotsInUse);
      while (inUse <= index && !atomic_compare_exchange_weak(&mailbox->slotsInUse, &inUse, index + 1)) continue;
      slot->request = request;
      slot->process = process;
      slot->thread = thread;
      slot->inCallback = inCallback;
      slot->frameCount = slot->trace = 0;
      slot->script = (struct Script){0};
      return slot;
    }
  }
}

void releaseSlot(struct Slot *slot) { atomic_store(&slot->state, FREE); }

void greet(int isForkedTooLate) {
  struct Slot *slot = takeSlot(HELLO);
  slot->registers.integers[0] = (uint64_t)mailbox;
  slot->registers.integers[1] = isForkedTooLate;
  slot->registers.integers[2] = (uint64_t)drywarpDriverEntries;
  slot->registers.integers[3] = isPython();
  exchange(slot);
  releaseSlot(slot);
}

static void noteFork(void) {
  process = getpid();
  memo = HELLO;
  connected = (pthread_once_t)PTHREAD_ONCE_INIT;
}

static void reserveDeviceAddresses(void) {
  void *wanted = (void *)mailbox->reservedStart;
  size_t length = mailbox->reservedEnd - mailbox->reservedStart;
  if (mmap(wanted, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != wanted) lackAddresses();
}

static void connectToDrywarp(void) {
  if (!session()) giveUp("this CUDA runtime works only under `drywarp run`");
  int file = openShared(MAILBOX_FILE);
  if (file < 0) giveUp("the program cannot reach the virtual GPU: an inherited file was closed");
  struct Mailbox *mapped = mmap(NULL, sizeof *mailbox, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (mapped == MAP_FAILED) lackAddresses();
  mailbox = mapped;
  reserveDeviceAddresses();
  process = getpid();
  pthread_atfork(NULL, NULL, noteFork);
  watchFaults();
  greet(0);
}

// A launch's arguments lie close by, and drywarp is spared two system calls if they come along.
static void copyStack(struct Slot *slot, const uint64_t *start, const uint64_t *knownEnd) {
  long words = knownEnd > start + ARGUMENT_WORDS ? knownEnd - start : ARGUMENT_WORDS;
  slot->stackAddress = (uint64_t)start;
  if (words > STACK_WORDS) words = STACK_WORDS;
  slot->stackBytes = words * sizeof *start;
  // Not by `memcpy`, in which AddressSanitizer would take the gaps between variables for an overrun.
  for (long index = 0; index < words; index++) slot->stack[index] = ((const volatile uint64_t *)start)[index];
}

// Called by entry.S. The arguments that did not fit in registers follow the return address.
uint64_t forward(uint32_t request, const struct Registers *registers, const uint64_t *returnAddress) {
  if (request == memo) return 0;
  pthread_once(&connected, mailbox ? joinAsChild : connectToDrywarp);
  struct Script script = tracePython();
  struct Slot *slot = takeSlot(request);
  slot->script = script;
  slot->registers = *registers;
  copyStack(slot, returnAddress + 1, traceCall(slot, returnAddress));
  uint64_t result = exchange(slot);
  enum Effect effect = slot->operands[0];
  if (slot->operands[1] != KEEP_MEMO) memo = slot->operands[1] == ANSWERS_ZERO ? request : HELLO;
  releaseSlot(slot);
  noteEffect(effect, request, registers);
  return result;
}

void announceBuffer(uint64_t address, uint64_t length, int isWritten, const void *caller) {
  if (!mailbox || length == 0 || address < mailbox->reservedStart || address >= mailbox->reservedEnd) return;
  struct Slot *slot = takeSlot(BUFFER);
  slot->registers.integers[0] = address;
  slot->registers.integers[1] = length;
  slot->registers.integers[2] = isWritten;
  traceFrom(slot, (uint64_t)caller);
  exchange(slot);
  releaseSlot(slot);
}
