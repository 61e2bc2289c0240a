// The worker processes of one card: the one that serves, and spares that wait to replace it.
// A spare has made its context, which is about half of what a crash costs.
#pragma once

#include "base/process.h"
#include "model/address_ranges.h"

enum { MAX_CARDS = 64 };
enum { MAX_SPARES = 2 }; // with one, a fault that follows at once would find it still starting

typedef struct {
    int card;
    AddressRanges addresses;    // that each reserves
    const char *const *wrapper; // a program to run each under, ending with NULL; or NULL
    int output;                 // a file for what they print

    Child serving;
    bool is_untried_spare; // the one that serves has not answered yet
    double spare_started_at;
    int spare_count;
    Child spares[MAX_SPARES]; // oldest first
} Workers;

// If none serves, the oldest spare or else a new worker does from now on. It does not wait.
bool workers_ensure(Workers *workers, Error *error);

int workers_stop_serving(Workers *workers); // returns as child_stop() does
void workers_stop_all(Workers *workers);

void workers_start_spares(Workers *workers);
void workers_stop_spares(Workers *workers);
bool workers_may_be_starting(const Workers *workers); // of the spares

// How many this process has on the card.
unsigned workers_on_card(int card);

// One that only describes every card.
bool worker_start_describing(Child *worker, Error *error);
