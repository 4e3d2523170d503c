#include <stddef.h>
#include <string.h>

#include "board.h"

/* From sections.ld. */
extern char data_start[], data_end[], data_in_flash[], bss_start[], bss_end[];

int main(void);

__attribute__((used)) void start(void) {
  memcpy(data_start, data_in_flash, (size_t)(data_end - data_start));
  memset(bss_start, 0, (size_t)(bss_end - bss_start));
  main();
  for (;;) board_sleep();
}
