// The process that owns a GPU. A fault spoils a CUDA process for good and only a kill ends a
// hang, so the parent never touches CUDA and replaces this process instead.
#pragma once

#include <stdbool.h>

#include "model/address_ranges.h"

// Both speak on CHILD_SOCKET, as protocol.h describes.

typedef struct {
    int card;
    bool may_trace; // the Sanitizer API takes one user, so not under the race checker
    AddressRanges addresses;
    void (*start_again)(void); // called if those are taken, to try in a new process; may return
} WorkerOptions;

void worker_serve(const WorkerOptions *options); // until the parent closes the socket or CUDA fails

void worker_describe_cards(void); // sends each visible card's description, and makes no context
