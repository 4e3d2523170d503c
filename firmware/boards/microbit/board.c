/* The BBC micro:bit's nRF51822, a Cortex-M0. */
#include "cortex_m.h"

#define UART(offset) REGISTER(0x40002000 + (offset))
#define UART_START_RX UART(0x000)
#define UART_START_TX UART(0x008)
#define UART_RX_READY UART(0x108)
#define UART_TX_READY UART(0x11C)
#define UART_INTERRUPTS UART(0x304)
#define UART_ENABLE UART(0x500)
#define UART_TX_PIN UART(0x50C)
#define UART_RX_PIN UART(0x514)
#define UART_RX UART(0x518)
#define UART_TX UART(0x51C)
#define UART_BAUD UART(0x524)

#define TIMER(offset) REGISTER(0x40008000 + (offset))
#define TIMER_START TIMER(0x000)
#define TIMER_MATCHED TIMER(0x140)
#define TIMER_SHORTCUTS TIMER(0x200)
#define TIMER_INTERRUPTS TIMER(0x304)
#define TIMER_PRESCALER TIMER(0x510)
#define TIMER_MATCH TIMER(0x540)

#define GPIO_SET REGISTER(0x50000508)
#define GPIO_CLEAR REGISTER(0x5000050C)
#define GPIO_OUTPUTS REGISTER(0x50000518)

enum { UART_IRQ = 2, TIMER_IRQ = 8, TX_PIN = 24, RX_PIN = 25, LED_ROW = 13, LED_COLUMN = 4 };

static bool is_sending;

static void on_uart(void) {
  while (UART_RX_READY) {
    UART_RX_READY = 0;
    on_byte((uint8_t)UART_RX);
  }
}

/* This chip has no SysTick. */
static void on_timer(void) {
  TIMER_MATCHED = 0;
  on_tick();
}

VECTORS = {SYSTEM_VECTORS, [FIRST_IRQ_VECTOR + UART_IRQ] = on_uart,
           [FIRST_IRQ_VECTOR + TIMER_IRQ] = on_timer};

void board_start(void) {
  GPIO_SET = 1U << TX_PIN;
  GPIO_OUTPUTS = 1U << TX_PIN | 1U << LED_ROW | 1U << LED_COLUMN;
  UART_ENABLE = 4;
  UART_TX_PIN = TX_PIN;
  UART_RX_PIN = RX_PIN;
  UART_BAUD = 0x01D7E000;
  UART_INTERRUPTS = 1U << 2; /* a byte has come */
  UART_START_RX = UART_START_TX = 1;
  enable_irq(UART_IRQ);

  TIMER_PRESCALER = 4; /* 1 MHz */
  TIMER_MATCH = 1000;
  TIMER_SHORTCUTS = 1; /* a match clears it */
  TIMER_INTERRUPTS = 1U << 16;
  TIMER_START = 1;
  enable_irq(TIMER_IRQ);
}

void board_set_led(bool on) { *(on ? &GPIO_SET : &GPIO_CLEAR) = 1U << LED_ROW; }

bool board_send(uint8_t byte) {
  if (is_sending && !UART_TX_READY) return false;
  is_sending = true;
  UART_TX_READY = 0;
  UART_TX = byte;
  return true;
}

void board_sleep(void) { __asm__ volatile("wfi"); }
