/* A sensor node on a UART. It publishes /sensor/temp from its timer's interrupt, and lights its LED
 * while /led is "1". */
#include <tracer_firmware.h>

#include "board.h"

enum { SAMPLE_PERIOD_MS = 20 };

TRACER_DEFINE_PATH(temp_path, "sensor", "temp");
TRACER_DEFINE_PATH(led_path, "led");

static char pool[4608];
static tracer_vertex_t* temp;
static volatile uint32_t now_ms;

/* From the UART's interrupt to the main loop. The indexes wrap with it. */
static volatile uint8_t received[256], received_in, received_out;

uint32_t tracer_clock_ms(void) { return now_ms; }

void on_byte(uint8_t byte) {
  if ((uint8_t)(received_in + 1) != received_out) received[received_in++] = byte;
}

/* Stands in for a sensor: it climbs from 20.00 to 29.99, and starts again. */
static const char* read_temperature(void) {
  static char text[] = "29.99";
  for (char* digit = &text[4]; digit != text; --digit) {
    if (*digit == '.') continue;
    if (++*digit <= '9') break;
    *digit = '0';
  }
  return text;
}

void on_tick(void) {
  static uint8_t since_sample;
  ++now_ms;
  if (++since_sample < SAMPLE_PERIOD_MS) return;
  since_sample = 0;
  tracer_publish(temp, read_temperature(), 5);
}

static void on_led(void* ctx, const tracer_sample_t* sample) {
  (void)ctx;
  board_set_led(sample->len == 1 && *(const char*)sample->data == '1');
}

int main(void) {
  tracer_node_t* node;
  tracer_vertex_t* led;
  tracer_sub_t* sub;
  tracer_serial_t* uart;
  tracer_pool_add(pool, sizeof pool);
  if (tracer_node_open(NULL, &node) < 0 || tracer_vertex_open(node, temp_path, NULL, &temp) < 0 ||
      tracer_vertex_open(node, led_path, NULL, &led) < 0 ||
      tracer_subscribe(node, led_path, NULL, on_led, NULL, &sub) < 0 ||
      tracer_serial_open(node, NULL, TRACER_ALLOW_WRITE, &uart) < 0) {
    return 1;
  }
  board_start();

  static uint8_t packet[96];
  for (int size = 0, sent = 0;;) {
    while (received_out != received_in) {
      const uint8_t byte = received[received_out];
      ++received_out;
      tracer_serial_feed(uart, &byte, 1);
    }
    tracer_node_poll(node, 0);
    if (sent >= size) {
      size = tracer_serial_drain(uart, packet, sizeof packet);
      sent = 0;
    }
    while (sent < size && board_send(packet[sent])) ++sent;
    if (size <= 0) board_sleep();
  }
}
