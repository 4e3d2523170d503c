/* QEMU's RISC-V `virt` machine. It has no LED, so the UART's spare output pin stands for one. */
#include "board.h"

#define UART(offset) (*(volatile uint8_t*)(0x10000000 + (offset)))
#define UART_DATA UART(0)
#define UART_INTERRUPTS UART(1)
#define UART_FIFO UART(2)
#define UART_FORMAT UART(3)
#define UART_PINS UART(4)
#define UART_STATE UART(5)

#define TIME_NOW(half) REGISTER(0x0200BFF8 + 4 * (half))
#define TIME_DUE(half) REGISTER(0x02004000 + 4 * (half))

#define IRQ_PRIORITY(irq) REGISTER(0x0C000000 + 4 * (irq))
#define IRQ_ENABLE REGISTER(0x0C002000)
#define IRQ_CLAIM REGISTER(0x0C200004)

#define CSR(instruction) ".option push\n.option arch, +zicsr\n" instruction "\n.option pop"

enum { TIME_HZ = 10000000, UART_IRQ = 10, TIMER_CAUSE = 7, EXTERNAL_CAUSE = 11 };
enum { HAS_BYTE = 0x01, HAS_ROOM = 0x20, OUT1 = 0x04, DIVISOR_ACCESS = 0x80, EIGHT_BITS = 0x03 };

__attribute__((naked, used, section(".vectors"))) void reset(void) {
  __asm__("la sp, stack_top\nj start");
}

static void ask_for_tick(void) {
  const uint32_t high = TIME_NOW(1);
  const uint64_t due = ((uint64_t)high << 32 | TIME_NOW(0)) + TIME_HZ / 1000;
  TIME_DUE(0) = (uint32_t)due;
  TIME_DUE(1) = (uint32_t)(due >> 32);
}

__attribute__((interrupt, aligned(4))) static void on_trap(void) {
  int32_t cause;
  __asm__ volatile(CSR("csrr %0, mcause") : "=r"(cause));
  while (cause >= 0) board_sleep(); /* a fault */
  if ((cause & 0xFF) == TIMER_CAUSE) {
    ask_for_tick();
    on_tick();
    return;
  }
  const uint32_t irq = IRQ_CLAIM;
  while (UART_STATE & HAS_BYTE) on_byte(UART_DATA);
  IRQ_CLAIM = irq;
}

void board_start(void) {
  UART_FORMAT = DIVISOR_ACCESS;
  UART_DATA = 3686400 / 16 / 115200;
  UART_FORMAT = EIGHT_BITS;
  UART_FIFO = UART_INTERRUPTS = 1;
  IRQ_PRIORITY(UART_IRQ) = 1;
  IRQ_ENABLE = 1U << UART_IRQ;
  ask_for_tick();
  __asm__ volatile(CSR("csrw mtvec, %0\ncsrw mie, %1\ncsrsi mstatus, 8")
                   :
                   : "r"(on_trap), "r"(1U << TIMER_CAUSE | 1U << EXTERNAL_CAUSE)
                   : "memory");
}

void board_set_led(bool on) { UART_PINS = on ? OUT1 : 0; }

bool board_send(uint8_t byte) {
  if (!(UART_STATE & HAS_ROOM)) return false;
  UART_DATA = byte;
  return true;
}

void board_sleep(void) { __asm__ volatile("wfi"); }
