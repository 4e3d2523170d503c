/* One block, lent again and again: it is never refilled under its reader, whether that returns it
 * or leaves holding it, and a lender that waits for it is always woken. */
#include "weak.pml"

#define LOANS 3

byte block, loan, stamp;
bool lender_awaits, lenders_bell, reader_has_left;

active proctype lender() {
  byte lent, seen, done;
  do
  :: seen == LOANS -> break
  :: seen < LOANS && seen == lent ->
    lent++;
    block = lent;
    loan = lent /* ring.pml shows that the bytes come first */
  :: seen < lent -> seen = stamp
  :: seen < lent ->
    done = 0;
    do
    ACCESS(1, true, lender_awaits = true)
    ACCESS(2, AFTER_STORE(kAwait, 1, kCollect), seen = stamp)
    :: DONE(3) -> break
    od;
    if
    :: seen == lent
    :: else ->
      if
      :: SLEEP(lenders_bell)
      :: reader_has_left -> break /* the block is spent */
      fi
    fi
  od
}

active proctype reader() {
  byte held, copy, done;
  bool awaited;
  do
  :: held == LOANS -> break
  :: loan > held ->
    held++;
    if
    :: reader_has_left = true; assert(block == held); break
    :: skip
    fi;
    done = 0;
    do
    ACCESS(1, true, copy = block)
    ACCESS(2, RELEASES(kReturn, 1), stamp = held)
    ACCESS(4, AFTER_STORE(kReturn, 2, kSeeAwait), awaited = lender_awaits)
    :: DONE(7) -> break
    od;
    assert(copy == held);
    if
    :: awaited ->
      atomic { awaited = lender_awaits; lender_awaits = false };
      lenders_bell = lenders_bell || awaited
    :: else
    fi
  od
}
