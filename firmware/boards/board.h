/* All that the example needs of a board. */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stdint.h>

/* Starts the UART at 115200 baud and a tick each millisecond, and enables their interrupts. */
void board_start(void);
void board_set_led(bool on);
/* False if the UART has no room yet. */
bool board_send(uint8_t byte);
/* Until the next interrupt. */
void board_sleep(void);

/* The application's, called from interrupts. */
void on_tick(void);
void on_byte(uint8_t byte);

/* Sets up static memory and runs main. */
void start(void);

#define REGISTER(address) (*(volatile uint32_t*)(address))

#endif
