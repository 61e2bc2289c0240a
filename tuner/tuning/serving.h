// What the generated header would launch at a size, worked out without it.
#pragma once

#include "problem/problem.h"

// A configuration, with the size at which it was found. Other sizes' grids follow from that one's.
typedef struct {
    Size size;
    Config config;
} Found;

// Fails with the reason if the header would not use it at the problem's size.
bool serving_resize(Arena *arena, const Problem *problem, const Found *found, Config *resized,
                    Error *error);

bool serving_allows(const Problem *problem, const Found *found);

// Which of a range's configurations serves the problem's size: 0 is the entry's own, and 1 its
// first alternative. It is -1 if none does.
int serving_choice(Arena *arena, const Problem *problem, const ConfigEntry *range, Config *resized);

// Lists its own launch and then its alternatives, and returns how many there are.
int range_entry_launches(const ConfigEntry *entry, Found *launches);
