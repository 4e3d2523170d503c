/* A ring: the reader gets each record once, whole and in order, and neither end sleeps for ever. */
#include "weak.pml"

#define SLOTS 4
#define RECORDS 7

byte word[SLOTS], body[SLOTS];
byte freed, wake_writer_at;
bool reader_is_awake, readers_bell, writers_bell;

#define HAS_ROOM (at + 2 - seen_freed <= SLOTS)

active proctype writer() {
  byte at, seen_freed, done;
  bool awake;
  do
  :: at == RECORDS -> break
  :: at < RECORDS && !HAS_ROOM ->
    done = 0;
    do
    ACCESS(1, true, wake_writer_at = at - SLOTS / 2)
    ACCESS(2, AFTER_STORE(kWait, 1, kSeeRoom), seen_freed = freed)
    :: DONE(3) -> break
    od;
    if
    :: HAS_ROOM
    :: else -> SLEEP(writers_bell); seen_freed = freed
    fi
  :: at < RECORDS && HAS_ROOM ->
    done = 0;
    do
    ACCESS(1, true, body[at % SLOTS] = at + 1)
    ACCESS(2, true, word[(at + 1) % SLOTS] = 0)
    ACCESS(4, RELEASES(kShow, 3), word[at % SLOTS] = 1)
    ACCESS(8, AFTER_STORE(kShow, 4, kSeeSleep), awake = reader_is_awake)
    :: DONE(15) -> break
    od;
    at++;
    if
    :: awake
    :: else -> reader_is_awake = true; readers_bell = true
    fi
  od
}

active proctype reader() {
  byte at, found, copy, wanted, done;
  do
  :: at == RECORDS -> break
  :: at < RECORDS ->
    done = 0;
    do
    ACCESS(1, true, found = word[at % SLOTS])
    ACCESS(2, AFTER_ACQUIRE(kPeek, 1), copy = body[at % SLOTS])
    ACCESS(4, DONE(1) && found && RELEASES(kFree, 2), freed = at + 1)
    ACCESS(8, AFTER_STORE(kFree, 4, kSeeWait), wanted = wake_writer_at)
    :: DONE(15) || (DONE(1) && !found) -> break
    :: done == 3 && found && word[(at + 1) % SLOTS] -> wanted = 0; break /* it frees them together */
    od;
    if
    :: found ->
      assert(copy == at + 1);
      at++;
      if
      :: wanted != 0 && at >= wanted ->
        atomic { wanted = wake_writer_at; wake_writer_at = 0 };
        writers_bell = writers_bell || wanted != 0
      :: else
      fi
    :: else ->
      done = 0;
      do
      ACCESS(1, true, reader_is_awake = false)
      ACCESS(2, AFTER_STORE(kSleep, 1, kLookAgain), found = word[at % SLOTS])
      :: DONE(3) -> break
      od;
      if
      :: found
      :: else -> SLEEP(readers_bell)
      fi
    fi
  od
}
