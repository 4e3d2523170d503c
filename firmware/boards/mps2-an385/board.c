/* Arm's MPS2 with the AN385 image, a Cortex-M3. */
#include "cortex_m.h"

#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_CLEAR REGISTER(0x4000400C)
#define UART_DIVISOR REGISTER(0x40004010)
#define LEDS REGISTER(0x40028000)

enum { CLOCK_HZ = 25000000, UART_RX_IRQ = 0, TX = 1, RX = 2, RX_INTERRUPT = 8 };

static void on_uart(void) {
  UART_CLEAR = RX;
  while (UART_STATE & RX) on_byte((uint8_t)UART_DATA);
}

VECTORS = {SYSTEM_VECTORS, [SYSTICK_VECTOR] = on_tick, [FIRST_IRQ_VECTOR + UART_RX_IRQ] = on_uart};

void board_start(void) {
  UART_DIVISOR = CLOCK_HZ / 115200;
  UART_CONTROL = TX | RX | RX_INTERRUPT;
  enable_irq(UART_RX_IRQ);
  start_systick(CLOCK_HZ / 1000);
}

void board_set_led(bool on) { LEDS = on; }

bool board_send(uint8_t byte) {
  if (UART_STATE & TX) return false;
  UART_DATA = byte;
  return true;
}

void board_sleep(void) { __asm__ volatile("wfi"); }
