#include "line.h"

line_t line;
static layout_t laid;

int line_set_up(void** state) {
  line = (line_t){.forwarders = (int)(uintptr_t)*state};
  return rig_set_up(&(void*){NULL});
}

static void open_at(int index) {
  const bool is_far = index == line.forwarders + 1;
  const tracer_node_options_t* others = is_far ? laid.far : laid.forwarders;
  tracer_node_t* node = line.nodes[index] = open_node(index == 0 ? laid.near : others);
  if (!is_far) dial(node, "/far", line.urls[index + 1]);
  if (index == 0) return;
  const char* rights = index == 1 ? laid.near_may : laid.others_may;
  listen_at(node, "/in", text("%s?allow=%s", line.urls[index], rights ? rights : "write"));
}

void lay(layout_t layout) {
  laid = layout;
  for (int index = line.forwarders + 1; index >= 0; --index) {
    line.urls[index] = reserve_url();
    open_at(index);
  }
  line.near = line.nodes[0];
  line.far = line.nodes[line.forwarders + 1];
}

void close_forwarder(int index) { (void)tracer_node_close(disown(line.nodes[index])); }

void reopen_forwarder(int index) {
  open_at(index);
  OK(tracer_wait_link(line.nodes[index - 1], "/far", PATIENCE));
}

const char* over(const char* path) {
  for (int hop = 0; hop <= line.forwarders; ++hop) path = text("/far%s", path);
  return path;
}

tracer_sub_t* hear_live(tracer_node_t* node, const char* path, tracer_sub_options_t options,
                        tracer_sample_fn fn, tally_t* tally) {
  options.on_state = count_state;
  tracer_sub_t* sub = subscribe(node, path, &options, fn, tally);
  EVENTUALLY(tally->lives != 0);
  return sub;
}

tracer_status_t write_number(tracer_vertex_t* vertex, long number) {
  return tracer_write(vertex, &number, sizeof number, PATIENCE);
}

void count_answer(void* ctx, tracer_status_t status, const tracer_value_t* value) {
  answers_t* answers = ctx;
  answers->status = status;
  answers->number = value ? number_in(tracer_value_bytes(value).data) : 0;
  ++answers->calls;
}
