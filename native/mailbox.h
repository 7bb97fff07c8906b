// The memory that a program shares with drywarp. src/session/mailbox.ts mirrors this layout.
#ifndef DRYWARP_MAILBOX_H
#define DRYWARP_MAILBOX_H

#include <stdint.h>

// A thread holds a slot for as long as it waits. Slots take memory only once they are used.
enum { SLOTS = 65536, STACK_WORDS = 128, MAX_FRAMES = 48 };
enum { KEPT_BYTES = 4 * 1024 * 1024, TRANSFER_BYTES = 1024 * 1024 };

// Whose turn it is in a slot.
enum State { FREE, HELD, CALL, ORDER, OBEYED, REPLY };

// Requests that are not exported functions; those count up from FIRST_EXPORT.
enum Request { HELLO, FAULT, BUFFER, CALLBACK_DONE, FIRST_EXPORT };

// What drywarp may ask of a thread that waits for a reply.
enum Order { SYSTEM_CALL, PRINT, START_CALLBACK, QUIT, SHARE, RELAY_OUT, RELAY_IN, START_ATTENDANT };

// What a thread that faulted does next.
enum Verdict { CRASH, RETRY, STEP };

// What a call did to CUDA's state in its process, which decides whether a forked child may use CUDA.
enum Effect { STARTS, REGISTERS, INERT };

// Programs ask for their last error after every launch. While a thread has none, drywarp lets it answer that itself.
enum Memo { KEEP_MEMO, FORGET_MEMO, ANSWERS_ZERO };

// The x86-64 System V argument registers, as entry.S saves them.
struct Registers {
  uint64_t integers[6];
  uint64_t floats[8];
};

// The Python frames behind a request, as text in the memory of its thread.
struct Script {
  uint64_t hash, address, length;
};

// Holds one request from its start to its reply.
struct Slot {
  _Atomic uint32_t state;
  _Atomic uint32_t asleep;
  uint32_t request;
  uint32_t process;
  uint32_t thread;
  uint32_t inCallback;
  uint32_t order;
  uint32_t frameCount;
  uint64_t trace;
  uint64_t result;
  uint64_t operands[7];
  struct Registers registers;
  // The caller's stack: the arguments that did not fit in registers, and then its variables.
  uint64_t stackAddress;
  uint64_t stackBytes;
  uint64_t stack[STACK_WORDS];
  uint64_t frames[MAX_FRAMES];
  struct Script script;
} __attribute__((aligned(2048)));

struct Mailbox {
  _Atomic uint32_t doorbell;
  _Atomic uint32_t asleep;
  _Atomic uint32_t slotsInUse;
  // The addresses that belong to the device.
  uint64_t reservedStart;
  uint64_t reservedEnd;
  struct Slot slots[SLOTS];
  // Strings and arrays that calls return.
  char kept[KEPT_BYTES];
  char transfer[TRANSFER_BYTES];
};

#endif
