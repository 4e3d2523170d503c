#include "soak.h"

const char* const site_names[SITES] = {"cached", "uncached"};

/* The publisher's outputs. */
enum { FREE, STEADY, TO_HUB, TO_SERVER };

#define CLIENT(title, to_publisher, to_hub)                                  \
  {                                                                          \
    .name = (title), .dials = {{"/direct", to_publisher}, {"/hub", to_hub}}, \
    .outputs = {{"/hub/in/" title}}, .inputs = {                             \
      {"/direct/pub/free", PUBLISHER, FREE, PULLED},                         \
      {"/direct/pub/steady", PUBLISHER, STEADY},                             \
      {"/hub/via/pub/free", PUBLISHER, FREE, LEASED},                        \
      {"/hub/pub/free", PUBLISHER, FREE}                                     \
    }                                                                        \
  }

const role_t cast[ROLES] = {
    [PUBLISHER] = {.name = "publisher",
                   .joins = true,
                   .listens = {{"/tcp", PUBLISHER_TCP}, {"/ws", PUBLISHER_WS}},
                   .dials = {{"/hub", HUB_WS}, {"/server", SERVER_TCP}},
                   .outputs = {[FREE] = {"/pub/free"},
                               [STEADY] = {"/pub/steady", .waits = true},
                               [TO_HUB] = {"/hub/in/pub", .waits = true},
                               [TO_SERVER] = {"/server/in/pub"}}},
    [HUB] = {.name = "hub",
             .joins = true,
             .node_flags = TRACER_NODE_GATEWAY,
             .listens = {{"/tcp", HUB_TCP}, {"/ws", HUB_WS}},
             .dials = {{"/via", PUBLISHER_TCP}},
             .inputs = {{"/in/pub", PUBLISHER, TO_HUB, PULLED},
                        {"/in/tcp-client", TCP_CLIENT, 0, RELAYED},
                        {"/in/ws-client", WS_CLIENT, 0, RELAYED}}},
    [SUBSCRIBER] = {.name = "subscriber",
                    .joins = true,
                    .dials = {{"/tcp", PUBLISHER_TCP},
                              {"/ws", PUBLISHER_WS},
                              {"/hub", HUB_TCP},
                              {"/server-tcp", SERVER_TCP},
                              {"/server-ws", SERVER_WS}},
                    .inputs = {{"/pub/free", PUBLISHER, FREE, PULLED},
                               {"/pub/steady", PUBLISHER, STEADY},
                               {"/tcp/pub/free", PUBLISHER, FREE},
                               {"/tcp/pub/steady", PUBLISHER, STEADY, PULLED},
                               {"/ws/pub/free", PUBLISHER, FREE, PULLED},
                               {"/ws/pub/steady", PUBLISHER, STEADY},
                               {"/hub/via/pub/free", PUBLISHER, FREE, LEASED},
                               {"/hub/via/pub/steady", PUBLISHER, STEADY, LEASED},
                               {"/hub/pub/steady", PUBLISHER, STEADY},
                               {"/member", MEMBER, 0, PULLED},
                               {"/hub/member", MEMBER, 0, RELAYED},
                               {"/hub/in/ws-client", WS_CLIENT, 0, RELAYED},
                               {"/server-tcp/own", SERVER},
                               {"/server-ws/own", SERVER}}},
    [MEMBER] = {.name = "member",
                .joins = true,
                .outputs = {{"/member"}},
                .inputs = {{"/pub/steady", PUBLISHER, STEADY}}},
    [READER] = {.name = "reader",
                .joins = true,
                .inputs = {{"/pub/free", PUBLISHER, FREE, PULLED}, {"/member", MEMBER}}},
    [TCP_CLIENT] = CLIENT("tcp-client", PUBLISHER_TCP, HUB_TCP),
    [WS_CLIENT] = CLIENT("ws-client", PUBLISHER_WS, HUB_WS),
    [SERVER] = {.name = "server",
                .listens = {{"/tcp", SERVER_TCP}, {"/ws", SERVER_WS}},
                .outputs = {{"/own"}},
                .inputs = {{"/in/pub", PUBLISHER, TO_SERVER}}},
};
