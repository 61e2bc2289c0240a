// A reference that lives in another process, such as a Python function.
//
//   worker: connects, and sends one byte with the descriptor of a file in memory. That holds every
//           buffer in turn, each from a multiple of 256 bytes.
//   server: writes the right outputs into the file, and sends one byte. If it cannot, it closes.
#pragma once

#include "worker/memory.h"

// Replaces the outputs on the device.
bool socket_reference_run(DeviceMemory *memory, const char *path, Error *error);
