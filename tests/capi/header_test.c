/* tracer.h comes first and alone. This is built as strict C99 and as C++11, with warnings fatal. */
#include <tracer.h>

int main(void) {
  const tracer_node_options_t node_options = TRACER_NODE_OPTIONS_INIT;
  const tracer_vertex_options_t vertex_options = TRACER_VERTEX_OPTIONS_INIT;
  const tracer_sub_options_t sub_options = TRACER_SUB_OPTIONS_INIT;
  tracer_node_t* node = NULL;
  tracer_vertex_t* vertex = NULL;
  tracer_sub_t* sub = NULL;
  const int failed = tracer_node_open(&node_options, &node) != TRACER_OK ||
                     tracer_vertex_open(node, "/x", &vertex_options, &vertex) != TRACER_OK ||
                     tracer_subscribe(node, "/x", &sub_options, NULL, NULL, &sub) != TRACER_OK ||
                     tracer_wait_subscribers(vertex, 1, TRACER_FOREVER) != TRACER_OK;
  tracer_unsubscribe(sub);
  tracer_vertex_close(vertex);
  return tracer_node_close(node) != TRACER_OK || failed;
}
