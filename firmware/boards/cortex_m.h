/* What the Cortex-M boards share. */
#ifndef CORTEX_M_H
#define CORTEX_M_H

#include "board.h"

typedef void (*handler_t)(void);
enum {
  STACK_VECTOR,
  RESET_VECTOR,
  NMI_VECTOR,
  FAULT_VECTOR,
  SYSTICK_VECTOR = 15,
  FIRST_IRQ_VECTOR
};

void stack_top(void); /* from sections.ld */

static inline void halt(void) {
  for (;;) board_sleep();
}

#define VECTORS __attribute__((used, section(".vectors"))) static const handler_t vectors[]
#define SYSTEM_VECTORS \
  [STACK_VECTOR] = stack_top, [RESET_VECTOR] = start, [NMI_VECTOR] = halt, [FAULT_VECTOR] = halt

static inline void enable_irq(unsigned irq) { REGISTER(0xE000E100) = 1U << irq; }

static inline void start_systick(uint32_t cycles) {
  REGISTER(0xE000E014) = cycles - 1;
  REGISTER(0xE000E018) = 0;
  REGISTER(0xE000E010) = 7; /* on, interrupting, from the core's clock */
}

#endif
