/* C's side of the test that pairs every language with every other.
 *
 *   peer pub PATH PLACE         publishes the values on stdin, each after a little-endian u32
 * length peer sub PATH PLACE COUNT   writes COUNT values to stdout in the same way
 *
 * PLACE is domain, listen=URL or connect=URL. */
#include "example.h"

static const char* after(const char* prefix, const char* text) {
  return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static void serve(tracer_node_t* node, const char* url) {
  if (!url) return;
  char bound[TRACER_URL_MAX];
  check(tracer_listen(node, "/in", url));
  check(tracer_link_url(node, "/in", bound, sizeof bound));
  fprintf(stderr, "listening on %s\n", bound);
}

static void publish_stdin(tracer_vertex_t* vertex) {
  unsigned char prefix[4];
  for (size_t got; (got = fread(prefix, 1, sizeof prefix, stdin)) != 0;) {
    if (got != sizeof prefix) die("stdin ends inside a length");
    size_t len = 0;
    for (size_t i = 0; i < sizeof prefix; ++i) len |= (size_t)prefix[i] << (8 * i);
    tracer_loan_t* loan;
    tracer_mut_span_t span;
    check(tracer_loan(vertex, len, &loan, &span));
    if (fread(span.data, 1, len, stdin) != len) die("stdin ends inside a value");
    check(tracer_loan_publish(&loan, len));
  }
}

static void write_stdout(tracer_sub_t* sub, long count) {
  for (; count > 0; --count) {
    tracer_sample_t sample;
    size_t taken;
    check(tracer_take(sub, &sample, 1, &taken, TRACER_FOREVER));
    if (sample.lost != 0) die("values were lost");
    for (size_t i = 0; i < 4; ++i) putchar((int)(sample.len >> (8 * i)) & 0xFF);
    fwrite(sample.data, 1, sample.len, stdout);
    tracer_samples_release(&sample, taken);
  }
  if (fflush(stdout) != 0 || ferror(stdout)) die("cannot write to stdout");
}

int main(int argc, char** argv) {
  const int publishes = argc == 4 && strcmp(argv[1], "pub") == 0;
  if (!publishes && (argc != 5 || strcmp(argv[1], "sub") != 0)) {
    die("usage: peer pub PATH PLACE | peer sub PATH PLACE COUNT");
  }
  const char* listen_url = after("listen=", argv[3]);
  const char* connect_url = after("connect=", argv[3]);
  char path[1024];
  const int path_len = snprintf(path, sizeof path, "%s%s", connect_url ? "/remote" : "", argv[2]);
  if (path_len >= (int)sizeof path) die("PATH is too long");

  tracer_node_t* node;
  check(tracer_node_open(NULL, &node));
  if (connect_url) {
    check(tracer_connect(node, "/remote", connect_url));
    check(tracer_wait_link(node, "/remote", TRACER_FOREVER));
  } else if (!listen_url) {
    if (strcmp(argv[3], "domain") != 0) die("PLACE is domain, listen=URL or connect=URL");
    check(tracer_join(node, NULL));
  }

  if (publishes) {
    tracer_vertex_options_t options = TRACER_VERTEX_OPTIONS_INIT;
    options.wait_ns = TRACER_FOREVER;
    tracer_vertex_t* vertex;
    check(tracer_vertex_open(node, path, &options, &vertex));
    serve(node, listen_url);
    check(tracer_wait_subscribers(vertex, 1, TRACER_FOREVER));
    publish_stdin(vertex);
    check(tracer_flush(node, TRACER_FOREVER));
    tracer_vertex_close(vertex);
  } else {
    tracer_sub_t* sub;
    check(tracer_subscribe(node, path, NULL, NULL, NULL, &sub));
    serve(node, listen_url);
    fputs("ready\n", stderr);
    write_stdout(sub, strtol(argv[4], NULL, 10));
    tracer_unsubscribe(sub);
  }
  check(tracer_node_close(node));
  return 0;
}
