/* Usage: forwarder MOUNT URL
 * Serves the node at URL to TCP clients on loopback, under MOUNT. It prints its own URL, and runs
 * until its input ends. */
#include <stdio.h>
#include <tracer.h>

int main(int argc, char** argv) {
  tracer_node_t* node = NULL;
  char url[TRACER_URL_MAX];
  if (argc != 3) return 2;
  if (tracer_node_open(NULL, &node) < 0 || tracer_connect(node, argv[1], argv[2]) < 0 ||
      tracer_wait_link(node, argv[1], INT64_C(20000000000)) < 0 ||
      tracer_listen(node, "/clients", "tcp://127.0.0.1:0") < 0 ||
      tracer_link_url(node, "/clients", url, sizeof url) < 0) {
    (void)fprintf(stderr, "forwarder: %s\n", tracer_last_error());
    return 1;
  }
  if (puts(url) < 0 || fflush(stdout) != 0) return 1;
  while (getchar() != EOF) {
  }
  return tracer_node_close(node) < 0;
}
